"""A monitor's rows as of one snapshot: its compacted days, with the batches since joined in."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pl
from scorefold.tables.monitors import rows as frames
from scorefold.tables.monitors.arrivals import Arrival, read_runs
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.joining import join_run, version_of
from scorefold.tables.monitors.lookup import Lookup, finder
from scorefold.tables.monitors.rows import DAY, MODEL_VERSION, QUARTER, WAITING, micros, no_rows
from scorefold.workflows.monitors.definition import parse

if TYPE_CHECKING:
    from scorefold.storage.monitors.snapshot import Snapshot

FOREVER = 2**62
# A few ids that come again may be late corrections. Two months cover a monthly run.
_REUSED_SHARE, _REUSE_DAYS = 0.05, 62
# A read looks for reuse among at most this many rows. Larger monitors are soon compacted.
_REUSE_ROWS = 2_000_000


class Span(NamedTuple):
    """A window that has rows. Its `mark` changes whenever they do."""

    start: int
    end: int
    n: int
    n_labelled: int
    mark: int


@dataclass
class Changes:
    """By day, the rows that pending batches take out, and those that they put in."""

    removed: dict[int, pl.DataFrame] = field(default_factory=dict)
    added: dict[int, pl.DataFrame] = field(default_factory=dict)
    # How many predictions the batches have for each day, as the inventory counted them.
    sent: Counter[int] = field(default_factory=Counter)
    # The number of the last batch with truth that names no prediction's time, or 0.
    untimed_truth: int = 0
    # None if the truths that wait are as stored.
    waiting: pl.DataFrame | None = None

    @property
    def days(self) -> set[int]:
        return self.removed.keys() | self.added.keys()


def _by_day(rows: pl.DataFrame) -> dict[int, pl.DataFrame]:
    parts = rows.with_columns(day=pl.col("time") // DAY).partition_by("day", as_dict=True)
    return {int(day): part.drop("day") for (day,), part in parts.items()}


class History:
    """A monitor's rows. Only the days that a read needs are loaded, one or two at a time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.monitor, self.now = snapshot, snapshot.monitor, micros(snapshot.now)
        self.definition = parse(self.monitor.definition)
        self.inventory = Inventory.parse(self.monitor.inventory)
        self.open_from = self.definition.open_from(self.now)
        # Consecutive windows share their days.
        self.day = lru_cache(maxsize=2)(self._load_day)

    @cached_property
    def stored_days(self) -> set[int]:
        return self.snapshot.days()

    def inventory_of(self, start: int, end: int) -> Inventory:
        """The inventory with that period's slices' values; `inventory` has only the newest."""
        if not self.inventory.slices:
            return self.inventory
        days = start // DAY, (end - 1) // DAY
        return self.inventory.within(*days, self.snapshot.slices(*days))

    def _stored(self, day: int, hashes: Ints | None = None) -> pl.DataFrame:
        if day not in self.stored_days:
            return no_rows()
        hashes = frames.unpack(self.snapshot.hashes(day)) if hashes is None else hashes
        return frames.read_rows(self.snapshot.content(day)).with_columns(hash=hashes)

    @property
    def is_unsettled(self) -> bool:
        """Whether waiting truths may lapse, as other days are open than at the last compaction."""
        return bool(self.monitor.waiting_rows) and self.monitor.settled_from != self.open_from

    @cached_property
    def changes(self) -> Changes:
        if not self.monitor.pending_batches and not self.is_unsettled:
            return Changes()
        arrivals = (
            Arrival(b.number, b.kind, micros(b.received_at), b.open_from, b.format, b.content)
            for b in self.snapshot.batches()
        )
        runs, waiting = read_runs(arrivals, self.open_from), self._stored(WAITING)
        found = Changes()
        for run in runs:
            found.sent.update(dict((run.predictions["time"] // DAY).value_counts().rows()))
            untimed = run.truths.filter(pl.col("truth_of").is_null())["number"].to_numpy()
            found.untimed_truth = int(untimed.max(initial=found.untimed_truth))
        lookup = Lookup(runs, waiting, has_versions=MODEL_VERSION in self.inventory.slices)
        for day in filter(lookup.needs, sorted(self.stored_days - {WAITING}, reverse=True)):
            hashes = frames.unpack(self.snapshot.hashes(day))
            if (taken := lookup.take(day, hashes, partial(self._stored, day, hashes))) is not None:
                found.removed[day] = taken
        rows = frames.stack([no_rows(), *found.removed.values()])
        waiting = frames.stack([no_rows(), waiting])
        for run in runs:
            rows, waiting = join_run(rows, waiting, run)
        found.added, found.waiting = _by_day(rows), waiting
        return found

    @property
    def unmatched_truth(self) -> int:
        waiting = self.changes.waiting
        return self.monitor.waiting_rows if waiting is None else len(waiting)

    @property
    def has_ambiguous_truth(self) -> bool:
        """Whether truth without times has lately come for ids with more than one prediction."""
        if self.inventory.ambiguous_truth_on >= max(self.open_from, 1):
            return True
        days = self.inventory.days
        since = max(days, default=0) - _REUSE_DAYS
        if sum(n for day, n in days.items() if day >= since) > _REUSE_ROWS:
            return False
        return self.has_pending_ambiguous_truth

    @property
    def has_pending_ambiguous_truth(self) -> bool:
        """Whether such truth is pending, and came after the newest day's first predictions."""
        changes = self.changes
        if not changes.untimed_truth or not changes.added:
            return False
        first = changes.added[max(changes.added)]["number"].to_numpy().min()
        return bool(first < changes.untimed_truth) and self.reuses_ids

    @cached_property
    def reuses_ids(self) -> bool:
        """Whether many of the newest day's ids were scored before, on it or in the weeks before."""
        if not self.changes.sent or not self.changes.added:
            return self.inventory.reuses_ids
        rows = self.day(day := max(self.changes.added))
        again = ~rows.select(pl.struct("id", version_of(rows)).is_first_distinct()).to_series()
        n, among = int(again.sum()), finder(rows["hash"].to_numpy())
        for earlier in range(day - 1, day - _REUSE_DAYS - 1, -1):
            if n > _REUSED_SHARE * len(rows):
                break
            if earlier in self.stored_days:
                n += int(among(frames.unpack(self.snapshot.hashes(earlier))).sum())
            elif earlier in self.changes.added:
                n += int(among(self.changes.added[earlier]["hash"].to_numpy()).sum())
        return n > _REUSED_SHARE * len(rows)

    def _load_day(self, day: int) -> pl.DataFrame:
        """A day's rows by time and id, so that resampling ignores the order of arrival."""
        rows, changes = self._stored(day), self.changes
        if day in changes.removed:
            among = finder(changes.removed[day]["hash"].to_numpy())
            rows = rows.filter(~among(rows["hash"].to_numpy()))
        if day in changes.added:
            rows = frames.stack([rows, changes.added[day]])
            rows = rows.sort("time", "id", "number", maintain_order=True)
        return rows

    def rows(self, start: int, end: int) -> pl.DataFrame:
        held = self.stored_days | self.changes.days
        parts = [no_rows()]
        for day in sorted(day for day in held if start // DAY <= day <= (end - 1) // DAY):
            first, last = (rows := self.day(day))["time"].to_numpy().searchsorted([start, end])
            parts.append(rows[first:last])
        return frames.stack(parts)

    def _marks(self, first: int, last: int) -> dict[int, Ints]:
        marks = {day: frames.read_marks(b) for day, b in self.snapshot.marks(first, last).items()}
        for sign, changed in ((-1, self.changes.removed), (1, self.changes.added)):
            for day in (day for day in changed if first <= day <= last):
                marks[day] = marks.get(day, frames.no_marks()) + sign * frames.marks_of(
                    changed[day]
                )
        return marks

    def spans(self, start: int, end: int) -> list[Span]:
        """The windows between those two edges of windows that have rows, and have not expired."""
        start = max(start, self.monitor.expired_before)
        by_day = sorted(self._marks(start // DAY, (end - 1) // DAY).items())
        if not by_day:
            return []
        times = np.concatenate([day * DAY + np.arange(0, DAY, QUARTER) for day, _ in by_day])
        marks = np.concatenate([each for _, each in by_day])
        wanted = (marks[:, 0] > 0) & (times >= start) & (times < end)
        times, marks = times[wanted], marks[wanted]
        spans, at = [], 0
        while at < len(times):
            edges = self.definition.calendar.around(int(times[at]))
            past = max(int(times.searchsorted(edges[1])), at + 1)
            spans.append(Span(*edges, *marks[at:past].sum(0).tolist()))
            at = past
        return spans
