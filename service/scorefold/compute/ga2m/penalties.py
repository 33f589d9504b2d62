"""Penalties that the rows set themselves, by MacKay's rule for maximising the evidence.

A group's penalty is the number of its coefficients that the rows determine, over the sum of their
squares. Pseudo-coefficients, of the size that was expected, steady a group that has few.
"""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.ga2m.design import CATEGORY, COSINE, INTERCEPT, LINE, PRODUCT, Design
from scorefold.compute.ga2m.logistic import Solution, Target, solve

_AT_FIRST = {INTERCEPT: 0.0, LINE: 2.0, COSINE: 20.0, CATEGORY: 8.0}
_PSEUDO_COUNT = 2.0
_PRODUCT_PSEUDO_COUNT = 1.0
# The first step is too far from the optimum to judge by.
_SHAPE_STEPS, _PAIR_STEPS = range(1, 4), range(1, 2)


def fit_shapes(design: Design, target: Target) -> Solution:
    """Tunes a penalty for each kind of column, and a factor on them for each feature."""
    kinds, features = design.layout
    first = np.array([_AT_FIRST[kind] for kind in kinds])

    def retune(coefficients: Floats, determined: Floats) -> Floats:
        penalties = first
        for groups in (kinds, features + 1):
            counts = np.bincount(groups, determined) + _PSEUDO_COUNT
            sizes = np.bincount(groups, penalties * coefficients**2) + _PSEUDO_COUNT
            penalties = penalties * (counts / sizes)[groups]
        return penalties

    members = target.is_member.sum()
    start = (kinds == INTERCEPT) * np.log(members / (len(target.is_member) - members))
    return solve(design, target, first, start, retune, _SHAPE_STEPS)


def fit_with_pairs(design: Design, target: Target, shapes: Solution, proposed: Floats) -> Solution:
    """Refits all, and tunes one factor on the penalties `proposed` for the products."""
    products = design.layout[0] == PRODUCT

    def retune(coefficients: Floats, determined: Floats) -> Floats:
        count, size = determined[products].sum(), proposed @ coefficients[products] ** 2
        factor = (count + _PRODUCT_PSEUDO_COUNT) / (size + _PRODUCT_PSEUDO_COUNT)
        return np.append(shapes.penalties, factor * proposed)

    start = np.append(shapes.coefficients, np.zeros(len(proposed)))
    return solve(design, target, np.append(shapes.penalties, proposed), start, retune, _PAIR_STEPS)
