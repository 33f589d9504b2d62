"""From rows to the counts and sums that every score is a function of."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from service.compute.arrays import Floats, Ints, lazy, masked, mean_one, weighted_counts
from service.compute.metrics import multilabel, regression
from service.compute.metrics.confusion import Confusion, count_matrix
from service.compute.metrics.probability import Losses, Share, sum_losses, top_k_credits
from service.compute.metrics.ranking import ClassRankings, Sweep
from service.compute.metrics.regression import ErrorSizes, Residuals
from service.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows, Task
from service.compute.metrics.steps import Steps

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
    top_k: Share | None = None
    coverage: Share | None = None
    steps: Steps | None = None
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


# A request's options that add scores, and what each sets in the rows.
_OPTIONS = {"beta": "beta", "top_k": "top_k", "abstain": "answered", "ordinal": "positions"}


def options_of(rows: Rows) -> tuple[str, ...]:
    return tuple([name for name, set_in in _OPTIONS.items() if vars(rows).get(set_in) is not None])


def matrix_of(rows: Predictions) -> Floats:
    """Of the rows that have an answer."""
    assert rows.predicted is not None
    amounts = masked(rows.amounts, rows.answered)
    return count_matrix(rows.true, rows.predicted, amounts, rows.n_classes)


def with_misses(confusion: Confusion, rows: Predictions, true: Ints) -> Confusion:
    """From the `confusion` of the answered rows. `true` are flat indices into its arrays."""
    if rows.answered is None or rows.skip:
        return confusion
    misses = weighted_counts(true, masked(rows.amounts, ~rows.answered), confusion.tp.size)
    return confusion.with_unanswered(misses.reshape(confusion.tp.shape))


def gather(predictions: Predictions, matrix: Floats | None = None) -> Evidence:
    """Pass `matrix` if the predicted labels are already counted."""
    true, ranking, focus = predictions.true, predictions.ranking, predictions.focus
    ranked, answered = predictions.counted_in("sweep"), predictions.answered
    weights = masked(mean_one(predictions.weights), ranked)
    confusion = sweep = rankings = losses = top_k = coverage = steps = None
    if predictions.predicted is not None:
        confusion = with_misses(_count(predictions, matrix), predictions, true)
    if ranking is not None and focus is not None:
        sweep = Sweep.of_scores(true == focus, ranking, weights)
    elif ranking is not None:
        rankings = ClassRankings.of_sweeps(
            [Sweep.of_scores(true == c, column, weights) for c, column in enumerate(ranking.T)]
        )
    if predictions.probabilities is not None:
        losses = sum_losses(predictions, weights)
        if predictions.top_k is not None:
            top_k = Share.of_rows(top_k_credits(predictions), masked(predictions.weights, ranked))
    if (merged := predictions.merged) is not None:
        sums = {part: by_bundle.sum(0) for part, by_bundle in merged.sums.items()}
        losses = Losses.of_sums(sums["losses"]) if "losses" in sums else None
        top_k = Share.of_sums(sums["top_k"]) if "top_k" in sums else None
        if focus is not None:
            sweep = merged.sweeps.get(focus)
        elif merged.sweeps:
            rankings = ClassRankings.of_sweeps(merged.sweeps.values())
    if answered is not None:
        coverage = Share.of_rows(answered, predictions.amounts)
    if predictions.positions is not None and confusion is not None:
        amounts = masked(predictions.amounts, predictions.counted_in("steps"))
        steps = Steps.of_parts(predictions, amounts, np.zeros_like(true))
        steps = replace(steps, sums=steps.sums[0])
    parts = confusion, sweep, rankings, losses, top_k, coverage, steps
    return Evidence(predictions.positive, *parts, options=options_of(predictions))


def _count(rows: Predictions, matrix: Floats | None) -> Confusion:
    assert rows.predicted is not None
    # With no row to score, a 0/0 is no convention's to fill in.
    conventions = (nan if has_nothing_to_score(rows) else rows.zero_division, rows.beta or 1.0)
    if matrix is None:
        amounts, shape = masked(rows.amounts, rows.answered), (rows.n_classes,)
        return Confusion.of_labels(rows.true, rows.predicted, amounts, shape, *conventions)
    if rows.amounts is None:
        return Confusion.of_unweighted_matrix(matrix, *conventions)
    return Confusion.of_matrix(matrix, *conventions)


def has_nothing_to_score(rows: Predictions, among: Ints | slice = slice(None)) -> bool:
    return rows.skip and rows.answered is not None and not rows.answered[among].any()


def gather_any(rows: Rows) -> Evidence:
    if isinstance(rows, Predictions):
        return gather(rows)
    if isinstance(rows, PredictedSets):
        return gather_sets(rows)
    assert isinstance(rows, Estimates)
    return gather_estimates(rows)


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
    if (merged := estimates.merged) is not None:
        residuals = Residuals.of_sums(merged.sums["residuals"].sum(0))
        return Evidence(residuals=residuals, error_sizes=merged.error_sizes, task=estimates.task)
    true, predicted, weights = estimates.true, estimates.predicted, mean_one(estimates.weights)
    terms = regression.row_terms(true, predicted, regression.centres_of(true, predicted, weights))
    return Evidence(
        residuals=Residuals.of_sums((np.ones(len(terms)) if weights is None else weights) @ terms),
        error_sizes=ErrorSizes.of_rows(predicted - true, weights),
        task=estimates.task,
    )


def largest_class(support: Floats, positive: int | None) -> int:
    """On a tie, the first class that is not the positive one."""
    first = int(support.argmax())
    if first != positive:
        return first
    tied = (support == support[first]).nonzero()[0]
    return int(tied[1]) if len(tied) > 1 else first
