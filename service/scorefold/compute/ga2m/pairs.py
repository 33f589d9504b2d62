"""Choosing the pairs, by how much of what the shapes get wrong each could mend."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide
from scorefold.compute.ga2m import budget
from scorefold.compute.ga2m.design import blocks_of, evaluate
from scorefold.compute.ga2m.encoding import Encoded
from scorefold.compute.ga2m.logistic import Target

# Most chosen pairs are partly luck, so all are held back hard,
_PENALTY = 100.0
# but for one whose squared slopes are over this many times what noise gives.
_BEYOND_LUCK = 14.0
_LEAST_PENALTY = 0.25
# A product of two cosines shrinks twice over. This power of their speed gives some of that back.
_SHARPENING = 0.3
# Rows that the shapes already get right, below this share of the mean curvature, are skipped.
_FLAT = 0.1


@dataclass(frozen=True)
class Choice:
    """The chosen `products`, as in `Design`, and their `penalties`, (targets, products)."""

    products: Ints
    penalties: Floats


def basis_of(feature: Encoded, size: int) -> Floats:
    """A feature's slowest cosines or heaviest categories, padded to `size` with zeros."""
    functions = feature.functions(size)[:size]
    basis = np.zeros((size, functions.shape[1]))
    basis[: len(functions)] = functions
    if feature.is_ordered:
        basis *= np.arange(1, size + 1)[:, None] ** _SHARPENING
    return basis


def choose_pairs(
    encoded: Sequence[Encoded],
    bases: Sequence[Floats],
    fits: Iterable[tuple[Target, Floats]],
    count: int,
) -> Choice:
    """Picks the pairs that all targets share. `fits` has each with its left-out log-odds."""
    size = len(bases[0])
    firsts, seconds = np.triu_indices(len(encoded), 1)
    # (pairs, products): the indices of each product's two factors.
    lefts = size * firsts[:, None] + np.arange(size).repeat(size)
    rights = size * seconds[:, None] + np.tile(np.arange(size), size)
    gains, importances, penalties = np.zeros(len(firsts)), np.zeros(lefts.shape), []
    for target, odds in fits:
        residuals, curvatures = target.derivatives(odds)
        all_slopes, all_bends = _derivatives(encoded, bases, residuals, curvatures)
        squares, bends = all_slopes[lefts, rights] ** 2, all_bends[lefts, rights]
        # Uneven weights and overconfident shapes make slopes noisier than the curvature says.
        noise = max(float(divide(residuals @ residuals, curvatures.sum(), 1.0)), 1)
        excess = squares.sum(1) / noise - _BEYOND_LUCK * bends.sum(1)
        variances = divide(excess, (bends**2).sum(1), 0.0)
        penalties.append(1 / variances.clip(1 / _PENALTY, 1 / _LEAST_PENALTY))
        stiffness = bends + penalties[-1][:, None]
        gains += (squares / stiffness).sum(1)
        importances += (squares + bends) / stiffness
    best = _largest(gains, count)
    pairs, within = np.divmod(_largest(importances[best].ravel(), budget.MOST_PRODUCTS), size**2)
    chosen = best[pairs]
    products = np.array([lefts[chosen, within], rights[chosen, within]])
    return Choice(products, np.array([each[chosen] for each in penalties]))


def _largest(values: Floats, count: int) -> Ints:
    order = (-values).argsort(kind="stable")[:count]
    return order[values[order] > 0]


def _derivatives(
    encoded: Sequence[Encoded], bases: Sequence[Floats], residuals: Floats, curvatures: Floats
) -> tuple[Floats, Floats]:
    """The likelihood's slope and curvature along the product of any two functions."""
    slopes, bends = np.zeros((2, *[len(bases) * len(bases[0])] * 2))
    matters = np.maximum(np.abs(residuals), curvatures) > _FLAT * curvatures.mean()
    for rows in blocks_of(len(residuals)):
        kept = matters[rows].nonzero()[0]
        factors = evaluate(bases, encoded, rows).take(kept, 1)
        slopes += (factors * residuals[rows][kept].astype(np.float32)) @ factors.T
        factors *= factors * np.sqrt(curvatures[rows][kept], dtype=np.float32)
        bends += factors @ factors.T
    return slopes, bends
