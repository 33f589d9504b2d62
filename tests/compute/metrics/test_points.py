"""The scores that are computed on request, against their oracles and on every kind of input."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import calibration, metrics

import scorefold
from scorefold import operations
from scorefold.flat.rules import parse_bound
from scorefold_schemas.assessment import Gate
from tests.compute.metrics.bodies import score
from tests.compute.metrics.oracles import Rows
from tests.compute.metrics.point_oracles import ON_REQUEST, at_point
from tests.parts.folders import assert_same, by_parts, in_memory, write_parts

pytestmark = pytest.mark.filterwarnings("ignore")

POINTS = ["recall@fpr=0.1", "recall@precision=0.7", "precision@recall=0.8", "precision@top=20"]
POINTS += ["recall@top=5%", "roc_auc@fpr=0.1"]
EVERY = [*POINTS, *ON_REQUEST]


def sample(n, share=0.3, digits=12):
    random = np.random.default_rng(n)
    chances = special.expit(special.logit(share) + 1.5 * random.normal(size=n)).round(digits)
    return (random.random(n) < chances).astype(int), chances, random


def of_oracles(names, truth, chances, weights=None, positive=1):
    body = {"labels": [0, 1], "positive_label": positive, "y_true": list(truth)}
    body |= {"y_score": list(chances)} | (
        {} if weights is None else {"sample_weight": list(weights)}
    )
    rows = Rows(body)
    found = {n: ON_REQUEST[n](rows) if n in ON_REQUEST else at_point(n, rows) for n in names}
    return body, {name: None if math.isnan(value) else value for name, value in found.items()}


@settings(max_examples=120)
@given(
    rows=st.lists(st.tuples(st.integers(0, 1), st.integers(1, 11), st.integers(1, 4)), min_size=1),
    weighted=st.booleans(),
    positive=st.integers(0, 1),
    level=st.sampled_from([0.01, 0.1, 0.25, 0.5, 0.6, 0.9, 1]),
    top=st.integers(1, 12),
)
def test_each_equals_its_oracle(context, rows, weighted, positive, level, top):
    names = [f"{point.partition('=')[0]}={level}" for point in POINTS if "top" not in point]
    names += [f"{aim}@top={n}" for aim in ("precision", "recall") for n in (top, f"{7 * top}%")]
    truth, ranks, weights = zip(*rows, strict=True)
    names, weights = [*names, "recall@fpr=0", *ON_REQUEST], [w / 7 for w in weights]
    chances = [rank / 12 for rank in ranks]
    body, expected = of_oracles(names, truth, chances, weights if weighted else None, positive)
    found = score(body | {"extra_scores": names}, context)["scores"]
    assert {name: found[name] for name in names} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_a_slice_scores_as_its_rows_would_alone(confidence):
    truth, chances, random = sample(400, digits=2)
    chances, weights = chances.clip(0.01, 0.99), random.lognormal(size=400)
    shop = random.choice(3, 400, p=[0.03, 0.27, 0.7])
    options = {"slices": {"shop": shop}, "sample_weight": weights, "confidence": confidence}
    for part in scorefold.metrics(truth, y_score=chances, extra_scores=EVERY, **options).slices:
        own = shop == part.value
        _, expected = of_oracles(EVERY, truth[own], chances[own], weights[own])
        assert {name: part.scores[name] for name in EVERY} == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("digits", [1, 12])
def test_a_folder_scores_as_one_file(tmp_path, digits):
    truth, chances, random = sample(600, digits=digits)
    columns = {"truth": truth, "score": chances.clip(0.02, 0.98), "weight": random.random(600) + 5}
    table = pa.table(columns | {"shop": random.integers(2, size=600)})
    roles = {"y_true": "truth", "y_score": "score", "sample_weight": "weight", "slices": ["shop"]}
    asked = {"extra_scores": EVERY, "curves": True, "curve_points": 5, "confidence": {}}
    folder = write_parts(table, tmp_path / "parts", [100, 350])
    found = by_parts(operations.SCORE, folder, roles, rows_a_task=150, **asked)
    expected = in_memory(operations.SCORE, table, tmp_path / "all.parquet", roles, **asked)
    assert_same(found["curves"], expected["curves"])
    for ours, theirs in zip(
        [found, *found["slices"]], [expected, *expected["slices"]], strict=True
    ):
        for name in EVERY:
            slack = 1e-4 if name.startswith("calibration") else 1e-9
            assert ours["scores"][name] == pytest.approx(theirs["scores"][name], abs=slack), name
    for name in EVERY:
        ours, theirs = (each["intervals"][name] for each in (found, expected))
        assert 0.5 < (ours["high"] - ours["low"]) / (theirs["high"] - theirs["low"]) < 2, name


def test_a_gate_names_a_point_in_text_and_for_one_of_many_classes():
    random = np.random.default_rng(0)
    truth, shares = random.integers(3, size=300), random.dirichlet(np.ones(3), 300)
    gate = parse_bound(Gate, "gates", "recall@fpr=0.2 of 2>=0.5 on interval") | {"label": 2}
    (found,) = scorefold.metrics(truth, y_proba=shares, labels=[0, 1, 2], gates=[gate]).gates
    fpr, recall, _ = metrics.roc_curve(truth == 2, shares[:, 2])
    assert (found.value, found.status) == (pytest.approx(recall[fpr <= 0.2].max()), "failed")


@pytest.mark.parametrize(
    "name", ["recall@fpr=2", "recall@top=0.05", "f1@fpr=0.1", "precision@recall=0", "recall@fpr"]
)
def test_a_point_that_is_none_is_refused_with_the_forms(name):
    with pytest.raises(ValueError, match=r"extra_scores\[0\].*`recall@top=5%`"):
        scorefold.metrics([0, 1], y_score=[0.2, 0.7], extra_scores=[name])


def test_a_score_whose_input_is_lacking_is_refused():
    with pytest.raises(ValueError, match="computed from probabilities"):
        scorefold.metrics([0, 1], y_score=[-2, 7], threshold=0, extra_scores=["calibration_slope"])


def test_a_precision_that_no_threshold_has_gives_no_recall_and_says_so():
    found = scorefold.metrics([0, 1, 0], y_score=[0.9, 0.5, 0.1], extra_scores=[POINTS[1]])
    assert found.scores[POINTS[1]] == 0
    assert "unreached_precision" in [each.code for each in found.warnings]


def test_the_interval_far_in_a_tail_allows_for_the_cut():
    """The cut rests on 20 negatives, whose chance rate follows a beta distribution."""
    random, name = np.random.default_rng(0), "recall@fpr=0.0001"
    scores = np.append(random.normal(size=200_000), random.normal(3.7, 1, 100_000))
    truth = np.arange(len(scores)) >= 200_000
    found = scorefold.metrics(truth, y_score=scores, extra_scores=[name], confidence=0.95)
    recalls = stats.norm.sf(stats.norm.isf(stats.beta.ppf([0.025, 0.975], 21, 199_980)) - 3.7)
    width = found.intervals[name].high - found.intervals[name].low
    assert width == pytest.approx(recalls[1] - recalls[0], rel=0.4)


def test_folds_have_the_scores_that_a_gate_names():
    x = np.random.default_rng(0).normal(size=(200, 2))
    truth, gate = (x.sum(1) + np.sin(99 * x[:, 0]) > 0) * 1, {"metric": POINTS[0], "min": 0.1}
    found = scorefold.cv(
        "nb", x, truth, extra_scores=["gini"], gates=[gate], return_predictions=True
    )
    own = [each for each in found.predictions if each.fold == 0]
    rows = truth[[each.row for each in own]], [each.probabilities[1] for each in own]
    _, expected = of_oracles([POINTS[0], "gini"], *rows)
    assert {name: found.folds[0].scores[name] for name in expected} == pytest.approx(expected)
    assert found.passed


@pytest.mark.parametrize("name", POINTS[:3])
def test_a_point_as_the_objective_finds_the_threshold_that_gives_it(name):
    truth, chances, _ = sample(6000, digits=2)
    found = scorefold.thresholds(truth, y_score=chances, objective=name)
    _, expected = of_oracles([name], truth, chances)
    assert found.scores[name.partition("@")[0]] == pytest.approx(expected[name])


@pytest.mark.parametrize(
    "asked",
    [
        {"objective": "recall@top=300"},
        {"objective": "recall", "constraints": [{"metric": "selection_rate", "max": 0.05}]},
    ],
)
def test_a_threshold_keeps_a_budget_of_alerts(asked):
    truth, chances, _ = sample(6000)
    found = scorefold.thresholds(truth, y_score=chances, **asked)
    assert found.scores["selection_rate"] <= 0.05
    assert found.scores["recall"] == pytest.approx(
        truth[chances.argsort()[-300:]].sum() / truth.sum()
    )


def test_the_gains_and_the_bins_of_equal_count():
    truth, chances, _ = sample(1000)
    (found,) = scorefold.metrics(truth, y_score=chances, curves=True, curve_points=3).curves
    positives = truth[(-chances).argsort()].reshape(10, 100).sum(1)
    assert found.gains.positives == pytest.approx(positives)
    assert found.gains.lift == pytest.approx(positives / 100 / truth.mean())
    assert found.gains.thresholds == np.sort(chances)[::-1][99::100].tolist()
    bins = found.calibration_by_count
    seen, claimed = calibration.calibration_curve(truth, chances, n_bins=10, strategy="quantile")
    assert [*bins.observed_rate, *bins.mean_probability] == pytest.approx([*seen, *claimed])
    band = stats.binomtest(positives[0], 100).proportion_ci(method="wilson")
    assert (bins.low[-1], bins.high[-1]) == pytest.approx(tuple(band))


def test_tied_rows_are_shared_among_the_deciles():
    truth, chances, random = sample(333, digits=1)
    weights, names = random.random(333), [f"recall@top={10 * n}%" for n in range(1, 11)]
    (found,) = scorefold.metrics(truth, y_score=chances, sample_weight=weights, curves=True).curves
    _, expected = of_oracles(names, truth, chances, weights)
    assert found.gains.recall == pytest.approx(list(expected.values()))


def test_a_rare_class_with_probabilities_far_too_low_is_plain_by_default():
    truth, chances, _ = sample(50_000, share=0.001)
    honest, low = (scorefold.metrics(truth, y_score=chances / each) for each in (1, 10_000))
    assert low.scores["ece"] < 0.01
    assert low.scores["observed_over_expected"] == pytest.approx(1e4 * truth.sum() / chances.sum())
    said = [[w.message for w in r.warnings if w.code == "miscalibrated"] for r in (honest, low)]
    assert said[0] == []
    assert "times too low" in said[1][0]
    assert "cannot be taken as chances" in low._repr_html_()


def test_prevalence_scores_as_if_the_dropped_negatives_were_there():
    truth, chances, _ = sample(300)
    times = np.where(truth, 1, 10)
    whole = scorefold.metrics(truth.repeat(times), y_score=chances.repeat(times))
    found = scorefold.metrics(truth, y_score=chances, prevalence=truth.sum() / times.sum())
    assert found.scores == pytest.approx(whole.scores)
    assert np.array(found.confusion_matrix) == pytest.approx(np.array(whole.confusion_matrix))
    assert found.weighted
