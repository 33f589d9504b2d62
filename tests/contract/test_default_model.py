"""The binned DA-WNB, and probabilities at the classes' shares for the other fitted models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.metrics import log_loss

from scorefold.compute.folds.splits import assign_folds
from scorefold.estimators import Ga2mClassifier, NaiveBayesClassifier
from tests.contract.calls import post, refused, warning_codes
from tests.contract.plain_binned import PlainBinned
from tests.contract.samples import PAPER, locations, mixed_table, predict, row_weights, train


def fresh_rows(classes):
    return [*mixed_table(20, classes, seed=1)["X"], [1e9, None, -1e9, "unseen", True], [None] * 5]


def weak_rows(n, seed=0, width=12, gap=0.25):
    random = np.random.default_rng(seed)
    y = (random.random(n) < 0.15).astype(int)
    return random.normal(size=(n, width)) + gap * y[:, None], y


def as_table(X, y):
    return {"X": X.tolist(), "y": y.tolist()}


@pytest.mark.parametrize(("rows", "classes"), [(90, 2), (90, 4), (600, 2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_default_equals_a_plain_reference(client, rows, classes, weighted):
    table = {**mixed_table(rows, classes), "sample_weight": row_weights(rows) if weighted else None}
    plain, X = PlainBinned(**table), fresh_rows(classes)
    model = train(client, table, validate=False)
    answer, expected = predict(client, model, X), plain.probabilities(X)
    assert model["estimator"] == {"algorithm": "da_wnb", "variant": "binned"}
    assert_allclose([f["auc"] for f in model["features"]], [f.auc for f in plain.features])
    assert_allclose([f["weight"] for f in model["features"]], [f.weight for f in plain.features])
    assert_allclose(answer["probabilities"], expected, atol=1e-5)
    assert answer["predictions"] == (expected / plain.shares).argmax(1).tolist()


def test_groups_are_left_out_whole(client):
    table, groups, X = mixed_table(90, 3), np.arange(90) // 3, fresh_rows(3)
    plain = PlainBinned(**table, folds=assign_folds(np.array(table["y"]), groups, 0).tolist())
    model = train(client, table, groups=groups.tolist(), validate=False)
    assert_allclose(predict(client, model, X)["probabilities"], plain.probabilities(X), atol=1e-5)


@pytest.mark.parametrize("copies", [(5, 5), (1, 6), (1, 40)], ids=str)
def test_copied_rows_do_not_make_it_overconfident(copies):
    (X, y), (new_X, new_y) = weak_rows(300, width=30, gap=0.15), weak_rows(4000, 1, 30, 0.15)
    times = np.take(copies, y)
    model = NaiveBayesClassifier().fit(X.repeat(times, 0), y.repeat(times))
    weights = np.take(copies, new_y)
    constant = np.full(len(new_y), np.average(new_y, weights=weights))
    found = log_loss(new_y, model.predict_proba(new_X), sample_weight=weights)
    assert found < log_loss(new_y, constant, sample_weight=weights)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_rows_that_repeat_by_nature_are_no_copies(noise):
    random = np.random.default_rng(0)
    town = random.integers(20, size=2000)
    y = (town < 4) ^ (random.random(2000) < noise)
    X = np.c_[town, town, town].astype(str).astype(object) + "a"
    chances = NaiveBayesClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(chances, np.where(town < 4, 1 - noise, noise), atol=0.1)


@pytest.mark.parametrize("algorithm", ["da_wnb", "learned_wnb", "ga2m"])
@pytest.mark.parametrize("resampling", ["over", "under", "smote"])
def test_resampling_leaves_the_probabilities_at_the_classes_shares(algorithm, resampling):
    X, y = weak_rows(1500, width=3, gap=0.7)
    model = NaiveBayesClassifier(algorithm, resampling=resampling).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)
    assert model.predict(X)[y == 1].mean() > 0.6


def test_four_separated_rows_get_their_labels_and_no_confidence(client):
    table = {"X": [[-1], [1], [9], [11]], "y": [0, 0, 1, 1]}
    answer = predict(client, train(client, table), table["X"])
    assert answer["predictions"] == table["y"]
    assert_allclose(answer["probabilities"], 0.5, atol=0.02)


@pytest.mark.parametrize("algorithm", ["da_wnb", "learned_wnb", "ga2m"])
@pytest.mark.parametrize("y", ["abbbbb", "aaaaab", "abbbbc"])
def test_a_tie_goes_to_the_commonest_class(client, algorithm, y):
    table = {"X": [[1]] * 6, "y": list(y), "estimator": {"algorithm": algorithm}}
    answer = predict(client, train(client, table), [[1]])
    assert answer["predictions"] == [y[1]]
    assert_allclose(answer["probabilities"][0], [y.count(c) / 6 for c in sorted(set(y))])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["learned_wnb", "ga2m", "auto"])
def test_shares_change_the_probabilities_by_bayes_rule_and_no_label(client, algorithm, classes):
    table, X = {**mixed_table(90, classes), "validate": False}, fresh_rows(classes)
    default, uniform = (
        predict(client, train(client, table, estimator={"algorithm": algorithm, **given}), X)
        for given in ({}, {"priors": "uniform"})
    )
    expected = uniform["probabilities"] * np.bincount(table["y"])
    assert_allclose(default["probabilities"], expected / expected.sum(1, keepdims=True))
    assert default["predictions"] == uniform["predictions"]


@pytest.mark.parametrize("algorithm", ["learned_wnb", "ga2m"])
def test_a_tuned_threshold_moves_with_the_shares(algorithm):
    X, y = weak_rows(300, width=3, gap=1)
    default, uniform = (
        NaiveBayesClassifier(algorithm, threshold_objective="f1", priors=priors).fit(X, y)
        for priors in (None, "uniform")
    )
    assert default.threshold_ == pytest.approx(uniform.threshold_ + logit(y.mean()))
    assert (default.predict(X) == uniform.predict(X)).all()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", [{}, {"calibrate": True}, {"algorithm": "ga2m"}], ids=str)
def test_an_export_keeps_the_label_rule(client, classes, estimator):
    table, X = mixed_table(90, classes), fresh_rows(classes)
    model = train(client, table, estimator=estimator, validate=False)
    document = client.get(f"/models/{model['id']}/export").json()
    copy = post(client, "/models/import", document, 201)
    answer, shares = predict(client, copy, X, explain=True), np.bincount(table["y"])
    assert answer["probabilities"] == predict(client, model, X)["probabilities"]
    assert answer["predictions"] == (answer["probabilities"] / shares).argmax(1).tolist()
    assert (document["format_version"], copy["shapes"]) == (3, model["shapes"])


def test_a_document_of_the_first_formats_means_the_first_defaults(client):
    model = train(client, mixed_table(), estimator=PAPER, validate=False)
    document = client.get(f"/models/{model['id']}/export").json()
    old = document | {"format_version": 1, "estimator": {"algorithm": "da_wnb"}}
    assert post(client, "/models/import", old, 201)["estimator"] == model["estimator"]


@pytest.mark.parametrize(
    "given",
    [
        {"form": "da2"},
        {"sharpening": "none"},
        {"feature_auc": "in_sample"},
        {"priors": "uniform"},
        {"var_smoothing": 0.1},
    ],
    ids=str,
)
def test_an_option_of_the_papers_form_implies_it(client, given):
    table = mixed_table(30)
    for estimator in (given, {"search": {option: [value] for option, value in given.items()}}):
        answer = post(client, "/cv", {**table, "estimator": estimator})
        assert answer["estimator"]["variant"] == "paper"
    problem = refused(client, "/cv", {**table, "estimator": {"variant": "binned", **given}})
    assert locations(problem) == [["body", "estimator", *given]]


@pytest.mark.parametrize("variants", [["paper", "binned"], ["binned", "paper"]])
def test_the_variants_can_be_searched(client, variants):
    estimator = {"search": {"variant": variants}, "metric": "log_loss"}
    model = train(client, mixed_table(), estimator=estimator, validate=False)
    assert model["chosen"] == {"algorithm": "da_wnb", "variant": "binned"}
    assert train(client, mixed_table(), estimator=model["estimator"])["shapes"] == model["shapes"]


def test_validation_holds_a_model_to_the_constant(client):
    table = {**as_table(*weak_rows(400, gap=0.5)), "sample_weight": row_weights(400)}
    default, paper = train(client, table), train(client, table, estimator=PAPER)
    body = {**table, "estimator": {"algorithm": "dummy"}, "cv": default["validation"]["cv"]}
    assert default["validation"]["constant_scores"] == pytest.approx(
        post(client, "/cv", body)["mean"]
    )
    assert "loses_to_constant" in warning_codes(paper)
    assert not warning_codes(default)
    assert "worse than always answering" in client.get(f"/models/{paper['id']}/report").text


def test_features_that_tell_nothing_are_said_to(client):
    X, y = weak_rows(200, seed=1, width=3, gap=0)
    assert "no_signal" in warning_codes(train(client, as_table(X, y)))
    with pytest.warns(UserWarning, match="said nothing"):
        NaiveBayesClassifier().fit(X, y)


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (NaiveBayesClassifier(**PAPER), weak_rows(400)),
        (NaiveBayesClassifier(), weak_rows(100, 2, width=200, gap=0)),
        (Ga2mClassifier(priors="uniform"), weak_rows(400)),
        # Right on every one of its own rows, so only folds can tell.
        (NaiveBayesClassifier("nb"), weak_rows(60, width=300, gap=0)),
    ],
)
def test_a_python_classifier_says_when_it_loses_to_the_constant(model, rows):
    with pytest.warns(UserWarning, match="worse than always answering"):
        model.fit(*rows)


def test_shapes_say_which_values_point_to_which_class(client):
    X, y = weak_rows(600, width=1, gap=2)
    model = train(client, {"X": X.tolist(), "y": np.where(y, "bad", "good").tolist()})
    (shape,) = model["shapes"]
    rows = [[value] for value in shape["axis"]["values"]]
    explained = predict(client, model, rows, explain=True)["explanations"]
    assert_allclose(shape["effects"][0], [e["contributions"]["x0"] for e in explained], atol=1e-3)
    assert shape["effects"][0][0] < 0 < shape["effects"][0][-1]
    assert "The shape of x0" in client.get(f"/models/{model['id']}/report").text


@pytest.mark.parametrize("sizes", [(150, 60, 30), (80, 80, 80), (120, 120)])
def test_auto_calibrates_a_gaussian_pick_and_keeps_its_labels(client, sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 4)) * 0.5 ** y[:, None]
    table, auto = as_table(X, y) | {"validate": False}, {"algorithm": "auto", "metric": "log_loss"}
    model = train(client, table, estimator=auto)
    document = client.get(f"/models/{model['id']}/export").json()
    assert document["parameters"]["calibrations"]
    found = predict(client, post(client, "/models/import", document, 201), table["X"])
    fitted = predict(client, train(client, table, estimator=model["chosen"]), table["X"])
    assert found["predictions"] == fitted["predictions"]
    assert_allclose(np.mean(found["probabilities"], 0), np.divide(sizes, len(y)), atol=0.03)
    if len(set(sizes)) == 1:
        assert found["predictions"] == np.argmax(found["probabilities"], 1).tolist()
