"""Groups' rates against Fairlearn, and their intervals against published ones."""

from functools import partial

import numpy as np
import pytest
from fairlearn import metrics as fair
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.metrics import precision_score

import scorefold
from scorefold.compute.inference.disparities import Rates

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
RATES = {
    "selection_rate": fair.selection_rate,
    "true_positive_rate": fair.true_positive_rate,
    "false_positive_rate": fair.false_positive_rate,
    "precision": partial(precision_score, zero_division=np.nan),
}


def audit(truth, decided, group, fairness=(), **options):
    asked = {"slice": "group", **dict(fairness)}
    return scorefold.metrics(truth, decided, slices={"group": group}, fairness=asked, **options)


def of_counts(*groups, **options):
    """Each group is its rows that are selected, and all its rows."""
    decided = np.concatenate([np.arange(n) < chosen for chosen, n in groups]).astype(int)
    group = np.repeat(range(len(groups)), [n for _, n in groups])
    return audit(np.arange(len(group)) % 2, decided, group, **options)


@settings(max_examples=12, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans(), st.integers(0, 1))
def test_each_figure_is_fairlearns(seed, size, is_weighted, favourable):
    random = np.random.default_rng(seed)
    # Every group has a row in each cell, as Fairlearn takes a 0/0 for 0.
    cells = np.append(np.arange(4 * size), random.integers(4 * size, size=80))
    group, truth, decided = cells // 4, cells // 2 % 2, cells % 2
    weights = random.integers(1, 5, len(cells)) / 3 if is_weighted else np.ones(len(cells))
    asked = {"reference": 1, "favourable": favourable}
    found = audit(truth, decided, group, asked, sample_weight=weights).fairness
    theirs = {"y_true": truth == favourable, "y_pred": decided == favourable}
    theirs = {name: each.astype(int) for name, each in theirs.items()} | {
        "sensitive_features": group
    }
    by_rate = {name: {"sample_weight": weights} for name in RATES}
    table = fair.MetricFrame(metrics=RATES, sample_params=by_rate, **theirs).by_group
    for name in RATES:
        ours = [getattr(each, name) for each in found.groups]
        column = table[name].to_numpy()
        assert [each.value for each in ours] == pytest.approx(column)
        assert [each.ratio for each in ours] == pytest.approx(column / column[1])
        assert [each.difference for each in ours] == pytest.approx(column - column[1])
    for name in ("demographic_parity_ratio", "equalized_odds_difference"):
        expected = getattr(fair, name)(**theirs, sample_weight=weights)
        assert getattr(found, name) == pytest.approx(expected)


def test_a_difference_has_newcombes_interval_and_a_ratio_follows_from_it():
    found = of_counts((56, 70), (48, 80), confidence=0.95).fairness
    assert found.reference == 1
    intervals = found.groups[0].selection_rate.intervals
    # Newcombe (1998), "Interval estimation for the difference between independent proportions".
    assert [intervals["difference"].low, intervals["difference"].high] == pytest.approx(
        [0.0524, 0.3339], abs=5e-5
    )
    a, b = (binomtest(*each).proportion_ci(method="wilson") for each in ((56, 70), (48, 80)))
    low = brentq(lambda r: 0.8 - r * 0.6 - np.hypot(0.8 - a.low, r * (b.high - 0.6)), 0, 9)
    high = brentq(lambda r: 0.8 - r * 0.6 + np.hypot(a.high - 0.8, r * (0.6 - b.low)), 0, 9)
    assert [intervals["ratio"].low, intervals["ratio"].high] == pytest.approx([low, high])


@pytest.mark.parametrize("hits", [0, 3, 40])
def test_a_widened_interval_is_wilsons_at_the_higher_level(hits):
    usual, wide = (binomtest(hits, 40).proportion_ci(level, "wilson") for level in (0.95, 0.995))
    found = Rates(*np.array([[hits / 40], [usual.low], [usual.high]])).widened(0.95, 10)
    assert [*found.low, *found.high] == pytest.approx(list(wide))


def test_many_equal_groups_are_not_shown_to_differ():
    random = np.random.default_rng(0)
    truth, decided = random.integers(2, size=(2, 3000))
    found = audit(truth, decided, np.arange(3000) % 30, confidence=0.95).fairness
    assert found.demographic_parity_ratio < 0.8 and found.equalized_odds_difference > 0.2
    assert found.intervals["demographic_parity_ratio"].high == 1
    assert found.intervals["equalized_odds_difference"].low == 0


@pytest.mark.parametrize(("n", "status"), [(20, "inconclusive"), (2000, "passed")])
def test_a_gate_holds_the_ratio_or_its_interval(n, status):
    gate = {"metric": "demographic_parity_ratio", "min": 0.8}
    gates = [gate, gate | {"on_interval": True}, gate | {"min": 0.95}]
    found = of_counts((n * 9 // 20, n), (n // 2, n), gates=gates)
    assert [each.status for each in found.gates] == ["passed", status, "failed"]
    assert found.gates[0].value == pytest.approx(0.9) and "demographic parity" in found.to_html()


def test_what_is_undefined_is_null_and_said():
    found = of_counts((5, 20), (0, 40), confidence=0.95)
    other = found.fairness.groups[0]
    assert (other.selection_rate.ratio, other.precision.difference) == (None, None)
    assert found.fairness.demographic_parity_ratio == 0
    assert any("precision is 0/0" in each.message for each in found.warnings)
    alone = of_counts((5, 20), confidence=0.95).fairness
    assert alone.demographic_parity_ratio is alone.intervals["demographic_parity_ratio"].low is None


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"fairness": {"slice": "race"}}, "slicings sent are"),
        ({"fairness": {"reference": 7}}, "the groups are 0, 1"),
        ({"fairness": {"favourable": "yes"}}, "the classes are 0, 1"),
        ({"gates": [{"metric": "equalized_odds_difference", "max": 1, "slice": "group"}]}, "all"),
    ],
)
def test_a_slip_is_refused(options, said):
    with pytest.raises(scorefold.RefusedError, match=said):
        of_counts((5, 20), (9, 40), **options)
