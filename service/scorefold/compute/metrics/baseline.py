"""The scores of always answering the largest class, with class shares as probabilities."""

from math import fsum, nan

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.evidence import Evidence, gather, largest_class
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, score

_OF_PROBABILITIES = tuple(name for name, metric in METRICS.items() if metric.in_baseline)


def score_baseline(support: Floats, like: Evidence) -> dict[str, float]:
    """The main scores among those that `like` has the input for. A 0/0 counts as 0."""
    scores = _of_one_answer(support, like.positive)
    if like.sweep is not None or like.rankings is not None or like.losses is not None:
        scores |= score(_gather_shares(support, like), _OF_PROBABILITIES)
    return scores


def _of_one_answer(support: Floats, positive: int | None) -> dict[str, float]:
    """The answered class has a recall of 1 and its share as precision; the others have 0."""
    answered, others = largest_class(support, positive), support.tolist()
    n_present = len(others) - others.count(0)
    right, wrong = others.pop(answered), fsum(others)
    share, f1 = right / (right + wrong), 2 * right / (2 * right + wrong)
    agreement = 0.0 if n_present > 1 else nan
    scores = {
        "accuracy": share,
        "error_rate": wrong / (right + wrong),
        "balanced_accuracy": 1 / n_present,
        "matthews_corrcoef": agreement,
        "cohen_kappa": agreement,
        "f1_macro": f1 / n_present,
        "f1_weighted": f1 * share,
    }
    if positive is not None:
        found = float(positive == answered)
        scores |= {"precision": found * share, "recall": found, "f1": found * f1}
    return scores


def _gather_shares(support: Floats, like: Evidence) -> Evidence:
    """One weighted row a class stands for all of that class's rows."""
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
            ranking=ranking,
            probabilities=None if like.losses is None else shares,
            weights=support[present],
            positive=like.positive,
        )
    )
