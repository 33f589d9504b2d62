import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

import scorefold
from scorefold.compute.folds.splits import assign_folds
from scorefold.results import CalibrationResult
from tests.contract.calls import post

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
METHODS = ["sigmoid", "isotonic", "temperature"]


def rows(seed, n=150, k=2, *, tied=False):
    random = np.random.default_rng(seed)
    honest = 1.5 * random.normal(size=(n, k))
    truth = (honest + random.gumbel(size=(n, k))).argmax(1)
    logits = 2 * honest + np.arange(k) / 2
    return truth, logits.round() if tied else logits, random.uniform(0.2, 3, n)


def platt(x, is_member, weights):
    weights = weights / min(weights[is_member].mean(), weights[~is_member].mean())
    inside, outside = weights[is_member].sum(), weights[~is_member].sum()
    targets = np.where(is_member, (inside + 1) / (inside + 2), 1 / (outside + 2))
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(
        np.tile(x, 2)[:, None],
        np.repeat([1, 0], len(x)),
        np.append(weights * targets, weights * (1 - targets)),
    )
    return lambda new: model.predict_proba(new[:, None])[:, 1]


def oracle(method, probabilities, truth, weights):
    """A function from probabilities to probabilities, both rows x classes."""
    k = probabilities.shape[1]
    if method == "temperature":

        def loss(power):
            mapped = softmax(np.log(probabilities) * power, axis=1)
            return -weights @ np.log(mapped[np.arange(len(truth)), truth])

        best = minimize_scalar(loss, bounds=(0.01, 9), options={"xatol": 1e-10}).x
        return lambda new: softmax(np.log(new) * best, axis=1)
    scale, curves = logit if method == "sigmoid" else np.asarray, {}
    for c in [1] if k == 2 else range(k):
        own = scale(probabilities[:, c]), truth == c, weights
        isotonic = IsotonicRegression(out_of_bounds="clip")
        curves[c] = platt(*own) if method == "sigmoid" else isotonic.fit(*own).predict

    def apply(new):
        mapped = np.column_stack([curve(scale(new[:, c])) for c, curve in curves.items()])
        mapped = np.hstack([1 - mapped, mapped]) if k == 2 else mapped
        mapped[mapped.sum(1) == 0] = 1
        return mapped / mapped.sum(1, keepdims=True)

    return apply


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=8, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([2, 3]), st.booleans(), st.booleans(), st.booleans())
def test_maps_and_cross_fitted_scores_are_scikit_learn_s(method, seed, k, tied, weighed, grouped):
    truth, logits, weights = rows(seed, k=k, tied=tied)
    # Rounded, as scikit-learn takes values within 1e-15 for ties.
    sent = (softmax(logits, axis=1).round(12)).clip(1e-7, 1 - 1e-7)
    weights = weights if weighed else np.ones(len(truth))
    groups = np.arange(len(truth)) // 5 if grouped else None
    found = scorefold.calibration(
        truth,
        y_proba=sent,
        method=method,
        sample_weight=weights if weighed else None,
        groups=groups,
    )
    fresh = softmax(rows(seed + 1, k=k)[1] / 2, axis=1)
    expected = oracle(method, sent, truth, weights)(fresh)
    assert found.apply(fresh) == pytest.approx(expected, abs=1e-5)

    folds, mapped = assign_folds(truth, groups, 0), np.empty_like(sent)
    assert groups is None or (folds.reshape(-1, 5) == folds[::5, None]).all()
    for held in (folds == fold for fold in range(found.folds)):
        mapped[held] = oracle(method, sent[~held], truth[~held], weights[~held])(sent[held])
    for side, own in ((found.before, sent), (found.after, mapped)):
        for name, peer in (("log_loss", log_loss), ("brier_score", brier_score_loss)):
            expected = peer(truth, own / own.sum(1, keepdims=True), sample_weight=weights)
            assert side.scores[name] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("positive", [0, 1])
def test_margins_and_logits_give_one_map_which_survives_json(method, positive, client):
    truth, logits, _ = rows(1)
    margins = logits[:, positive] - logits[:, 1 - positive]
    options = {"method": method, "positive_label": positive}
    of_logits = scorefold.calibration(truth, y_proba=40 * logits, y_proba_are="logits", **options)
    body = {"y_true": truth.tolist(), "y_score": margins.tolist(), **options}
    answer = post(client, "/metrics/calibration", body)
    assert answer["before"]["scores"]["log_loss"] is None and answer["map"]["input"] == "scores"
    loaded = CalibrationResult.model_validate_json(json.dumps(answer))
    expected = of_logits.apply(40 * logits)[:, positive]
    assert loaded.apply(margins) == pytest.approx(expected, abs=1e-5)
    assert "turns these scores into probabilities" in loaded.to_html()


def test_rare_probabilities_that_are_far_too_low_are_mended():
    random = np.random.default_rng(0)
    honest = expit(random.normal(-6, 1.5, 60_000))
    found = scorefold.calibration(random.random(60_000) < honest, honest / 10_000)
    assert found.before.scores["observed_over_expected"] > 5000
    assert found.apply(honest / 10_000).sum() == pytest.approx(honest.sum(), rel=0.1)


def test_a_balanced_sample_gives_the_map_of_its_rare_population():
    truth = np.repeat([0, 1], 2000)
    margins = np.random.default_rng(0).normal(2 * truth)
    (found,) = scorefold.calibration(truth, margins, prevalence=0.0003).map.classes
    # The log-odds of two normal classes that are 2 deviations apart.
    assert (found.slope, found.intercept) == pytest.approx((2, logit(0.0003) - 2), rel=0.25)


def test_a_forest_s_zeros_do_not_flatten_the_map():
    random = np.random.default_rng(0)
    honest = expit(random.normal(0, 3, 4000))
    votes = random.binomial(50, honest) / 50
    found = scorefold.calibration(random.random(4000) < honest, votes)
    assert (found.map.floor, found.map.classes[0].slope) == pytest.approx((0.01, 1), rel=0.15)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "scores", [[0.3] * 4, [0, 1, 0, 1], [-1e308, 1e308, -5, 7], [0, 5e-324] * 2]
)
def test_odd_scores_give_probabilities(method, scores):
    mapped = scorefold.calibration([0, 1] * 10, scores * 5, method=method).apply(scores)
    assert 0 <= mapped[0] <= mapped[1] <= 1


def test_a_map_that_does_harm_is_warned_of():
    truth, logits, _ = rows(2, 60)
    honest = expit((logits[:, 1] - logits[:, 0] - 0.5) / 2)
    found = scorefold.calibration(truth, honest, method="isotonic", confidence=True)
    assert "no_gain" in {each.code for each in found.warnings}
    assert "does not help" in found.to_markdown()


def test_named_columns_go_by_their_names():
    truth, logits, _ = rows(3, k=3)
    frame, names = pd.DataFrame(logits, columns=list("bca")), np.array(list("bca"))[truth]
    found = scorefold.calibration(names, y_proba=frame, y_proba_are="logits")
    expected = scorefold.calibration(truth, y_proba=logits, y_proba_are="logits").apply(logits)
    assert found.apply(frame) == pytest.approx(expected[:, [2, 0, 1]], abs=1e-6)


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        ([3.0], "fitted on probabilities"),
        ([[0.1] * 3], "shape"),
        ([np.nan], "scores"),
        ("a", "numb"),
    ],
)
def test_other_outputs_than_were_fitted_are_refused(scores, said):
    found = scorefold.calibration([0, 1, 1, 0] * 5, [0.1, 0.9, 0.4, 0.5] * 5)
    with pytest.raises(scorefold.RefusedError, match=said):
        found.apply(scores)
