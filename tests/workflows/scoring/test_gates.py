import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE_MULTILABEL, SCORE_REGRESSION
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest
from tests.workflows.scoring.test_abstentions import ask, noisy

__all__ = ["ask"]
SIGNIFICANT = {"min": 0.8, "slice": "shop", "only_if_significant": True}


def shops(found, size=50):
    """Each shop has `size` positives, of which that many are found, and as many negatives."""
    y_pred = [int(row < count) for count in found for row in range(2 * size)]
    y_true = ([1] * size + [0] * size) * len(found)
    values = np.arange(len(found)).repeat(2 * size).tolist()
    return {"y_true": y_true, "y_pred": y_pred, "slices": {"shop": values}}


def test_a_label_gates_that_class_against_the_rest(ask):
    rows = noisy(300, silent=0) | {"slices": {"half": [0, 1] * 150}}
    is_two, called = np.equal(rows["y_true"], 2), np.equal(rows["y_pred"], 2)
    gates = [
        {"metric": name, "label": 2, "min": 0.1} for name in ("precision", "roc_auc", "recall")
    ]
    gates[2] |= {"slice": "half", "on_interval": True}
    precision, auc, recall = ask(**rows, gates=gates)["gates"]
    assert precision["value"] == pytest.approx(metrics.precision_score(is_two, called))
    assert auc["value"] == pytest.approx(
        metrics.roc_auc_score(is_two, np.array(rows["y_proba"])[:, 2])
    )
    halves = [binomtest((is_two & called)[h::2].sum(), is_two[h::2].sum()) for h in (0, 1)]
    worst = min(halves, key=lambda each: each.statistic)
    assert recall["interval"]["low"] == pytest.approx(worst.proportion_ci(method="wilson").low)


def test_the_negative_class_and_a_label_of_a_set_can_be_gated(ask, context):
    gate = {"metric": "average_precision", "label": 0, "min": 0.1}
    rows = {"y_true": [0, 1, 0, 1, 0], "y_score": [0.1, 0.2, 0.3, 0.8, 0.9]}
    expected = metrics.average_precision_score(
        rows["y_true"], -np.array(rows["y_score"]), pos_label=0
    )
    assert ask(**rows, gates=[gate])["gates"][0]["value"] == pytest.approx(expected)
    sets = {"y_true": [["a", "b"], ["b"]], "y_pred": [["a"], ["b"]]}
    request = MultilabelRequest(**sets, gates=[{"metric": "recall", "label": "b", "min": 0.9}])
    assert SCORE_MULTILABEL(request, context).gates[0].value == 0.5


@pytest.mark.parametrize(
    ("gate", "field"),
    [
        ({"label": "1"}, "label"),
        ({"label": 1, "metric": "accuracy"}, "metric"),
        ({"skip_small": True}, "skip_small"),
        ({"on_interval": True, "only_if_significant": True}, "only_if_significant"),
    ],
)
def test_options_that_cannot_work_are_refused(ask, gate, field):
    with pytest.raises(InvalidInputError) as raised:
        ask(**shops([1]), gates=[{"metric": "recall", "min": 0.5} | gate])
    assert raised.value.loc == ("gates", 0, field)


def test_small_slices_can_be_skipped_but_not_all_of_them(ask):
    rows, gate = shops([50]), {"metric": "recall", "min": 0.8, "slice": "shop", "skip_small": True}
    rows["y_pred"][0], rows["slices"]["shop"][0] = 0, 9
    (result,) = ask(**rows, gates=[gate])["gates"]
    assert (result["status"], result["value"], result["skipped"]) == ("passed", 1, [9])
    assert ask(**shops([2], size=2), gates=[gate])["gates"][0]["status"] == "inconclusive"


@pytest.mark.parametrize(
    "bound", [{"metric": "recall"}, {"metric": "fnr", "min": None, "max": 0.2}]
)
def test_only_slices_that_an_adjusted_exact_test_condemns_fail(ask, bound):
    found = [36, 25, 33, 29, *[42] * 60]
    (result,) = ask(**shops(found), gates=[SIGNIFICANT | bound])["gates"]
    exact = [binomtest(count, 50, 0.8, alternative="less").pvalue for count in found]
    rejected, adjusted, *_ = multipletests(exact, method="holm")
    assert result["not_passed"] == np.flatnonzero(rejected).tolist() == [1, 3]
    assert result["p_adjusted"] == pytest.approx(adjusted[1])
    assert ask(**shops([36, 33, *[42] * 60]), gates=[SIGNIFICANT | bound])["passed"]


def test_other_scores_weights_and_groups_are_tested_too(ask, context):
    rows = shops([36, 10, *[45] * 5])
    for more, metric in (({"groups": list(range(700))}, "recall"), ({}, "balanced_accuracy")):
        gate = SIGNIFICANT | {"metric": metric, "min": 0.8 if metric == "recall" else 0.88}
        assert ask(**rows, **more, gates=[gate])["gates"][0]["not_passed"] == [1]
    errors = np.random.default_rng(0).normal(size=(3, 200)) * [[1.3], [3], [1]]
    body = {
        "y_true": [0] * 600,
        "y_pred": errors.ravel().tolist(),
        "gates": [SIGNIFICANT | {"metric": "mae", "min": None, "max": 1}],
    }
    request = RegressionRequest(**body, slices={"shop": np.arange(3).repeat(200).tolist()})
    assert SCORE_REGRESSION(request, context).gates[0].not_passed == [1]
