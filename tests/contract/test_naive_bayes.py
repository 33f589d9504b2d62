"""What the estimators compute, seen through /models and /predict."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.naive_bayes import GaussianNB

from tests.contract.calls import refused
from tests.contract.plain_naive_bayes import PlainModel, log_odds
from tests.contract.samples import (
    ESTIMATORS,
    FAMILY,
    PAPER,
    TINY,
    blames,
    estimator_id,
    mixed_table,
    numeric_table,
    predict,
    probabilities,
    row_weights,
    train,
    warnings_about,
)

VARIANTS = [
    {"algorithm": "wnb"},
    {"algorithm": "wnb", "weights": [0.5, 0, 3, 2, 1]},
    {"algorithm": "d_wnb"},
    {"algorithm": "a_wnb", "sharpening": "density"},
    {"algorithm": "da_wnb", "sharpening": "density"},
    {"algorithm": "da_wnb", "sharpening": "none"},
]
family = pytest.mark.parametrize("estimator", FAMILY, ids=estimator_id)
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=estimator_id)


@pytest.mark.parametrize(
    ("estimator", "size_weight", "colour_weight", "count_factor", "spread"),
    [
        (FAMILY[0], 1, 1, 1, 1),
        (FAMILY[1], 1, 7 / 8, 1, 1 / 4),
        (FAMILY[2], 3 / 2, 7 / 4, 7 / 4, 1 / 4),
        (FAMILY[3], 7 / 4, 15 / 8, 15 / 8, 1 / 4),
    ],
)
def test_a_case_small_enough_to_work_out(
    client, estimator, size_weight, colour_weight, count_factor, spread
):
    # Size has mean 1.5 in class 0, mean 2.5 in class 1 and variance 1 in both, so its log-odds
    # rise with it. Of the 8 pairs, the positive at 3.5 wins four and the one at 1.5 two: 3/4.
    # Red holds both positives and one negative: 6 wins and 2 ties, 7/8.
    X = [[0.5, "blue"], [0.5, "blue"], [2.5, "blue"], [2.5, "red"], [1.5, "red"], [3.5, "red"]]
    model = train(client, {"X": X, "y": [0, 0, 0, 0, 1, 1]}, estimator=estimator)
    assert [f["auc"] for f in model["features"]] == pytest.approx([3 / 4, 7 / 8])
    assert [f["weight"] for f in model["features"]] == pytest.approx([size_weight, colour_weight])

    size = ((2.1 - 1.5) ** 2 - (2.1 - 2.5) ** 2) / (2 * spread**2)
    red_if_positive = (2 * count_factor + 1) / (2 * count_factor + 2)
    red_if_negative = (1 * count_factor + 1) / (4 * count_factor + 2)
    colour = math.log(red_if_positive / red_if_negative)
    expected = math.log(2 / 4) + size_weight * size + colour_weight * colour
    answer = predict(client, model, [[2.1, "red"]])
    assert answer["y_score"] == pytest.approx([expected])
    assert answer["probabilities"][0][1] == pytest.approx(1 / (1 + math.exp(-expected)))


@pytest.mark.parametrize("estimator", [*FAMILY, *VARIANTS], ids=estimator_id)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_family_equals_a_plain_reference(client, estimator, classes, weighted):
    table = mixed_table(48, classes)
    table["sample_weight"] = row_weights(48) if weighted else None
    fresh = [*mixed_table(12, classes, seed=1)["X"], [0.5, None, 0.1, "unseen", True]]
    plain = PlainModel(**table, estimator=estimator)
    model = train(client, table, estimator=estimator)
    answer = predict(client, model, fresh)

    assert_allclose([f["auc"] for f in model["features"]], plain.aucs, atol=1e-9)
    assert_allclose([f["weight"] for f in model["features"]], [f[0] for f in plain.factors])
    joint = plain.joint(fresh)
    assert_allclose(answer["probabilities"], softmax(joint, axis=1), atol=1e-9)
    assert answer["predictions"] == joint.argmax(axis=1).tolist()
    if classes == 2:
        assert_allclose(answer["y_score"], log_odds(joint, 1), rtol=1e-8)


@pytest.mark.parametrize(
    "options", [{"priors": "uniform"}, {"priors": [0.1, 0.2, 0.7]}, {"var_smoothing": 0.5}]
)
def test_options_equal_the_plain_reference(client, options):
    table, estimator = mixed_table(36, 3, missing=0), {"algorithm": "da_wnb", **options}
    joint = PlainModel(**table, estimator=estimator).joint(table["X"][:10])
    found = probabilities(client, table, table["X"][:10], estimator=estimator)
    assert_allclose(found, softmax(joint, axis=1), atol=1e-9)


def test_a_class_with_no_value_takes_the_overall_mean_and_variance(client):
    table = {"X": [[0], [1], [3], [6], [None], [None]], "y": [0, 0, 1, 1, 2, 2]}
    joint = PlainModel(**table, estimator=FAMILY[0]).joint([[2], [9]])
    found = probabilities(client, table, [[2], [9]], estimator=FAMILY[0])
    assert_allclose(found, softmax(joint, axis=1), atol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"priors": [0.2, 0.3, 0.5]}, {"var_smoothing": 0.1}])
def test_gaussian_nb_equals_scikit_learn(client, weighted, options):
    table = numeric_table(classes=3)
    # Unequal scales and a constant show that the variance floor is shared across features.
    table["X"] = (np.c_[table["X"], np.ones(90)] * [1, 1e5, 1, 1]).tolist()
    table["sample_weight"] = row_weights() if weighted else None
    oracle = GaussianNB(**options).fit(**table)
    estimator = {"algorithm": "gaussian_nb", **options}
    found = probabilities(client, table, table["X"], estimator=estimator)
    assert_allclose(found, oracle.predict_proba(table["X"]), atol=1e-9)


def test_gaussian_nb_warns_of_what_scikit_learn_would_refuse(client):
    estimator = {"algorithm": "gaussian_nb"}
    assert train(client, numeric_table(), estimator=estimator, validate=False)["warnings"] == []
    table = mixed_table()
    model = train(client, table, estimator=estimator)
    assert model["warnings"]
    as_nb = probabilities(client, table, table["X"], estimator=FAMILY[0])
    assert_allclose(predict(client, model, table["X"])["probabilities"], as_nb, atol=1e-6)


@every_estimator
def test_a_constant_feature_leaves_the_priors(client, estimator):
    table = {"X": [[3], [3], [3], [3]], "y": ["a", "b", "b", "b"]}
    found = probabilities(client, table, [[3], [50]], estimator=estimator)
    assert_allclose(found, [[0.25, 0.75]] * 2)


@family
@pytest.mark.parametrize("constant", [0.1, 1e15 + 0.5, "same", None])
def test_a_constant_feature_is_dropped(client, estimator, constant):
    table = {**numeric_table(), "sample_weight": row_weights()}
    wider = {**table, "X": [[*row, constant] for row in table["X"]]}
    model = train(client, wider, estimator=estimator)
    assert (model["features"][3]["weight"], model["features"][3]["selected"]) == (0, False)
    assert_allclose(
        predict(client, model, wider["X"])["probabilities"],
        probabilities(client, table, table["X"], estimator=estimator),
        atol=1e-12,
    )


@family
def test_a_huge_useless_column_does_not_drown_a_small_useful_one(client, estimator):
    table = {"X": [[0, 0], [0.1, 1e7], [1, 0], [1.1, 1e7]], "y": [0, 0, 1, 1]}
    assert probabilities(client, table, [[1.05, 0]], estimator=estimator)[0, 1] > 0.999999


@every_estimator
def test_an_outlier_in_a_useless_column_does_not_drown_the_others(client, estimator):
    table = {"X": [[0, 0], [0.1, 1], [1, 0], [1.1, 1]], "y": [0, 0, 1, 1]}
    model = train(client, table, estimator=estimator)
    usual, outlier = predict(client, model, [[1.05, 0], [1.05, 1e30]])["y_score"]
    assert outlier == pytest.approx(usual)


@every_estimator
def test_classes_without_variance_or_smoothing_go_by_the_nearer_mean(client, estimator):
    table = {"X": [[0], [0], [0], [1], [1]], "y": [0, 0, 0, 1, 1]}
    model = train(client, table, estimator={**estimator, "var_smoothing": 0})
    assert predict(client, model, [[0.1], [0.9], [50]])["predictions"] == [0, 1, 1]


def test_a_feature_below_chance_is_dropped_by_the_paper_and_kept_by_nb(client):
    # One far positive pulls its class's Gaussian away from the other positives.
    x = [-3, -3, -3, 3, 3, 3, 3, -3, 0, 0, 0, 0, 0, 0, 0, 40]
    table = {"X": [[value] for value in x], "y": [0] * 8 + [1] * 8}
    (kept,) = train(client, table, estimator=FAMILY[0])["features"]
    assert kept["auc"] < 0.5
    assert kept["selected"]
    for estimator in FAMILY[1:]:
        model = train(client, table, estimator=estimator)
        assert (model["features"][0]["weight"], model["features"][0]["selected"]) == (0, False)
        assert_allclose(predict(client, model, [[40]])["probabilities"], [[0.5, 0.5]])


def test_auc_is_of_the_model_and_not_of_the_raw_value(client):
    table = {"X": [[-5], [5], [-6], [6], [-0.1], [0.1]], "y": [0, 0, 0, 0, 1, 1]}
    assert train(client, table)["features"][0]["auc"] == 1


def test_a_perfect_feature_keeps_a_thousandth_of_its_spread(client):
    table = {"X": [[-1], [1], [9], [11]], "y": [0, 0, 1, 1]}
    answer = predict(client, train(client, table, estimator=PAPER), [[6]])
    assert answer["y_score"] == pytest.approx([2 * (6**2 - 4**2) / (2 * 0.001**2)])


@every_estimator
def test_an_unseen_category_is_skipped_with_a_warning(client, estimator):
    model = train(client, mixed_table(), estimator=estimator)
    unseen = predict(client, model, [[0.5, 0, 0, "never seen", True]])
    missing = predict(client, model, [[0.5, 0, 0, None, True]])
    assert unseen["probabilities"] == missing["probabilities"]
    assert warnings_about(unseen, feature="x3")


@every_estimator
@pytest.mark.parametrize("factor", [1e-90, 7, 1e90])
def test_scaled_weights_change_nothing(client, estimator, factor):
    table, weights = mixed_table(), np.array(row_weights())
    first, second = (
        probabilities(client, table, table["X"], estimator=estimator, sample_weight=w.tolist())
        for w in (weights, weights * factor)
    )
    assert_allclose(first, second, atol=1e-9)


@family
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (-1e90, 0), (1.8, 32), (1, 1e7)])
def test_a_change_of_units_changes_nothing(client, estimator, scale, shift):
    table = numeric_table()
    X = (np.array(table["X"]) * [scale, 1, 1] + [shift, 0, 0]).tolist()
    assert_allclose(
        probabilities(client, {**table, "X": X}, X, estimator=estimator),
        probabilities(client, table, table["X"], estimator=estimator),
        atol=1e-6,
    )


@every_estimator
def test_a_row_of_weight_zero_is_no_row(client, estimator):
    table = mixed_table()
    longer = {"X": [[1e9, 0, 0, "z", True], *table["X"]], "y": [7, *table["y"]]}
    assert_allclose(
        probabilities(
            client, longer, longer["X"], estimator=estimator, sample_weight=[0] + [1] * 90
        )[1:],
        probabilities(client, table, table["X"], estimator=estimator),
        atol=1e-12,
    )


def test_row_order_changes_nothing(client):
    table = mixed_table(classes=3)
    backwards = {key: values[::-1] for key, values in table.items()}
    assert_allclose(
        probabilities(client, backwards, table["X"]),
        probabilities(client, table, table["X"]),
        atol=1e-9,
    )


def test_priors_follow_the_order_of_labels(client):
    estimator = {"algorithm": "nb", "priors": [0.9, 0.1]}
    model = train(client, TINY, labels=[1, 0], estimator=estimator)
    answer = predict(client, model, [[None]])
    assert (answer["labels"], answer["predictions"]) == ([1, 0], [1])
    assert_allclose(answer["probabilities"], [[0.9, 0.1]])


@every_estimator
def test_a_declared_class_with_no_rows_is_never_predicted(client, estimator):
    model = train(client, TINY, labels=[0, 1, 2], estimator={**estimator, "priors": "uniform"})
    answer = predict(client, model, [[0.6], [1e6], [None]])
    assert [row[2] for row in answer["probabilities"]] == [0, 0, 0]
    assert warnings_about(model, label=2)


@pytest.mark.parametrize(
    ("estimator", "field"),
    [
        ({"algorithm": "forest"}, "algorithm"),
        ({"algorithm": "nb", "form": "da1"}, "form"),
        ({"algorithm": "da_wnb", "form": "da3"}, "form"),
        ({"algorithm": "nb", "prior": "uniform"}, "priors"),
        ({"algorithm": "nb", "priors": "flat"}, "priors"),
        ({"algorithm": "nb", "priors": [1.0]}, "priors"),
        ({"algorithm": "nb", "priors": [0.5, 0.6]}, "priors"),
        ({"algorithm": "nb", "priors": [-0.5, 1.5]}, "priors"),
        ({"algorithm": "nb", "priors": ["0.5", "0.5"]}, "priors"),
        ({"algorithm": "nb", "var_smoothing": -1}, "var_smoothing"),
        ({"algorithm": "nb", "var_smoothing": True}, "var_smoothing"),
        ("nb", "estimator"),
    ],
)
@pytest.mark.parametrize("path", ["/models", "/cv"])
def test_a_bad_estimator_is_refused(client, path, estimator, field):
    assert blames(refused(client, path, {**numeric_table(), "estimator": estimator}), field)
