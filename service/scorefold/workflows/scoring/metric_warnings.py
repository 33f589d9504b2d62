"""Why a score is null, or rests on a convention."""

from collections.abc import Collection, Sequence
from math import isnan

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Needs
from scorefold.compute.metrics.rates import RATES, ROW
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS
from scorefold.notices import Doubt, Worded
from scorefold.tables.labels import Classes
from scorefold.wording import Words
from scorefold.workflows.answers import warn_of_classes
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code


def explain_scores(scores: dict[str, float], evidence: Evidence, classes: Classes) -> list[Notice]:
    warnings: list[Notice] = []
    if evidence.confusion is not None and not evidence.confusion.total:
        return [Notice(code=Code.UNDEFINED_SCORE, message="No row has an answer to score.")]
    if evidence.confusion is None:
        of_labels = (Needs.LABELS, Needs.POSITIVE)
        scores = {name: v for name, v in scores.items() if METRICS[name].needs not in of_labels}
        words = Words(
            "Label scores are undefined: {y_score} is not within [0, 1], so there is no default "
            "threshold. Give {threshold} or {y_pred}."
        )
        warnings.append(Worded(Code.NO_THRESHOLD, words))
    elif evidence.confusion.has_zero_division:
        # An absent class and constant predictions each leave some rate at 0/0.
        warnings += _absent_classes(evidence.confusion, classes)
        warnings += _zero_divisions(evidence.confusion, classes, scores)
        warnings += _constant_predictions(evidence.confusion, scores)
    if evidence.rankings is not None:
        fact = "is not in the truth, and is left out of the one-against-rest averages"
        absent = evidence.rankings.support == 0
        warnings += warn_of_classes(Code.ABSENT_CLASS, classes, absent, fact, "roc_auc_ovr")
    for name in _of_precision(evidence):
        if scores.get(name) == 0:
            message = f"{name} is 0, as no threshold has that precision."
            warnings.append(Notice(code=Code.UNREACHED_PRECISION, message=message, metric=name))
    return warnings + explain_undefined(scores, has_positive=classes.positive is not None)


def _of_precision(evidence: Evidence) -> list[str]:
    return [name for name in evidence.extra if name.startswith("recall@precision=")]


def explain_batch(
    scores: Sequence[dict[str, float]], evidence: Evidence, classes: Classes
) -> list[list[Notice]]:
    """`explain_scores` for each subset of a batch.

    Warnings depend only on what is 0 or undefined. Most subsets are alike in that, and share them.
    """
    confusion, rankings = evidence.confusion, evidence.rankings
    facts = [np.isnan([list(own.values()) for own in scores])]
    if confusion is not None:
        facts += [*(confusion.fractions[1] == 0)]
    if confusion is not None and confusion.unanswered is not None:
        facts.append(confusion.unanswered[:, None] == 0)
    if rankings is not None:
        facts.append(rankings.support == 0)
    facts += [np.array([[own.get(n) == 0] for own in scores]) for n in _of_precision(evidence)]
    patterns = [row.tobytes() for row in np.hstack(facts)]
    explained = {
        pattern: explain_scores(scores[subset], _of_subset(evidence, subset), classes)
        for pattern, subset in {pattern: subset for subset, pattern in enumerate(patterns)}.items()
    }
    return [explained[pattern].copy() for pattern in patterns]


def _of_subset(evidence: Evidence, subset: int) -> Evidence:
    """As much as warnings read."""
    confusion, rankings = evidence.confusion, evidence.rankings
    return Evidence(
        confusion=None if confusion is None else confusion.subset(subset),
        rankings=None if rankings is None else rankings.subset(subset),
        extra=evidence.extra,
    )


def explain_label_sets(
    scores: dict[str, float], evidence: Evidence, classes: Classes
) -> list[Notice]:
    assert evidence.confusion is not None
    warnings = _absent_classes(evidence.confusion, classes)
    warnings += _zero_divisions(evidence.confusion, classes, ("precision", "recall"))
    return warnings + explain_undefined(scores)


def explain_undefined(scores: dict[str, float], *, has_positive: bool = False) -> list[Notice]:
    warnings: list[Notice] = []
    for metric in [METRICS[name] for name, value in scores.items() if isnan(value)]:
        unnamed = metric.of_positive and not has_positive
        reason = Words("it needs a {positive_label}") if unnamed else metric.undefined
        words = Words("{score} is undefined: {reason}.", score=metric.name, reason=reason)
        warnings.append(Worded(Code.UNDEFINED_SCORE, words, metric=metric.name))
    return warnings


def explain_matrix(matrix: Floats) -> list[Notice]:
    """Warns of fractions, which may be sums of weights, or rates that give wrong scores."""
    if (matrix == matrix.round()).all():
        return []
    message = (
        "`confusion_matrix` holds fractions, so `n` is only its rounded sum. If it was normalised "
        "by row or by column, most scores are wrong: send the counts."
    )
    return [Notice(code=Code.FRACTIONAL_COUNTS, message=message)]


def explain_cut(threshold: float | None, rows: Predictions) -> list[Notice]:
    """Nobody means 0 as a probability, and it is the usual cut of log-odds and margins."""
    if threshold is None or not 0 < threshold <= 1:
        return []
    if rows.ranking is None or rows.probabilities is not None:
        return []
    message = (
        f"The threshold {threshold:g} cut the scores as they are, and not as probabilities: they "
        f"run from {rows.ranking.min():.3g} to {rows.ranking.max():.3g}. If a probability was "
        "meant, score the probabilities instead."
    )
    # Margins may well be cut at 0.5, but percentages are not.
    are_percentages = rows.ranking.min() >= 0 and 50 < rows.ranking.max() <= 100
    if are_percentages and threshold < 1 and threshold == round(threshold, 2):
        words = Words(
            "{said} They look like percentages, for which {threshold} would be {cut:g}.",
            said=message,
            cut=100 * threshold,
        )
        return [Doubt(Code.THRESHOLD_NOT_A_PROBABILITY, words, ("threshold",))]
    return [Notice(code=Code.THRESHOLD_NOT_A_PROBABILITY, message=message)]


def _absent_classes(confusion: Confusion, classes: Classes) -> list[Notice]:
    fact = "is neither in the truth nor predicted. It stays listed, but is left out of averages"
    return warn_of_classes(Code.ABSENT_CLASS, classes, ~confusion.occurs, fact)


def _zero_divisions(
    confusion: Confusion, classes: Classes, listed: Collection[str]
) -> list[Notice]:
    if not confusion.has_zero_division:
        return []
    undefined = confusion.fractions[1] == 0
    is_positive = np.arange(len(classes)) == classes.positive
    filled = confusion.zero_division
    outcome = "is left out" if isnan(filled) else f"counts as {filled:g}"
    warnings = []
    # Scores that are only listed on request come last.
    for name, rate in sorted(RATES.items(), key=lambda item: item[1].option is not None):
        if name not in listed and f"{name}_macro" not in listed:
            continue
        reported = is_positive | confusion.occurs if rate.averaged_in else is_positive
        said = f"{rate.empty}, so its {name} is 0/0 and {outcome}"
        fact = Words("{said}{see_zero_division}", said=said)
        marked = undefined[ROW[name]] & reported
        warnings += warn_of_classes(Code.ZERO_DIVISION, classes, marked, fact, name)
    return warnings


def _constant_predictions(confusion: Confusion, scores: dict[str, float]) -> list[Notice]:
    kinds = np.count_nonzero(confusion.tp + confusion.fp) + bool(confusion.unanswered)
    if kinds > 1 or isnan(scores["matthews_corrcoef"]):
        return []
    message = "Only one class is predicted, so matthews_corrcoef is 0/0 and counts as 0."
    return [Notice(code=Code.CONSTANT_PREDICTIONS, message=message, metric="matthews_corrcoef")]
