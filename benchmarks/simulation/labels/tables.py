"""Runs the trials of plans of labels, and rewrites their tables in docs/."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.simulation.labels.needed import QUESTIONS
from benchmarks.simulation.labels.populations import FOOLED, MODELS, RARE, TASKS, population
from benchmarks.simulation.labels.trials import coverage, paired_coverage, saving
from benchmarks.simulation.pages import Table
from scorefold.compute.metrics.table import METRICS

PAGE = Path(__file__).parents[3] / "docs" / "methods" / "labels.md"
_JUDGES, _BUDGETS = ("none", "95%", "useless"), (300, 1000)
_EXTRA = ("recall@fpr=0.01", "precision@top=5%", "selection_rate")
# The lowest of thousands of rates runs low by chance, so any that is in doubt is measured afresh.
_RUNS, _MORE_RUNS, _IN_DOUBT = 200, 1000, 0.935
Trial = Callable[..., dict[str, tuple[float, float]]]


def _savings(task: str) -> Iterator[str]:
    for model in MODELS:
        rows = population(task, model)
        factors = [saving(rows, kind, n, 100) for kind, n in product(_JUDGES, _BUDGETS)]
        f1 = 2 * (rows.true * rows.answers()).sum() / (rows.true + rows.answers()).sum()
        yield f"| {task} | {model} | {f1:.2f} | {' | '.join(f'{each:.1f}' for each in factors)} |"


def _held(trials: dict[str, Trial]) -> str:
    """The lowest coverage of any score in any of the trials, and the median."""
    rates: dict[str, float] = {}
    for title, trial in trials.items():
        found = {name: held for name, (held, _) in trial(_RUNS, [*METRICS, *_EXTRA]).items()}
        if doubted := [name for name, held in found.items() if held < _IN_DOUBT]:
            again = trial(_MORE_RUNS, doubted, seed=_RUNS)
            found |= {name: again[name][0] for name in doubted if name in again}
        rates |= {f"`{name}`, {title}": held for name, held in found.items()}
    worst = min(rates, key=rates.__getitem__)
    return f"**{rates[worst]:.1%}** ({worst}); median {np.median(list(rates.values())):.1%}"


def _coverage(task: str) -> Iterator[str]:
    models = {m: replace(population(task, m), extra=_EXTRA) for m in (*MODELS, FOOLED)}
    fifth = np.random.default_rng(0).random(len(models[FOOLED])) < 0.2
    cells: list[dict[str, Trial]] = [
        {m: partial(coverage, rows, kind, n) for m, rows in models.items()}
        for kind, n in (("none", 300), ("none", 1000), ("95%", 300), ("useless", 300))
    ]
    cells.append({m: partial(coverage, r, "none", 1000, within=fifth) for m, r in models.items()})
    pairs = [("boosting", "logistic"), ("boosting", FOOLED), (FOOLED, "naive Bayes")]
    cells.append(
        {f"{a} less {b}": partial(paired_coverage, models[a], models[b], 300) for a, b in pairs}
    )
    yield f"| {task} | {' | '.join(map(_held, cells))} |"


def _needed(name: str) -> Iterator[str]:
    truth, found = QUESTIONS[name].simulated(), np.array(QUESTIONS[name].foretold())
    near = (np.abs(np.log(found / truth)) <= np.log(1.5)).sum()
    middle = np.median(found)
    yield f"| {name} | {truth:,} | {middle:,.0f} | {middle / truth:.2f} | {near} of {len(found)} |"


def _header(*titles: str) -> str:
    return f"| {' | '.join(titles)} |\n|{'---|' * len(titles)}"


_SAVED = (
    f"{'no' if kind == 'none' else kind} judge, {n:,}" for kind, n in product(_JUDGES, _BUDGETS)
)
_HELD = ("300 labels", "1,000 labels", "95% judge, 300", "useless judge, 300")
_NEEDED = ("simulated", "median `rows_needed`", "ratio", "pilots within a factor of 1.5")
TABLES = [
    Table(
        PAGE, "saving_table", _header("task", "model", "F1", *_SAVED), [*RARE, "proteins"], _savings
    ),
    Table(
        PAGE,
        "coverage_table",
        _header("task", *_HELD, "a slice of a fifth, 1,000", "differences, 300"),
        TASKS,
        _coverage,
    ),
    Table(PAGE, "needed_table", _header("question", *_NEEDED), QUESTIONS, _needed),
]
