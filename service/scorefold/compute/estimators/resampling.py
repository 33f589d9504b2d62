"""Evening out the classes of a training set, with imbalanced-learn."""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Floats, divide, mean_one
from scorefold.compute.features import Features, TrainingSet

_NEIGHBOURS = 5


def resample(data: TrainingSet, method: str, seed: int) -> TrainingSet:
    """Gives all classes equal numbers of rows. Rows keep their weights."""
    sizes = np.bincount(data.y, minlength=data.n_classes)
    smallest = int(sizes[sizes > 0].min())
    if smallest == sizes.max():
        return data
    # One row has no neighbour to interpolate towards, so SMOTE can only repeat it.
    if method == "smote" and smallest > 1:
        return _synthesise(data, min(_NEIGHBOURS, smallest - 1), seed)

    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    rows = np.arange(len(data.y))
    sampler = RandomUnderSampler if method == "under" else RandomOverSampler
    drawn = sampler(random_state=seed).fit_resample(rows[:, None], data.y)[0][:, 0]
    # Copies of a row form a group, so that no inner fold tests on a row it trained on.
    return replace(data, groups=rows if data.groups is None else data.groups).take(drawn)


def medians(numeric: Floats) -> Floats:
    """Each feature's median as a column; 0 for a feature with no value."""
    filled = np.where(np.isnan(numeric).all(1, keepdims=True), 0, numeric)
    return np.nanmedian(filled, axis=1, keepdims=True) if len(numeric) else np.empty((0, 1))


def _synthesise(data: TrainingSet, neighbours: int, seed: int) -> TrainingSet:
    """Adds rows by SMOTE, with medians for missing numbers and their class's mean weight."""
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    numeric, categorical = data.features.numeric, data.features.categorical
    table = np.vstack([np.where(np.isnan(numeric), medians(numeric), numeric), categorical]).T
    options = {"k_neighbors": neighbours, "random_state": seed}
    if len(numeric) and len(categorical):
        sampler = SMOTENC(list(range(len(numeric), table.shape[1])), **options)
    else:
        sampler = SMOTE(**options) if len(numeric) else SMOTEN(**options)
    table, y = sampler.fit_resample(table, data.y)
    new, new_y = table[len(data.y) :].T, y[len(data.y) :]

    weights = data.weights
    if weights is not None:
        means = divide(data.support(), np.bincount(data.y, minlength=data.n_classes))
        weights = mean_one(np.append(weights, means[new_y]))
    groups = data.groups
    if groups is not None:
        groups = np.append(groups, groups.max() + 1 + np.arange(len(new_y)))
    features = Features(
        np.hstack([numeric, new[: len(numeric)]]),
        np.hstack([categorical, new[len(numeric) :].astype(np.intp)]),
        data.features.levels,
    )
    return replace(data, features=features, y=y, weights=weights, groups=groups)
