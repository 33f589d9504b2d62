"""Gates and constraints as the command's text give what their dicts give."""

import numpy as np
import pytest

import scorefold

_SCORED = {"y_true": "truth", "y_score": "p", "positive_label": "fraud", "slices": "region"}


@pytest.fixture(params=["here", "on a server"])
def calls(request):
    return scorefold if request.param == "here" else request.getfixturevalue("remote")


def test_bounds_may_be_text_or_dicts(calls, frame):
    texts = ["recall of ok>=0.99 on interval", "accuracy>=0.1 in each region"]
    dicts = [
        {"metric": "recall", "label": "ok", "min": 0.99, "on_interval": True},
        {"metric": "accuracy", "min": 0.1, "slice": "region"},
    ]
    expected = calls.metrics(data=frame, **_SCORED, gates=dicts).gates
    assert [each.status for each in expected] == ["failed", "passed"]
    assert calls.metrics(data=frame, **_SCORED, gates=texts).gates == expected
    assert calls.metrics(data=frame, **_SCORED, gates=(texts[0], dicts[1])).gates == expected
    assert calls.metrics(data=frame, **_SCORED, gates=texts[0]).gates == expected[:1]


@pytest.mark.parametrize(
    ("labels", "named"), [((0, 1), "0"), ((False, True), "False"), (("0", "1"), '"0"')]
)
def test_a_class_in_text_may_be_of_any_type(calls, labels, named):
    truth, guess = np.take(labels, [[0, 0, 0, 0, 1], [0, 1, 1, 1, 1]])
    [gate] = calls.metrics(truth, guess, gates=[f"recall of {named}>=0.5"]).gates
    assert (gate.label, gate.value) == (labels[0], 0.25)


def test_every_call_reads_its_own_kind_of_rule(calls, frame):
    rows = {"y_true": "truth", "data": frame, "positive_label": "fraud"}
    both = {"new": {"y_score": "p"}, "old": {"y_score": "old"}}
    [gate] = calls.compare(**rows, candidates=both, gates=["f1 of old no worse than new"]).gates
    assert (gate.candidate, gate.against, gate.status) == ("old", "new", "failed")
    found = calls.thresholds(**rows, y_score="p", objective="recall", constraints="precision>=0.7")
    assert found.scores["precision"] >= 0.7
    assert calls.cv("nb", frame[["amount"]], frame["truth"], gates=["accuracy>=1"]).passed is False
    moved = {"age": [20, 30, 40, 50]}, {"age": [40, 50, 60, 70]}
    assert calls.drift(*moved, gates="distance of age<=0.4").passed is False


def test_a_run_and_a_comparison_of_runs_take_paired_rules(remote):
    runs, truth = remote.evaluation("rules-as-text"), [0, 1] * 100
    runs.add(truth, truth)
    gates = ["f1 no worse by 0.01", "recall>=0.5"]
    run = runs.add(truth, [1] * 200, against="previous", gates=gates)
    assert (run.result.passed, run.comparison.passed) == (True, False)
    assert runs.compare(2, gates=gates[:1]).gates == run.comparison.gates
    with pytest.raises(ValueError, match="cannot read"):
        runs.compare(2, gates=["f1 is fine"])


def test_tokens_are_resampled_by_row_for_a_rule_on_the_interval():
    truth, guess = [[1, 2] * 10] * 30, [[1, 2] * 10] * 20 + [[2, 1] * 10] * 10
    as_dict = [{"metric": "accuracy", "min": 0.6, "on_interval": True}]
    found = scorefold.metrics(truth, guess, gates=["accuracy>=0.6 on interval"])
    assert found.gates == scorefold.metrics(truth, guess, gates=as_dict).gates


@pytest.mark.parametrize("truth", [[0, 1], [[0, 1, 2], [2, 1]]])
def test_a_rule_that_cannot_be_read_says_how_to_write_one(truth):
    with pytest.raises(ValueError, match=r"gates: cannot read .*'recall>=0\.8'"):
        scorefold.metrics(truth, truth, gates=["recall is high"])
