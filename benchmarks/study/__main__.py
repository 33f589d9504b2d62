"""Rewrite the figures of docs/study.md, or print those of the sets named."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.study.datasets import NAMES, load
from benchmarks.study.experiment import Result, run
from benchmarks.study.plot import draw
from benchmarks.study.report import fill, render

PAGE = Path(__file__).parents[2] / "docs" / "study.md"


def publish(results: list[Result], page: Path) -> None:
    page.write_text(fill(page.read_text(encoding="utf-8"), render(results)), encoding="utf-8")
    draw(results, page.with_suffix(".png"))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.study", description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(NAMES)}")
    chosen = parser.parse_args().sets
    if unknown := set(chosen) - set(NAMES):
        parser.error(f"no set is named {min(unknown)}. Choose from {', '.join(NAMES)}.")
    results = []
    for name in chosen or NAMES:
        print(f"Running {name}", file=sys.stderr)
        results.append(run(load(name)))
    if chosen:
        print(render(results)["means"])
    else:
        publish(results, PAGE)
        print(f"{render(results)['headline']}\nWrote {PAGE} and its plot.")


if __name__ == "__main__":
    main()
