"""Pseudo-counts for resamples, as rows: a bootstrap cannot draw a mistake that a sample lacks."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide, mean_one
from scorefold.compute.inference.sizes import (
    COUNT,
    FALSE_POSITIVE,
    INVERSE,
    SQUARE,
    WEIGHT,
    WRONG,
    Sizes,
)
from scorefold.compute.metrics.confusion import sum_of_others
from scorefold.compute.metrics.evidence import input_of
from scorefold.compute.metrics.probability import Losses
from scorefold.compute.metrics.rows import PredictedSets, Predictions, Rows
from scorefold.deferred import sparse

# The rows that a resample gains on average, half of them right and half wrong.
LABELS_A_RESAMPLE, _RANKS_A_RESAMPLE, _LOSSES_A_RESAMPLE = 3.0, 1.2, 0.6
# Probability scores tell no classes apart, so a few classes stand for all.
_MOST_CLASSES = 16
_EVEN = 1 + 1e-9


@dataclass(frozen=True)
class PseudoRows:
    """Right rows, and then as many wrong ones. A resample gains `count` in all.

    They add nothing to the sum at the place `spared`.
    """

    rows: Predictions | PredictedSets
    weights: Floats
    count: float
    spared: int | None = None


def pseudo_rows_for(like: Rows, sizes: Sizes, component: str) -> PseudoRows | None:
    """For the named component of the evidence. Estimates and unweighted label sets have none."""
    if isinstance(like, PredictedSets):
        return _of_label_sets(like) if component == "confusion" else _of_label_ranks(like)
    if not isinstance(like, Predictions) or component in ("logits", "money"):
        return None
    k, column = like.n_classes, input_of(component)
    typical, hidden = _weights(
        sizes, scored=like.counted_in(component) is not None, has_labels=like.predicted is not None
    )
    present = typical.nonzero()[0]
    if not len(present):
        return None
    if column == "ranking":
        return _of_ranks(like, present, typical, hidden)
    if component in ("top_k", "coverage"):
        present = present[hidden[present].argmax(0, keepdims=True)]
    if column == "probabilities":
        present = present[:: ceil(len(present) / _MOST_CLASSES)]
    # Among ordered classes, a mistake that the sample lacks is most likely a neighbour.
    rivals = np.append(present[1:2] if component == "steps" else present[-1], present[:-1])
    rivals = rivals if len(present) > 1 else (present + 1) % k
    true, predicted = np.tile(present, 2), np.append(present, rivals)
    is_right = np.arange(len(true)) < len(present)
    rows = replace(like.take(slice(0)), true=true, predicted=predicted)
    if like.answered is not None:
        rows = replace(rows, answered=is_right | (component != "coverage"))
    if column == "probabilities":
        # As sure as can be, if a calibrated model is to be wrong once in so many rows.
        doubt = 1 / (sizes.count() + k)
        own = np.where(is_right, 1 - doubt, doubt)[:, None]
        shares = np.where(true[:, None] == np.arange(k), own, (1 - own) / (k - 1))
        rows = replace(rows, probabilities=shares)
    weights = np.append(typical[present], hidden[present])
    count = LABELS_A_RESAMPLE
    if component == "losses":
        # The more uneven the weights, the more a loss rests on a few mistakes, as a count does.
        n, total, squares = (sizes.of_classes(power).sum() for power in (COUNT, WEIGHT, SQUARE))
        count -= (count - _LOSSES_A_RESAMPLE) * (total / squares * total / n)
        # One sure row would outweigh all that the probabilities of a rare class expect.
        return PseudoRows(rows, weights, count, Losses._fields.index("expected"))
    return PseudoRows(rows, weights, count)


def _of_ranks(like: Predictions, present: Ints, typical: Floats, hidden: Floats) -> PseudoRows:
    """For each ranked class, a positive first and a negative last; and then the other way round.

    A row's scores for the other classes are NaN, which leaves it out of their sweeps.
    """
    k = like.n_classes
    own = present if like.focus is None else np.array([like.focus])
    others = np.roll(own, 1) if len(own) > 1 else (own + 1) % k
    ranking = np.repeat([np.inf, -np.inf, -np.inf, np.inf], len(own))
    if like.focus is None:
        ranking = np.where(np.tile(own, 4)[:, None] == np.arange(k), ranking[:, None], np.nan)
    rows = Predictions(
        n_classes=k, positive=like.positive, true=np.tile([*own, *others], 2), ranking=ranking
    )
    weights = np.concatenate([typical[own], typical[others], hidden[own], hidden[others]])
    return PseudoRows(rows, weights, _RANKS_A_RESAMPLE)


def _of_label_ranks(rows: PredictedSets) -> PseudoRows:
    """As `_of_ranks`, for each label that the truth holds."""
    weights = mean_one(rows.weights)
    weights = np.ones(len(rows)) if weights is None else weights
    own = divide(weights**2 @ rows.true, weights @ rows.true, 0.0)
    present, heavy = own.nonzero()[0], np.maximum(own, np.mean(weights**2))
    one = sparse.eye_array(len(own), format="csr")[present]
    true = sparse.vstack([one, sparse.csr_array(one.shape)] * 2, "csr")
    ends = np.repeat([np.inf, -np.inf, -np.inf, np.inf], len(present))[:, None]
    ranking = np.where(np.tile(present, 4)[:, None] == np.arange(len(own)), ends, np.nan)
    kinds = PredictedSets(true=true, predicted=true, ranking=ranking)
    by_kind = np.array([own, heavy, heavy, heavy])
    return PseudoRows(kinds, by_kind[:, present].ravel(), _RANKS_A_RESAMPLE)


def _of_label_sets(rows: PredictedSets) -> PseudoRows | None:
    """For each label a hit, an empty row, a miss and a false alarm. A miss may be any heavy row."""
    if (weights := mean_one(rows.weights)) is None:
        return None
    own, flagged = (divide(weights**2 @ s, weights @ s, 0.0) for s in (rows.true, rows.predicted))
    if not len(present := own.nonzero()[0]):
        return None
    one = sparse.eye_array(len(own), format="csr")[present]
    none, heavy = sparse.csr_array(one.shape), np.maximum(own, np.mean(weights**2))
    true, predicted = (sparse.vstack(s, "csr") for s in ([one, none] * 2, [one, none, none, one]))
    kinds = replace(rows, true=true, predicted=predicted, weights=None, groups=None, ranking=None)
    by_kind = np.array([own, heavy, heavy, np.maximum(own, flagged)])
    # A classifier's wrong row is both a miss and a false alarm, which here takes two.
    return PseudoRows(kinds, by_kind[:, present].ravel(), 2 * LABELS_A_RESAMPLE)


def _weights(sizes: Sizes, *, scored: bool, has_labels: bool) -> tuple[Floats, Floats]:
    """By class: the weight of its typical row, counting heavy rows more; and of one that is hidden.

    A sample that took few of the low scores gives them heavy weights, and may hold no positive
    among them. A missed positive then weighs as much as those negatives. But where weights go by
    class, it does not. That shows in negatives that are heavy even where they pass for positives.
    """
    own = np.array([sizes.of_classes(power, scored=scored) for power in range(4)])
    typical = divide(own[SQUARE], own[WEIGHT], 0.0)
    wrong, flagged = sizes.powers[:, WRONG], sizes.powers[:, FALSE_POSITIVE]
    is_even = (typical <= _EVEN * divide(own[WEIGHT], own[COUNT], 0.0)).all()
    if is_even and (wrong[COUNT].any() or not has_labels):
        return typical, typical
    rest = sum_of_others(own)
    heavy = divide(rest[SQUARE], rest[WEIGHT], 0.0)
    # Harmonic means, which follow the lightest rows.
    light = np.fmin(*(divide(each[COUNT], each[INVERSE]) for each in (rest, flagged)))
    if has_labels:
        light = np.where(wrong[COUNT] + flagged[COUNT] > 0, light, np.fmin(light, typical))
    with np.errstate(over="ignore", invalid="ignore"):
        hidden = np.fmin(typical * divide(heavy, light, 1.0) ** 2, heavy)
    return typical, np.maximum(typical, hidden)
