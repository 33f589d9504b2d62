"""A monitor's figures for each value of a slicing, window by window."""

from collections.abc import Sequence

from scorefold.render import windows as summary
from scorefold.render.clock import Clock
from scorefold.render.sections import (
    Block,
    Folded,
    Name,
    Note,
    Number,
    Phrase,
    Row,
    Score,
    Section,
    Table,
)
from scorefold.render.text import amount
from scorefold_schemas.monitor_results import AlertState, Window

# Over all values, so that a page of many windows stays small.
_MOST_ROWS = 3000
_MOST_SCORES = _MOST_AT_FAULT = 3


def by_slice(
    windows: Sequence[Window], alerts: Sequence[AlertState], clock: Clock, latest: int
) -> Section | None:
    """A value at fault shows its `latest` windows, and every value has all of them folded."""
    seen = dict.fromkeys(part.name for window in windows for part in window.slices)
    names = sorted(seen, key=lambda name: all(each.slice != name for each in alerts))
    known = summary.score_names(windows)
    usual: list[str] = [each for each in ("recall", "precision") if each in known]
    usual += summary.unwatched_headlines(windows, [])
    most = max(_MOST_ROWS // (len(windows) * max(len(names), 1)), _MOST_AT_FAULT)

    def table(series: summary.ValueSeries, metrics: list[str], title: Phrase = "") -> Table:
        rows = [
            Row(
                [
                    *(clock.window(window.start), amount(part.n), amount(part.n_labelled)),
                    *(Number(part.scores.get(m), part.intervals.get(m)) for m in metrics),
                ],
                faint=part.too_small or not window.judged,
            )
            for window, part in zip(windows[::-1], series.parts[::-1], strict=True)
            if part is not None
        ]
        columns = ["Window", "Rows", "Labelled", *map(Score, metrics)]
        return Table(columns, rows[:latest] if title else rows, title=title, complete=True)

    blocks: list[Block] = []
    for name in names:
        own = [each for each in alerts if each.slice == name]
        watched = list(dict.fromkeys(each.metric for each in own))
        metrics = [*dict.fromkeys(watched + usual)][: max(_MOST_SCORES, len(watched))]
        found = summary.value_series(name, next(iter(metrics), None), own, windows)
        failed = {repr(value) for each in own for value in each.failed or ()}
        titled = [((Name(name, 60), ": ", Name(each.value, 60)), each) for each in found]
        at_fault = [pair for pair in titled if repr(pair[1].value) in failed][:_MOST_AT_FAULT]
        blocks += [table(each, metrics, ("Slice ", title)) for title, each in at_fault]
        blocks += [Folded(title, [table(each, metrics)]) for title, each in titled[:most]]
        if found[most:]:
            left_out = f" has {len(found) - most:,} more values, which do better. A shorter "
            blocks.append(Note((Name(name, 60), left_out, "period has room for more of them.")))
    note = Note("A grey row is not judged, or has too few labelled rows to judge by alone.")
    return (
        Section("slice-windows", "Each slice, window by window", [note, *blocks]) if names else None
    )
