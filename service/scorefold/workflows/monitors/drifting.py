"""How far a window's columns have moved from the reference's, in whatever type they were sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.drift import Drift, of_categories, of_numbers
from scorefold.deferred import pl
from scorefold.tables.labels import as_text
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import CATEGORY, MODEL_VERSION, NUMBER, SLICE, hash_texts
from scorefold.workflows.monitors.reference import RUN_COUNTS, Reference, is_sorted
from scorefold_schemas.monitor_results import ColumnDrift

_NUMBERS, _CATEGORIES, _MISSING = "numbers", "categories", "missing"
_BOOLEANS = {"true": "1", "True": "1", "TRUE": "1", "false": "0", "False": "0", "FALSE": "0"}


class DriftMeter:
    """Measures windows' drift. It prepares each of the reference's columns once."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._measures: dict[tuple[str, str], Callable[[Any], Drift] | None] = {}
        self._usual: dict[tuple[str, str, int], float | None] = {}

    def measure(self, rows: pl.DataFrame, read: Predictions, held: Inventory) -> list[ColumnDrift]:
        """The drift of each column that both the monitor and the reference have."""
        found = []
        for name, usual, values in self._pairs(rows, read, held):
            are_numbers = usual.dtype.is_float() and values.dtype.is_float()
            kinds = [_MISSING] * (usual.has_nulls() or values.has_nulls())
            for kind in (*kinds, _NUMBERS if are_numbers else _CATEGORIES):
                if (moved := self._compare(usual, values, kind)) is not None:
                    fields = {"drifted": moved.drifted, **moved._asdict()}
                    found.append(ColumnDrift(column=name, kind=kind, **fields))
        return sorted(found, key=lambda each: (not each.drifted, each.margin - each.distance))

    def _pairs(
        self, rows: pl.DataFrame, read: Predictions, held: Inventory
    ) -> Iterator[tuple[str, pl.Series, pl.Series]]:
        theirs, columns = self._reference.predictions, self._reference.rows
        if read.predicted is not None and theirs.predicted is not None:
            yield "y_pred", pl.Series("y_pred", theirs.answers()), pl.Series(read.answers())
        read, theirs = read.among("sweep"), theirs.among("sweep")
        if read.ranking is not None and theirs.ranking is not None and read.focus is not None:
            yield "y_score", pl.Series("y_score", theirs.ranking), pl.Series(read.ranking)
        slicings = ((name, SLICE) for name in held.slices if name != MODEL_VERSION)
        for name, prefix in (*held.features.items(), *slicings):
            if prefix == SLICE and held.features.get(name) == CATEGORY:
                continue
            prefixes = (SLICE,) if prefix == SLICE else (prefix, NUMBER, CATEGORY)
            if key := next((p + name for p in prefixes if p + name in columns), None):
                nulls = pl.repeat(None, len(rows), dtype=columns[key].dtype, eager=True)
                yield name, columns[key], rows.get_column(prefix + name, default=nulls)

    def _compare(self, usual: pl.Series, values: pl.Series, kind: str) -> Drift | None:
        if (key := (usual.name, kind)) not in self._measures:
            self._measures[key] = _measure_against(_comparable(usual, kind).drop_nulls(), kind)
        measure, ours = self._measures[key], _comparable(values, kind).drop_nulls()
        if measure is None or not len(ours):
            return None
        # A power of two, so that windows of about one size share the work.
        runs = min(2 ** round(np.log2(max(len(usual) / len(values), 1))), RUN_COUNTS[-1])
        runs = 0 if self._reference.windows else runs
        if (*key, runs) not in self._usual:
            column = _comparable(usual, kind)
            parts = (column.gather(each).drop_nulls() for each in self._parts(column, runs))
            size = column.count()
            # From the rest of the reference, as a later window has no share in it.
            distances = (
                min(measure(each.to_numpy()).distance * size / (size - len(each)), 1)
                for each in parts
                if 0 < len(each) < size
            )
            self._usual[*key, runs] = max(distances, default=None)
        return measure(ours.to_numpy())._replace(usual=self._usual[*key, runs])

    def _parts(self, column: pl.Series, runs: int) -> Sequence[Ints]:
        """The reference's windows. Without any, runs of its rows stand in, unless it is sorted."""
        if len(column) != len(self._reference.rows):
            return []
        if windows := self._reference.windows:
            return list(windows.values())
        if runs not in RUN_COUNTS or not self._reference.may_be_in_time_order or is_sorted(column):
            return []
        return np.array_split(np.arange(len(column)), runs)


def _measure_against(usual: pl.Series, kind: str) -> Callable[[Any], Drift] | None:
    if not len(usual):
        return None
    if kind == _NUMBERS:
        return partial(of_numbers, usual.sort().to_numpy())
    return partial(of_categories, np.unique(usual.to_numpy(), return_counts=True))


def _comparable(column: pl.Series, kind: str) -> pl.Series:
    """Numbers at the precision of float32, and categories as hashes in which true is 1."""
    if kind == _MISSING:
        return column.is_null().cast(pl.Int64)
    if kind == _NUMBERS:
        return column.cast(pl.Float32)
    if column.dtype.is_float():
        numbers = column.drop_nulls().unique()
        hashes = hash_texts(map(as_text, numbers))
        return column.replace_strict(numbers, hashes, default=None, return_dtype=pl.Int64)
    return column.replace(hash_texts(_BOOLEANS), hash_texts(_BOOLEANS.values()))
