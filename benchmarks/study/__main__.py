"""Rewrite the figures of docs/methods/study.md, or print the scores on the sets named."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.study import datasets, fresh
from benchmarks.study.experiment import CHOICE, MANY_CLASSES, PAPER, VARIANTS, Result, Results, run
from benchmarks.study.plot import draw
from benchmarks.study.report import fill, means, render

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "study.md"
# In the order of `Results`.
PARTS = (
    (CHOICE, list(fresh.TWO_CLASSES), fresh.load),
    (VARIANTS, list(fresh.TWO_CLASSES), fresh.load),
    (MANY_CLASSES, list(fresh.MANY_CLASSES), fresh.load),
    (PAPER, list(datasets.NAMES), datasets.load),
)


def publish(results: Results, page: Path) -> None:
    page.write_text(fill(page.read_text(encoding="utf-8"), render(results)), encoding="utf-8")
    draw(results.choice, page.with_suffix(".png"))


def main() -> None:
    known = list(dict.fromkeys(name for _, names, _ in PARTS for name in names))
    parser = ArgumentParser(prog="python -m benchmarks.study", description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(known)}")
    chosen = parser.parse_args().sets
    if unknown := set(chosen) - set(known):
        parser.error(f"no set is named {min(unknown)}. Choose from {', '.join(known)}.")
    parts: list[list[Result]] = []
    for experiment, names, load in PARTS:
        parts.append([])
        for name in (name for name in names if name in (chosen or known)):
            print(f"Running {name}", file=sys.stderr)
            parts[-1].append(run(load(name), experiment))
        if parts[-1]:
            print(means(parts[-1], experiment))
    if not chosen:
        publish(Results(*parts), PAGE)
        print(f"Wrote {PAGE} and its plot.")


if __name__ == "__main__":
    main()
