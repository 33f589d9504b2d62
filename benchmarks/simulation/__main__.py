"""Runs every trial, and rewrites the tables of docs/uncertainty.md."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.simulation.trials import coverage, false_alarms, kept_promises
from benchmarks.simulation.worlds import BINARY, WORLDS

PAGE = Path(__file__).parents[2] / "docs" / "uncertainty.md"
# Runs for each number of positives.
RUNS = {20: 1000, 100: 600, 1000: 600}
THRESHOLD_RUNS = 200
_SIZES = " | ".join(f"{size:,} positives, {runs:,} runs" for size, runs in RUNS.items())
_HEADER = f"| population | {_SIZES} |\n|---|---|---|---|"


def _coverage_cell(world: str, size: int) -> str:
    held, rough = coverage(world, size, RUNS[size])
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


def coverage_table() -> Iterator[str]:
    yield _HEADER
    for world in WORLDS:
        yield f"| {world} | {' | '.join(_coverage_cell(world, size) for size in RUNS)} |"


def alarm_table() -> Iterator[str]:
    yield _HEADER
    for world in BINARY:
        yield f"| {world} | {' | '.join(_alarm_cell(world, size) for size in RUNS)} |"


def threshold_table() -> Iterator[str]:
    yield "| classes apart by | `on_interval` | threshold found | true precision at least 0.6 |"
    yield "|---|---|---|---|"
    for separation in (3.0, 4.0):
        for on_interval in (False, True):
            found, kept = kept_promises(separation, THRESHOLD_RUNS, on_interval=on_interval)
            asked = str(on_interval).lower()
            yield f"| {separation:g} deviations | {asked} | {found:.0%} | {kept:.1%} |"


def main() -> None:
    for table in (coverage_table, alarm_table, threshold_table):
        lines = []
        for line in table():
            print(line, flush=True)
            lines.append(line)
        start, end = f"<!-- {table.__name__} -->\n", "\n<!-- end -->"
        before, rest = PAGE.read_text().split(start)
        after = rest.split(end, 1)[1]
        PAGE.write_text(before + start + "\n".join(lines) + end + after)


if __name__ == "__main__":
    main()
