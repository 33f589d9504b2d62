"""`confidence` on /metrics."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from statsmodels.stats.proportion import proportion_confint

from tests.compute.inference import oracles
from tests.contract.calls import post, refused, warning_codes

Y, SCORE, _ = oracles.draw_rows(0, 150)
BODY = {"y_true": Y.tolist(), "y_score": SCORE.tolist(), "confidence": {}}
WEIGHTS = np.random.default_rng(1).lognormal(0, 0.5, len(Y))
NO_INTERVAL = {"low": None, "high": None, "method": "none"}


def ends(interval):
    return [interval["low"], interval["high"]]


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_proportions_have_wilsons_interval(client, level):
    answer = post(client, "/metrics", BODY | {"confidence": {"level": level}})
    (tn, fp), (fn, tp) = answer["confusion_matrix"]

    def wilson(hits, misses):
        return np.array(proportion_confint(hits, hits + misses, 1 - level, "wilson"))

    jaccard = wilson(tp, fp + fn)
    for name, expected in {
        "accuracy": wilson(tp + tn, fp + fn),
        "f1_micro": wilson(tp + tn, fp + fn),
        "error_rate": wilson(fp + fn, tp + tn),
        "precision": wilson(tp, fp),
        "recall": wilson(tp, fn),
        "specificity": wilson(tn, fp),
        "npv": wilson(tn, fn),
        "fpr": wilson(fp, tn),
        "fnr": wilson(fn, tp),
        "jaccard": jaccard,
        "f1": 2 * jaccard / (1 + jaccard),
    }.items():
        assert answer["intervals"][name]["method"] == "wilson"
        assert ends(answer["intervals"][name]) == pytest.approx(expected), name
    negatives = answer["per_class"][0]["intervals"]
    assert ends(negatives["precision"]) == pytest.approx(wilson(tn, fn))
    assert ends(negatives["recall"]) == pytest.approx(wilson(tn, fp))
    assert answer["intervals"].keys() == answer["scores"].keys()
    assert answer["confidence"] == {"level": level, "resamples": 1000, "seed": 0}


def test_auc_has_delongs_interval_on_the_logit_scale(client):
    (auc,), parts = oracles.delong(Y, SCORE)
    parts, sizes = np.ravel(parts), np.array([Y.sum(), (1 - Y).sum()])
    freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    error = np.sqrt(parts.sum()) / (auc * (1 - auc))
    expected = special.expit(stats.t.interval(0.95, freedom, special.logit(auc), error))
    interval = post(client, "/metrics", BODY)["intervals"]["roc_auc"]
    assert interval["method"] == "delong"
    assert ends(interval) == pytest.approx(expected)


def test_a_perfect_auc_still_has_an_interval(client):
    def excess(auc):
        spread = 1 + 14 * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return 1 - auc - stats.norm.ppf(0.975) * np.sqrt(auc * (1 - auc) * spread / 200)

    body = {"y_true": [0] * 20 + [1] * 10, "y_score": list(range(30)), "confidence": {}}
    interval = post(client, "/metrics", body)["intervals"]["roc_auc"]
    assert interval["method"] == "newcombe"
    assert ends(interval) == pytest.approx([optimize.brentq(excess, 0.5, 0.999), 1])
    body["y_score"][20] = 17.5
    wider = post(client, "/metrics", body)["intervals"]["roc_auc"]
    assert wider["method"] == "delong_newcombe"
    assert wider["low"] < interval["low"]


@pytest.mark.parametrize(
    ("n", "weighted", "group_size"),
    [(1000, False, 1), (1600, False, 4), (6000, True, 1)],
)
def test_bootstrap_matches_resampling_the_rows(client, n, weighted, group_size):
    """A group's rows are copies, so ignoring groups would narrow every interval."""
    y, score, _ = oracles.draw_rows(2, n // group_size, digits=3)
    y, score, groups = (np.repeat(c, group_size) for c in (y, score, np.arange(len(y))))
    weights = np.random.default_rng(3).lognormal(0, 0.8, n) if weighted else np.ones(n)
    body = {
        "y_true": y.tolist(),
        "y_score": score.tolist(),
        "sample_weight": weights.tolist() if weighted else None,
        "groups": groups.tolist() if group_size > 1 else None,
        "confidence": {},
    }
    answer = post(client, "/metrics", body)
    drawn = oracles.slow_bootstrap(
        lambda rows: oracles.some_scores(y[rows], score[rows], weights[rows]), groups
    )
    for name, values in drawn.items():
        low, high = expected = np.quantile(values, [0.025, 0.975])
        found = ends(answer["intervals"][name])
        assert found == pytest.approx(expected, abs=0.15 * (high - low)), name
        assert found[1] - found[0] == pytest.approx(high - low, rel=0.18), name
    for rate, interval in answer["per_class"][1]["intervals"].items():
        assert ends(interval) == pytest.approx(ends(answer["intervals"][rate]), abs=1e-6)
    if weighted or group_size > 1:
        assert {each["method"] for each in answer["intervals"].values()} == {"bootstrap"}


def test_a_matrix_has_the_intervals_of_its_rows(client):
    y_true, y_pred = np.random.default_rng(4).integers(3, size=(2, 200)).tolist()
    rows = post(client, "/metrics", {"y_true": y_true, "y_pred": y_pred, "confidence": {}})
    body = {"confusion_matrix": rows["confusion_matrix"], "labels": [0, 1, 2], "confidence": {}}
    counted = post(client, "/metrics", body)
    assert counted["intervals"] == rows["intervals"]
    assert counted["per_class"] == rows["per_class"]


def test_a_matrix_of_trillions_is_resampled_by_cell(client):
    matrix = [[9e12, 1e12], [1e12, 9e12]]
    answer = post(
        client, "/metrics", {"confusion_matrix": matrix, "labels": [0, 1], "confidence": {}}
    )
    low, high = ends(answer["intervals"]["balanced_accuracy"])
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.09 / 2e13), rel=0.15)


@pytest.mark.parametrize("scale", [1e-90, 7, 1e90])
def test_the_scale_of_weights_changes_no_interval(client, scale):
    plain, scaled = (
        post(client, "/metrics", BODY | {"sample_weight": weights.tolist()})["intervals"]
        for weights in (WEIGHTS, WEIGHTS * scale)
    )
    for name, interval in plain.items():
        assert scaled[name] == pytest.approx(interval), name


def test_only_the_seed_changes_an_answer(client):
    first = post(client, "/metrics", BODY)
    assert post(client, "/metrics", BODY) == first
    other = post(client, "/metrics", BODY | {"confidence": {"seed": 1}})["intervals"]
    assert other["average_precision"] != first["intervals"]["average_precision"]
    assert other["recall"] == first["intervals"]["recall"]


def test_a_sample_without_mistakes_is_not_certain(client):
    labels = [1] * 20 + [0] * 80
    answer = post(client, "/metrics", {"y_true": labels, "y_pred": labels, "confidence": {}})
    assert 0.85 < answer["intervals"]["balanced_accuracy"]["low"] < 0.97


def test_undefined_resamples_are_counted(client):
    body = {"y_true": [1] + [0] * 99, "y_score": SCORE[:100].tolist(), "confidence": {}}
    warnings = post(client, "/metrics", body)["warnings"]
    (message,) = [
        w["message"]
        for w in warnings
        if (w["code"], w.get("metric")) == ("undefined_resamples", "average_precision")
    ]
    # The one positive is not drawn, and nor is an imaginary one, of which 0.6 are expected.
    assert int(message.split()[4]) == pytest.approx(1000 * 0.99**100 * np.exp(-0.6), abs=45)


def test_undefined_scores_and_one_group_have_no_interval(client):
    one_class = post(client, "/metrics", BODY | {"y_true": [0] * len(Y)})["intervals"]
    assert one_class["roc_auc"] == one_class["recall"] == NO_INTERVAL
    one_group = post(client, "/metrics", BODY | {"groups": ["a"] * len(Y)})
    assert all(interval == NO_INTERVAL for interval in one_group["intervals"].values())
    assert "rough_interval" in warning_codes(one_group)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"y_true": [1] * 14 + [0] * 136}, "rough_interval"),
        ({"groups": [row % 29 for row in range(150)]}, "rough_interval"),
        ({"sample_weight": [1000] * 10 + [1] * 140}, "rough_interval"),
        ({"confidence": {"level": 0.999}}, "few_resamples"),
        ({"y_true": [0, 0, 0], "y_score": [0.7] * 3}, "zero_width_interval"),
    ],
)
def test_doubtful_intervals_say_so(client, change, code):
    assert code not in warning_codes(post(client, "/metrics", BODY))
    assert code in warning_codes(post(client, "/metrics", BODY | change))


MANY_CLASSES = {"y_true": list(range(2000)), "y_pred": [0] * 2000, "sample_weight": [2] * 2000}


@pytest.mark.parametrize(
    ("body", "loc"),
    [
        (BODY | {"confidence": {"level": 95}}, ["confidence", "level"]),
        (BODY | {"confidence": {"resamples": 99}}, ["confidence", "resamples"]),
        (BODY | {"confidence": {"resamples": 10_001}}, ["confidence", "resamples"]),
        (BODY | {"confidence": {"seed": -1}}, ["confidence", "seed"]),
        (BODY | {"groups": [1]}, ["groups"]),
        (BODY | {"groups": [None] * 150}, ["groups", 0]),
        (BODY | {"groups": [1] * 150, "confidence": None}, ["groups"]),
        (MANY_CLASSES | {"confidence": {"resamples": 10_000}}, ["confidence"]),
        (
            {"confusion_matrix": [[1, 0.5], [1, 1]], "labels": [0, 1], "confidence": {}},
            ["confusion_matrix", 0, 1],
        ),
    ],
)
def test_refusals_name_the_field(client, body, loc):
    assert refused(client, "/metrics", body)["errors"][0]["loc"] == ["body", *loc]
