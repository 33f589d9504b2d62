"""Maps from any model's outputs to honest probabilities, and their cross-fitting.

Outputs are (rows,) for two classes, of the one in focus, and otherwise (rows, classes).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import exp, sqrt
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, softmax, take, weighted_counts
from scorefold.compute.estimators.calibration import platt_targets
from scorefold.compute.metrics.logits import Logits
from scorefold.compute.metrics.probability import EPSILON
from scorefold.compute.metrics.ranking import sort_with_order, tie_edges
from scorefold.compute.monitoring.calibration import monotone
from scorefold.deferred import special

SIGMOID, ISOTONIC, TEMPERATURE = "sigmoid", "isotonic", "temperature"
SCORES, PROBABILITIES, LOGITS = "scores", "probabilities", "logits"
# Rows that are all right would take a temperature to 0, and rows of noise to infinity.
_MOST_STRETCH = exp(10)
_MOST_STEPS, _SMALL_STEP = 100, 1e-4
# A fit on about so many rows starts the fit on all, which then takes two or three steps.
_PILOT_ROWS = 10_000
# Squares of larger scores would overflow.
_LARGEST = 1e100
_BLOCK = 2**16


class Line(NamedTuple):
    intercept: float
    slope: float

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(special.expit(self.intercept + self.slope * x))


class Knots(NamedTuple):
    x: Floats
    y: Floats

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(np.interp(x, self.x, self.y))


@dataclass(frozen=True)
class Map:
    """`form` is what the outputs are. It has a `temperature`, or else a curve for each column."""

    method: str
    form: str
    floor: float = EPSILON
    temperature: float = 1.0
    curves: tuple[Line | Knots, ...] = ()

    def inputs(self, outputs: Floats) -> Floats:
        """(columns, rows): what the temperature divides, or the curves take."""
        outputs = outputs.clip(-_LARGEST, _LARGEST)
        is_wide = outputs.ndim == 2
        if self.form == LOGITS and is_wide and self.method != TEMPERATURE:
            outputs = softmax(outputs)
        x = np.ascontiguousarray(outputs.T if is_wide else outputs[None])
        if not self.takes_logs(is_wide=is_wide):
            return x
        logs: Floats = np.log(np.maximum(x, self.floor))
        if not (is_wide and self.method == TEMPERATURE):
            logs -= np.log(np.maximum(1 - x, self.floor))
        return logs

    def takes_logs(self, *, is_wide: bool) -> bool:
        is_share = self.form == PROBABILITIES or (is_wide and self.method == SIGMOID)
        return is_share and self.method != ISOTONIC

    def of_inputs(self, x: Floats) -> Floats:
        """Probabilities, in the shape of the outputs."""
        if self.method == TEMPERATURE and len(x) == 1:
            return Line(0.0, 1 / self.temperature)(x[0])
        if self.method == TEMPERATURE:
            mapped = np.exp((x - x.max(0)) / self.temperature)
        else:
            mapped = np.array([curve(own) for curve, own in zip(self.curves, x, strict=True)])
        if len(x) == 1:
            return np.asarray(mapped[0])
        # Where no class has any chance, all have the same.
        mapped[:, ~mapped.any(0)] = 1
        return np.asarray((mapped / mapped.sum(0)).T)

    def __call__(self, outputs: Floats) -> Floats:
        return self.of_inputs(self.inputs(outputs))


def cross_fit(
    method: str, form: str, outputs: Floats, true: Ints, weights: Floats | None, folds: Ints
) -> tuple[Map, Floats]:
    """The map of all rows, and each row's probabilities by the map of the other folds.

    Of two classes, `true` is 1 for the one in focus.
    """
    bare = Map(method, form, _floor(outputs) if form == PROBABILITIES else EPSILON)
    x, held = bare.inputs(outputs), [folds == fold for fold in range(folds.max() + 1)]
    if method == TEMPERATURE:
        stretches = _warmly(partial(_stretch, _behind_truth(x, true), weights), 1.0, held)
        maps = [replace(bare, temperature=1 / each) for each in stretches]
    else:
        fit = _sigmoids if method == SIGMOID else _isotonics
        columns = [(1, x[0])] if len(x) == 1 else enumerate(x)
        by_class = [fit(own, true == index, weights, held) for index, own in columns]
        maps = [replace(bare, curves=curves) for curves in zip(*by_class, strict=True)]
    fitted = np.empty(outputs.shape)
    for rows, each in zip(map(np.flatnonzero, held), maps[1:], strict=True):
        fitted[rows] = each.of_inputs(x.take(rows, 1))
    return maps[0], fitted


def _floor(probabilities: Floats) -> float:
    """A forest's many 0s would decide a fit from far out. They go just below the next value."""
    if probabilities.min() > 0 and probabilities.max() < 1:
        return float(EPSILON)
    margins = np.minimum(probabilities, 1 - probabilities)
    return float(max(margins.min(where=margins > 0, initial=0.5) / 2, EPSILON))


def _warmly(fit: Callable[[Any, Any], Any], start: Any, held: list[Bools]) -> list[Any]:
    """Fits of all rows, and without each of the `held`. A convex fit forgets where it started."""
    if (stride := len(held[0]) // _PILOT_ROWS) > 1:
        start = fit(np.arange(0, len(held[0]), stride), start)
    whole = fit(np.arange(len(held[0])), start)
    return [whole, *(fit(np.flatnonzero(~each), whole) for each in held)]


def _sigmoids(
    x: Floats, is_member: Bools, weights: Floats | None, held: list[Bools]
) -> list[Line | Knots]:
    def fit(rows: Ints, start: Line | None) -> Line:
        own, totals = is_member[rows], np.ones(len(rows))
        if weights is not None:
            # Platt's imaginary rows weigh 1, and must not outweigh a class of many light rows.
            totals = weights[rows]
            totals = totals / min(totals[side].mean() for side in (own, ~own) if side.any())
        targets = platt_targets(totals * own, totals)
        return Line(*Logits(x[rows], targets, totals - targets).line(start))

    return _warmly(fit, None, held)


def _isotonics(
    x: Floats, is_member: Bools, weights: Floats | None, held: list[Bools]
) -> list[Line | Knots]:
    order, rising = sort_with_order(x)
    edges = tie_edges(rising)
    distinct, steps = rising[edges[:-1]], np.arange(len(edges) - 1).repeat(np.diff(edges))
    amounts = np.ones(len(x)) if weights is None else weights[order]
    members = is_member[order]

    def fit(counted: Floats) -> Knots:
        totals, hits = counted, counted * members
        if len(distinct) < len(x):
            totals, hits = (weighted_counts(steps, each, len(distinct)) for each in (totals, hits))
        used = np.flatnonzero(totals > 0)
        totals = totals[used]
        fitted = monotone((hits[used] / totals)[None, None], totals, None)[0, 0]
        # The two ends of each level stretch say all.
        levels = tie_edges(fitted)
        ends = np.union1d(levels[:-1], levels[1:] - 1)
        return Knots(distinct[used[ends]], fitted[ends].clip(0, 1))

    return [fit(amounts), *(fit(amounts * ~each[order]) for each in held)]


def _behind_truth(x: Floats, true: Ints) -> Floats:
    """(classes, rows): each logit less that of the row's true class."""
    logits = np.array([np.zeros(x.shape[1]), x[0]]) if len(x) == 1 else x
    return np.asarray(logits - logits[true, np.arange(len(true))])


def _stretch(behind: Floats, weights: Floats | None, rows: Ints, start: float) -> float:
    """The factor of the logits with the least log loss, by Newton's method within a bracket."""
    low, high, factor = 1 / _MOST_STRETCH, _MOST_STRETCH, start
    blocks = np.array_split(rows, len(rows) * len(behind) // _BLOCK + 1)
    for _ in range(_MOST_STEPS):
        slope, curvature = sum(
            (_derivatives(behind.take(each, 1), take(weights, each), factor) for each in blocks),
            np.zeros(2),
        ).tolist()
        step = -slope / curvature if curvature > 0 else np.inf
        low, high = (low, factor) if slope > 0 else (factor, high)
        if abs(step) <= _SMALL_STEP * factor:
            return float(factor + step)
        if high <= low * (1 + _SMALL_STEP**2):
            break
        factor = factor + step if low < factor + step < high else sqrt(low * high)
    return factor


def _derivatives(behind: Floats, weights: Floats | None, factor: float) -> Floats:
    """Of the summed log loss, by the factor: the mean of `behind`, and its variance."""
    odds = behind - behind.max(0)
    odds *= factor
    total = np.exp(odds, out=odds).sum(0)
    odds *= behind
    mean = odds.sum(0) / total
    odds *= behind
    each = np.array([mean, odds.sum(0) / total - mean**2])
    return np.asarray(each.sum(1) if weights is None else each @ weights)
