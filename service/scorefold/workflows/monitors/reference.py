"""The rows that tell what is normal, and the windows that they fall in."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.shifts import ENOUGH_WINDOWS
from scorefold.deferred import pl
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import DAY, read_rows
from scorefold.tables.monitors.scoring import to_table
from scorefold.workflows.monitors.calendar import Calendar
from scorefold.workflows.monitors.definition import Definition
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import WindowSlice
from scorefold_schemas.uncertainty import Interval

# The score of fewer rows says more of their number than of the model.
FEWEST_ROWS = 20
_MOST_WINDOWS = 400
RUN_COUNTS = (4, 8, 16, 32, 64, 128)
# Within the years that a calendar can count in.
_EARLIEST, _LATEST = -700_000 * DAY, 2_900_000 * DAY


class WindowScores(BaseModel):
    """One score of each of the reference's windows, or of a `slice`: a slicing and its value.

    Without windows, they `are_runs` of its rows, which may stand in for them.
    """

    metric: str
    slice: tuple[str, str | None] | None
    pooled: float
    scores: list[float]
    sizes: list[int]
    are_runs: bool = False


class Summary(BaseModel):
    """A reference's figures, stored beside its rows so that alerts need not read those."""

    inventory: str
    intervals: dict[str, Interval]
    slices: list[WindowSlice]
    windows: list[WindowScores] = []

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
        return [Notice(code=Code.REFERENCE_DIFFERS, message=message)]


class Reference:
    """A stored reference, whose rows are read when a window first needs them."""

    def __init__(self, definition: Definition, content: Callable[[], bytes]) -> None:
        self._definition, self._content = definition, content

    @cached_property
    def rows(self) -> pl.DataFrame:
        return read_rows(self._content())

    @cached_property
    def predictions(self) -> Predictions:
        return to_table(self.rows, self._definition.form, Inventory()).predictions

    @cached_property
    def may_be_in_time_order(self) -> bool:
        return may_be_in_time_order(self.rows)

    @cached_property
    def windows(self) -> dict[int, Ints]:
        return windows_of(self.rows, self._definition.calendar, np.arange(len(self.rows)))


def is_sorted(column: pl.Series) -> bool:
    """Whether numbers are sorted, or categories grouped."""
    column = column.drop_nulls()
    if column.dtype.is_float():
        return column.is_sorted() or column.is_sorted(descending=True)
    return column.rle_id().n_unique() == column.n_unique()


def may_be_in_time_order(rows: pl.DataFrame) -> bool:
    outcomes = (rows[name] for name in ("truth", "y_pred", "y_score") if name in rows)
    return not any(map(is_sorted, outcomes))


def windows_of(rows: pl.DataFrame, calendar: Calendar, among: Ints) -> dict[int, Ints]:
    """The rows of a reference by their window's ordinal, oldest first.

    Empty if they have no times, or if their windows are too few or too small to stand for them.
    """
    if "time" not in rows.columns:
        return {}
    times = rows["time"].to_numpy()[among].clip(_EARLIEST, _LATEST)
    order = times.argsort(kind="stable")
    times, among, found, at = times[order], among[order], [], 0
    while at < len(times):
        start, end = calendar.around(int(times[at]))
        past = max(int(times.searchsorted(end)), at + 1)
        if past - at >= FEWEST_ROWS:
            found.append((calendar.ordinal(start), among[at:past]))
        at = past
    if len(found) < ENOUGH_WINDOWS or 2 * sum(len(each) for _, each in found) < len(among):
        return {}
    # At random, as every so many would follow the hours of the day.
    kept = np.sort(np.random.default_rng(0).permutation(len(found))[:_MOST_WINDOWS])
    return dict(found[index] for index in kept)
