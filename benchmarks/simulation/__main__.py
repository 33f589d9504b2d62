"""Runs the trials, and rewrites their tables in docs/."""

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.simulation import comparisons, gates, label_scores, points, risk, weak_slices
from benchmarks.simulation.crowds import CROWDS
from benchmarks.simulation.labels import tables as labels
from benchmarks.simulation.pages import Table
from benchmarks.simulation.trials import coverage, crowd_coverage, false_alarms, kept_promises
from benchmarks.simulation.worlds import BINARY, WORLDS

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "intervals.md"
# Runs for each number of positives. A sample of 100 has 1,000 rows, and one of 120 is bundled.
RUNS = {20: 1000, 100: 1000, 120: 1000, 1000: 1000}
THRESHOLD_RUNS = 200
_SIZES = " | ".join(f"{size:,} positives, {runs:,} runs" for size, runs in RUNS.items())
_HEADER = f"| population | {_SIZES} |\n|---|{'---|' * len(RUNS)}"
_CROWD_HEADER = (
    "| classes x rows | runs | held or warned: lowest | held: median | `f1_macro` held "
    "| `f1_macro` warned | `g_mean` held or warned |\n|---|---|---|---|---|---|---|"
)
_THRESHOLD_HEADER = (
    "| classes apart by | `on_interval` | threshold found | true precision at least 0.6 |\n"
    "|---|---|---|---|"
)


def _coverage_cell(world: str, size: int) -> str:
    rows = 10 * size if world.startswith("regression") and size > 20 else size
    held, rough = coverage(world, rows, RUNS[size])
    ranked = sorted(held, key=held.__getitem__)
    median = held[ranked[len(ranked) // 2]]
    warned = f"; {rough:.0%} warned" if rough >= 0.005 else ""
    return f"**{held[ranked[0]]:.1%}** (`{ranked[0]}`); median {median:.1%}{warned}"


def _alarm_cell(world: str, size: int) -> str:
    rates = false_alarms(world, size, RUNS[size])
    worst = max(rates, key=rates.__getitem__)
    exact = f"McNemar {rates['accuracy']:.1%}, DeLong {rates['roc_auc']:.1%}"
    plain = not (BINARY[world].weighted or BINARY[world].grouped)
    return f"**{rates[worst]:.1%}** (`{worst}`)" + (f"; {exact}" if plain else "")


def _coverage_row(world: str) -> Iterator[str]:
    yield f"| {world} | {' | '.join(_coverage_cell(world, size) for size in RUNS)} |"


def _alarm_row(world: str) -> Iterator[str]:
    yield f"| {world} | {' | '.join(_alarm_cell(world, size) for size in RUNS)} |"


def _crowd_row(name: str) -> Iterator[str]:
    found = crowd_coverage(CROWDS[name])
    g_mean = [f"{found.pop('g_mean')[2]:.1%}" if "g_mean" in found else ""]
    worst = min(found, key=lambda score: found[score][2])
    held, warned, _ = found["f1_macro"]
    cells = [
        f"**{found[worst][2]:.1%}** (`{worst}`)",
        f"{median(each[0] for each in found.values()):.1%}",
        f"{held:.1%}",
        f"{warned:.0%}",
    ]
    yield f"| {name} | {CROWDS[name].runs} | {' | '.join(cells + g_mean)} |"


def _threshold_rows(_name: str) -> Iterator[str]:
    for separation in (3.0, 4.0):
        for on_interval in (False, True):
            found, kept = kept_promises(separation, THRESHOLD_RUNS, on_interval=on_interval)
            asked = str(on_interval).lower()
            yield f"| {separation:g} deviations | {asked} | {found:.0%} | {kept:.1%} |"


TABLES = [
    Table(PAGE, "coverage_table", _HEADER, WORLDS, _coverage_row),
    Table(PAGE, "crowd_table", _CROWD_HEADER, CROWDS, _crowd_row),
    Table(PAGE, "alarm_table", _HEADER, BINARY, _alarm_row),
    Table(PAGE, "threshold_table", _THRESHOLD_HEADER, ["thresholds"], _threshold_rows),
]
# These are chosen by one name, with all their populations.
WHOLE_TABLES = {"labels": labels.TABLES, "risk": [risk.TABLE], "label-scores": [label_scores.TABLE]}


def main() -> None:
    names = [
        *WORLDS,
        *CROWDS,
        "thresholds",
        *WHOLE_TABLES,
        "gates",
        "points",
        "weak-slices",
        "ties",
        "changes",
    ]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="populations")
    chosen = parser.parse_args().only
    for table in TABLES:
        for population in (name for name in table.populations if name in chosen):
            table.rewrite(population)
    for table in (each for name in chosen for each in WHOLE_TABLES.get(name, ())):
        for population in table.populations:
            table.rewrite(population)
    if "gates" in chosen:
        gates.rewrite()
    if "points" in chosen:
        points.rewrite()
    if "weak-slices" in chosen:
        weak_slices.rewrite()
    if "ties" in chosen:
        comparisons.rewrite_ties()
    if "changes" in chosen:
        comparisons.rewrite_changes()


if __name__ == "__main__":
    main()
