"""Fitting `ga2m`: shapes, then pairs, for each class against the rest."""

from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

import numpy as np
from threadpoolctl import ThreadpoolController

from scorefold.compute.arrays import Bools, Floats, Ints, divide
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.ga2m import budget
from scorefold.compute.ga2m.assembly import assemble
from scorefold.compute.ga2m.design import Design
from scorefold.compute.ga2m.encoding import encode
from scorefold.compute.ga2m.logistic import Solution, Target
from scorefold.compute.ga2m.model import Ga2m
from scorefold.compute.ga2m.pairs import basis_of, choose_pairs
from scorefold.compute.ga2m.penalties import fit_shapes, fit_with_pairs
from scorefold.compute.naive_bayes.fit import Options, Statistics, class_priors

# Of the one factor on every class's log-odds, where there are more than two.
_SCALES = (0.25, 2.0)


@dataclass(frozen=True)
class FittedGa2m:
    """A GA2M's counterpart of `Fitted`. A feature's weight is its shape's root mean square."""

    model: Ga2m
    weights: Floats
    statistics: Statistics
    # Newton's method on a penalised loss leaves the caller nothing to mend.
    converged: bool = True
    has_signal: bool = True

    def joint(self, features: Features) -> Floats:
        return self.model.joint(features)

    def with_priors(self, priors: Floats) -> "FittedGa2m":
        shapes = replace(self.model.shapes, priors=priors)
        return replace(self, model=replace(self.model, shapes=shapes))

    def selected(self) -> Bools:
        selected, shapes = np.zeros(len(self.weights), dtype=bool), self.model.shapes
        first_category = self.statistics.n_numeric
        selected[[*shapes.curves, *(first_category + feature for feature in shapes.tables)]] = True
        return selected


def _reweigh(data: TrainingSet, totals: Floats | Ints) -> Floats:
    """The rows' weights, scaled within each class to sum to its entry in `totals`."""
    own = 1.0 if data.weights is None else data.weights
    return totals[data.y] * divide(own, data.support()[data.y], 0.0)


@cache
def _thread_pools() -> ThreadpoolController:
    # It knows only the libraries that have been loaded.
    import_module("scipy.linalg")
    return ThreadpoolController()


def fit_ga2m(data: TrainingSet, options: Options) -> FittedGa2m:
    # NumPy and SciPy each bring a BLAS. Used in turn, their idle threads starve each other.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _fit(data, options)


def _fit(data: TrainingSet, options: Options) -> FittedGa2m:
    sizes = np.bincount(data.y, minlength=data.n_classes)
    present = sizes.nonzero()[0]
    # Bins and the cut serve every class alike. The harmonic mean of the classes' sizes is about
    # their effective size for telling them apart.
    balanced = _reweigh(data, np.full(len(sizes), 1 / (1 / sizes[present]).mean()))
    encoded = encode(data, balanced) if len(present) > 1 else []
    cosines = budget.cosines(len(encoded))
    design = Design(data.features, encoded, [each.functions(cosines) for each in encoded])
    coefficients = np.zeros((data.n_classes, 1))
    if encoded:
        # Of two classes, the first has log-odds of 0.
        fitted = present if len(present) > 2 else present[1:]
        # Balancing these too would waste the common class's rows, and blur the top of the ranking.
        weights = _reweigh(data, sizes)
        targets = [Target(data.y == index, weights) for index in fitted]
        design, solutions = _fit_terms(design, targets, options.max_pairs)
        coefficients = np.zeros((data.n_classes, design.layout.shape[1]))
        left_out = np.zeros((data.n_classes, len(data.y)))
        for index, solution in zip(fitted, solutions, strict=True):
            coefficients[index], left_out[index] = solution.coefficients, solution.left_out
        # From the classes' shares of the rows to equal ones.
        offsets = np.log(sizes[present] / len(data.y))
        scale, shifts = _align(
            left_out[present] - offsets[:, None], present.searchsorted(data.y), balanced
        )
        coefficients *= scale
        coefficients[present, 0] += shifts - scale * offsets
    priors = class_priors(data.support(), options.priors)
    return FittedGa2m(*assemble(design, coefficients, priors, balanced), Statistics(data, options))


def _fit_terms(
    design: Design, targets: list[Target], max_pairs: int
) -> tuple[Design, list[Solution]]:
    """Fits the shapes, picks the pairs that best explain their residuals, and refits all."""
    solutions, encoded = [fit_shapes(design, target) for target in targets], design.encoded
    if not (count := budget.pair_count(len(encoded), max_pairs)):
        return design, solutions
    bases = [basis_of(each, budget.basis_size(len(encoded), max_pairs)) for each in encoded]
    fits = zip(targets, (each.left_out for each in solutions), strict=True)
    choice = choose_pairs(encoded, bases, fits, count)
    design.release()
    design = replace(design, bases=bases, products=choice.products)
    each_fit = zip(targets, solutions, choice.penalties, strict=True)
    return design, [fit_with_pairs(design, *each) for each in each_fit]


def _align(odds: Floats, y: Ints, weights: Floats) -> tuple[float, Floats]:
    """A factor on all log-odds, and a shift for each class, that suit the rows as if left out.

    A fit flatters a small class most, so on new rows it would find too few of it. And fits of one
    class against the rest each count the same evidence, which the factor makes up for.
    """
    # Imported here: it is slow to load.
    from scipy.optimize import minimize

    truth, start = (y, np.arange(len(y))), np.append(1.0, np.zeros(len(odds)))

    def loss(point: Floats) -> tuple[float, Floats]:
        joint = point[0] * odds + point[1:, None]
        joint -= joint.max(0)
        errors = np.exp(joint)
        totals = errors.sum(0)
        value = weights @ (np.log(totals) - joint[truth]) + (point - start) @ (point - start) / 2
        errors *= weights / totals
        errors[truth] -= weights
        return value, np.append(np.vdot(errors, odds), errors.sum(1)) + point - start

    bounds = [_SCALES if len(odds) > 2 else (1, 1)] + [(None, None)] * len(odds)
    point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return point[0], point[1:]
