"""Signs that a model's outputs do not mean what the request says they mean.

Low or backwards scores alone may be a poor model's, and get a warning. A doubt needs other
evidence: a column's name, the predicted labels, or another order of the columns that fits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import comb, sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.inference.samples import as_sample
from scorefold.compute.inference.sizes import COUNT, Sizes
from scorefold.compute.merging.sums import SummedSample
from scorefold.compute.metrics.confusion import pair_tally
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Predictions
from scorefold.notices import Doubt, Worded, said_of
from scorefold.tables.class_names import class_in, classes_in, words_of
from scorefold.tables.predictions import PredictionTable
from scorefold.wording import Words, show, show_some
from scorefold.workflows.scoring.coding_doubts import coding_doubts
from scorefold.workflows.scoring.column_order import better_order, lifts
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# Standard errors below an AUC of one half. Scores of pure noise get there 1.5% of the time.
_BEYOND_CHANCE = 2.17
# The classes' AUCs rise and fall together, which widens their mean's spread by up to this factor.
_CORRELATED = 1.25
# A cut is near the predictions if its true and false positive rates for them are this far apart.
_NEAR, _ALL_BUT_EXACT = 0.7, 0.95
# Of each predicted class: enough to tell, and little beside a million.
SAMPLE_ROWS = 2_000
_ROWS_A_CLASS = 10
# Rows from which a pattern in the scores is no chance: beside other evidence, and by itself.
_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 6, 8, 20
# Beside these words, a number in a column's name is a class, and not a model's or a fold's.
_PROBABILITY = {"p", "pr", "prob", "probs", "proba", "probability", "probabilities", "class"}
_PROBABILITY |= {"score", "scores", "logit", "pred", "predict", "prediction", "label", "概"}
_CONFIDENCE = {"conf", "confidence", "max", "top", "prediction", "置"}
_NEGATIVE = {"neg", "negative", "no", "not", "non", "false"}
_AFFIRMING = (["1"], ["true"], ["yes"], ["pos"], ["positive"])
_MISREAD = (
    Code.LOGITS_LOOK_LIKE_PROBABILITIES,
    Code.SCORES_LOOK_INVERTED,
    Code.SCORES_CONTRADICT_PREDICTIONS,
    Code.NO_SHARED_LABELS,
    Code.STRAY_PREDICTIONS,
)


def score_doubts(
    table: PredictionTable,
    scores: Mapping[str, float],
    whole: Predictions | SummedSample | None = None,
) -> list[Notice]:
    """`scores` has the `roc_auc` or `roc_auc_ovr` of the rows, or of the `whole` they sample."""
    rows, given = table.predictions, table.given
    whole, found = rows if whole is None else whole, list[Notice]()
    if table.has_strays:
        counts = _cell_counts(
            whole if isinstance(whole, Predictions) else whole.cells(weighed=False)
        )
        found = coding_doubts(table.classes.labels, counts, are_listed=table.are_listed)
    if given is None or rows.ranking is None:
        return found
    if rows.answered is not None:
        if not len(rows := rows.take(np.flatnonzero(rows.answered))):
            return found
        table = replace(table, predictions=rows)
    auc = scores.get("roc_auc", scores.get("roc_auc_ovr", np.nan))
    warnings = _against_names(table, auc) or _in_another_order(table)
    if not warnings and given.y_pred is not None and rows.predicted is not None:
        if rows.focus is None:
            warnings = _against_likeliest(table, rows.predicted)
        else:
            warnings = _against_cuts(table, rows.predicted, auc)
    if not warnings and given.y_pred is None:
        warnings = _lone_confidence(table, auc)
    # Whatever was found so far explains a low AUC already.
    if warnings or auc > 0.5:
        return found + warnings
    if auc < 0.5 - _BEYOND_CHANCE * _spread_by_chance(as_sample(whole).sizes, rows.focus):
        evidence = f"The scores rank the truth backwards beyond chance: their ROC AUC is {auc:.3f}."
        found.append(_inverted(table, evidence, Worded))
    return found


def _cell_counts(rows: Predictions) -> Floats:
    """The confusion matrix of the answered rows, without their weights."""
    tally = pair_tally(rows)
    return np.asarray(tally.read(tally.sums(rows.repeats)[0])[:, :-1])


def _against_names(table: PredictionTable, auc: float) -> list[Notice]:
    given, labels = table.given, table.classes.labels
    assert given is not None
    if table.misnamed is not None:
        name, label = map(show, table.misnamed)
        evidence = f"Column {name} is named after one class, but was taken for class {label}."
        return [_inverted(table, evidence, Doubt)]
    if given.y_score is None or given.y_score_of == "predicted" or auc > 0.5:
        return []
    if _denies(given.y_score.name, table.classes.positive_label) and auc < 0.5:
        evidence = f"Column {show(given.y_score.name)} is named after the negative class."
        return [_inverted(table, evidence, Doubt)]
    named = class_in(given.y_score.name, labels)
    if named is None or named == table.predictions.focus:
        return []
    words = [word for word in words_of(given.y_score.name) if word.isalpha()]
    is_clear = not words or str(labels[named]).lower() != str(labels[named]).upper()
    kind = Doubt if is_clear or not _PROBABILITY.isdisjoint(words) else Worded
    name, label = show(given.y_score.name), show(labels[named])
    return [_inverted(table, f"Column {name} is named after class {label}.", kind)]


def _denies(name: str, positive: object) -> bool:
    """Whether it is like `prob_negative` or `p_not_churn`, where 1 or `churn` is positive."""
    words, own = [w for w in words_of(name) if w not in _PROBABILITY], words_of(str(positive))
    if not words or words[0] not in _NEGATIVE:
        return False
    return words[1:] == own or (len(words) == 1 and own in _AFFIRMING)


def _in_another_order(table: PredictionTable) -> list[Notice]:
    """Two columns in the other order are only scores that run backwards."""
    rows, given, labels = table.predictions, table.given, table.classes.labels
    assert given is not None and rows.ranking is not None
    if given.y_proba is None or len(labels) < 3:
        return []
    if isinstance(labels[0], str) and classes_in(given.y_proba.names, labels) is not None:
        return []
    # The model's own labels, where they were sent, tell its columns better than the truth does.
    classes = rows.true if given.y_pred is None or rows.predicted is None else rows.predicted
    some = _some_of(len(rows), max(SAMPLE_ROWS, _ROWS_A_CLASS * len(labels)))
    classes, shares = classes[some], rows.ranking[some]
    if (order := better_order(labels, classes, shares)) is None:
        return []
    likeliest = shares.argmax(1)
    words = Words(
        "The columns of {y_proba} were taken for {taken}, but fit far better as {fitting}: the "
        "likeliest class is then the {side} one in {then:.0%} of the rows, against {now:.0%}. List "
        "the classes in {labels} in the order of the columns.",
        taken=show_some(labels, 30),
        fitting=show_some(table.classes.decode(order), 30),
        side="true" if given.y_pred is None else "predicted",
        then=np.mean(order[likeliest] == classes),
        now=np.mean(likeliest == classes),
    )
    code = Code.SCORES_LOOK_INVERTED if given.y_pred is None else Code.SCORES_CONTRADICT_PREDICTIONS
    return [Doubt(code, words)]


def doubts(warnings: Iterable[Notice]) -> list[Notice]:
    """Those that say that a model's outputs may have been misread."""
    return [warning for warning in warnings if warning.code in _MISREAD]


def named_doubts(name: str, warnings: Iterable[Notice]) -> list[Notice]:
    """One that was misread spoils a comparison too, and so is named beside it."""
    return [said_of(name, each) for each in doubts(warnings)]


def _spread_by_chance(sizes: Sizes, focus: int | None) -> float:
    """The standard error of the AUC of scores that know nothing (Mann and Whitney)."""
    counts = sizes.of_classes(COUNT)

    def variance(index: int) -> float:
        is_own = np.arange(len(counts)) == index
        inside, outside = sizes.effective(is_own), sizes.effective(~is_own)
        return (inside + outside + 1) / (12 * inside * outside) if inside and outside else np.inf

    if focus is not None:
        return sqrt(variance(focus))
    present = counts.nonzero()[0].tolist()
    return _CORRELATED * sqrt(sum(map(variance, present))) / len(present)


def _inverted(table: PredictionTable, evidence: str, kind: type[Worded]) -> Notice:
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
    return kind(Code.SCORES_LOOK_INVERTED, words)


def _some_of(rows: int, most: int = SAMPLE_ROWS) -> Ints:
    return np.arange(rows) if rows <= most else np.random.default_rng(0).integers(rows, size=most)


def _sample(among: Bools) -> Ints:
    rows = np.flatnonzero(among)
    return rows[_some_of(len(rows))]


def _against_cuts(table: PredictionTable, predicted: Ints, auc: float) -> list[Notice]:
    rows, given = table.predictions, table.given
    assert rows.ranking is not None and given is not None
    flagged, cleared = (rows.ranking[_sample((predicted == rows.focus) == side)] for side in (1, 0))
    scores = np.concatenate([flagged, cleared])
    # The predicted class of two is never the less likely one.
    like_confidence = given.y_score is not None and 0.5 <= scores.min() <= scores.max() <= 1
    is_unexplained = like_confidence and given.y_score_of is None and given.y_proba is None
    of_predicted = Words("If they are the predicted class's confidence, {of_predicted}.")
    if not len(flagged) and is_unexplained and len(scores) >= _MANY_ROWS and auc < 0.5:
        evidence = "No score is below 0.5, yet no row is predicted as the positive class."
        words = Words("{evidence} {remedy}", evidence=evidence, remedy=of_predicted)
        return [Doubt(Code.SCORES_CONTRADICT_PREDICTIONS, words)]
    if not len(flagged) or not len(cleared) or flagged.min() >= cleared.max():
        return []
    # In percent, it is a confidence all the same.
    in_percent = given.y_score is not None and 50 <= scores.min() <= scores.max() <= 100
    if in_percent and len(scores) >= _MANY_ROWS:
        like_confidence = is_unexplained = True
        of_predicted = Words(
            "If they are the predicted class's confidence, divide them by 100 and {of_predicted}."
        )
    sweep = Sweep.of_scores(np.arange(len(scores)) < len(flagged), scores, None)
    gaps = sweep.gaps()
    if gaps.min() <= -_ALL_BUT_EXACT and (kind := _if_mirrored(flagged, cleared, auc)):
        positive = show(table.classes.labels[rows.focus or 0])
        return [_inverted(table, f"The rows predicted as {positive} have the lowest scores.", kind)]
    fewest_wrong = len(flagged) - max((sweep.positives - sweep.negatives).cumsum().max(), 0)
    # Where most rows are positive, a confidence is all but a cut of the scores.
    if gaps.max() >= (_ALL_BUT_EXACT if like_confidence else _NEAR) and not is_unexplained:
        return []
    if fewest_wrong < 2 and not like_confidence:
        return []
    remedy = Words("Check that both come from one model, for the same rows.")
    words = Words(
        "No cut of the scores comes near the predicted classes: the best one has a balanced "
        "accuracy of {agreement:.2f} against them. {remedy}",
        agreement=(1 + max(gaps.max(), 0)) / 2,
        remedy=of_predicted if like_confidence and given.y_score_of is None else remedy,
    )
    is_named = given.y_score is not None and bool(_CONFIDENCE & {*words_of(given.y_score.name)})
    kind = Doubt if is_unexplained and (is_named or len(scores) >= _SOME_ROWS) else Worded
    return [kind(Code.SCORES_CONTRADICT_PREDICTIONS, words)]


def _lone_confidence(table: PredictionTable, auc: float) -> list[Notice]:
    """A column called `confidence` that is never below 0.5 would flag every row."""
    given, scores = table.given, table.predictions.ranking
    assert given is not None and scores is not None
    if given.y_score is None or _CONFIDENCE.isdisjoint(words_of(given.y_score.name)):
        return []
    # Without an AUC the rows have one class, and may all be positive.
    if len(scores) < _MANY_ROWS or np.isnan(auc) or not 0.5 <= scores.min() < scores.max() <= 1:
        return []
    if np.count_nonzero(table.predictions.true != table.predictions.focus) < _ROWS_A_CLASS:
        return []
    words = Words(
        "No score in column {name} is below 0.5, so it looks like the predicted class's "
        "confidence. If it is, send the positive class's probability in its place.",
        name=show(given.y_score.name),
    )
    return [Doubt(Code.SCORES_CONTRADICT_PREDICTIONS, words)]


def _if_mirrored(flagged: Floats, cleared: Floats, auc: float) -> type[Worded] | None:
    """How much it means that the `flagged` rows have the lowest scores. None if it is chance."""
    rows = len(flagged) + len(cleared)
    at_one_half = 0 <= flagged.min() <= flagged.max() <= 0.5 <= cleared.min() <= cleared.max() <= 1
    if at_one_half and (rows >= _MANY_ROWS or (rows >= _FEW_ROWS and auc <= 0.1)):
        return Doubt
    # Of so many ways to flag these rows, one takes the lowest.
    ways = comb(rows, len(flagged))
    return Doubt if ways > 10**6 else Worded if ways > 50 else None


def _against_likeliest(table: PredictionTable, predicted: Ints) -> list[Notice]:
    """Costs or priors may well move a prediction off the likeliest class, but not most of them."""
    assert table.predictions.ranking is not None
    rows = _some_of(len(predicted))
    shares = table.predictions.ranking[rows]
    agrees = shares[np.arange(len(rows)), predicted[rows]] == shares.max(1)
    if agrees.mean() >= 0.5 or np.count_nonzero(~agrees) < 3:
        return []
    # A model for rare classes answers the one that stands out most against its share.
    chances = table.predictions.probabilities
    if chances is not None and np.mean(lifts(chances[rows]).argmax(1) == predicted[rows]) >= 0.5:
        return []
    words = Words(
        "The predicted class is the most probable one in only {share:.0%} of the rows. Check that "
        "the probabilities are in the order of {labels}, and from the same model.",
        share=agrees.mean(),
    )
    return [Worded(Code.SCORES_CONTRADICT_PREDICTIONS, words)]
