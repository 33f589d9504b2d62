"""From rows to the counts and sums that every score is a function of."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from service.compute.arrays import Floats, lazy, mean_one, weighted_counts
from service.compute.metrics import multilabel, regression
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.probability import Losses, TopK, sum_losses
from service.compute.metrics.ranking import ClassRankings, Sweep
from service.compute.metrics.regression import ErrorSizes, Residuals
from service.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows, Task

# A row of label sets takes about 1 KB while it is scored.
_CHUNK_ROWS = 2**16


@dataclass(frozen=True)
class Evidence:
    """All that scores need to know of the rows. A part is None if its input was not given.

    `options` names the request options, such as `beta`, that add scores.
    """

    positive: int | None = None
    confusion: Confusion | None = None
    sweep: Sweep | None = None
    rankings: ClassRankings | None = None
    losses: Losses | None = None
    top_k: TopK | None = None
    residuals: Residuals | None = None
    error_sizes: ErrorSizes | None = None
    task: Task = Task.CLASSIFICATION
    options: tuple[str, ...] = ()

    @lazy
    def unfilled(self) -> "Evidence":
        """The same, with a class's 0/0, or r2 of a constant, left undefined and not filled in."""
        if self.residuals is not None:
            return replace(self, residuals=replace(self.residuals, filled=False))
        if self.confusion is None:
            return self
        return replace(self, confusion=replace(self.confusion, zero_division=nan))


def options_of(rows: Rows) -> tuple[str, ...]:
    return tuple([name for name in ("beta", "top_k") if getattr(rows, name, None) is not None])


def gather(predictions: Predictions, matrix: Floats | None = None) -> Evidence:
    """Pass `matrix` if the predicted labels are already counted."""
    true, ranking, focus = predictions.true, predictions.ranking, predictions.focus
    weights = mean_one(predictions.weights)
    conventions = (predictions.zero_division, predictions.beta or 1.0)
    confusion = sweep = rankings = losses = top_k = None
    if matrix is not None and predictions.amounts is None:
        confusion = Confusion.of_unweighted_matrix(matrix, *conventions)
    elif matrix is not None:
        confusion = Confusion.of_matrix(matrix, *conventions)
    elif predictions.predicted is not None:
        confusion = Confusion.of_labels(
            true, predictions.predicted, predictions.amounts, (predictions.n_classes,), *conventions
        )
    if ranking is not None and focus is not None:
        sweep = Sweep.of_scores(true == focus, ranking, weights)
    elif ranking is not None:
        rankings = ClassRankings.of_sweeps(
            [Sweep.of_scores(true == c, column, weights) for c, column in enumerate(ranking.T)]
        )
    if predictions.probabilities is not None:
        losses = sum_losses(predictions, weights)
        top_k = None if predictions.top_k is None else TopK.of_predictions(predictions)
    options = options_of(predictions)
    return Evidence(
        predictions.positive, confusion, sweep, rankings, losses, top_k, options=options
    )


def gather_sets(sets: PredictedSets) -> Evidence:
    conventions = (sets.zero_division, sets.beta or 1.0)
    weights = np.ones(len(sets)) if sets.weights is None else sets.weights
    chunks = (slice(start, start + _CHUNK_ROWS) for start in range(0, len(sets), _CHUNK_ROWS))
    sums = sum(
        weights[rows] @ multilabel.row_terms(sets.true[rows], sets.predicted[rows], *conventions)
        for rows in chunks
    )
    confusion = multilabel.LabelSets.of_sums(np.asarray(sums), *conventions)
    return Evidence(confusion=confusion, task=sets.task, options=options_of(sets))


def gather_estimates(estimates: Estimates) -> Evidence:
    weights = mean_one(estimates.weights)
    terms = regression.row_terms(estimates.true, estimates.predicted, weights)
    sizes, steps = np.unique(np.abs(estimates.predicted - estimates.true), return_inverse=True)
    return Evidence(
        residuals=Residuals.of_sums((np.ones(len(terms)) if weights is None else weights) @ terms),
        error_sizes=ErrorSizes(sizes, weighted_counts(steps, weights, len(sizes))),
        task=estimates.task,
    )


def largest_class(support: Floats, positive: int | None) -> int:
    """On a tie, the first class that is not the positive one."""
    first = int(support.argmax())
    if first != positive:
        return first
    tied = (support == support[first]).nonzero()[0]
    return int(tied[1]) if len(tied) > 1 else first
