"""From encoded predictions to the counts that every score is a function of."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Floats, Ints, mean_one, weighted_counts
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.probability import Losses, RowLosses
from service.compute.metrics.ranking import ClassRankings, Sweep


@dataclass(frozen=True)
class Predictions:
    """Rows to score. Classes are indices below `n_classes`, and weights are above 0.

    `ranking` is (rows,) for two classes, higher meaning `focus`, and otherwise (rows, classes).
    `probabilities` is (rows, classes).
    """

    n_classes: int
    true: Ints
    predicted: Ints | None = None
    ranking: Floats | None = None
    probabilities: Floats | None = None
    weights: Floats | None = None
    positive: int | None = None

    @property
    def focus(self) -> int | None:
        return focus_class(self.n_classes, self.positive)

    def support(self) -> Floats:
        return weighted_counts(self.true, self.weights, self.n_classes)


def focus_class(n_classes: int, positive: int | None) -> int | None:
    """The class that two-class scores are about: the positive one, or else the second."""
    if n_classes != 2:
        return None
    return 1 if positive is None else positive


@dataclass(frozen=True)
class Evidence:
    """All that scores need to know of the rows. A part is None if its input was not given."""

    positive: int | None = None
    confusion: Confusion | None = None
    sweep: Sweep | None = None
    rankings: ClassRankings | None = None
    losses: Losses | None = None


def gather(predictions: Predictions, confusion: Confusion | None = None) -> Evidence:
    """Pass `confusion` if the predicted labels are already counted."""
    true, ranking, focus = predictions.true, predictions.ranking, predictions.focus
    weights = mean_one(predictions.weights)
    sweep = rankings = losses = None
    if confusion is None and predictions.predicted is not None:
        confusion = Confusion.of_labels(true, predictions.predicted, weights, predictions.n_classes)
    if ranking is not None and focus is not None:
        sweep = Sweep.of_scores(true == focus, ranking, weights)
    elif ranking is not None:
        rankings = ClassRankings.of_sweeps(
            [Sweep.of_scores(true == c, column, weights) for c, column in enumerate(ranking.T)]
        )
    if predictions.probabilities is not None:
        losses = RowLosses.of_probabilities(true, predictions.probabilities, focus).summed(weights)
    return Evidence(predictions.positive, confusion, sweep, rankings, losses)


def largest_class(support: Floats, positive: int | None) -> int:
    """On a tie, the first class that is not the positive one."""
    tied = (support == support.max()).nonzero()[0].tolist()
    return int(tied[1] if tied[0] == positive and len(tied) > 1 else tied[0])


def gather_baseline(support: Floats, like: Evidence) -> Evidence:
    """The evidence for always answering the largest class, with class shares as probabilities.

    One weighted row a class stands for all of that class's rows.
    """
    present = support.nonzero()[0]
    shares = np.broadcast_to(support / support.sum(), (len(present), len(support)))
    ranking = None
    if like.sweep is not None:
        ranking = shares[:, 0]
    elif like.rankings is not None:
        ranking = shares
    return gather(
        Predictions(
            n_classes=len(support),
            true=present,
            predicted=np.full(len(present), largest_class(support, like.positive)),
            ranking=ranking,
            probabilities=None if like.losses is None else shares,
            weights=support[present],
            positive=like.positive,
        )
    )
