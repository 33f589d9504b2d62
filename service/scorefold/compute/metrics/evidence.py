"""From rows to the counts and sums that every score is a function of."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from math import nan
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints, lazy, masked, mean_one
from scorefold.compute.metrics.confusion import Confusion, count_matrix, label_tally
from scorefold.compute.metrics.logits import Logits
from scorefold.compute.metrics.money import Money, money_tally
from scorefold.compute.metrics.multilabel import label_set_tally
from scorefold.compute.metrics.probability import (
    Losses,
    Share,
    coverage_tally,
    loss_tally,
    top_k_tally,
)
from scorefold.compute.metrics.ranking import ClassRankings, Sweep
from scorefold.compute.metrics.regression import ErrorSizes, Residuals, centres_of, residual_tally
from scorefold.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows, Task
from scorefold.compute.metrics.steps import Steps, step_tally
from scorefold.compute.metrics.tally import Tallier, sum_rows

# The components of a classifier's evidence that are sums: each one's tally, and its inputs.
_SUMMED: dict[str, tuple[Tallier, tuple[str, ...]]] = {
    "confusion": (label_tally, ("predicted",)),
    "steps": (step_tally, ("predicted", "positions")),
    "losses": (loss_tally, ("probabilities",)),
    "top_k": (top_k_tally, ("probabilities", "top_k")),
    "coverage": (coverage_tally, ("answered",)),
    "money": (money_tally, ("predicted", "costs")),
}
# Their sums are reported, and so keep the scale of the weights.
AS_WEIGHED = ("confusion", "money")
FITTED_SCORES = frozenset({"calibration_slope", "calibration_intercept"})


@dataclass(frozen=True)
class Evidence:
    """All that scores need to know of the rows. A component is None if its input was not given.

    `options` names the request options, such as `beta`, that add scores. `extra` is the rows'.
    """

    positive: int | None = None
    confusion: Confusion | None = None
    sweep: Sweep | None = None
    rankings: ClassRankings | None = None
    losses: Losses | None = None
    logits: Logits | None = None
    top_k: Share | None = None
    coverage: Share | None = None
    steps: Steps | None = None
    money: Money | None = None
    residuals: Residuals | None = None
    error_sizes: ErrorSizes | None = None
    task: Task = Task.CLASSIFICATION
    options: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()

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
_OPTIONS |= {"costs": "costs"}


def options_of(rows: Rows) -> tuple[str, ...]:
    return tuple([name for name, set_in in _OPTIONS.items() if vars(rows).get(set_in) is not None])


def matrix_of(rows: Predictions) -> Floats:
    """The confusion matrix of the rows that have an answer."""
    assert rows.predicted is not None
    amounts = masked(rows.amounts, rows.answered)
    return count_matrix(rows.true, rows.predicted, amounts, rows.n_classes)


def talliers(rows: Rows) -> dict[str, Tallier]:
    """For each component of the evidence that is a sum over such rows."""
    if isinstance(rows, Estimates):
        return {"residuals": partial(residual_tally, centres=centres_of(rows))}
    if isinstance(rows, PredictedSets):
        return {"confusion": label_set_tally}
    given = vars(rows)
    return {
        component: tallier
        for component, (tallier, inputs) in _SUMMED.items()
        if given[inputs[0]] is not None and given[inputs[-1]] is not None
    }


def input_of(component: str) -> str:
    """The column of a classifier's rows that the named component of the evidence is made from."""
    if component == "logits":
        return "probabilities"
    return _SUMMED[component][1][0] if component in _SUMMED else "ranking"


def sum_component(
    component: str,
    tallier: Tallier,
    rows: Rows,
    weights: Floats | None,
    by: Ints | None = None,
    size: int = 1,
) -> tuple[Floats, Callable[[Floats], Any]]:
    """As `sum_rows`, over the rows that the component covers."""
    wide = vars(rows).get(input_of(component))
    a_row = (
        wide.shape[1]
        if isinstance(wide, np.ndarray) and wide.ndim == 2 and component in _SUMMED
        else 1
    )
    counted = masked(weights, rows.counted_in(component))
    return sum_rows(tallier, rows, counted, by, size, values_a_row=a_row)


def summed_components(
    rows: Rows,
    scaled: Floats | None,
    by: Ints | None = None,
    size: int = 1,
    *,
    known: dict[str, Any],
) -> dict[str, Any]:
    """The `known` components, and the others that are sums. `scaled` weights have a mean of 1."""
    found = dict(known)
    for component, tallier in talliers(rows).items():
        if component not in known:
            weights = rows.amounts if scaled is None or component in AS_WEIGHED else scaled
            sums, read = sum_component(component, tallier, rows, weights, by, size)
            found[component] = read(sums[0] if by is None else sums)
    return found


def evidence_of(like: Rows, components: dict[str, Any]) -> Evidence:
    """The `components`, of rows with the options of those that they are `like`."""
    positive, extra = vars(like).get("positive"), vars(like).get("extra", ())
    return Evidence(positive, task=like.task, options=options_of(like), extra=extra, **components)


def gather(
    rows: Rows, matrix: Floats | None = None, among: Collection[str] | None = None
) -> Evidence:
    """The rows' evidence, or at least the components that are `among` those.

    Pass `matrix` if the predicted labels are already counted.
    """
    weights, known = mean_one(rows.weights), dict[str, Any]()
    if among is not None:
        known = dict.fromkeys(talliers(rows).keys() - set(among))
    if isinstance(rows, Estimates):
        known["error_sizes"] = ErrorSizes.of_rows(rows.predicted - rows.true, weights)
    if isinstance(rows, Predictions):
        if has_nothing_to_score(rows):
            # A 0/0 is then no convention's to fill in.
            rows = replace(rows, zero_division=nan)
        if matrix is not None and rows.answered is None:
            count = Confusion.of_unweighted_matrix if rows.amounts is None else Confusion.of_matrix
            known["confusion"] = count(matrix, rows.zero_division, rows.beta or 1.0)
        if among is None or "sweep" in among or "rankings" in among:
            known |= sorted_components(rows, weights, Sweep.of_scores)
        if wants_logits(rows):
            known["logits"] = Logits.of_rows(rows, weights, None)
    if isinstance(rows, PredictedSets) and rows.ranking is not None:
        labels = range(rows.ranking.shape[1])
        if among is None or "rankings" in among:
            sweeps = (
                Sweep.of_scores(rows.members_of(c), rows.scores_of(c), weights) for c in labels
            )
            known["rankings"] = ClassRankings.of_sweeps(sweeps)
        if among is None or "sweep" in among:
            pairs, each = rows.pooled(), None if weights is None else weights.repeat(len(labels))
            known["sweep"] = Sweep.of_scores(pairs.members_of(1), pairs.scores_of(1), each)
    return evidence_of(rows, summed_components(rows, weights, known=known))


def wants_logits(rows: Predictions) -> bool:
    is_asked = not FITTED_SCORES.isdisjoint(rows.extra)
    return is_asked and rows.probabilities is not None and rows.focus is not None


def sorted_components(
    rows: Predictions, weights: Floats | None, sweep_of: Callable[..., Sweep]
) -> dict[str, Any]:
    """The component of the evidence that takes a sort, if the rows have scores."""
    if rows.ranking is None:
        return {}
    weights = masked(weights, rows.counted_in("sweep"))
    if rows.focus is not None:
        sweep = sweep_of(rows.true == rows.focus, rows.ranking, weights)
        return {"sweep": sweep.cached() if rows.extra else sweep}
    sweeps = (sweep_of(rows.true == c, column, weights) for c, column in enumerate(rows.ranking.T))
    return {"rankings": ClassRankings.of_sweeps(sweeps)}


def has_nothing_to_score(rows: Predictions, among: Ints | slice = slice(None)) -> bool:
    return rows.skip and rows.answered is not None and not rows.answered[among].any()


def largest_class(support: Floats, positive: int | None) -> int:
    """The class with most support; on a tie, the first that is not the positive one."""
    first = int(support.argmax())
    if first != positive:
        return first
    tied = (support == support[first]).nonzero()[0]
    return int(tied[1]) if len(tied) > 1 else first
