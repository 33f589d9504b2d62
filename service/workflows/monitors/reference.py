"""The rows that tell what is normal, and how far a window's rows have moved from them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from api_schemas.base import Notice
from api_schemas.monitor_results import ColumnDrift, ScoreEstimate, WindowSlice
from api_schemas.uncertainty import Interval
from service.compute.metrics.rows import Predictions
from service.compute.monitoring import drift
from service.compute.monitoring.estimate import ENOUGH_LABELS, Calibration, estimate
from service.deferred import pl
from service.tables.monitors.cells import UNKNOWN
from service.tables.monitors.inventory import Inventory
from service.tables.monitors.rows import CATEGORY, MODEL_VERSION, NUMBER, SLICE, read_rows
from service.tables.monitors.scoring import to_table
from service.wording import show_some
from service.workflows.answers import or_null
from service.workflows.monitors.definition import Definition


class Summary(BaseModel):
    """Stored beside a reference's rows, so that alerts need not read those."""

    inventory: str
    intervals: dict[str, Interval]
    slices: list[WindowSlice]

    def doubts(self, held: Inventory, definition: Definition) -> list[Notice]:
        """Whether its predictions are made like those of the rows that are `held`."""
        own = Inventory.parse(self.inventory)
        if not held.outputs:
            return []
        is_cut_alike = ("y_pred" in own.outputs) == ("y_pred" in held.outputs)
        have_scores = ["y_pred"] not in (own.outputs, held.outputs)
        if have_scores and own.are_probabilities != held.are_probabilities:
            within = "reference's" if own.are_probabilities else "monitor's"
            fault = f"Only the {within} scores are within [0, 1]."
            remedy = "Name a reference whose scores are on the rows' scale."
        elif (
            not is_cut_alike and definition.form.threshold is None and len(definition.classes) == 2
        ):
            cut = "monitor's rows" if "y_pred" in own.outputs else "reference's rows"
            fault = f"Only the {cut} lack `y_pred`, and their scores are cut at 0.5."
            remedy = "Give both `y_pred`, or set `threshold` to the cut that the model uses."
        else:
            return []
        message = f"{fault} Bounds, estimates and drift may be false. {remedy}"
        return [Notice(code="reference_differs", message=message)]


class Reference:
    """Its rows are read when a window first needs them."""

    def __init__(self, definition: Definition, content: Callable[[], bytes]) -> None:
        self._definition, self._content = definition, content
        self._sorted: dict[str, pl.Series] = {}

    @cached_property
    def _rows(self) -> pl.DataFrame:
        return read_rows(self._content())

    @cached_property
    def _predictions(self) -> Predictions:
        definition = self._definition
        return to_table(self._rows, definition.form, Inventory()).predictions

    @cached_property
    def _calibration(self) -> Calibration:
        rows = self._predictions
        return Calibration.of(rows.take((rows.true != UNKNOWN).nonzero()[0]))

    def estimate(self, rows: Predictions) -> tuple[dict[str, ScoreEstimate] | None, list[Notice]]:
        if rows.predicted is None or self._predictions.predicted is None:
            return None, []
        # Calibration knows nothing of rows without an answer.
        if any(r.answered is not None and not r.answered.all() for r in (rows, self._predictions)):
            return None, []
        if self._definition.default_truth is not None:
            # Truth that is sent only for exceptions is no sample, and would mislead the correction.
            rows = replace(rows, true=np.full(len(rows), UNKNOWN))
        found, labels = estimate(self._calibration, rows), self._definition.classes.labels
        warnings = []
        if found.assumed:
            message = (
                f"Rows predicted as {show_some([labels[c] for c in found.assumed])} have under "
                f"{ENOUGH_LABELS} labels to check the estimate by. It assumes that predictions "
                "mean what they meant in the reference, and is blind to a change in that."
            )
            warnings.append(Notice(code="assumes_calibration", message=message))
        if found.changed:
            message = (
                f"Labelled rows predicted as {show_some([labels[c] for c in found.changed])} are "
                "right at another rate than the reference foretells. The estimate follows them, "
                "and is wrong if one class's truth merely comes first."
            )
            warnings.append(Notice(code="calibration_changed", message=message))
        if "roc_auc" in found.scores:
            message = "The estimate of roc_auc is rough: a few labels cannot mend a ranking."
            warnings.append(Notice(code="rough_interval", message=message, metric="roc_auc"))
        scores = {
            name: ScoreEstimate(value=or_null(value), low=or_null(low), high=or_null(high))
            for name, (value, low, high) in found.scores.items()
        }
        return scores, warnings

    def drift(self, rows: pl.DataFrame, read: Predictions, held: Inventory) -> list[ColumnDrift]:
        """Of the columns that both the monitor and the reference have."""
        theirs, found = self._predictions, []
        if read.predicted is not None and theirs.predicted is not None:
            moved = drift.of_categories(theirs.answers(), read.answers())
            found.append(_described("y_pred", "categories", moved))
        read, theirs = read.among("sweep"), theirs.among("sweep")
        if read.ranking is not None and theirs.ranking is not None and read.focus is not None:
            found += self._compare(
                "y_score", NUMBER, pl.Series(theirs.ranking), pl.Series(read.ranking)
            )
        slicings = ((name, SLICE) for name in held.slices if name != MODEL_VERSION)
        for name, prefix in (*held.features.items(), *slicings):
            is_twice = prefix == SLICE and held.features.get(name) == CATEGORY
            if prefix + name in self._rows.columns and not is_twice:
                values = rows.get_column(
                    prefix + name, default=pl.repeat(None, len(rows), eager=True)
                )
                found += self._compare(name, prefix, self._rows[prefix + name], values)
        return sorted(found, key=lambda each: each.margin - each.distance)

    def _compare(
        self, name: str, prefix: str, usual: pl.Series, values: pl.Series
    ) -> list[ColumnDrift]:
        found = []
        if usual.has_nulls() or values.has_nulls():
            gaps = (each.is_null().to_numpy().astype(np.intp) for each in (usual, values))
            found.append(_described(name, "missing", drift.of_categories(*gaps)))
        if (key := usual.name) not in self._sorted:
            self._sorted[key] = usual.drop_nulls().sort()
        theirs, ours = self._sorted[key].to_numpy(), values.drop_nulls().to_numpy()
        if len(theirs) and len(ours) and prefix == NUMBER:
            found.append(_described(name, "numbers", drift.of_numbers(theirs, ours)))
        elif len(theirs) and len(ours):
            found.append(_described(name, "categories", drift.of_categories(theirs, ours)))
        return found


def _described(column: str, kind: str, moved: drift.Drift) -> ColumnDrift:
    return ColumnDrift(column=column, kind=kind, drifted=moved.drifted, **moved._asdict())
