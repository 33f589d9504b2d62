"""The layout of a monitor: its alerts, and then its windows."""

from collections.abc import Sequence

from scorefold.render import bars, caveats
from scorefold.render import windows as summary
from scorefold.render.clock import Clock
from scorefold.render.scores import data_facts, given
from scorefold.render.sections import (
    Bar,
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Figure,
    Folded,
    Limit,
    Line,
    Lines,
    Name,
    Note,
    Number,
    Phrase,
    Row,
    Score,
    Section,
    Status,
    Table,
    listed,
)
from scorefold.render.slice_windows import by_slice
from scorefold.render.text import amount
from scorefold.render.verdicts import monitors as verdicts
from scorefold_schemas.monitor_results import Alerts, AlertState, Episode, PeriodQuery, Window
from scorefold_schemas.monitors import Monitor

_MOST_SCORES = 4
_ENDINGS = {
    "recovered": ", then recovered",
    "replaced": ", then replaced by another version",
    "no_rows": ", then sent no more rows, without recovering",
}


def overview(
    monitor: Monitor,
    windows: Sequence[Window],
    alerts: Alerts,
    earlier: int,
    period: PeriodQuery,
    latest: int = 7,
) -> Document:
    """`earlier` counts the windows of the `period` before these. The `latest` show in detail."""
    clock = Clock.of(monitor)
    doubts, warnings = caveats.split(alerts.warnings)
    states = summary.worst_first(alerts.alerts)
    title = "Alerts" + (f", as they stood at {clock.moment(period.end)}" if period.end else "")
    blocks: list[Block] = [
        doubts,
        verdicts.monitor(states, windows, clock),
        _facts(monitor, windows, clock),
    ]
    if earlier and windows:
        left_out = (
            f"Showing {len(windows)} of {len(windows) + earlier:,} windows: the latest. For the "
            f"earlier ones, end the period at {windows[0].start.isoformat()}. Alerts rest on them "
            "all."
        )
        blocks.append(Line(left_out))
    blocks += [Section("alerts", title, _alerts(states, windows, clock)), warnings]
    if windows:
        blocks += [
            Figure("scores_over_time", (monitor, windows, states, clock)),
            Section("timelines drift", "Drift", _drift(monitor, windows, clock)),
            Figure("truth", (windows, clock)),
            _window_warnings(windows, clock),
            _windows(windows[::-1], states, clock, latest),
            by_slice(windows, states, clock, latest),
        ]
    else:
        why = "The monitor holds no predictions. Its scores show here once it has some."
        why = "No prediction falls in this period." if period.start or period.end else why
        blocks.append(Section("empty", "No rows", [Line(why)]))
    return Document(("Monitor ", Name(monitor.name)), blocks)


def _facts(monitor: Monitor, windows: Sequence[Window], clock: Clock) -> Facts:
    reference, delay, appended = "none", monitor.truth_delay_hours, monitor.last_append_at
    if (against := monitor.reference) and against.start and against.end:
        reference = f"{clock.moment(against.start)} to {clock.moment(against.end)}"
    elif against:
        reference = f"dataset {against.id}"
    rows = {"Period": clock.span(windows[0].start, windows[-1].end)} if windows else {}
    rows |= {
        "Windows": f"{len(windows):,}, by the {monitor.window}",
        "Time zone": str(monitor.time_zone),
        "Rows": amount(sum(each.n for each in windows)),
        "Labelled": amount(sum(each.n_labelled for each in windows)),
    }
    more = {
        "Threshold": given(monitor.threshold),
        "Wait for truth": f"{delay:g} hours" if delay else None,
        "Reference": reference,
        "Last append": clock.moment(appended) if appended else "never",
    }
    return data_facts(monitor, rows, more)


def _alerts(states: Sequence[AlertState], windows: Sequence[Window], clock: Clock) -> list[Block]:
    if not states:
        return [Line("This monitor has no alerts, so nothing watches its scores.")]

    def episode(alert: AlertState, each: Episode) -> Phrase:
        where = () if alert.slice is None else (Name(each.value, 60), ": ")
        when = clock.episode(each) + _ENDINGS.get(each.ended or "", "")
        if moved := summary.drifted_in(each, windows):
            return (*where, when, ". Drifted meanwhile: ", _columns(moved), ".")
        return (*where, when, "." if moved is None else ". No column drifted meanwhile.")

    def row(alert: AlertState) -> Row:
        values = {"Failed": alert.failed, "Inconclusive": alert.inconclusive}
        lines: list[Phrase] = [Name(alert.reason, 1000)] if alert.reason else []
        lines += [(f"{word}: ", listed(each, 8), ".") for word, each in values.items() if each]
        episodes = summary.latest_first(alert.episodes)
        told = [episode(alert, each) for each in episodes[:50]] or ["No episodes."]
        evidence = Number(alert.evidence, bar=Bar(bars.UNIT, alert.evidence))
        story = Lines([*lines, *told[:3]], told[3:], len(episodes) - 3)
        name, bound = summary.subject(alert), summary.bound(alert)
        return Row([Status(alert.status), name, bound, evidence, story])

    note = "Evidence gathers while judged windows are past the bound. An alert opens at 1, and has "
    note += "failed until it is back at 0."
    if any(each.slice is not None for each in states):
        note += " With slices, the bound and the evidence are the worst value's."
    columns: list[Column | str] = ["Status", Column("Score", "words"), Column("Bound", "words")]
    columns += ["Evidence", Column("Reason and episodes", "words story")]
    return [Table(columns, list(map(row, states)), complete=True), Note(note)]


def _columns(moved: Sequence[summary.Drifted]) -> Phrase:
    return listed([each.name for each in moved], 4)


def _drift(monitor: Monitor, windows: Sequence[Window], clock: Clock) -> list[Block]:
    if not (moved := summary.drifted(windows)):
        if any(each.drift for each in windows):
            return [Line("No column has drifted from the reference in these windows.")]
        if monitor.reference:
            return [Line("No column of these windows was compared with the reference.")]
        return [Line("Drift is measured against a reference, and this monitor has none.")]
    note = Note(
        "The distance is the largest gap in share of rows between a window and the reference. It "
        "counts as drift only beyond that of the reference's own windows. Drift may explain an "
        "alert, and opens none."
    )
    rows = [
        Row(
            [
                *(Name(each.name, 60), Number(each.largest.distance), Number(each.largest.usual)),
                *(str(each.count), clock.window(each.first.start), clock.window(each.last.start)),
            ]
        )
        for each in moved
    ]
    columns = ["Column", "Largest distance", "Largest in the reference", "Windows drifted"]
    limit = Limit(20, "columns", "the inputs that moved most")
    table = Table([*columns, "First", "Last"], rows, limit=limit)
    return [note, Figure("drift", (windows, moved, clock)), table]


def _window_warnings(windows: Sequence[Window], clock: Clock) -> Section | None:
    lines = [
        Line((clock.day(window.start), before, ": ", Name(notice.message, 1000)))
        for notice, window, count in summary.window_warnings(windows)
        for before in [f", and {count - 1} before it" * (count > 1)]
    ]
    return Section("warnings of-windows", "Warnings about windows", lines) if lines else None


def _windows(
    windows: Sequence[Window], states: Sequence[AlertState], clock: Clock, latest: int
) -> Section:
    def in_detail(window: Window, metric: str) -> Cell:
        estimate = getattr((window.estimate or {}).get(metric), "value", None)
        return Number(window.scores.get(metric), window.intervals.get(metric), estimate=estimate)

    def row(window: Window, cells: Sequence[Cell]) -> Row:
        counts = amount(window.n), amount(window.n_labelled), "yes" if window.judged else "no"
        return Row([clock.window(window.start), *counts, *cells], faint=not window.judged)

    known = summary.score_names(windows)
    watched = [each.metric for each in states if each.metric in known]
    first = [*dict.fromkeys(watched + summary.unwatched_headlines(windows, []))]
    every = [*dict.fromkeys(first + known)]
    counted = ["Window", "Rows", "Labelled", "Judged"]
    scores = (
        Column(Score(m), only="report" if n >= _MOST_SCORES else None) for n, m in enumerate(first)
    )
    brief = [
        row(each, [*(in_detail(each, m) for m in first), _columns(summary.drifted([each]))])
        for each in windows[:latest]
    ]
    full = [row(each, [Number(each.scores.get(metric)) for metric in every]) for each in windows]
    blocks: list[Block] = [
        Table([*counted, *scores, Column("Drifted", "words", "terminal")], brief, complete=True),
        Folded("Every window and score", [Table([*counted, *map(Score, every)], full)]),
    ]
    return Section("windows", "Latest windows", blocks)
