"""Runs the monitors' trials, and rewrites the tables of docs/monitor-statistics.md."""

from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.simulation.monitors import alerts
from benchmarks.simulation.monitors.drift import drift_table
from benchmarks.simulation.monitors.estimates import coverage_table
from benchmarks.simulation.monitors.uneven import uneven_table

PAGE = Path(__file__).parents[3] / "docs" / "monitor-statistics.md"
# Tune on seeds from 100 up, so that these figures stay a test.
SEED = 7

Tables = dict[str, Iterable[list[str]]]


def _alert_tables() -> Tables:
    two, three = alerts.two_classes(SEED), alerts.three_classes(SEED)
    return {
        "rule_table": alerts.rule_table(two),
        "multiclass_table": alerts.rule_table(three),
        "setting_table": alerts.setting_table([*two, *three, *alerts.mixed_sizes(two)]),
    }


PARTS: dict[str, Callable[[], Tables]] = {
    "alerts": _alert_tables,
    "uneven": lambda: {"uneven_table": uneven_table(SEED)},
    "estimates": lambda: {"estimate_table": coverage_table(SEED)},
    "drift": lambda: {"drift_table": drift_table(SEED)},
}


def rewrite(part: str) -> None:
    for name, (header, *rows) in PARTS[part]().items():
        lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
        lines.insert(1, "|---" * len(header) + "|\n")
        print(*lines, sep="", flush=True)
        start, end = f"<!-- {name} -->\n", "<!-- end -->"
        before, rest = PAGE.read_text().split(start)
        PAGE.write_text(before + start + "".join(lines) + end + rest.split(end, 1)[1])
