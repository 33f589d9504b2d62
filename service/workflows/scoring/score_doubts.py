"""Signs that scores do not mean what the request says they mean."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Bools, Ints
from service.compute.inference.bootstrap import effective_size
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Predictions
from service.notices import Worded, said_of
from service.tables.class_names import class_in
from service.tables.predictions import PredictionTable
from service.wording import Words, show

# Standard errors below an AUC of one half. Scores of pure noise get there 1.5% of the time.
_BEYOND_CHANCE = 2.17
# The classes' AUCs rise and fall together, which widens their mean's spread by up to this factor.
_CORRELATED = 1.25
# A cut is near the predictions if its true and false positive rates for them are this far apart.
_NEAR, _ALL_BUT_EXACT = 0.7, 0.95
# Of each predicted class: enough to tell, and little beside a million.
SAMPLE_ROWS = 2_000
_MISREAD = (
    "scores_look_inverted",
    "scores_contradict_predictions",
    "no_shared_labels",
    "stray_predictions",
)


def score_doubts(
    table: PredictionTable, scores: Mapping[str, float], whole: Predictions | None = None
) -> list[Notice]:
    """`scores` has the `roc_auc` or `roc_auc_ovr` of the rows, or of the `whole` they sample."""
    rows, given = table.predictions, table.given
    if given is None or rows.ranking is None:
        return []
    if rows.answered is not None:
        if not len(rows := rows.take(np.flatnonzero(rows.answered))):
            return []
        table = replace(table, predictions=rows)
    warnings = []
    if given.y_pred is not None and rows.predicted is not None:
        compare = _against_likeliest if rows.focus is None else _against_cuts
        warnings = compare(table, rows.predicted)
    auc = scores.get("roc_auc", scores.get("roc_auc_ovr", np.nan))
    if table.misnamed is not None:
        name, label = map(show, table.misnamed)
        evidence = f"Column {name} is named after one class, but was taken for class {label}."
        return [*warnings, _inverted(table, evidence)]
    # Scores that contradict their predictions explain a low AUC already.
    if warnings or auc > 0.5:
        return warnings
    if given.y_score is not None and given.y_score_of != "predicted":
        named = class_in(given.y_score.name, table.classes.labels)
        if named is not None and named != rows.focus:
            name, label = show(given.y_score.name), show(table.classes.labels[named])
            return [_inverted(table, f"Column {name} is named after class {label}.")]
    if auc < 0.5 - _BEYOND_CHANCE * _spread_by_chance(rows if whole is None else whole):
        evidence = f"The scores rank the truth backwards beyond chance: their ROC AUC is {auc:.3f}."
        return [_inverted(table, evidence)]
    return []


def doubts(warnings: Iterable[Notice]) -> list[Notice]:
    """Those that say that a model's outputs may have been misread."""
    return [warning for warning in warnings if warning.code in _MISREAD]


def named_doubts(name: str, warnings: Iterable[Notice]) -> list[Notice]:
    """One that was misread spoils a comparison too, and so is named beside it."""
    return [said_of(name, each) for each in doubts(warnings)]


def _spread_by_chance(rows: Predictions) -> float:
    """The standard error of the AUC of scores that know nothing (Mann and Whitney)."""

    def variance(index: int) -> float:
        inside, outside = (effective_size(rows, (rows.true == index) == side) for side in (1, 0))
        return (inside + outside + 1) / (12 * inside * outside) if inside and outside else np.inf

    if rows.focus is not None:
        return sqrt(variance(rows.focus))
    present = np.unique(rows.true).tolist()
    return _CORRELATED * sqrt(sum(map(variance, present))) / len(present)


def _inverted(table: PredictionTable, evidence: str) -> Notice:
    if table.given is not None and table.given.y_score is not None:
        remedy = Words(
            "A high score is taken to mean {positive}. If it means the other class, change "
            "{positive_label}, or use that class's scores.",
            positive=show(table.classes.positive_label),
        )
    elif table.given is not None and table.given.forecasts is not None:
        remedy = Words("Check that the truth names its classes as the model's training rows did.")
    else:
        remedy = Words("Check that the probabilities are in the order of {labels}.")
    words = Words("{evidence} {remedy}", evidence=evidence, remedy=remedy)
    return Worded("scores_look_inverted", words)


def _sample(among: Bools) -> Ints:
    rows = np.flatnonzero(among)
    if len(rows) <= SAMPLE_ROWS:
        return rows
    return rows[np.random.default_rng(0).integers(len(rows), size=SAMPLE_ROWS)]


def _against_cuts(table: PredictionTable, predicted: Ints) -> list[Notice]:
    rows = table.predictions
    assert rows.ranking is not None and table.given is not None
    flagged, cleared = (rows.ranking[_sample((predicted == rows.focus) == side)] for side in (1, 0))
    if not len(flagged) or not len(cleared) or flagged.min() >= cleared.max():
        return []
    scores = np.concatenate([flagged, cleared])
    sweep = Sweep.of_scores(np.arange(len(scores)) < len(flagged), scores, None)
    gaps = sweep.gaps()
    chance = sqrt((len(scores) + 1) / (12 * len(flagged) * len(cleared)))
    if gaps.min() <= -_ALL_BUT_EXACT and sweep.roc_auc() < 0.5 - _BEYOND_CHANCE * chance:
        positive = show(table.classes.labels[rows.focus or 0])
        return [_inverted(table, f"The rows predicted as {positive} have the lowest scores.")]
    # The predicted class of two is never the less likely one.
    like_confidence = table.given.y_score is not None and 0.5 <= scores.min() <= scores.max() <= 1
    fewest_wrong = len(flagged) - max((sweep.positives - sweep.negatives).cumsum().max(), 0)
    if gaps.max() >= (_ALL_BUT_EXACT if like_confidence else _NEAR):
        return []
    if fewest_wrong < 2 and not like_confidence:
        return []
    remedy = Words("Check that both come from one model, for the same rows.")
    if like_confidence and table.given.y_score_of is None:
        remedy = Words("If they are the predicted class's confidence, {of_predicted}.")
    words = Words(
        "No cut of the scores comes near the predicted classes: the best one has a balanced "
        "accuracy of {agreement:.2f} against them. {remedy}",
        agreement=(1 + max(gaps.max(), 0)) / 2,
        remedy=remedy,
    )
    return [Worded("scores_contradict_predictions", words)]


def _against_likeliest(table: PredictionTable, predicted: Ints) -> list[Notice]:
    """Costs or priors may well move a prediction off the likeliest class, but not most of them."""
    assert table.predictions.ranking is not None
    rows = np.arange(len(predicted))
    if len(rows) > SAMPLE_ROWS:
        rows = np.random.default_rng(0).integers(len(rows), size=SAMPLE_ROWS)
    shares = table.predictions.ranking[rows]
    agrees = shares[np.arange(len(rows)), predicted[rows]] == shares.max(1)
    if agrees.mean() >= 0.5 or np.count_nonzero(~agrees) < 3:
        return []
    words = Words(
        "The predicted class is the most probable one in only {share:.0%} of the rows. Check that "
        "the probabilities are in the order of {labels}, and from the same model.",
        share=agrees.mean(),
    )
    return [Worded("scores_contradict_predictions", words)]
