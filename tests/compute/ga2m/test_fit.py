"""`ga2m`'s fit, against scikit-learn on the same columns and against known truths."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from scorefold.compute.arrays import mean_one
from scorefold.compute.features import MISSING, Features, TrainingSet
from scorefold.compute.ga2m import budget, design, logistic
from scorefold.compute.ga2m.assembly import assemble
from scorefold.compute.ga2m.design import Design
from scorefold.compute.ga2m.encoding import encode
from scorefold.compute.ga2m.fit import fit_ga2m
from scorefold.compute.ga2m.logistic import Target, solve
from scorefold.compute.ga2m.pairs import basis_of
from scorefold.compute.naive_bayes.fit import Options


def world(rows, classes=2, seed=0, missing=0.0):
    """Rows from a known model with a bend, a category and a pair; and its true probabilities."""
    random = np.random.default_rng(seed)
    numeric, codes = random.uniform(-2, 2, (3, rows)), random.integers(4, size=(1, rows))
    first = numeric[0] ** 2 + 0.7 * numeric[1] * numeric[2] + (codes[0] == 2) - 3.5
    truth = softmax([0 * first, first, numeric[1] - 1][:classes], axis=0)
    y = (random.random(rows) > truth.cumsum(0)).sum(0)
    numeric[random.random(numeric.shape) < missing] = np.nan
    codes[random.random(codes.shape) < missing] = MISSING
    return TrainingSet(Features(numeric, codes, (5,)), y, None, classes, None), truth


def chances(data, features=None, priors="uniform"):
    fitted = fit_ga2m(data, Options(priors=priors))
    return softmax(fitted.joint(features or data.features), axis=0)


@pytest.fixture
def problem():
    data, _ = world(200, missing=0.1)
    weights = np.random.default_rng(1).uniform(0.5, 2, 200)
    encoded = encode(data, weights)
    functions, bases = [each.functions(3) for each in encoded], [basis_of(e, 2) for e in encoded]
    columns = Design(data.features, encoded, functions, bases, np.array([[2, 3, 0], [4, 4, 7]]))
    penalties = np.append(0, np.linspace(1, 9, columns.layout.shape[1] - 1))
    return columns, Target(data.y == 1, weights), penalties


def by_scikit_learn(columns, target, penalties, kept=slice(None)):
    """Every row's log-odds. Scaling a column stands in for its own penalty."""
    X = np.hstack([block for _, block in columns])[1:].T / np.sqrt(penalties[1:])
    oracle = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-10)
    return oracle.fit(X[kept], target.is_member[kept], target.weights[kept]).decision_function(X)


def test_the_penalised_fit_is_scikit_learns(problem, monkeypatch):
    columns, _, penalties = problem
    expected = by_scikit_learn(*problem)
    assert columns.times(solve(*problem, 0 * penalties).coefficients) == pytest.approx(
        expected, abs=0.1
    )
    monkeypatch.setattr(logistic, "_CLOSE_ENOUGH", 1e-9)
    assert columns.times(solve(*problem, 0 * penalties).coefficients) == pytest.approx(
        expected, abs=1e-3
    )


def test_left_out_log_odds_are_near_those_of_refitting(problem):
    found, rows = solve(*problem, 0 * problem[2]).left_out[:25], np.arange(200)
    refitted = np.array([by_scikit_learn(*problem, rows != row)[row] for row in range(25)])
    flattery = np.abs(by_scikit_learn(*problem)[:25] - refitted).mean()
    assert np.abs(found - refitted).mean() < 0.25 * flattery


def test_the_model_gives_the_log_odds_of_its_columns(problem):
    columns, target, penalties = problem
    coefficients = np.random.default_rng(2).normal(size=(2, len(penalties)))
    model, sizes = assemble(columns, coefficients, np.array([0.5, 0.5]), target.weights)
    joint = model.joint(columns.features)
    expected = columns.times(coefficients[1] - coefficients[0])
    assert joint[1] - joint[0] == pytest.approx(expected, abs=1e-4)
    squares = {place: (term[1] - term[0]) ** 2 for place, term in model.terms(columns.features)}
    typical = [np.average(squares[p], weights=target.weights) ** 0.5 for p in sorted(squares)]
    assert [*sizes, *(pair.weight for pair in model.pairs)] == pytest.approx(typical)


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_approach_the_truth_under_the_priors_asked_for(classes):
    (data, _), (fresh, truth) = world(6000, classes), world(2000, classes, seed=1)
    assert np.abs(chances(data, fresh.features, "empirical") - truth).mean() < 0.035
    even = truth / data.support()[:, None]
    assert np.abs(chances(data, fresh.features) - even / even.sum(0)).mean() < 0.05


def test_a_weight_of_two_counts_about_as_two_rows():
    data, _ = world(3000)
    doubled = (data.y == 1) & (data.features.numeric[1] > 0)
    repeated = chances(data.take(np.append(np.arange(3000), doubled.nonzero())), data.features)
    weighted = chances(replace(data, weights=mean_one(1.0 + doubled)))
    assert np.abs(weighted - repeated).mean() < 0.4 * np.abs(chances(data) - repeated).mean()


def test_weighing_a_whole_class_moves_only_its_empirical_prior():
    data, _ = world(300)
    heavier = replace(data, weights=mean_one(1.0 + 2 * data.y))
    assert chances(heavier) == pytest.approx(chances(data), abs=1e-4)
    before, after = (chances(each, priors="empirical") for each in (data, heavier))
    assert after[1] / after[0] == pytest.approx(3 * before[1] / before[0], rel=1e-3)


def test_blocks_that_are_built_anew_give_the_same_model(monkeypatch):
    data, _ = world(500, missing=0.1)
    whole = chances(data)
    monkeypatch.setattr(design, "_BLOCK_ROWS", 128)
    monkeypatch.setattr(design, "_CACHED_CELLS", 10_000)
    assert chances(data) == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize("cached_blocks", [0, 1, 4])
def test_rows_past_the_cache_multiply_as_their_columns_do(problem, monkeypatch, cached_blocks):
    matrix = np.hstack([block for _, block in problem[0]])
    monkeypatch.setattr(design, "_BLOCK_ROWS", 64)
    monkeypatch.setattr(design, "_CACHED_CELLS", cached_blocks * 64 * len(matrix))
    columns, random = replace(problem[0]), np.random.default_rng(3)
    coefficients, residuals = random.normal(size=len(matrix)), random.normal(size=200)
    assert columns.times(coefficients) == pytest.approx(coefficients @ matrix, abs=1e-4)
    assert columns.slope(residuals) == pytest.approx(matrix @ residuals, abs=1e-4)


def test_only_one_cache_of_columns_is_held_at_a_time(monkeypatch):
    built, build = [], Design._build

    def watched(self, rows):
        assert not any(other._cache for other in built if other is not self)
        built.append(self)
        return build(self, rows)

    monkeypatch.setattr(Design, "_build", watched)
    chances(world(200)[0])
    assert len(built) == 2


def numbers(columns, y, classes=2):
    features = Features(np.array(columns, dtype=float), np.empty((0, len(y)), dtype=np.intp), ())
    return TrainingSet(features, np.array(y), None, classes, None)


@pytest.mark.parametrize("rare", [2, 100])
def test_separable_rows_are_separated_short_of_certainty(rare):
    values = np.append(np.linspace(0, 1, 200), np.linspace(5, 6, rare))
    data = numbers([values, values, 0 * values], values > 2)
    data = replace(data, y=data.y.astype(np.intp))
    found = chances(data)
    assert found[1, -rare:].min() > max(0.5, found[1, :-rare].max())
    assert np.median(found[1, :-rare]) < 0.5
    assert found.min() > expit(-40)


def test_a_very_rare_class_is_found_in_the_tail():
    values = np.arange(5000.0)
    found = chances(numbers([values], (values >= 4990).astype(np.intp)))[1]
    assert found[4990:].min() > found[:4990].max()


def test_without_a_feature_that_varies_the_priors_answer():
    data = numbers([[7] * 4, [np.nan] * 4], [0, 0, 0, 2], classes=3)
    assert chances(data)[:, 0] == pytest.approx([0.5, 0, 0.5])
    assert chances(data, priors="empirical")[:, 0] == pytest.approx([0.75, 0, 0.25])
    assert chances(numbers([[1, 2]], [1, 1]))[:, 0] == pytest.approx([0, 1])


def test_categories_share_a_budget_of_columns():
    assert budget.most_categories(()) == budget.most_categories((10**6, 3)) == 100
    assert budget.most_categories((1000,) * 20) == 40
    assert budget.most_categories((1000,) * 5000) == 8
