"""Weights that undo the down-sampling of a class."""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Ints, weighted_counts
from scorefold.errors import invalid, no_effect
from scorefold.tables.labels import Classes
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words
from scorefold_schemas.codes import Code


def at_prevalence(sampling: Sampling, true: Ints, classes: Classes, prevalence: float) -> Sampling:
    """Positives keep their weights, and negatives are scaled so that those make up that share."""
    loc = ("prevalence",)
    if sampling.design is not None:
        raise no_effect(loc, Words("beside {strata}, whose weights give the true share already"))
    if len(classes) > 2:
        cause = f"needs two classes, but there are {len(classes)}."
        raise invalid(Code.NOT_BINARY, loc, cause, Words("Use {sample_weight} instead."))
    if classes.positive is None:
        needed = Words("is needed to tell which class {prevalence} is the share of.")
        raise invalid(Code.MISSING_FIELD, ("positive_label",), needed)
    is_positive = true == classes.positive
    negatives, positives = weighted_counts(is_positive.astype(np.intp), sampling.weights, 2)
    if not (positives and negatives):
        raise invalid(Code.ONE_CLASS, loc, "cannot be reached, as the truth holds one class only.")
    own = np.ones(len(true)) if sampling.weights is None else sampling.weights
    weights = np.where(is_positive, own, own / negatives * positives * (1 / prevalence - 1))
    return replace(sampling, weights=weights)
