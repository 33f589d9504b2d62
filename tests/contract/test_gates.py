import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.contract.calls import post

# Recall is 40 of 50: 25 of 25 in the east, 12 of 15 in the north, and 3 of 10 in the west.
ROWS = {
    "y_true": [1] * 50 + [0] * 50,
    "y_pred": [1] * 25 + [1] * 12 + [0] * 3 + [1] * 3 + [0] * 7 + [0] * 50,
}
REGIONS = (["east"] * 25 + ["north"] * 15 + ["west"] * 10) * 2


def judge(client, body, path="/metrics", **gate):
    answer = post(client, path, body | {"gates": [gate]})
    [result] = answer["gates"]
    assert gate.items() <= result.items()
    assert answer["passed"] is (result["status"] == "passed")
    return result


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        ({"min": 0.8}, "passed"),
        ({"min": 0.8, "max": 0.8}, "passed"),
        ({"min": 0.800001}, "failed"),
        ({"min": 0, "max": 0.79}, "failed"),
        ({"min": 0.66, "max": 0.89, "on_interval": True}, "passed"),
        ({"min": 0.68, "on_interval": True}, "inconclusive"),
        ({"max": 0.88, "on_interval": True}, "inconclusive"),
        ({"min": 0.81, "on_interval": True}, "failed"),
    ],
)
def test_each_status(client, gate, status):
    result = judge(client, ROWS, metric="recall", **gate)
    assert (result["value"], result["status"]) == (0.8, status)
    if "on_interval" in gate:
        bounds = (result["interval"]["low"], result["interval"]["high"])
        assert bounds == pytest.approx(proportion_confint(40, 50, method="wilson"))


def test_the_level_of_confidence_moves_a_gate(client):
    body = ROWS | {"confidence": {"level": 0.8}}
    assert judge(client, body, metric="recall", min=0.68, on_interval=True)["status"] == "passed"


def test_rounding_fails_no_gate(client):
    body = {"confusion_matrix": [[7, 3], [0, 5]], "labels": [0, 1]}
    assert judge(client, body, metric="fpr", max=0.3)["status"] == "passed"


def test_one_failure_fails_the_request(client):
    gates = [{"metric": "precision", "min": 1}, {"metric": "accuracy", "min": 0.95}]
    answer = post(client, "/metrics", ROWS | {"gates": gates})
    assert [gate["status"] for gate in answer["gates"]] == ["passed", "failed"]
    assert answer["passed"] is False


@pytest.mark.parametrize(
    ("path", "body", "metric"),
    [
        ("/metrics", {"y_true": [0, 0], "y_pred": [0, 1], "zero_division": "one"}, "recall"),
        ("/metrics", {"y_true": [0, 0], "y_score": [0.1, 0.2]}, "roc_auc"),
        ("/metrics", {"y_true": [0, 1], "y_score": [-5, 5]}, "accuracy"),
        ("/metrics/regression", {"y_true": [2, 2], "y_pred": [900, 1]}, "r2"),
    ],
)
@pytest.mark.parametrize("on_interval", [False, True])
def test_a_score_that_the_rows_cannot_tell_never_passes(client, path, body, metric, on_interval):
    result = judge(client, body, path, metric=metric, min=0, on_interval=on_interval)
    assert (result["value"], result["status"]) == (None, "inconclusive")


@pytest.mark.parametrize(
    ("gate", "status", "not_passed"),
    [
        ({"min": 0.3}, "passed", []),
        ({"min": 0.9}, "failed", ["west", "north"]),
        ({"min": 0.25, "on_interval": True}, "inconclusive", ["west"]),
        ({"min": 0.7, "on_interval": True}, "failed", ["west", "north"]),
    ],
)
def test_every_slice_must_pass(client, gate, status, not_passed):
    result = judge(client, ROWS | {"slices": {"r": REGIONS}}, metric="recall", slice="r", **gate)
    assert (result["value"], result["status"], result["not_passed"]) == (0.3, status, not_passed)


def test_a_failed_slice_outranks_one_that_cannot_tell(client):
    slices = {"r": REGIONS, "y": ROWS["y_true"]}
    body = ROWS | {"slices": slices, "cross_slices": [["r", "y"]]}
    assert judge(client, body, metric="recall", min=0.1, slice="r x y")["status"] == "inconclusive"
    result = judge(client, body, metric="recall", min=0.5, slice="r x y")
    assert result["status"] == "failed"
    assert result["not_passed"] == [["west", 1], ["east", 0], ["north", 0], ["west", 0]]


def test_gates_of_the_other_tasks(client):
    numbers = ({"y_true": [1, 2, 3], "y_pred": [0, 1, 2]}, "/metrics/regression")
    assert judge(client, *numbers, metric="mean_error", min=-0.5, max=0.5)["status"] == "failed"
    result = judge(client, *numbers, metric="max_error", max=5, on_interval=True)
    assert result["status"] == "inconclusive"
    sets = ({"y_true": [["a", "b"], ["a"]], "y_pred": [["a"], ["a"]]}, "/metrics/multilabel")
    assert judge(client, *sets, metric="hamming_loss", max=0.25)["status"] == "passed"
