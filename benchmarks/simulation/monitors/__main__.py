"""Replays real streams through monitors, and prints the tables of docs/methods/monitors.md."""

from argparse import ArgumentParser
from pathlib import Path

from benchmarks.simulation.monitors import streams
from benchmarks.simulation.monitors.alerts import alert_table
from benchmarks.simulation.monitors.drift import drift_table
from benchmarks.simulation.monitors.drops import drop_table
from benchmarks.simulation.monitors.estimates import estimate_table
from benchmarks.simulation.monitors.uneven import uneven_table

PAGE = Path(__file__).parents[3] / "docs" / "methods" / "monitors.md"
# Tune on other seeds, so that these figures stay a test.
SEED = 7
TABLES = {
    each.__name__: each
    for each in (alert_table, estimate_table, uneven_table, drift_table, drop_table)
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of more streams, as Parquet files")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--write", action="store_true", help="put the tables into the page")
    given = parser.parse_args()
    found = list(streams.read(given.folder))
    print("Cells follow the order", " / ".join(each.name for each in found))
    for name in given.only:
        header, *rows = TABLES[name](found, SEED)
        lines = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
        lines.insert(1, "|---" * len(header) + "|\n")
        print(*lines, sep="", flush=True)
        if given.write:
            start, end = f"<!-- {name} -->\n", "<!-- end -->"
            before, rest = PAGE.read_text().split(start)
            PAGE.write_text(before + start + "".join(lines) + end + rest.split(end, 1)[1])


if __name__ == "__main__":
    main()
