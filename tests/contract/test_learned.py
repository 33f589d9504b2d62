"""`learned_wnb` and `auto`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.contract.calls import post
from tests.contract.inner_folds import inner_plan
from tests.contract.plain_learned import learned_probabilities
from tests.contract.samples import (
    mixed_table,
    numeric_table,
    predict,
    probabilities,
    row_weights,
    train,
)

LEARNED = {"algorithm": "learned_wnb"}
CANDIDATES = [
    *({"algorithm": "learned_wnb", "priors": priors} for priors in ("uniform", "empirical")),
    *({"algorithm": "nb", "priors": priors} for priors in ("empirical", "uniform")),
    *({"algorithm": name} for name in ("wnb", "d_wnb", "a_wnb", "da_wnb")),
    {"algorithm": "da_wnb", "form": "da2"},
    {"algorithm": "da_wnb", "sharpening": "density"},
]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weights", [None, row_weights()], ids=["plain", "weighted"])
def test_learned_weights_equal_a_plain_reference(client, classes, weights):
    table = {**mixed_table(90, classes), "sample_weight": weights}
    fresh = [*mixed_table(12, classes, seed=1)["X"], [1e9, None, -1e9, "unseen", True]]
    expected, expected_weights = learned_probabilities(**table, fresh=fresh)
    model = train(client, table, estimator=LEARNED | {"priors": "uniform"}, validate=False)
    assert_allclose(predict(client, model, fresh)["probabilities"], expected, atol=0.005)
    assert_allclose([f["weight"] for f in model["features"]], expected_weights, atol=0.01)


def test_priors_reweigh_the_learned_probabilities_by_bayes_rule(client):
    table, priors = mixed_table(60, 3), [0.1, 0.2, 0.7]
    uniform = probabilities(client, table, table["X"], estimator=LEARNED | {"priors": "uniform"})
    found = probabilities(client, table, table["X"], estimator={**LEARNED, "priors": priors})
    assert_allclose(found, uniform * priors / (uniform @ priors)[:, None])


@pytest.mark.parametrize("unit", [1e-200, 1e90])
def test_units_do_not_matter_to_learned_weights(client, unit):
    table = numeric_table()
    scaled = (np.array(table["X"]) * unit).tolist()
    expected = probabilities(client, table, table["X"], estimator=LEARNED)
    found = probabilities(client, {**table, "X": scaled}, scaled, estimator=LEARNED)
    assert_allclose(found, expected, atol=1e-6)


def test_learned_weights_find_a_class_that_lies_in_two_bands(client):
    x = np.random.default_rng(0).uniform(0, 5, 600)
    table = {"X": x[:, None].tolist(), "y": (x.astype(int) % 2).tolist()}
    model = train(client, table, estimator=LEARNED)
    assert predict(client, model, [[0.5], [1.5], [2.5], [3.5], [4.5]])["predictions"] == [
        0,
        1,
        0,
        1,
        0,
    ]


def narrow_among_wide():
    random = np.random.default_rng(0)
    y = (np.arange(150) % 5 == 0).astype(int)
    X = random.normal(size=(150, 8)) * np.where(y, 0.55, 1)[:, None]
    return {"X": X.tolist(), "y": y.tolist()}


@pytest.mark.parametrize(
    ("table", "metric", "sign", "keeps_incumbent"),
    [
        (mixed_table(), "balanced_accuracy", 1, True),
        (narrow_among_wide(), "accuracy", 1, False),
        (narrow_among_wide(), "log_loss", -1, False),
    ],
)
def test_auto_takes_the_greatest_lead_less_its_standard_error(
    client, table, metric, sign, keeps_incumbent
):
    body = {**table, "estimators": CANDIDATES, "cv": inner_plan(table["y"])}
    results = post(client, "/cv/compare", body)["results"]
    scores = sign * np.array([[fold["scores"][metric] for fold in r["folds"]] for r in results])
    leads = scores - scores[0]
    best = np.argmax(leads.mean(1) - leads.std(1, ddof=1) * np.sqrt(1 / 5 + 1 / 4))
    assert (best == 0) == keeps_incumbent

    auto = {"algorithm": "auto", "metric": metric}
    model = train(client, table, estimator=auto | {"priors": "uniform"}, validate=False)
    assert model["chosen"] == {k: v for k, v in results[best]["estimator"].items() if k != "name"}
    expected = probabilities(client, table, table["X"], estimator=model["chosen"])
    assert_allclose(predict(client, model, table["X"])["probabilities"], expected)

    before = predict(client, model, table["X"])
    after = predict(client, train(client, table, estimator=auto, validate=False), table["X"])
    assert after["predictions"] == before["predictions"]
    assert_allclose(
        np.mean(after["probabilities"], 0), np.bincount(table["y"]) / len(table["y"]), atol=0.03
    )


def test_auto_keeps_the_incumbent_when_its_inner_folds_are_too_small_to_calibrate(client):
    table = {"X": [[row] for row in range(12)], "y": [0] * 10 + [1] * 2}
    model = train(client, table, estimator={"algorithm": "auto", "calibrate": True})
    assert model["chosen"] == LEARNED
