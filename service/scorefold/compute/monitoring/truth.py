"""Whether the rows that have their truth are a fair sample of their window.

If they are, they are predicted like the other rows. Labels that depend on the true class show in
the same way, since predictions depend on that class too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide, weighted_counts
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.calibration import scores_of
from scorefold.compute.monitoring.shares import critical_z, z_scores

# Each is a share of the rows on one side of the prediction: the positive, and the rest.
OF_ONE_SIDE = ("precision", "npv")
_ALPHA = 0.002
# A ratio, since 2% against 1% distorts a score just as 100% against 50% does.
_EVEN_RATIO = 0.95
_WHOLE_SIDE = 0.99
# So that no one window decides for its neighbours.
_MOST_Z, _MOST_SURPRISE = 3.0, 4.0
# Labels of one class surprise only if the others are missed though this much rarer than predicted.
_RARER = 4


@dataclass(frozen=True)
class SelectionTests:
    """Test statistics for selection bias in which rows have a label.

    `z` compares the labelled share of each predicted class, and lastly of high scores, with that of
    the other rows. It is 0 where the gap is too small to matter. If all labels are of the
    `only_class`, `surprise` is minus the log of the chance of that.
    """

    z: Floats
    only_class: int | None
    surprise: float

    @classmethod
    def of(cls, rows: Predictions) -> "SelectionTests":
        labelled, z = rows.true >= 0, np.zeros(rows.n_classes + 2)
        z[-1], present = _trend(rows, labelled), np.unique(rows.true[labelled])
        if rows.predicted is None:
            return cls(z, None, 0.0)
        answers = rows.answers()
        counts = np.array(
            [weighted_counts(answers[m], None, rows.n_classes + 1) for m in (labelled, ~labelled)]
        )
        others = counts.sum(1, keepdims=True) - counts
        shares = (divide(each[0], each.sum(0), 0.0) for each in (counts, others))
        z[:-1] = z_scores(counts, others) * _matters(*shares)
        if len(present) != 1:
            return cls(z, None, 0.0)
        of_others = (answers != present[0]).mean() / _RARER
        return cls(z, int(present[0]), -int(labelled.sum()) * log(1 - of_others))


@dataclass(frozen=True)
class Bias:
    """Selection bias in a window's labels, which leaves only the `unbiased` scores as they are.

    If they were chosen `by_prediction`, they still are a sample of rows that are predicted alike.
    If they were chosen by a `slicing`, they still are a sample of each of its values.
    """

    by_prediction: bool
    unbiased: frozenset[str]
    slicing: str | None = None


def is_partial(rows: Predictions) -> bool:
    """Whether some rows have a label, and enough lack one to matter to the rarest class."""
    support = weighted_counts(rows.true[rows.true >= 0], None, rows.n_classes)
    if not support.any():
        return False
    rarest = support.min() if rows.n_classes == 2 else support[support > 0].min()
    return bool(len(rows) - support.sum() > (1 - _EVEN_RATIO) * rarest)


def is_unfair(own: SelectionTests, neighbours: Sequence[SelectionTests] = ()) -> bool:
    """Whether the tests reject a fair sample, alone or pooled with the neighbours' (Stouffer)."""
    every = [own, *neighbours]
    pooled = np.clip([each.z for each in every], -_MOST_Z, _MOST_Z).sum(0) / sqrt(len(every))
    # Two classes make one comparison, and its mirror image.
    tests = 2 if len(own.z) == 4 else len(own.z)
    alike = [each for each in neighbours if each.only_class == own.only_class]
    surprise = own.surprise
    if 2 * len(alike) >= len(neighbours):
        surprise += sum(min(each.surprise, _MOST_SURPRISE) for each in alike)
    return bool(np.abs([own.z, pooled]).max() > critical_z(_ALPHA, tests)) or (
        surprise > -log(_ALPHA)
    )


def bias_of(rows: Predictions) -> Bias:
    """The bias of rows whose labels are known to be no fair sample."""
    if rows.predicted is None:
        return Bias(False, frozenset())
    labelled, by_prediction = rows.true >= 0, _is_by_prediction(rows)
    if rows.positive is None:
        return Bias(by_prediction, frozenset())

    def is_unbiased(side: Bools) -> bool:
        if labelled[side].sum() >= _WHOLE_SIDE * side.sum():
            return bool(side.any())
        if not by_prediction or not labelled[side].any():
            return False
        within = SelectionTests.of(rows.take(side.nonzero()[0]))
        return bool(np.abs(within.z).max() < critical_z(_ALPHA))

    flagged = rows.answers() == rows.positive
    sides = zip(OF_ONE_SIDE, (flagged, ~flagged), strict=True)
    return Bias(by_prediction, frozenset(name for name, side in sides if is_unbiased(side)))


def slice_imbalance(labelled: Floats, unlabelled: Floats) -> float:
    """The share of labels that is in the wrong slices beyond chance, from each slice's counts.

    It is 0 if that is too small to matter.
    """
    counts = np.array([labelled, unlabelled])
    z = z_scores(counts, counts.sum(1, keepdims=True) - counts)
    gaps = labelled / labelled.sum() - counts.sum(0) / counts.sum()
    gaps *= np.abs(z) > critical_z(_ALPHA, len(z))
    moved = float(max(gaps.clip(min=0).sum(), -gaps.clip(max=0).sum()))
    return moved if moved > 1 - _EVEN_RATIO else 0.0


def _matters(first: Floats, second: Floats) -> Bools:
    return np.minimum(first, second) < _EVEN_RATIO * np.maximum(first, second)


def _trend(rows: Predictions, labelled: Bools) -> float:
    """The z of a rank-sum test of the labelled rows' scores against the others'."""
    if (scores := scores_of(rows)) is None:
        return 0.0
    _, levels, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = ((counts.cumsum() - counts / 2) / len(scores) - 0.5)[levels]
    share, covariance = labelled.mean(), (ranks * labelled).mean()
    if len(counts) < 2 or share in (0, 1):
        return 0.0
    rise = covariance / ranks.var() / 2
    z = covariance * sqrt(len(scores) / (ranks.var() * share * (1 - share)))
    return float(z * _matters(share - rise, share + rise))


def _is_by_prediction(rows: Predictions) -> bool:
    """Whether no choice by true class explains the labels.

    After such a choice, the unlabelled rows would be predicted like some mixture of the classes.
    """
    side = rows.answers() == np.abs(SelectionTests.of(rows).z[:-1]).argmax()
    counts = np.array(
        [weighted_counts(rows.true[m] + 1, None, rows.n_classes + 1) for m in (side, ~side)]
    )
    z = z_scores(counts[:, 1:], np.broadcast_to(counts[:, :1], (2, rows.n_classes)))
    return bool(max(z.min(), -z.max()) > critical_z(_ALPHA))
