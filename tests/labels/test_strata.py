"""Scoring a stratified sample."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn import metrics as sk

import scorefold
from scorefold.compute.inference.derivatives import differentiate
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS
from tests.contract.calls import post

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")


def ends(interval):
    return interval.low, interval.high


def test_f1s_interval_is_the_textbook_variance_with_two_imaginary_rows():
    # The flagged: 20 of 100 drawn, 12 positive. The rest: 30 of 900 drawn, 2 positive.
    truth, flagged = np.repeat([1, 0, 1, 0], [12, 8, 2, 28]), np.repeat([1, 0], [20, 30])
    weights = np.where(flagged, 5.0, 30.0)

    def bound(tp, fp, fn, imagined, tail):
        size = 2 * tp + fp + fn
        f1 = 2 * tp / size
        hit, slip = 2 * (1 - f1) / size, -f1 / size
        u = np.select([truth & flagged == 1, truth != flagged], [hit, slip])
        variance = 100**2 * 0.8 * u[:20].var(ddof=1) / 20
        variance += 900**2 * (29 / 30) * u[20:].var(ddof=1) / 30 + imagined(hit, slip)
        n = f1 * (1 - f1) / variance - 1
        return beta.ppf(tail, f1 * n, (1 - f1) * n)

    low = bound(60, 44, 89, lambda _, slip: (4 * 5 + 29 * 30) * slip**2, 0.025)
    high = bound(64, 40, 60, lambda hit, _: 4 * 5 * hit**2, 0.975)
    result = scorefold.metrics(truth, flagged, strata=flagged, sample_weight=weights)
    assert result.intervals["f1"].method == "stratified"
    assert ends(result.intervals["f1"]) == pytest.approx((low, high), abs=1e-5)
    assert ends(result.per_class[1].intervals["f1"]) == pytest.approx((low, high), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "k", "oracle"),
    [
        ("roc_auc", 2, lambda y, p, **w: sk.roc_auc_score(y, p[:, 1], **w)),
        ("average_precision", 2, lambda y, p, **w: sk.average_precision_score(y, p[:, 1], **w)),
        ("log_loss", 3, sk.log_loss),
        ("f1_macro", 3, lambda y, p, **w: sk.f1_score(y, p.argmax(1), average="macro", **w)),
        (
            "roc_auc_ovr_weighted",
            3,
            lambda y, p, **w: sk.roc_auc_score(y, p, multi_class="ovr", average="weighted", **w),
        ),
    ],
)
def test_derivatives_are_those_of_scikit_learns_scores(name, k, oracle):
    random = np.random.default_rng(0)
    y, p = np.arange(12) % k, random.dirichlet(np.ones(k), 8)[np.arange(12) * 5 // 8]
    given = {"predicted": p.argmax(1), "probabilities": p, "ranking": p[:, 1] if k == 2 else p}
    rows = Predictions(n_classes=k, true=y, positive=1 if k == 2 else None, **given)
    weights = random.uniform(1, 9, 12)
    (value,), slopes = differentiate(rows, weights, [METRICS[name]])
    moved = np.array([oracle(y, p, sample_weight=weights + step) for step in 1e-5 * np.eye(12)])
    assert value == pytest.approx(oracle(y, p, sample_weight=weights))
    assert slopes[:, 0] == pytest.approx((moved - value) / 1e-5, abs=1e-6)


@pytest.mark.slow
def test_intervals_hold_the_scores_of_all_rows(rows, labelled):
    north, held = rows.region == "north", []
    whole, old, part = (
        sk.f1_score(rows.truth[among], scores[among] >= 0.5)
        for scores, among in ((rows.score, ...), (rows.old, ...), (rows.score, north))
    )
    for seed in range(100):
        drawn, given = labelled(seed=seed)
        both = {"new": {"y_score": given.pop("y_score")}, "old": {"y_score": rows.old[drawn]}}
        options = {"slices": {"region": rows.region[drawn]}, "confidence": {"resamples": 100}}
        found = scorefold.compare(candidates=both, metrics=["f1"], **options, **given)
        new = found.candidates[0]
        cases = [(new.intervals["f1"], whole), (new.slices[0].intervals["f1"], part)]
        cases.append((found.comparisons[0], whole - old))
        held.append([each.low <= truth <= each.high for each, truth in cases])
    assert np.mean(held, axis=0).min() >= 0.93


def test_with_every_row_labelled_nothing_is_in_doubt(rows):
    given = {"y_score": rows.score[:300], "strata": [0] * 300, "sample_weight": [1] * 300}
    result = scorefold.metrics(rows.truth[:300], **given)
    for name, value in result.scores.items():
        assert ends(result.intervals[name]) == pytest.approx((value, value)), name


def test_other_options_keep_the_design(labelled):
    _, given = labelled()
    scores = np.array(given.pop("y_score"))
    unsure = np.where(abs(scores - 0.5) < 0.05, -1, scores >= 0.5)
    for name, more in {
        "roc_auc": {"y_score": 10 * scores},
        "coverage": {"y_pred": unsure, "abstain": {"values": [-1], "count_as": "skip"}},
        "top_k_accuracy": {"y_proba": np.column_stack([1 - scores, scores]), "top_k": 1},
        "mean_step_error": {"y_score": scores, "ordinal": True},
        "gini": {"y_score": scores, "extra_scores": ["gini"]},
    }.items():
        result = scorefold.metrics(**given, **more)
        interval = result.intervals[name]
        assert (
            interval.method == "stratified" and interval.low < result.scores[name] < interval.high
        )


def test_what_the_design_cannot_serve_says_so(rows, labelled):
    drawn, given = labelled()
    result = scorefold.metrics(**given, extra_scores=["calibration_slope"])
    assert result.intervals["ks"].method == "bootstrap"
    assert result.intervals["calibration_slope"].low is None
    assert [w.metric for w in result.warnings if w.code == "no_interval"] == ["calibration_slope"]
    with pytest.raises(scorefold.RefusedError, match="a share of all rows"):
        scorefold.metrics(**given, extra_scores=["precision@top=100"])
    both = {"new": {"y_score": given.pop("y_score")}, "old": {"y_score": rows.old[drawn]}}
    result = scorefold.compare(candidates=both, metrics=["roc_auc", "ece"], **given)
    assert [each.test for each in result.comparisons] == ["stratified", None]
    assert [w.metric for w in result.warnings if w.code == "no_test"] == ["ece"]


def test_a_plans_columns_are_found_in_a_frame(labelled):
    _, given = labelled()
    frame = pd.DataFrame(given).rename(columns={"strata": "stratum"})
    found = scorefold.metrics("y_true", y_score="y_score", data=frame)
    assert found.intervals == scorefold.metrics(**given).intervals


def without(given, gone):
    return {k: [v for row, v in enumerate(each) if row not in gone] for k, each in given.items()}


def test_lost_rows_are_refused_unless_dropped(client, labelled):
    _, given = labelled()
    blank = given | {"y_true": [None, None, *given["y_true"][2:]]}
    for body in (blank, without(given, {0, 1})):
        refusal = client.post("/metrics", json=body).json()
        assert refusal["code"] == "unlabelled_rows" and "300" in refusal["detail"]
    first, second = (
        post(client, "/metrics", body | {"missing": "drop"})
        for body in (blank, without(given, {0, 1}))
    )
    assert first == second and np.sum(first["confusion_matrix"]) == pytest.approx(10_000)
    (warning,) = (each["message"] for each in first["warnings"] if each["code"] == "rows_dropped")
    assert f"stood for {sum(given['sample_weight'][:2]) / 10_000:.1%} of all rows" in warning

    stratum = {row for row, name in enumerate(given["strata"]) if name == given["strata"][0]}
    for missing in ("refuse", "drop"):
        answer = client.post("/metrics", json=without(given, stratum) | {"missing": missing})
        assert answer.json()["code"] == "unlabelled_rows"


def test_ignored_rows_are_a_slice_and_no_loss(labelled):
    _, given = labelled()
    is_ignored = np.arange(300) % 7 == 0
    sliced = scorefold.metrics(**given, slices={"ignored": is_ignored}).slices[0]
    marked = given | {"y_true": np.where(is_ignored, -100, given["y_true"])}
    result = scorefold.metrics(**marked, ignore_labels=[-100])
    assert result.scores == pytest.approx(sliced.scores)
    assert ends(result.intervals["f1"]) == pytest.approx(ends(sliced.intervals["f1"]), abs=0.01)


def test_weights_that_a_spreadsheet_rounded_count_in_full(labelled):
    _, given = labelled()
    rounded = given | {"sample_weight": np.round(given["sample_weight"], 1)}
    assert scorefold.metrics(**rounded).scores == scorefold.metrics(**given).scores


OWN = {"y_true": [1, 0, 1, 0], "y_pred": [1, 1, 0, 0], "strata": [*"aabb"]}
OWN |= {"sample_weight": [2, 2, 9, 9]}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"sample_weight": None}, "is needed with `strata`"),
        ({"sample_weight": [2, 3, 9, 9]}, 'another row of the stratum "a" has 2'),
        ({"sample_weight": [0.2, 0.2, 0.9, 0.9]}, "is 0.2"),
        ({"sample_weight": [2.25, 2.25, 9, 9]}, "add up to 4.5"),
        ({"strata": [*"aabc"]}, "only this row"),
        ({"strata": [*"aab"]}, "has 3 rows"),
        ({"strata": [*"aab", None]}, "is null"),
        ({"groups": [1, 2, 3, 4]}, "cannot go with `strata`"),
        ({"strata": ["s01-2of4-n4"] * 2 + ["s02-2of36-n4"] * 2}, "36 rows over the 2 drawn"),
        ({"strata": ["s01-2of4-n4"] * 2 + ["s02-2of18-n9"] * 2}, "of another plan"),
        ({"strata": ["s01-3of6-n3"] * 4, "sample_weight": [2] * 4}, "though 3 were drawn"),
    ],
)
def test_refusals(client, changes, said):
    answer = client.post("/metrics", json=OWN | changes)
    assert answer.status_code == 422 and said in answer.json()["detail"]


def test_runs_keep_their_strata(client, rows, labelled):
    drawn, given = labelled()
    given |= {"y_true": [None, *given["y_true"][1:]], "missing": "drop", "ids": drawn.tolist()}
    new, old = {"y_score": given.pop("y_score")}, {"y_score": rows.old[drawn].tolist()}
    runs, options = "/evaluations/stratified/runs", {"metrics": ["f1"], "against": "old"}
    assert client.post(runs, json=given | old | {"version": "old"}).status_code == 201
    run = client.post(runs, json=given | new | options | {"version": "new"}).json()
    both = [new | {"name": "new"}, old | {"name": "old"}]
    direct = post(client, "/metrics/compare", given | options | {"candidates": both})
    assert direct["comparisons"][0]["test"] == "stratified"
    assert run["comparison"]["comparisons"][0] == pytest.approx(direct["comparisons"][0])
    interval = direct["candidates"][0]["intervals"]["f1"]
    assert run["result"]["intervals"]["f1"] == pytest.approx(interval)
    best = client.get("/evaluations/stratified/leaderboard?metric=f1").json()["items"][0]
    assert (best["low"], best["high"]) == pytest.approx((interval["low"], interval["high"]))

    plain = {"y_true": rows.truth[drawn].tolist(), "ids": given["ids"], "against": "old"} | new
    plain = {name: value[1:] if isinstance(value, list) else value for name, value in plain.items()}
    assert "no random sample" in client.post(runs, json=plain).json()["detail"]
    whole = {"y_true": rows.truth, "y_score": rows.score, "ids": np.arange(len(rows.truth))}
    whole = {name: value.tolist() for name, value in whole.items()}
    assert client.post(runs, json=whole | {"against": "old"}).status_code == 201
