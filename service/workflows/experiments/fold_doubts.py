"""Signs that a caller's own predictions do not lie on the folds as the request says."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Ints
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Predictions

# In standard errors of one AUC. Pure noise gains so much by another order once in 5,000 times.
_BEYOND_CHANCE = 5
# Enough to tell, and little beside a million.
_SAMPLE = 20_000
_LEAST_DISTINCT = 20


def sent_fold_by_fold(rows: Predictions, order: Ints) -> list[Notice]:
    """`order` lists the `rows` as a loop over the folds meets them."""
    telling = int(np.bincount(rows.true).argmax()) if rows.focus is None else rows.focus
    if rows.ranking is None:
        scores = np.asarray(rows.predicted == telling, np.float64)
    else:
        scores = rows.ranking[:, telling] if rows.focus is None else rows.ranking
    some = slice(None, None, 1 + len(order) // _SAMPLE)
    truths = [(true == telling)[some] for true in (rows.true, rows.true[order])]
    as_sent, by_fold = (
        float(Sweep.of_scores(true, scores[some], None).roc_auc()) for true in truths
    )
    inside, total = int(truths[1].sum()), len(truths[1])
    error = sqrt((total + 1) / (12 * max(inside * (total - inside), 1)))
    if not by_fold - max(as_sent, 0.5) > _BEYOND_CHANCE * error:
        return []
    message = (
        f"The predictions seem to be listed fold after fold: so read, their ROC AUC is "
        f"{by_fold:.3f}, not {as_sent:.3f}. Put each one at its own row's place."
    )
    return [Notice(code="predictions_off_folds", message=message)]


def copied_repeats(repeats: Sequence[Predictions]) -> list[Notice]:
    """Labels, or a few coarse scores, may well come out the same on other folds."""
    first = repeats[0].ranking
    if first is None or len(np.unique(first[:_SAMPLE], axis=0)) < _LEAST_DISTINCT:
        return []
    if not any(np.array_equal(first, np.asarray(each.ranking)) for each in repeats[1:]):
        return []
    message = (
        "Two repeats have the very same scores, which models fitted on other folds would not "
        "give. The intervals and tests then overstate the evidence. Predict each repeat anew."
    )
    return [Notice(code="predictions_off_folds", message=message)]
