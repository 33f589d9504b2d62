"""Folds that share one sort a feature, against a refit on each fold's training rows."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from scorefold.compute.arrays import mean_one
from scorefold.compute.cross_validation import tasks
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.folds.outcomes import run_fold
from scorefold.compute.folds.splits import Plan
from scorefold.compute.naive_bayes.fit import Options
from scorefold.compute.naive_bayes.sorted_auc import ClassRows, fold_aucs
from tests.compute.cross_validation.test_plain import (
    awkward_codes,
    awkward_numbers,
    pick,
    shared_folds,
)


def numbers(random, y):
    n = len(y)
    kinds = [
        random.normal(size=n) * (1 + y),
        random.normal(size=n) * (2 - y),
        random.poisson(2 + y),
        random.random(n) < 0.3 + 0.2 * y,
        np.where(y == 0, 0, random.poisson(1, n)),
        np.where(y == 1, 0, random.poisson(1, n)),
    ]
    return pick(random, [pick(random, kinds), awkward_numbers(random, y)])


def table(random):
    n = int(random.integers(1_600, 3_000))
    y = (random.random(n) < pick(random, [0.03, 0.5, 0.9])).astype(np.intp)
    # A class that one fold has to itself, or a third class.
    y = pick(random, [y] * 8 + [(np.arange(n) < 5) * 1, y + (np.arange(n) % 9 == 0)])
    numeric = [numbers(random, y) for _ in range(random.integers(5))]
    codes = [awkward_codes(random, y) for _ in range(random.integers(not numeric, 2))]
    features = Features(
        np.reshape(numeric, (-1, n)).astype(float),
        np.reshape(codes, (-1, n)).astype(np.intp),
        (n,) * len(codes),
    )
    weights = pick(random, [None, mean_one(random.random(n) + 0.1)])
    return TrainingSet(features, y, weights, y.max() + 1, pick(random, [None, 0]))


@pytest.mark.parametrize("seed", range(40))
def test_each_fold_gets_what_a_refit_gives(seed, monkeypatch):
    monkeypatch.setattr(tasks, "_LEAST_SHARED_ROWS", 0)
    random = np.random.default_rng(seed)
    data = table(random)
    options = Options(
        pick(random, ["a_wnb", "da_wnb"]),
        "paper",
        form=pick(random, ["da1", "da2"]),
        sharpening=pick(random, ["std", "density"]),
        priors=pick(random, ["empirical", "uniform"]),
    )
    plans = [
        Plan("kfold", 3),
        Plan("kfold", 2, repeats=2, seed=1),
        Plan("predefined", 2, assignments=random.choice([-1, 4, 10**12], len(data.y))),
    ]
    recipe, plan = Recipe(options), pick(random, plans)
    for found, split in zip(shared_folds(data, recipe, plan), plan.split(data.y), strict=True):
        expected = run_fold(data, recipe.fit, split)
        for name in vars(expected).keys() - {"forecast"}:
            assert_array_equal(getattr(found, name), getattr(expected, name), err_msg=name)
        assert_allclose(found.forecast.ranking, expected.forecast.ranking, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize("stds", [(1, 1), (1, 2), (2, 1)])
@pytest.mark.parametrize("means", [(3, 3), (3, 4.5), (4.5, 3)])
def test_a_value_and_its_mirror_image_tie(means, stds):
    random = np.random.default_rng(0)
    values, folds = random.integers(7, size=200) * 1.0, random.integers(3, size=200)
    weights, is_rare = random.random(200), random.random(200) < 0.2
    sides = (ClassRows(values[rows], folds[rows], weights[rows]) for rows in (is_rare, ~is_rare))
    found = fold_aucs(*sides, *(np.repeat([pair], 3, 0).T * 1.0 for pair in (means, stds)))
    ratios = np.subtract(*norm(means, stds).logpdf(values[:, None]).T).round(9)
    expected = [
        roc_auc_score(is_rare, ratios, sample_weight=weights * (folds != f)) for f in range(3)
    ]
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(
    "change",
    [
        {"calibrate": True},
        {"resampling": "under"},
        {"options": Options(variant="paper", feature_auc="out_of_fold")},
    ],
)
def test_further_steps_need_a_refit(change):
    plan, y = Plan("kfold", 3), np.arange(6_000) % 2
    counts = [
        len(list(tasks.fold_tasks(recipe, plan, plan.split(y), len(y))))
        for recipe in (Recipe(Options()), replace(Recipe(Options()), **change))
    ]
    assert counts == [1, 3]
