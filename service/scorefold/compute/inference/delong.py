"""DeLong's variance of a ROC AUC: an interval for one, and a test for two on the same rows."""

from math import nan, sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, weighted_counts
from scorefold.compute.inference.results import Bounds, Difference
from scorefold.compute.metrics.ranking import Sweep, steps_of_rows
from scorefold.deferred import special

METHOD = "delong"
# A smaller variance is rounding error.
_NO_VARIANCE = 1e-28
# With less than this many rows' worth of the rarer class misranked, the sample has often missed
# the hard cases altogether, and DeLong's interval alone covers about 90%.
_FEW_MISRANKED = 1.5
# For each positive row, and for each negative one, the share of the others that it ranks right.
Placements = tuple[Floats, Floats]


def auc_bounds(sweep: Sweep, level: float) -> Bounds:
    """DeLong's interval on the logit scale, with Welch's freedom. `sweep` must hold counts."""
    auc, sizes = float(sweep.roc_auc()), np.array([sweep.positives.sum(), sweep.negatives.sum()])
    if sizes.min() == 0:
        return Bounds(nan, nan, METHOD)
    if sizes.min() == 1:
        return _score_bounds(auc, sizes, level)
    variances = sweep.scatter(auc) / (sizes * (sizes - 1))
    if variances.sum() < _NO_VARIANCE:
        return _score_bounds(auc, sizes, level)
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    margin = special.stdtrit(freedom, (1 + level) / 2) * sqrt(variances.sum()) / (auc * (1 - auc))
    low, high = special.expit(special.logit(auc) + np.array([-margin, margin])).tolist()
    if sizes.min() * min(auc, 1 - auc) >= _FEW_MISRANKED:
        return Bounds(low, high, METHOD)
    wider = _score_bounds(auc, sizes, level)
    return Bounds(min(low, wider.low), max(high, wider.high), f"{METHOD}_{wider.method}")


def _score_bounds(auc: float, sizes: Floats, level: float) -> Bounds:
    """Every true AUC that `auc` is near. It needs no variance from the sample, so works at 1.

    The variance at a true AUC is Hanley and McNeil's, made symmetric as by Newcombe.
    """

    def is_near(true: float) -> bool:
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + (sizes.mean() - 1) * shape) / sizes.prod()
        return bool((auc - true) ** 2 <= special.ndtri((1 + level) / 2) ** 2 * variance)

    def edge(outside: float) -> float:
        inside = auc
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_near(middle) else (inside, middle)
        return inside

    return Bounds(edge(0.0), edge(1.0), "newcombe")


def placements(is_positive: Bools, scores: Floats) -> Placements | None:
    """None if the rows give no estimate of the variance."""
    if min(is_positive.sum(), (~is_positive).sum()) < 2:
        return None
    steps, n_steps = steps_of_rows(is_positive, scores)
    own = steps.compress(is_positive), steps.compress(~is_positive)
    positives, negatives = Sweep(*(weighted_counts(s, None, n_steps) for s in own)).placements()
    return positives[own[0]], negatives[own[1]]


def compare_aucs(first: Placements, second: Placements, level: float) -> Difference | None:
    """DeLong's paired test. None if the rows give no estimate of the variance."""
    gaps = [ours - theirs for ours, theirs in zip(first, second, strict=True)]
    value = float(gaps[0].mean())
    variance = sum(side.var(ddof=1) / len(side) for side in gaps)
    if variance < _NO_VARIANCE:
        return Difference(0.0, 0.0, 0.0, METHOD, 1.0) if abs(value) < 1e-14 else None
    margin = float(special.ndtri((1 + level) / 2)) * sqrt(variance)
    p_value = float(2 * special.ndtr(-abs(value) / sqrt(variance)))
    return Difference(value, max(value - margin, -1), min(value + margin, 1), METHOD, p_value)
