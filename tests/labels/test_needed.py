"""The rows that a width or a gate needs."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

import scorefold

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
Z = norm.ppf(0.975)


def gate(right, n, bound, **more):
    gates = [{"metric": "accuracy", "min": bound, "on_interval": True, **more.pop("rule", {})}]
    truth = np.arange(n) % 2
    return scorefold.metrics(truth, truth ^ (np.arange(n) >= right), gates=gates, **more).gates[0]


@pytest.mark.parametrize(("right", "n", "bound"), [(90, 100, 0.88), (20, 20, 0.99), (55, 90, 0.6)])
def test_a_proportion_needs_what_wilsons_interval_says(right, n, bound):
    expected = Z**2 * bound * (1 - bound) / (right / n - bound) ** 2
    assert gate(right, n, bound).rows_needed == pytest.approx(expected, rel=0.015)


def test_only_a_gate_that_more_rows_would_settle_has_it():
    assert [gate(90, 100, bound).rows_needed for bound in (0.5, 0.95, 0.9)] == [None] * 3


def test_slices_need_enough_for_the_worst():
    shops = {"shop": np.arange(400) % 4 == 0}
    found = gate(360, 400, 0.88, slices=shops, rule={"slice": "shop"})
    assert found.rows_needed == pytest.approx(4 * gate(90, 100, 0.88).rows_needed, rel=0.015)


@pytest.mark.parametrize(("margin", "way"), [(0.0, 0.01), (0.02, 0.01)])
def test_a_paired_gate_needs_what_the_normal_law_says(margin, way):
    # `new` alone is wrong in 25 rows of 500, and `old` alone in 20.
    truth, place = np.arange(500) % 2, np.arange(500)
    both = {"new": truth ^ (place < 25), "old": truth ^ (place >= 480)}
    gates = [{"metric": "accuracy", "candidate": "new", "against": "old", "margin": margin}]
    result = scorefold.compare(truth, {k: {"y_pred": v} for k, v in both.items()}, gates=gates)
    assert result.gates[0].rows_needed == pytest.approx(Z**2 * (0.09 - 0.01**2) / way**2, rel=0.05)
    assert f"About {result.gates[0].rows_needed:,} rows would settle it" in repr(result)


@pytest.mark.parametrize("pilot", [200, 20_000])
@pytest.mark.parametrize("half_width", [0.01, 0.15])
def test_the_labels_for_a_width(half_width, pilot):
    truth = np.arange(pilot) % 2
    goal = {"metric": "accuracy", "half_width": half_width}
    n = scorefold.labels_needed(truth, truth ^ (np.arange(pilot) < pilot / 5), **goal).rows_needed
    low, high = binomtest(round(0.8 * n), n).proportion_ci(method="wilson")
    assert (high - low) / 2 == pytest.approx(half_width, rel=0.04)


@pytest.mark.parametrize("metric", ["roc_auc", "matthews_corrcoef"])
def test_so_many_fresh_labels_give_that_width(rows, metric):
    pilot = {"y_true": rows.truth[:2000], "y_score": rows.score[:2000]}
    whole = scorefold.metrics(rows.truth, y_score=rows.score, confidence=0.95).intervals[metric]
    found = scorefold.labels_needed(**pilot, metric=metric, half_width=(whole.high - whole.low) / 2)
    assert 10_000 / 1.5 < found.rows_needed < 10_000 * 1.5


def test_a_planned_pilot_tells_of_both_kinds_of_labels(rows, labelled):
    goal = {"metric": "f1", "half_width": 0.05}
    found = scorefold.labels_needed(**labelled(600)[1], **goal)
    random = scorefold.labels_needed(rows.truth, y_score=rows.score, **goal).rows_needed
    assert found.rows_needed == pytest.approx(random, rel=0.3)
    interval = scorefold.metrics(**labelled(found.planned_rows_needed, seed=1)[1]).intervals["f1"]
    assert (interval.high - interval.low) / 2 == pytest.approx(0.05, rel=0.25)


def test_a_count_of_top_rows_does_not_grow_with_the_sample(rows):
    given = {"y_true": rows.truth, "y_score": rows.score}
    rule = {"metric": "precision@top=100", "min": 0.85, "on_interval": True}
    (found,) = scorefold.metrics(**given, gates=[rule]).gates
    assert (found.status, found.rows_needed) == ("inconclusive", None)
    with pytest.raises(scorefold.RefusedError, match="top=1%"):
        scorefold.labels_needed(**given, metric=rule["metric"], half_width=0.01)


def test_a_pilot_that_cannot_tell():
    found = scorefold.labels_needed([0] * 50, [0] * 50, metric="recall", half_width=0.1)
    assert found.rows_needed is None and "Label more rows" in found.warnings[-1].message
    with pytest.raises(scorefold.RefusedError, match="own units"):
        scorefold.labels_needed([0, 1], [0, 1], metric="recall", half_width=5)
    with pytest.raises(scorefold.RefusedError, match="no sample reaches"):
        scorefold.labels_needed([0, 1], [0, 1], metric="recall", half_width=1e-300)
