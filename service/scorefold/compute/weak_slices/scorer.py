"""One score of the table, on any subsets of the rows, and what each row does to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf, nan
from typing import ClassVar, Self

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, lazy, mean_one, weighted_counts
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence, talliers
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.ranking import Sweep, steps_of_rows
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.steps import TERMS
from scorefold.compute.metrics.tally import Tally, Term

# A difference in a score that rounding alone could make.
NEGLIGIBLE = 1e-9
_NUDGE = 1e-6
_NUDGED_CELLS = 2**16
# Beside a mean of 1, so that squares and quotients of weights stay finite.
_LEAST_WEIGHT = 1e-60
ROC_AUC = "roc_auc"
_RANK_STEPS = 512


@dataclass(frozen=True)
class Scorer(ABC):
    """`rows` are those that the score covers, without their probabilities."""

    # Whether the score is one model's minus another's, so that 0 is no change.
    is_change: ClassVar[bool] = False

    metric: Metric
    rows: Predictions
    weights: Floats
    tally: Tally

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints) -> Self:
        return replace(
            self, rows=self.rows.take(rows), weights=self.weights[rows], tally=self.tally.take(rows)
        )

    def sums(self, subsets: Ints, n_subsets: int) -> Floats:
        """(subsets, sums): all that the score needs, in a form that adds up over subsets."""
        return self.tally.sums(self.weights, subsets, n_subsets)

    @abstractmethod
    def score(self, sums: Floats) -> Floats:
        """NaN where only a convention would give a value, since that says nothing of the model."""

    def apart(self, inside: Bools) -> Floats:
        """The exact scores of the other rows, and of those `inside`."""
        return self.score(self.sums(inside.astype(np.intp), 2))

    @abstractmethod
    def _slopes(self, whole: Floats) -> Floats:
        """The change in the score for each row's unit of weight."""

    @lazy
    def harm(self) -> Floats:
        """How much worse each row makes the score, to first order. These add up to 0.

        That turns any score into a sum over rows, which histograms can search.
        """
        if not len(self):
            return self.weights
        slopes = self._slopes(self.sums(np.zeros(len(self), dtype=np.intp), 1)[0])
        slopes[np.abs(slopes) * self.weights.sum() < NEGLIGIBLE] = 0
        harm: Floats = -self.metric.goodness(slopes) * self.weights
        return harm

    @lazy
    def mass(self) -> Floats:
        """The weights of the rows that bear on the score: for recall, of the positives."""
        return self.weights


class _Mean(Scorer):
    """A score that is the mean of the values in the tally's first term."""

    def score(self, sums: Floats) -> Floats:
        return divide(sums[..., 0], sums[..., 1])

    def _slopes(self, whole: Floats) -> Floats:
        return divide(self.tally.dot(np.array([1, -self.score(whole)])), whole[1])


class _OfConfusion(Scorer):
    def sums(self, subsets: Ints, n_subsets: int) -> Floats:
        found = self.tally.read(super().sums(subsets, n_subsets))
        return np.hstack([found.tp, found.fp, found.fn, found.tn])

    def score(self, sums: Floats) -> Floats:
        scores = self._as_tabled(sums)
        if self.metric.low >= 0:
            return scores
        # Agreement beyond chance is 0 if either side is constant, however few rows are wrong.
        tp, fp, fn, _ = np.split(sums, 4, axis=-1)
        varied = np.count_nonzero([tp + fn, tp + fp], axis=-1) > 1
        return np.where(varied.all(0), scores, nan)

    @lazy
    def mass(self) -> Floats:
        return np.where(self.harm == 0, 0.0, self.weights)

    def _as_tabled(self, sums: Floats, least_unanswered: float = 0) -> Floats:
        tp, fp, fn, tn = np.split(sums, 4, axis=-1)
        unanswered = None
        if self.rows.answered is not None:
            unanswered = np.maximum((fn - fp).sum(-1), least_unanswered)
        confusion = Confusion(tp, fp, fn, tn, nan, self.rows.beta or 1.0, unanswered)
        return self.metric.compute(Evidence(self.rows.positive, confusion))

    def _slopes(self, whole: Floats) -> Floats:
        # Where every row has an answer, a floor would swallow the nudge of fp, but not that of fn.
        smooth = partial(self._as_tabled, least_unanswered=-inf)
        tp, fp, fn, tn = np.split(_gradient(smooth, whole), 4)
        true, answers = self.rows.true, self.rows.answers()
        # A row is a true negative of every class but its true and its predicted one.
        others = tn.sum() - tn
        wrong = (fn + others)[true] + np.append(fp - tn, 0)[answers]
        slopes: Floats = np.where(true == answers, (tp + others)[true], wrong)
        return slopes


class _OfSteps(Scorer):
    def score(self, sums: Floats) -> Floats:
        scores = self._as_tabled(sums)
        if self.metric.low >= 0:
            return scores
        sides = np.split(sums[..., TERMS:], [self.rows.n_classes], axis=-1)
        varied = [np.count_nonzero(side, axis=-1) > 1 for side in sides]
        return np.where(varied[0] & varied[1], scores, nan)

    def _as_tabled(self, sums: Floats) -> Floats:
        return self.metric.compute(Evidence(steps=self.tally.read(sums)))

    def _slopes(self, whole: Floats) -> Floats:
        return self.tally.dot(_gradient(self._as_tabled, whole))


class _OfRanks(Scorer):
    """ROC AUC, from each class's weight in a few steps of rank. Only these `rows` keep scores.

    A row's harm is in how it ranks among all rows, so a slice that only moved is proposed too. The
    test then goes by the order within it.
    """

    @classmethod
    def of(cls, metric: Metric, rows: Predictions, weights: Floats) -> Self:
        is_positive, scores = _ranked(rows)
        steps, n_steps = steps_of_rows(is_positive, scores)
        shares = weighted_counts(steps, _by_class(is_positive, weights), n_steps)
        # By its middle, so that a score that many rows share has a step to itself.
        merged = ((shares.cumsum() - shares / 2) * _RANK_STEPS).astype(np.intp)
        cells = np.minimum(merged, _RANK_STEPS - 1)[steps] + _RANK_STEPS * ~is_positive
        tally = Tally(len(rows), [Term(None, cells, 2 * _RANK_STEPS)])
        return cls(metric, replace(rows, probabilities=None), weights, tally)

    def score(self, sums: Floats) -> Floats:
        return Sweep(*np.split(sums, 2, axis=-1)).roc_auc()

    def apart(self, inside: Bools) -> Floats:
        (is_positive, scores), weights = _ranked(self.rows), self.weights
        sweeps = (Sweep.of_scores(is_positive[p], scores[p], weights[p]) for p in (~inside, inside))
        return np.array([each.roc_auc() for each in sweeps])

    def _slopes(self, whole: Floats) -> Floats:
        sides, auc = np.split(whole, 2), self.score(whole)
        if np.isnan(auc):
            return np.zeros(len(self))
        placed = zip(Sweep(*sides).placements(), sides, strict=True)
        return self.tally.dot(np.concatenate([(own - auc) / side.sum() for own, side in placed]))

    @lazy
    def mass(self) -> Floats:
        return _by_class(_ranked(self.rows)[0], self.weights)


def _ranked(rows: Predictions) -> tuple[Bools, Floats]:
    assert rows.focus is not None
    return rows.members_of(rows.focus), rows.scores_of(rows.focus)


def _by_class(is_positive: Bools, weights: Floats) -> Floats:
    """The weights, scaled to add up to a half in each class."""
    classes = is_positive.astype(np.intp)
    return weights / (2 * weighted_counts(classes, weights, 2)[classes])


def _gradient(score: Callable[[Floats], Floats], sums: Floats) -> Floats:
    """Each sum is nudged by a share of itself, so that no absent class springs into being."""
    changes, step = np.zeros(len(sums)), max(_NUDGED_CELLS // len(sums), 1)
    for first in range(0, len(sums), step):
        cells = np.arange(first, min(first + step, len(sums)))
        # The last of the batch is left as it is.
        nudged = np.tile(sums, (len(cells) + 1, 1))
        nudged[np.arange(len(cells)), cells] *= 1 + _NUDGE
        scores = score(nudged)
        changes[cells] = scores[:-1] - scores[-1]
    return divide(np.nan_to_num(changes), sums * _NUDGE, 0.0)


_OF_LABELS: dict[str, type[Scorer]] = {"confusion": _OfConfusion, "steps": _OfSteps}


def is_searchable(metric: Metric) -> bool:
    """Scores of ranking and calibration are not: a row's part in them depends on its slice."""
    is_summed = metric.is_mean or metric.component in _OF_LABELS
    return Predictions.task in metric.tasks and is_summed and metric.is_directed


def scorer_of(metric: Metric, rows: Predictions) -> Scorer:
    """`rows` are `among` those that the metric's component covers."""
    weights = mean_one(rows.weights)
    weights = np.ones(len(rows)) if weights is None else np.maximum(weights, _LEAST_WEIGHT)
    if metric.name == ROC_AUC:
        return _OfRanks.of(metric, rows, weights)
    bare = replace(rows, ranking=None, probabilities=None)
    tally = talliers(rows)[metric.component](rows)
    if not metric.is_mean:
        return _OF_LABELS[metric.component](metric, bare, weights, tally)
    # A mean over rows is the mean of each row's own score.
    own = tally.read(tally.sums(None, np.arange(len(rows)), len(rows)))
    values = metric.compute(replace(Evidence(), **{metric.component: own}))
    return _Mean(metric, bare, weights, Tally(len(rows), [Term(values), Term()]))
