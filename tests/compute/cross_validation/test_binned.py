"""The default model's shortcuts give what the long ways do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scorefold.compute.cross_validation import binned, tasks
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.folds.outcomes import run_fold
from scorefold.compute.folds.splits import Plan
from scorefold.compute.naive_bayes.bins import quantile_edges
from scorefold.compute.naive_bayes.fit import Options
from scorefold.compute.naive_bayes.pooled_bins import pooled_edges


def awkward_table(random, n):
    """Ties, gaps, a constant, a column of one class, an empty one, and rare categories."""
    y = (random.random(n) < random.choice([0.15, 0.5, 0.85])).astype(np.intp)
    numeric = random.normal(size=(8, n)) + y
    numeric[1], numeric[2], numeric[3] = numeric[1].round(), np.maximum(numeric[2], 1), 7
    numeric[4, random.random(n) < 0.6] = numeric[5, y == 1] = numeric[6] = np.nan
    numeric[7] *= 1e99
    codes = np.array([random.integers(-1, 3, n) + y, random.integers(n, size=n)])
    return TrainingSet(Features(numeric, codes, (4, n)), y, None, 2, random.choice([0, 1]))


@pytest.mark.parametrize("seed", range(18))
def test_each_fold_gets_what_a_refit_gives(seed, monkeypatch):
    monkeypatch.setattr(tasks, "_LEAST_SHARED_ROWS", 0)
    monkeypatch.delattr(binned, "run_fold")
    random, n = np.random.default_rng(seed), (60, 900)[seed % 2]
    data, recipe = awkward_table(random, n), Recipe(Options())
    plan = [
        Plan("kfold", 3),
        Plan("stratified", 2, repeats=2, seed=1),
        Plan("predefined", 2, assignments=random.choice([-1, 4, 10**12], n)),
    ][seed % 3]
    shared = tasks.fold_tasks(recipe, plan, plan.split(data.y), n)
    folds = [fold for task in shared for fold in task(data)]
    for found, split in zip(folds, plan.split(data.y), strict=True):
        expected = run_fold(data, recipe.fit, split)
        for name in vars(expected).keys() - {"forecast"}:
            assert_array_equal(getattr(found, name), getattr(expected, name), err_msg=name)
        assert_allclose(found.forecast.ranking, expected.forecast.ranking, atol=1e-7)
        assert_array_equal(found.forecast.predicted, expected.forecast.predicted)


@pytest.mark.parametrize("n", [1, 2, 5, 33, 500])
def test_edges_of_many_features_are_those_of_each(n):
    numeric = awkward_table(np.random.default_rng(n), n).features.numeric
    for found, values in zip(pooled_edges([numeric]), numeric, strict=True):
        assert_array_equal(found[np.isfinite(found)], quantile_edges(values, 32))
