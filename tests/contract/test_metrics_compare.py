"""POST /metrics/compare."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from tests.compute.inference import oracles
from tests.contract.calls import post, refused, warning_codes

PATH = "/metrics/compare"
Y, GOOD, FAIR = oracles.draw_rows(0, 300)
NOISE = np.random.default_rng(5).random(len(Y)).round(2)


def request(y=Y, metrics=None, **scores):
    candidates = [{"name": name, "y_score": list(map(float, s))} for name, s in scores.items()]
    return {"y_true": list(map(int, y)), "candidates": candidates, "metrics": metrics}


BODY = request(good=GOOD, fair=FAIR)


def test_accuracy_has_mcnemars_exact_test(client):
    answer = post(client, PATH, BODY | {"metrics": ["accuracy", "error_rate"]})
    table = stats.contingency.crosstab((GOOD >= 0.5) == Y, (FAIR >= 0.5) == Y).count
    accuracy, errors = answer["comparisons"]
    assert accuracy["test"] == errors["test"] == "mcnemar"
    assert accuracy["p_value"] == errors["p_value"] == pytest.approx(mcnemar(table).pvalue)
    assert accuracy["difference"] == pytest.approx((table[1, 0] - table[0, 1]) / len(Y))
    assert errors["difference"] == -accuracy["difference"]
    ahead, behind = (np.array([table[1, 0], table[0, 1]]) + 1) / (len(Y) + 2)
    error = np.sqrt((ahead + behind - (ahead - behind) ** 2) / (len(Y) + 2))
    expected = stats.norm.interval(0.95, ahead - behind, error)
    assert (accuracy["low"], accuracy["high"]) == pytest.approx(expected)


def test_auc_has_delongs_test_and_is_the_default(client):
    aucs, parts = oracles.delong(Y, GOOD, FAIR)
    contrast = np.array([1, -1])
    gap, error = aucs @ contrast, np.sqrt(contrast @ sum(parts) @ contrast)
    (found,) = post(client, PATH, BODY)["comparisons"]
    assert (found["metric"], found["test"]) == ("roc_auc", "delong")
    assert found["difference"] == pytest.approx(gap)
    assert found["p_value"] == pytest.approx(2 * stats.norm.sf(abs(gap) / error))
    assert (found["low"], found["high"]) == pytest.approx(stats.norm.interval(0.95, gap, error))


@pytest.mark.parametrize(("n", "weighted", "group_size"), [(800, False, 1), (1200, True, 3)])
def test_paired_bootstrap_matches_resampling_the_rows(client, n, weighted, group_size):
    columns = (*oracles.draw_rows(1, n // group_size), np.arange(n // group_size))
    y, a, b, groups = (np.repeat(column, group_size) for column in columns)
    weights = np.random.default_rng(3).lognormal(0, 0.8, n) if weighted else np.ones(n)

    def gaps(rows):
        of_a, of_b = (oracles.some_scores(y[rows], s[rows], weights[rows]) for s in (a, b))
        return {name: of_a[name] - of_b[name] for name in of_a}

    drawn, observed = oracles.slow_bootstrap(gaps, groups), gaps(slice(None))
    body = request(y, list(drawn), a=a, b=b) | {
        "sample_weight": weights.tolist() if weighted else None,
        "groups": groups.tolist() if group_size > 1 else None,
    }
    for found in post(client, PATH, body)["comparisons"]:
        gap, error = observed[found["metric"]], drawn[found["metric"]].std()
        assert found["difference"] == pytest.approx(gap)
        assert found["high"] - gap == pytest.approx(1.96 * error, rel=0.13)
        assert gap - found["low"] == pytest.approx(1.96 * error, rel=0.13)
        if abs(gap) < 4 * error:
            assert stats.norm.isf(found["p_value"] / 2) == pytest.approx(abs(gap) / error, rel=0.15)


def test_holm_covers_every_pair_and_score(client):
    body = request(metrics=["f1", "roc_auc"], good=GOOD, fair=FAIR, noise=NOISE)
    answer = post(client, PATH, body)
    found = answer["comparisons"]
    pairs = [("good", "fair"), ("good", "noise"), ("fair", "noise")]
    assert [(c["a"], c["b"]) for c in found] == pairs * 2
    expected = multipletests([c["p_value"] for c in found], method="holm")[1]
    assert [c["p_adjusted"] for c in found] == pytest.approx(expected)
    assert post(client, PATH, body) == answer


@pytest.mark.parametrize(
    ("body", "winner"),
    [
        (request(good=GOOD, noise=NOISE), "good"),
        (request(noise=NOISE, fair=FAIR, good=GOOD), "good"),
        (request(metrics=["log_loss"], noise=NOISE, good=GOOD), "good"),
        (request(good=GOOD, twin=GOOD, noise=NOISE), None),
        (request(good=GOOD, alike=GOOD + (NOISE - 0.5) / 100), None),
        # Shrunk scores rank as well, but are worse probabilities.
        (request(metrics=["roc_auc", "log_loss"], good=GOOD, shrunk=GOOD / 50), None),
        (request(metrics=["log_loss", "roc_auc"], good=GOOD, shrunk=GOOD / 50), "good"),
    ],
)
def test_a_winner_beats_all_others_on_the_first_score(client, body, winner):
    assert post(client, PATH, body)["winner"] == winner


def test_a_winner_needs_the_adjusted_p_below_the_level(client):
    """Six rows to none is p = 1/32."""
    body = request([1] * 6, ["accuracy"], right=[1] * 6, wrong=[0] * 6)
    assert post(client, PATH, body)["winner"] == "right"
    assert post(client, PATH, body | {"confidence": {"level": 0.99}})["winner"] is None
    assert post(client, PATH, body | {"metrics": ["accuracy", "error_rate"]})["winner"] is None


@pytest.mark.parametrize("weights", [None, (1 + NOISE).tolist()])
def test_identical_candidates_give_p_of_one(client, weights):
    body = request(metrics=["accuracy", "roc_auc", "f1", "ks", "ece"], a=GOOD, b=GOOD)
    found = post(client, PATH, body | {"sample_weight": weights})["comparisons"]
    assert {(c["difference"], c["p_value"]) for c in found} == {(0, 1)}


def test_candidates_are_scored_as_by_metrics(client):
    answer = post(client, PATH, BODY | {"confidence": {}})
    alone = {"y_true": Y.tolist(), "y_score": FAIR.tolist(), "confidence": {}}
    assert answer["candidates"][1] == post(client, "/metrics", alone) | {"name": "fair"}


@pytest.mark.parametrize(
    "body",
    [
        request([0], ["log_loss"], a=[0.7], b=[0.5]),
        request([0] * 9, ["brier_score"], a=[0.7] * 9, b=[0.1] * 9)
        | {"sample_weight": GOOD[:9].tolist()},
        request([0, 0], ["roc_auc"], a=[0.1, 0.2], b=[0.2, 0.1]),
        BODY | {"groups": [0] * len(Y)},
    ],
)
def test_rows_that_show_no_spread_name_no_winner(client, body):
    answer = post(client, PATH, body)
    (found,) = answer["comparisons"]
    assert found["test"] is found["p_value"] is found["p_adjusted"] is answer["winner"] is None
    assert "no_test" in warning_codes(answer)


def test_undefined_resamples_are_reported(client):
    body = request([1] + [0] * 49, ["average_precision"], a=GOOD[:50], b=FAIR[:50])
    assert {"undefined_resamples", "rough_interval"} <= warning_codes(post(client, PATH, body))


def test_only_tests_that_resample_count_as_work(client):
    y, score, _ = oracles.draw_rows(2, 20_000, share=0.5)
    body = request(y, ["accuracy"], **{str(i): np.roll(score, i) for i in range(10)})
    body |= {"confidence": {"resamples": 10_000}}
    assert post(client, PATH, body)["winner"] == "0"
    refusal = refused(client, PATH, body | {"metrics": ["average_precision"]})
    assert refusal["errors"][0]["loc"] == ["body", "confidence"]


FIRST = BODY["candidates"][0]


def second(**fields):
    return {"candidates": [FIRST, {"name": "b", **fields}]}


@pytest.mark.parametrize(
    ("change", "loc"),
    [
        ({"candidates": [FIRST]}, ["candidates"]),
        ({"candidates": [FIRST | {"name": str(i)} for i in range(51)]}, ["candidates"]),
        ({"candidates": [FIRST, FIRST]}, ["candidates", 1]),
        (second(), ["candidates", 1, "y_pred"]),
        (second(y_score=[0.5]), ["candidates", 1, "y_score"]),
        (second(y_score=[0.5] * 299 + ["x"]), ["candidates", 1, "y_score", 299]),
        (second(y_pred=["1"] * 300), ["candidates", 1, "y_pred", 0]),
        (second(y_pred=[1] * 300) | {"metrics": ["roc_auc"]}, ["metrics", 0]),
        ({"metrics": ["f1", "auc"]}, ["metrics", 1]),
        ({"metrics": ["f1", "f1"]}, ["metrics", 1]),
        ({"metrics": []}, ["metrics"]),
        ({"top_k": 1}, ["top_k"]),
        ({"confidence": {"resamples": 10_001}}, ["confidence", "resamples"]),
    ],
)
def test_refusals_name_the_field(client, change, loc):
    assert refused(client, PATH, BODY | change)["errors"][0]["loc"] == ["body", *loc]


def test_a_test_of_a_gaps_size_is_called_rough(client):
    answer = post(client, PATH, BODY | {"metrics": ["ks", "ece", "roc_auc"]})
    assert [w["metric"] for w in answer["warnings"] if w["code"] == "rough_test"] == ["ks", "ece"]
