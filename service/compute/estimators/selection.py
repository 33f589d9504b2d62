"""`auto`: choosing a member of the family by cross-validation within the training rows."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from service.compute.arrays import Floats
from service.compute.features import Forecaster, TrainingSet
from service.compute.folds.outcomes import pool, run_fold
from service.compute.folds.splits import Split, inner_splits
from service.compute.metrics.evidence import gather
from service.compute.metrics.metric import Metric
from service.compute.metrics.thresholds import best_score
from service.compute.naive_bayes.fit import Options
from service.errors import InvalidInputError

# The first is the incumbent.
CANDIDATES = (
    Options("learned_wnb", priors="uniform"),
    Options("learned_wnb", priors="empirical"),
    Options("nb"),
    Options("nb", priors="uniform"),
    Options("wnb"),
    Options("d_wnb"),
    Options("a_wnb"),
    Options("da_wnb"),
    Options("da_wnb", form="da2"),
    Options("da_wnb", sharpening="density"),
)
_Fit = Callable[[Options, TrainingSet], Forecaster]


def choose(
    candidates: Sequence[Options], data: TrainingSet, fit: _Fit, metric: Metric, seed: int
) -> Options:
    """The candidate with the greatest lead over the incumbent, less that lead's standard error.

    With a few dozen rare rows, the plain best of ten is mostly the luckiest.
    """
    splits, goodness = inner_splits(data, seed), best_score(metric)

    def score(candidate: Options, split: Split) -> Floats:
        fold = run_fold(data, partial(fit, candidate), split)
        return goodness(gather(pool(data, [fold], data.weights)))

    try:
        scores = np.array([[score(c, split) for split in splits] for c in candidates])
    except InvalidInputError:
        # Rows too few to calibrate within an inner fold are also too few to choose by.
        return candidates[0]
    leads = (scores - scores[0])[:, ~np.isnan(scores).any(0)]
    folds = leads.shape[1]
    if folds < 2:
        return candidates[0]
    # Training sets overlap, which the second term corrects for (Nadeau and Bengio).
    errors = leads.std(1, ddof=1) * np.sqrt(1 / folds + 1 / (len(splits) - 1))
    return candidates[int((leads.mean(1) - errors).argmax())]
