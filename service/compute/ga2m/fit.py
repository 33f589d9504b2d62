"""Fitting `ga2m`: shapes, then pairs, for each class against the rest, with balanced classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide
from service.compute.features import Features, TrainingSet
from service.compute.ga2m import budget
from service.compute.ga2m.assembly import assemble
from service.compute.ga2m.design import Design
from service.compute.ga2m.encoding import encode
from service.compute.ga2m.logistic import Solution, Target
from service.compute.ga2m.model import Ga2m
from service.compute.ga2m.pairs import basis_of, choose_pairs
from service.compute.ga2m.penalties import fit_shapes, fit_with_pairs
from service.compute.naive_bayes.fit import Options, Statistics, class_priors

# Of the one factor on every class's log-odds, where there are more than two.
_SCALES = (0.25, 2.0)


@dataclass(frozen=True)
class FittedGa2m:
    """As `Fitted`. A feature's weight is the root mean square of its shape."""

    model: Ga2m
    weights: Floats
    statistics: Statistics
    # Newton's method on a penalised loss leaves the caller nothing to mend.
    converged: bool = True

    def joint(self, features: Features) -> Floats:
        return self.model.joint(features)

    def selected(self) -> Bools:
        selected, shapes = np.zeros(len(self.weights), dtype=bool), self.model.shapes
        first_category = len(self.statistics.data.features.numeric)
        selected[[*shapes.curves, *(first_category + feature for feature in shapes.tables)]] = True
        return selected


def balanced(groups: Ints, weights: Floats | None) -> Floats:
    """Weights under which every group weighs the same: the harmonic mean of their row counts.

    That is about how many rows' worth they tell of the groups' differences, which is what
    penalties must be weighed against.
    """
    sizes = np.bincount(groups)
    each = 1 / (1 / sizes[sizes > 0]).mean()
    own = np.ones(len(groups)) if weights is None else weights
    return each * divide(own, np.bincount(groups, own)[groups], 0.0)


def fit_ga2m(data: TrainingSet, options: Options) -> FittedGa2m:
    present = np.bincount(data.y).nonzero()[0]
    weights = balanced(data.y, data.weights)
    encoded = encode(data, weights) if len(present) > 1 else []
    cosines = budget.cosines(len(encoded))
    design = Design(data.features, encoded, [each.functions(cosines) for each in encoded])
    # Of two classes, the first has log-odds of 0.
    fitted = present if len(present) > 2 else present[1:]

    def targets() -> Iterator[Target]:
        for is_member in (data.y == index for index in fitted):
            yield Target(is_member, balanced(is_member.astype(np.intp), data.weights))

    solutions = [fit_shapes(design, target) for target in targets()]
    if count := budget.pair_count(len(encoded), options.max_pairs):
        size = budget.basis_size(len(encoded), options.max_pairs)
        bases = [basis_of(each, size) for each in encoded]
        fits = zip(targets(), (each.left_out for each in solutions), strict=True)
        choice = choose_pairs(encoded, bases, fits, count)
        design = replace(design, bases=bases, products=choice.products)
        each_fit = zip(targets(), solutions, choice.penalties, strict=True)
        solutions = [fit_with_pairs(design, *each) for each in each_fit]

    coefficients = np.zeros((data.n_classes, design.layout.shape[1]))
    if encoded:
        scale, shifts = _align(solutions, present.searchsorted(data.y), weights)
        coefficients[fitted] = [scale * each.coefficients for each in solutions]
        coefficients[present, 0] += shifts
    priors = class_priors(data.support(), options.priors)
    return FittedGa2m(*assemble(design, coefficients, priors, weights), Statistics(data, options))


def _align(solutions: list[Solution], y: Ints, weights: Floats) -> tuple[float, Floats]:
    """A factor on all log-odds, and a shift for each class, that suit the rows as if left out.

    A fit flatters a small class most, so on new rows it would find too few of it. And fits of one
    class against the rest each count the same evidence, which the factor makes up for.
    """
    # Imported here: it is slow to load.
    from scipy.optimize import minimize

    odds, scales = np.array([each.left_out for each in solutions]), _SCALES
    if len(odds) == 1:
        odds, scales = np.vstack([0 * odds, odds]), (1.0, 1.0)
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

    bounds = [scales] + [(None, None)] * len(odds)
    point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return point[0], point[1:]
