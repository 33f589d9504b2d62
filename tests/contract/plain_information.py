"""Bins, gain ratios and correlation-based selection, written the slow way."""

from bisect import bisect
from collections import Counter
from itertools import combinations

import numpy as np
from scipy.stats import entropy


def bin_edges(values, bins):
    """For more values than bins, none repeated."""
    ordered = sorted(value for value in values if value is not None)
    cuts = [index * len(ordered) // bins for index in range(1, bins)]
    return [(ordered[cut - 1] + ordered[cut]) / 2 for cut in cuts]


def is_numeric(values):
    return any(isinstance(value, float) for value in values)


def discrete(values):
    if not is_numeric(values):
        return values
    edges = bin_edges(values, 10)
    return [None if value is None else bisect(edges, value) for value in values]


def information(first, second, weights):
    """Both entropies, and the mutual information scaled by the share of rows that have both."""
    tallies = Counter(), Counter(), Counter()
    for a, b, weight in zip(first, second, weights, strict=True):
        if a is not None and b is not None:
            for tally, key in zip(tallies, (a, b, (a, b)), strict=True):
                tally[key] += weight
    of_first, of_second, joint = (entropy(list(tally.values())) for tally in tallies)
    return of_first, of_second, (of_first + of_second - joint) * tallies[0].total() / sum(weights)


def gain_ratios(X, y, weights):
    found = [information(discrete(values), y, weights) for values in zip(*X, strict=True)]
    ratios = np.array([shared / own for own, _, shared in found])
    return ratios / ratios.mean()


def selected_by_cfs(X, y, weights):
    columns = [discrete(values) for values in zip(*X, strict=True)]

    def correlation(first, second):
        of_first, of_second, shared = information(first, second, weights)
        return 2 * shared / (of_first + of_second)

    def merit(subset):
        relevance = sum(correlation(columns[i], y) for i in subset)
        redundancy = sum(correlation(columns[i], columns[j]) for i, j in combinations(subset, 2))
        return relevance / np.sqrt(len(subset) + 2 * redundancy) if subset else 0

    subset = []
    while True:
        best = max(
            [subset, *([*subset, i] for i in range(len(columns)) if i not in subset)], key=merit
        )
        if best == subset:
            return subset
        subset = best
