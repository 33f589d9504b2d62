"""Signs that a caller's own predictions do not lie on the folds as the request says."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Predictions
from scorefold.notices import Doubt
from scorefold.wording import Location, Words
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# In standard errors of one AUC. Pure noise is so far above 0.5 less than once in a million times.
_BEYOND_CHANCE = 5
# A model that is good on the other rows is all the less likely to be backwards on the moved ones.
_IF_MOVED, _IF_UNMOVED = 2.5, 4.5
# Enough to tell, and little beside a million.
_SAMPLE = 20_000
_LEAST_DISTINCT = 20


def sent_fold_by_fold(rows: Predictions, tests: Sequence[Ints], loc: Location) -> list[Notice]:
    """`tests` has the places among `rows` of each fold's test rows."""
    order = np.concatenate(tests)
    if (np.diff(order) > 0).all():
        return []
    telling = int(np.bincount(rows.true).argmax()) if rows.focus is None else rows.focus
    if rows.ranking is None:
        scores = np.asarray(rows.predicted == telling, np.float64)
    else:
        scores = rows.ranking[:, telling] if rows.focus is None else rows.ranking
    some = slice(None, None, 1 + len(order) // _SAMPLE)
    truths = [(true == telling)[some] for true in (rows.true, rows.true[order])]
    # Each fold's model has its own offset, which in sorted rows can line up with another order.
    centred = scores.copy()
    for test in tests:
        centred[test] -= np.median(scores[test])
    as_sent, by_fold = (
        min(float(Sweep.of_scores(true, each[some], None).roc_auc()) for each in readings)
        for true, readings in zip(truths, ([scores], [scores, centred]), strict=True)
    )
    # Scores that run backwards fit the rows as sent too.
    gains = by_fold - max(as_sent, 1 - as_sent) > _BEYOND_CHANCE * _standard_error(truths[1])
    # Unshuffled folds move few rows, so look at just those whose truth the order changes.
    moved = truths[0] != truths[1]
    tells = all(
        _skill(truths[1][among], each[some][among]) > least
        for among, least in ((moved, _IF_MOVED), (~moved, _IF_UNMOVED))
        for each in (scores, centred)
    )
    if not (gains or tells):
        return []
    words = Words(
        "The predictions seem to be listed fold after fold: so read, their ROC AUC is about "
        "{by_fold:.2f}, not {as_sent:.2f}. Put each one at its own row's place.",
        by_fold=by_fold,
        as_sent=as_sent,
    )
    return [Doubt(Code.PREDICTIONS_OFF_FOLDS, words, loc)]


def _standard_error(true: Bools) -> float:
    """Of the ROC AUC of scores that know nothing."""
    inside, total = int(true.sum()), len(true)
    return sqrt((total + 1) / (12 * max(inside * (total - inside), 1)))


def _skill(true: Bools, scores: Floats) -> float:
    """Standard errors by which the ROC AUC is above 0.5."""
    if true.all() or not true.any():
        return 0
    return (float(Sweep.of_scores(true, scores, None).roc_auc()) - 0.5) / _standard_error(true)


def copied_repeats(repeats: Sequence[Predictions], loc: Location) -> list[Notice]:
    """Labels, or a few coarse scores, may well come out the same on other folds."""
    first = repeats[0].ranking
    if first is None or len(np.unique(first[:_SAMPLE], axis=0)) < _LEAST_DISTINCT:
        return []
    if len({np.asarray(each.ranking).tobytes() for each in repeats}) == len(repeats):
        return []
    words = Words(
        "Two repeats have the very same scores, which models fitted on other folds would not "
        "give. The intervals and tests then overstate the evidence. Predict each repeat anew."
    )
    return [Doubt(Code.PREDICTIONS_OFF_FOLDS, words, loc)]
