"""Folds that share their statistics, against a refit on each fold's training rows."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scorefold.compute.arrays import mean_one
from scorefold.compute.cross_validation import partition, plain
from scorefold.compute.cross_validation.tasks import fold_tasks
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import MISSING, Features, TrainingSet
from scorefold.compute.folds.outcomes import run_fold
from scorefold.compute.folds.splits import Plan
from scorefold.compute.naive_bayes.fit import Options

NB = Recipe(Options("nb"))


def pick(random, choices):
    return choices[random.integers(len(choices))]


def awkward_numbers(random, y):
    n = len(y)
    noise, lone = random.normal(size=n), np.arange(n) == random.integers(n)
    kinds = [
        noise + y,
        noise + y + 1e9,
        (noise + y) * pick(random, [1e-200, 1e90]),
        np.where(lone, pick(random, [1e8, -1e15, 1e100]), noise + y),
        np.where(lone, 7.0, 0.1),
        np.full(n, 0.1),
        np.where(y == 0, 0.3, noise),
    ]
    missing = pick(random, [False, False, False, True, y == 0, ~lone, random.random(n) < 0.4])
    return np.where(missing, np.nan, pick(random, kinds))


def awkward_codes(random, y):
    n = len(y)
    lone = np.arange(n) == random.integers(n)
    kinds = [random.integers(3, size=n), random.integers(n, size=n), np.arange(n), y, lone, 0 * y]
    missing = pick(random, [False, False, False, True, y == 0, random.random(n) < 0.4])
    return np.where(missing, MISSING, pick(random, kinds))


def awkward_data(random):
    sizes = [6, *random.choice([0, 1, 2, 5, 9, 14], random.integers(1, 4))]
    y = np.repeat(np.arange(len(sizes)), sizes)
    y, n = pick(random, [y, random.permutation(y)]), len(y)
    numeric = [awkward_numbers(random, y) for _ in range(random.integers(4))]
    codes = [awkward_codes(random, y) for _ in range(random.integers(not numeric, 3))]
    features = Features(
        np.reshape(numeric, (-1, n)), np.reshape(codes, (-1, n)).astype(np.intp), (n,) * len(codes)
    )
    dominant = np.where(np.arange(n) == random.integers(n), 1e12, random.random(n) + 0.1)
    weights = pick(random, [None, None, random.random(n) + 0.1, dominant])
    return TrainingSet(features, y, mean_one(weights), len(sizes), pick(random, [None, 0]))


def any_plan(random, n):
    assignments = np.append([0, 10**12], random.choice([-1, 0, 3, 4, 10**12], n - 2))
    plans = [
        Plan("leave_one_out", n),
        Plan("leave_one_out", n),
        Plan("kfold", int(random.integers(2, n))),
        Plan("stratified", 3, repeats=2, seed=1),
        Plan("group", 3, groups=np.arange(n) % 4),
        Plan("predefined", len(set(assignments) - {-1}), assignments=assignments),
    ]
    return pick(random, plans)


def shared_folds(data, recipe, plan):
    tasks = list(fold_tasks(recipe, plan, plan.split(data.y), len(data.y)))
    assert len(tasks) == plan.repeats
    return [fold for task in tasks for fold in pickle.loads(pickle.dumps(task))(data)]


@pytest.mark.parametrize("seed", range(300))
def test_each_fold_gets_what_a_refit_gives(seed, monkeypatch):
    random = np.random.default_rng(seed)
    if seed % 2:
        # Small blocks, so that these few rows are cut up as a long table is.
        monkeypatch.setattr(partition, "BLOCK", 24)
        monkeypatch.setattr(plain, "BLOCK", 24)
    data = awkward_data(random)
    options = Options(
        pick(random, ["nb", "gaussian_nb"]),
        priors=pick(random, ["empirical", "uniform", list(range(1, data.n_classes + 1))]),
        var_smoothing=pick(random, [1e-9, 1e-9, 0.1]),
    )
    recipe, plan = Recipe(options), any_plan(random, len(data.y))
    before = pickle.dumps(data)
    folds = shared_folds(data, recipe, plan)
    assert pickle.dumps(data) == before

    for found, split in zip(folds, plan.split(data.y), strict=True):
        expected = run_fold(data, recipe.fit, split)
        for name in vars(expected).keys() - {"forecast"}:
            assert_array_equal(getattr(found, name), getattr(expected, name), err_msg=name)
        ours, refit = found.forecast, expected.forecast
        assert_allclose(ours.probabilities, refit.probabilities, atol=1e-9, rtol=0)
        assert_allclose(ours.ranking, refit.ranking, atol=1e-9, rtol=1e-9)
        clear = np.diff(np.sort(refit.probabilities)[:, -2:])[:, 0] > 1e-9
        assert_array_equal(ours.predicted[clear], refit.predicted[clear])


def ordinary_data(rows, width=3):
    random = np.random.default_rng(0)
    y = np.arange(rows) % 2
    codes = random.integers(rows // 2, size=(1, rows))
    return TrainingSet(
        Features(random.normal(size=(width, rows)) + y, codes, (rows,)), y, None, 2, 1
    )


@pytest.mark.parametrize("algorithm", ["nb", "gaussian_nb"])
def test_a_test_row_does_not_touch_the_forecasts_beside_it(algorithm):
    data, plan, recipe = ordinary_data(60), Plan("kfold", 5), Recipe(Options(algorithm))
    numeric, y = data.features.numeric.copy(), data.y.copy()
    numeric[:, 0], y[0] = -1e100, 1
    spoiled = replace(data, features=replace(data.features, numeric=numeric), y=y)
    clean, dirty = (shared_folds(each, recipe, plan)[0].forecast for each in (data, spoiled))
    assert_array_equal(clean.ranking[1:], dirty.ranking[1:])


def test_equal_rows_of_a_fold_tie_exactly():
    random = np.random.default_rng(0)
    kinds = random.integers(5, size=20_003)
    features = Features(random.normal(size=(23, 5)).take(kinds, 1), kinds[None], (5,))
    data = TrainingSet(features, random.integers(2, size=len(kinds)), None, 2, 1)
    for fold in shared_folds(data, NB, Plan("kfold", 2)):
        assert len(np.unique(fold.forecast.ranking)) == 5


def test_leave_one_out_takes_memory_in_step_with_the_rows():
    def peak(rows):
        data = ordinary_data(rows)
        tracemalloc.start()
        try:
            shared_folds(data, NB, Plan("leave_one_out", rows))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5_000) < 12 * peak(500)


@pytest.mark.parametrize(
    ("recipe", "plan"),
    [
        (Recipe(Options("da_wnb")), Plan("kfold", 3)),
        (replace(NB, calibrate=True), Plan("kfold", 3)),
        (replace(NB, resampling="over"), Plan("kfold", 3)),
        (NB, Plan("time_series", 3)),
        (NB, Plan("holdout", 1, repeats=3, seed=0, test_size=0.5)),
    ],
)
def test_whatever_cannot_share_statistics_is_a_task_a_split(recipe, plan):
    assert len(list(fold_tasks(recipe, plan, plan.split(np.arange(30) % 2), 30))) == 3
