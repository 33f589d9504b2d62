"""Choosing among candidates by cross-validation within the training rows."""

from collections.abc import Callable, Sequence

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.features import Forecaster, TrainingSet
from scorefold.compute.folds.outcomes import pool, run_fold
from scorefold.compute.folds.splits import Split, inner_splits
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.thresholds import best_score
from scorefold.compute.naive_bayes.fit import Options
from scorefold.errors import InvalidInputError, invalid
from scorefold_schemas.codes import Code

# Those of `auto`. The first is the incumbent.
CANDIDATES = (
    Options("learned_wnb", priors="uniform"),
    Options("learned_wnb", priors="empirical"),
    Options("nb", priors="empirical"),
    Options("nb", priors="uniform"),
    Options("wnb", priors="empirical"),
    Options("d_wnb", priors="empirical"),
    Options("a_wnb", priors="empirical"),
    Options("da_wnb", "paper", priors="empirical"),
    Options("da_wnb", "paper", form="da2", priors="empirical"),
    Options("da_wnb", "paper", sharpening="density", priors="empirical"),
)
Fits = Sequence[Callable[[TrainingSet], Forecaster]]
# Means that differ only by the order of their sums are a tie.
_DIGITS = 12


def _inner_scores(fits: Fits, data: TrainingSet, splits: list[Split], metric: Metric) -> Floats:
    """Scores as (candidates, the folds where all have one). Higher is better."""
    goodness = best_score(metric)
    folds = ((run_fold(data, fit, split) for split in splits) for fit in fits)
    scores = np.array([[goodness(gather(pool(data, [f], data.weights))) for f in c] for c in folds])
    defined: Floats = scores[:, ~np.isnan(scores).any(0)]
    return defined


def best_on_average(fits: Fits, data: TrainingSet, metric: Metric, seed: int) -> int:
    """The first candidate with the best mean score, as in scikit-learn's grid search."""
    scores = _inner_scores(fits, data, inner_splits(data, seed), metric)
    if not scores.size:
        cause = f"searches by {metric.name}, which no inner fold of its training rows defines."
        raise invalid(
            Code.TOO_FEW_ROWS, ("estimator",), cause, "Give more rows of the rarest class."
        )
    return int(scores.mean(1).round(_DIGITS).argmax())


def surest_lead(fits: Fits, data: TrainingSet, metric: Metric, seed: int) -> int:
    """The candidate with the greatest lead over the first, less that lead's standard error.

    With a few dozen rare rows, the plain best of ten is mostly the luckiest.
    """
    splits = inner_splits(data, seed)
    try:
        scores = _inner_scores(fits, data, splits, metric)
    except InvalidInputError:
        # Rows too few to calibrate within an inner fold are also too few to choose by.
        return 0
    leads, folds = scores - scores[0], scores.shape[1]
    if folds < 2:
        return 0
    # Training sets overlap, which the second term corrects for (Nadeau and Bengio).
    errors = leads.std(1, ddof=1) * np.sqrt(1 / folds + 1 / (len(splits) - 1))
    return int((leads.mean(1) - errors).argmax())
