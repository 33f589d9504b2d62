"""Plans drawn again and again from one population, whose scores are the truth."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.simulation.labels.populations import judge
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import CLASS_RATES, find_intervals
from scorefold.compute.inference.paired import compare
from scorefold.compute.inference.proportions import Proportions
from scorefold.compute.labelling.plan import Cells
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.rates import ROW
from scorefold.compute.metrics.rows import Design, Predictions
from scorefold.compute.metrics.table import METRICS, applicable

_CONFIDENCE = Confidence(resamples=200)
Ends = tuple[float, float]


def planned(
    rows: Predictions, kind: str, n: int, runs: int, *others: Predictions, seed: int = 0
) -> Iterator[tuple[np.ndarray, list[Predictions]]]:
    """Each plan's rows, and those of the model and of any `others` with its weights and strata."""
    predicted, scores = rows.answers(), rows.scores_of(1)
    sureness = rows.sureness() if rows.focus is None else np.where(predicted, scores, -scores)
    cells = Cells.of(predicted, sureness, judge(rows, kind), rows.positive)
    for run in range(runs):
        plan = cells.draw(n, seed + run)
        samples = (each.take(plan.rows) for each in (rows, *others))
        weights, design = plan.weights, Design(plan.drawn.astype(np.float64))
        drawn = [replace(s, weights=weights, strata=plan.strata, design=design) for s in samples]
        yield plan.rows, drawn


def _bounds(rows: Predictions, names: list[str], *, per_class: bool) -> dict[str, Ends]:
    metrics = [METRICS[name] for name in names]
    found = find_intervals(rows, gather(rows), metrics, _CONFIDENCE, per_class=per_class)
    bounds = {name: (each.low, each.high) for name, each in found.scores.items()}
    if found.per_class is not None:
        for rate, of_classes in zip(CLASS_RATES, np.moveaxis(found.per_class, 0, -1), strict=True):
            bounds |= {f"{rate} of {c}": ends for c, ends in enumerate(of_classes)}
    return bounds


def _truth(rows: Predictions) -> dict[str, float]:
    evidence = gather(rows)
    found = {metric.name: float(metric.measure(evidence)) for metric in applicable(evidence)}
    assert evidence.unfilled.confusion is not None
    for rate in CLASS_RATES:
        of_classes = evidence.unfilled.confusion.per_class[ROW[rate]]
        found |= {f"{rate} of {c}": value for c, value in enumerate(of_classes)}
    return found


def _held(ends: dict[str, list[Ends]], truth: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Each score's coverage and mean width, over the runs that gave it an interval."""
    found = {}
    for name, runs in ends.items():
        low, high = np.array(runs)[~np.isnan(runs).any(1)].T
        if 2 * len(low) > len(runs):
            held = (low <= truth[name] + 1e-9) & (truth[name] - 1e-9 <= high)
            found[name] = held.mean(), (high - low).mean()
    return found


def coverage(
    rows: Predictions,
    kind: str,
    n: int,
    runs: int,
    names: list[str],
    *,
    within: np.ndarray | None = None,
    seed: int = 0,
) -> dict[str, tuple[float, float]]:
    """Of the named scores that apply, on all rows or on the slice that `within` marks."""
    truth = _truth(rows if within is None else rows.take(np.flatnonzero(within)))
    of_classes = "accuracy" in names or any(" of " in name for name in names)
    per_class, ends = within is None and rows.focus is None and of_classes, defaultdict(list)
    names = [name for name in names if name in truth and " of " not in name] or ["accuracy"]
    for drawn, (sample,) in planned(rows, kind, n, runs, seed=seed):
        own = sample if within is None else sample.take(np.flatnonzero(within[drawn]))
        for name, bounds in _bounds(own, names, per_class=per_class).items():
            ends[name].append(bounds)
    return _held(ends, truth)


def paired_coverage(
    rows: Predictions, other: Predictions, n: int, runs: int, names: list[str], *, seed: int = 0
) -> dict[str, tuple[float, float]]:
    """Of the differences from a model that the plan knew nothing of."""
    ours, theirs, ends = _truth(rows), _truth(other), defaultdict(list)
    metrics = [METRICS[name] for name in names if name in ours]
    for _, (a, b) in planned(rows, "none", n, runs, other, seed=seed):
        for name, found in compare(a, b, metrics, _CONFIDENCE).items():
            ends[name].append((found.low, found.high))
    return _held(ends, {name: ours[name] - theirs[name] for name in ends})


def _random_width(rows: Predictions, n: int) -> float:
    """The mean width of F1's interval from `n` random labels.

    It is narrowed for the share of all rows that is labelled, as the plan's interval is.
    """
    cells = np.bincount(2 * rows.true + rows.answers())
    drawn = np.random.default_rng(0).multivariate_hypergeometric(cells, n, 4000)
    confusion = Confusion.of_matrix(drawn.reshape(-1, 2, 2).astype(np.float64))
    low, high = Proportions(Evidence(1, confusion), _CONFIDENCE.level).of_classes("f1")[..., 1]
    return float(np.nanmean(high - low) * (1 - n / len(rows)) ** 0.5)


def saving(rows: Predictions, kind: str, n: int, runs: int) -> float:
    """The random labels that give F1 as narrow an interval, over the `n` that were planned."""
    _, width = coverage(rows, kind, n, runs, ["f1"])["f1"]
    return bisect(range(len(rows)), -width, 20, key=lambda size: -_random_width(rows, size)) / n
