"""From the coefficients of a design to a model that needs no training rows."""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Floats, weighted_counts
from scorefold.compute.ga2m.design import LINE, PRODUCT, Design
from scorefold.compute.ga2m.model import Ga2m, Pair
from scorefold.compute.naive_bayes.likelihoods import Gaussians
from scorefold.compute.naive_bayes.model import NaiveBayes
from scorefold.compute.naive_bayes.posterior import log_of, softmax


def assemble(
    design: Design, coefficients: Floats, priors: Floats, weights: Floats
) -> tuple[Ga2m, Floats]:
    """The model, and the size of each feature's shape. `coefficients` is (classes, columns)."""
    features, (kinds, owners) = design.features, design.layout
    curves, tables, sizes = {}, {}, np.zeros(features.n_features)
    shares = weights / weights.sum()
    for index, (each, functions) in enumerate(zip(design.encoded, design.functions, strict=True)):
        steps = coefficients[:, (owners == index) & (kinds != LINE)] @ functions
        term = steps.take(each.levels, 1)
        if each.curve is None:
            tables[each.position - len(features.numeric)] = each.spread_out(steps)
        else:
            slopes = coefficients[:, (owners == index) & (kinds == LINE)].sum(1)
            curves[each.position] = replace(each.curve, steps=steps, slopes=slopes)
            term += slopes[:, None] * each.curve.standardise(features.numeric[each.position])
        sizes[each.position] = _size(term[priors > 0], shares)
    bases, pairs = _pairs(design, coefficients[:, kinds == PRODUCT], priors, shares)
    base = softmax((coefficients[:, 0] + log_of(priors))[:, None])[:, 0]
    return Ga2m(NaiveBayes(base, Gaussians.none(len(priors)), tables, curves), bases, pairs), sizes


def _size(term: Floats, shares: Floats) -> float:
    """The root mean square of what it adds to the log-odds of one class against another."""
    if len(term) == 2:
        return float(np.sqrt((term[1] - term[0]) ** 2 @ shares))
    return float(np.sqrt(2 * term.var(0, ddof=1) @ shares))


def _pairs(
    design: Design, coefficients: Floats, priors: Floats, shares: Floats
) -> tuple[dict[int, Floats], tuple[Pair, ...]]:
    if not design.products.size:
        return {}, ()
    owners, functions = np.divmod(design.products, len(design.bases[0]))
    # Each feature keeps its functions up to the last that any pair uses.
    used = {i: design.bases[i][: functions[owners == i].max() + 1] for i in np.unique(owners)}
    pairs = []
    for left, right in sorted(set(zip(*owners.tolist(), strict=True))):
        own = (owners[0] == left) & (owners[1] == right)
        matrix = np.zeros((len(coefficients), len(used[left]), len(used[right])))
        matrix[:, functions[0, own], functions[1, own]] = coefficients[:, own]
        first, second = design.encoded[left], design.encoded[right]
        grid = used[left].T @ matrix[priors > 0] @ used[right]
        cells = first.levels.astype(np.intp) * grid.shape[2] + second.levels
        size = _size(grid.reshape(len(grid), -1), weighted_counts(cells, shares, grid[0].size))
        pairs.append(Pair(first.position, second.position, matrix, size))
    bases = {design.encoded[i].position: design.encoded[i].spread_out(used[i]) for i in used}
    return bases, tuple(sorted(pairs, key=lambda pair: -pair.weight))
