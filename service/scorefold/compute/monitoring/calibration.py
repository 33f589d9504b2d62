"""What labelled rows say of a prediction's chance to be right, with that chance's own error.

Rows count in cells. A cell is a side, which is one predicted class, at one level of score.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, weighted_counts
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.misclassifications import Misclassifications

DRAWS = 200
# Many classes get fewer levels each, which bounds the work and the memory.
_MOST_LEVELS, _MOST_CELLS = 128, 1024
# Below and above the reference's scores are a level each.
_OUTER_LEVELS = 2
# Keeps log-odds finite.
_TINY = 1e-9


@dataclass(frozen=True)
class WindowCounts:
    """The counts of a window's labelled rows, as (wrong and right; sides; levels).

    `place` is the window's ordinal. It is None for rows whose windows are not known.
    """

    counts: Floats
    mistakes: Misclassifications
    place: int | None

    @classmethod
    def of(
        cls, rows: Predictions, edges: Floats | None, place: int | None = None
    ) -> "WindowCounts":
        return cls(count_cells(rows, edges)[1:], Misclassifications.of(rows), place)

    @property
    def size(self) -> float:
        return float(self.counts.sum())


@dataclass(frozen=True)
class Calibration:
    """Draws of the chance to be right, (DRAWS, sides, levels), and how many rows each side has."""

    chances: Floats
    sizes: Floats
    mistakes: Misclassifications

    @classmethod
    def of(cls, periods: Sequence[WindowCounts], focus: int | None) -> "Calibration":
        wrong, right = np.sum([each.counts for each in periods], 0)
        n_levels, sizes = right.shape[1], (right + wrong).sum(1)
        random, shape = seeded_by(right, wrong), (DRAWS, *right.shape)
        # Sides without a row share one guess a draw. Separate guesses would average to certainty.
        guesses = random.random((DRAWS, 1, 1))
        prior = np.where(sizes[:, None] > 0, _prior_right(right.sum(1), wrong.sum(1)), guesses)
        # A Bayesian bootstrap. Its prior leaves room for mistakes that were never made.
        hits = random.standard_gamma(right + prior / n_levels, shape) + _TINY**2
        weights = hits + random.standard_gamma(wrong + (1 - prior) / n_levels, shape) + _TINY**2
        chances = overall = hits.sum(-1, keepdims=True) / weights.sum(-1, keepdims=True)
        if n_levels > 1:
            fitted = monotone(hits / weights, weights, focus)
            # An isotonic fit is too sure at its ends: let one row of the rarer kind be anywhere.
            doubt = 1 / (np.minimum(right.sum(1), wrong.sum(1))[:, None] + 1)
            chances = fitted + doubt * (overall - fitted)
        mistakes = Misclassifications.together([each.mistakes for each in periods])
        return cls(np.clip(chances, _TINY, 1 - _TINY), sizes, mistakes)


def scores_of(rows: Predictions) -> Floats | None:
    """One number a row: the ranking for two classes, and for more that of the predicted class."""
    scores = rows.probabilities if rows.ranking is None else rows.ranking
    if scores is None:
        return None
    if scores.ndim == 2:
        scores = scores[np.arange(len(rows)), rows.predicted if rows.focus is None else rows.focus]
    return None if np.isnan(scores).any() else scores


def count_cells(rows: Predictions, edges: Floats | None) -> Floats:
    """Row counts, (unlabelled, wrong and right; sides; levels). No edges make one level."""
    assert rows.predicted is not None
    outcomes = (rows.true >= 0).astype(np.intp) + (rows.true == rows.predicted)
    cells: Ints = outcomes * rows.n_classes + rows.predicted
    n_levels = 1
    if edges is not None:
        scores = scores_of(rows)
        assert scores is not None
        n_levels = len(edges) + 1
        cells = cells * n_levels + edges[:-1].searchsorted(scores, "right") + (scores > edges[-1])
    return weighted_counts(cells, None, 3 * rows.n_classes * n_levels).reshape(3, -1, n_levels)


def seeded_by(*counts: Floats) -> np.random.Generator:
    """A generator seeded by the counts, so that the same rows draw alike and others do not."""
    return np.random.default_rng([len(counts), *(int(each.sum()) for each in counts)])


def _prior_right(right: Floats, wrong: Floats) -> float:
    """How much of each side's pseudo-count of one is right: a half for two classes (Jeffreys).

    Half a mistake in each of many sides would add up to a bias, so more sides lean more towards
    the rate of all of them.
    """
    pooled = (right.sum() + 0.5) / (right.sum() + wrong.sum() + 1)
    return float(pooled + (0.5 - pooled) * min(2 / len(right), 1))


def edges_of(rows: Predictions) -> Floats | None:
    """The edges of levels, from their lowest score to their highest. None if there are none."""
    scores = scores_of(rows)
    inner = min(_MOST_LEVELS, _MOST_CELLS // rows.n_classes) - _OUTER_LEVELS
    if scores is None or inner < 2 or not len(scores):
        return None
    rising = np.sort(scores)
    # Levels are finest at the ends, where a rare class's rows are.
    shares = (1 - np.cos(np.pi * np.arange(inner) / inner)) / 2
    return np.append(np.unique(rising[(shares * len(rising)).astype(np.intp)]), rising[-1])


def monotone(rates: Floats, weights: Floats, focus: int | None) -> Floats:
    """Isotonic regression over levels. Of two sides, the other than `focus` falls as they rise."""
    # Slow to load, and the server's own process never needs it.
    from scipy.optimize import isotonic_regression

    draws, sides, _ = rates.shape
    signs = np.ones((sides, 1))
    if focus is not None:
        signs[1 - focus] = -1
    # Each series is lifted clear of the one before, so that one call fits them all apart.
    lifts = 3.0 * np.arange(draws * sides).reshape(draws, sides, 1)
    fitted = isotonic_regression((rates * signs + lifts).ravel(), weights=weights.ravel()).x
    unlifted: Floats = (fitted.reshape(rates.shape) - lifts) * signs
    return unlifted
