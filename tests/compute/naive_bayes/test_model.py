"""Tables of every size get the same answers, though the work is cut up by size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from scorefold.compute.arrays import mean_one
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.naive_bayes.fit import Options


def fit_naive_bayes(data, options):
    return Recipe(options).fit(data).classifier


def rounded_data(rows, width, classes):
    """With ties, missing values and weights."""
    random = np.random.default_rng(rows)
    y = np.arange(rows) % classes
    numeric = (random.normal(size=(width, rows)) + y % 3).round(1)
    numeric[random.random(numeric.shape) < 0.1] = np.nan
    features = Features(numeric, np.empty((0, rows), dtype=np.intp), ())
    return TrainingSet(features, y, mean_one(random.random(rows) + 0.1), classes, None)


def densities(gaussians, numeric):
    logs = norm.logpdf(numeric, gaussians.means[..., None], gaussians.stds[..., None])
    return np.nan_to_num(logs)


@pytest.mark.parametrize("shape", [(9_000, 20, 2), (150, 1_100, 3), (400, 12, 40)])
def test_the_joint_is_the_sum_of_scipys_log_densities(shape):
    data = rounded_data(*shape)
    model = fit_naive_bayes(data, Options("nb")).model
    expected = densities(model.gaussians, data.features.numeric).sum(1)
    expected += np.log(model.priors)[:, None]
    found = model.joint(data.features)
    assert_allclose(found - found[0], expected - expected[0], atol=1e-9)


@pytest.mark.parametrize("rows", [60, 20_000])
def test_feature_aucs_are_scikit_learns(rows):
    data = rounded_data(rows, 5, 2)
    statistics = fit_naive_bayes(data, Options("nb")).statistics
    against, towards = densities(statistics.gaussians, data.features.numeric)
    expected = [roc_auc_score(data.y, s, sample_weight=data.weights) for s in towards - against]
    assert_allclose(statistics.aucs, expected, atol=1e-12)


@pytest.mark.parametrize("algorithm", ["nb", "da_wnb", "learned_wnb"])
def test_a_row_alone_gets_what_it_gets_among_others(algorithm):
    data = rounded_data(90, 4, 3)
    model = fit_naive_bayes(data, Options(algorithm)).model
    numeric = data.features.numeric.copy()
    numeric[:, :3] = [-50, 1e100, np.nan]
    for feature, curve in model.curves.items():
        numeric[feature, 3] = curve.edges[5]
    features = Features(numeric, data.features.categorical, ())
    alone = np.hstack([model.joint(features.take(np.array([row]))) for row in range(90)])
    assert_allclose(alone, model.joint(features), atol=1e-10, rtol=1e-10)
