"""A stored comparison is that of `/metrics/compare`, however the two runs were sent."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, log_loss

from scorefold.callers import Caller
from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE, SCORE
from scorefold.render import lay_out
from scorefold.reports.markdown import as_markdown
from scorefold.workflows.evaluations.scoring import result_in_detail
from scorefold_schemas.compare import CompareRequest, CompareResponse
from scorefold_schemas.metrics import MetricsRequest
from tests.evaluations.samples import (
    IDS,
    REGIONS,
    TRUTH,
    N,
    Runs,
    codes,
    scores,
    shuffled,
    taken,
    version,
)

GATES = [{"metric": "f1", "margin": 0.01}, {"metric": "recall", "margin": 0.2, "slice": "region"}]
OPTIONS = {
    "plain": {},
    "integer ids": {"ids": list(range(N, 0, -1))},
    "weights": {"sample_weight": [0, 1, 2.5] * (N // 3), "confidence": {"level": 0.9}},
    "groups": {"groups": [row // 4 for row in range(N)], "beta": 2.0},
    "later options": {"extra_scores": ["gini"], "curves": True, "positive_label": 1},
}


@pytest.mark.parametrize("case", OPTIONS)
def test_it_equals_the_comparison_of_the_joined_rows(runs, case):
    shared = {"ids": IDS, "y_true": TRUTH, "slices": {"region": REGIONS}} | OPTIONS[case]
    old, new = {"y_score": scores(1.5)}, {"y_score": scores(1, 2), "threshold": 0.4}
    asked = {"gates": GATES, "metrics": ["f1", "log_loss"], "against": "old"}
    runs.add(shuffled(shared | old, 1), version="old")
    added = runs.add(shuffled(shared | new, 2), version="new", **asked)
    candidates = [{"name": "old", **old}, {"name": "new", **new}]
    request = CompareRequest.model_validate(shared | asked | {"candidates": candidates})
    expected = COMPARE(request, runs.context).model_dump()
    for found in (added.comparison, runs.compare("new", **asked)):
        assert found.model_dump(include=set(CompareResponse.model_fields)) == expected
    assert expected["changes"]["broken"] > expected["changes"]["fixed"] > 0
    assert added.passed is False


def test_a_result_is_that_of_metrics_and_its_detail_agrees(runs):
    body = version(ids=None, slices={"region": REGIONS}, gates=[{"metric": "f1", "min": 0.5}])
    expected = SCORE(MetricsRequest.model_validate(body), runs.context)
    assert runs.add(body, ids=IDS).result == expected
    detail = result_in_detail(runs.name, "1", runs.context)
    assert (detail.scores, detail.passed) == (expected.scores, True)
    assert detail.curves and detail.intervals and detail.worst_rows[0].id in IDS


def test_a_results_detail_knows_of_the_rows_that_were_left_out(runs):
    runs.add(version(y_score=[None, *scores(1)[1:]]), missing="drop")
    detail = result_in_detail(runs.name, "1", runs.context)
    assert "rows_dropped" in codes(detail)
    assert [IDS[each.row] for each in detail.worst_rows] == [each.id for each in detail.worst_rows]


def test_other_test_sets_are_compared_on_the_shared_ids(runs):
    old = runs.add(taken(version(), range(250)))
    new = runs.add(taken(version(seed=2), range(N - 1, 19, -1)), against="previous")
    found = new.comparison
    assert (found.shared_rows, found.only_in_candidate, found.only_in_against) == (230, 50, 20)
    assert old.test_set != new.test_set and "unmatched_rows" in codes(found)
    expected = f1_score(TRUTH[20:250], np.array(scores(1)[20:250]) >= 0.5)
    assert found.candidates[0].scores["f1"] == pytest.approx(expected)


def test_rows_that_were_left_out_keep_the_others_positions(runs):
    runs.add(version(ids=None))
    gapped = [None, *scores(1)[1:]]
    found = runs.add(version(ids=None, y_score=gapped), missing="drop", against="1").comparison
    assert (found.shared_rows, found.changes.broken, found.changes.fixed) == (N - 1, 0, 0)


def test_each_run_keeps_its_own_order_of_classes_and_form_of_scores(runs):
    random, labels = np.random.default_rng(0), ["a", "b", "c"]
    truth, proba = random.choice(labels, N).tolist(), random.dirichlet([1, 1, 1], N)
    runs.add({"y_true": truth, "y_proba": proba[:, ::-1].tolist(), "labels": labels[::-1]})
    logits = {"y_true": truth, "y_proba": np.log(proba).tolist(), "y_proba_are": "logits"}
    found = runs.add(logits, against="1").comparison
    losses = [each.scores["log_loss"] for each in found.candidates]
    assert losses == pytest.approx([log_loss(truth, proba)] * 2)


@pytest.mark.parametrize("spelled", [str, bool, float])
def test_labels_and_ids_of_another_type_are_the_same(runs, spelled):
    first = runs.add({"ids": [1, 2, 3], "y_true": [1, 0, 1], "y_pred": [1, 0, 0]})
    labels = {"y_true": [*map(spelled, [1, 0, 1])], "y_pred": [*map(spelled, [0, 0, 1])]}
    second = runs.add({"ids": ["3", "2", "1"], **labels}, against="1")
    assert second.test_set == first.test_set
    assert (second.comparison.changes.broken, second.comparison.changes.fixed) == (0, 0)


def test_the_words_true_and_1_are_two_classes(runs):
    body = {"y_true": ["true", "1"], "y_proba": [[0.2, 0.8], [0.9, 0.1]]}
    runs.add(body)
    assert runs.add(body, against="1").comparison.candidates[0].scores["accuracy"] == 1


def test_each_run_keeps_its_own_words_for_no_answer(runs):
    rows = {"y_true": [1, 0, 1, 0]}
    runs.add(rows, y_pred=[1, "unsure", None, 0], abstain={"values": ["unsure", None]})
    found = runs.add(rows, y_pred=[1, 0, 1, 1], against="1").comparison
    assert [each.scores["coverage"] for each in found.candidates] == [0.5, 1]
    assert (found.changes.broken, found.changes.fixed) == (1, 2)


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ({"y_true": [1 - TRUTH[0], *TRUTH[1:]]}, "differing_truth"),
        ({"ids": [f"other-{row}" for row in range(N)]}, "unmatched_rows"),
        ({"ids": None}, "unmatched_rows"),
        ({"positive_label": 0, "y_score": [1 - s for s in scores(1)]}, "incomparable_runs"),
        ({"ids": [IDS[1], *IDS[1:]]}, "duplicate_key"),
        ({"ids": [True, *range(2, N + 1)]}, "invalid_id"),
        ({"ids": [*IDS[1:], ""]}, "invalid_id"),
        ({"ids": [*range(1, N), "1"]}, "duplicate_key"),
        ({"ids": [None, *IDS[1:]]}, "invalid_id"),
        ({"ids": IDS[1:], "worst_rows": 5}, "length_mismatch"),
    ],
)
def test_what_cannot_be_paired_is_refused_and_not_stored(runs, changed, code):
    runs.add(version())
    with pytest.raises(InvalidInputError) as refusal:
        runs.add(version(**changed), against="previous")
    assert refusal.value.code == code
    assert runs.context.evaluations.get(runs.name).runs == 1


def test_an_error_in_a_gate_is_at_its_place_among_all(runs):
    runs.add(version())
    plain, paired = {"metric": "f1", "min": 0.1}, {"metric": "f1", "margin": 0.1}
    for gates in ([plain, paired | {"slice": "x"}], [paired, plain | {"metric": "f11"}]):
        with pytest.raises(InvalidInputError) as refusal:
            runs.add(version(), against="1", gates=gates)
        assert refusal.value.loc[:2] == ("gates", 1)


def test_a_key_that_only_appends_sees_figures_and_no_stored_row(runs):
    secret = [f"secret-{row}" for row in range(N)]
    answers = ["secret words", *TRUTH[1:]]
    stored = version(slices={"secret": ["secret-a", "secret-b"] * (N // 2)}, y_pred=answers)
    runs.add(stored | {"ids": [*IDS[:-1], "secret"]}, abstain={"undeclared": True})
    feeder = Runs(runs.context.but(caller=Caller("ci", may_read=False)), runs.name)
    body = version(seed=2, version="new", against="1", curves=True)
    for _ in range(2):
        found = feeder.add(body).comparison
        assert found.changes.broken > 0 and found.changes.rows == []
        assert "secret" not in found.model_dump_json() and found.candidates[0].curves is None
    assert runs.add(body).comparison.changes.rows
    for changed in ({"y_true": [1 - each for each in TRUTH]}, {"ids": secret}):
        with pytest.raises(InvalidInputError) as refusal:
            feeder.add(version(**changed), against="1")
        assert "row-" not in refusal.value.detail


def test_a_key_that_may_not_read_gets_a_summary_of_a_sliced_run(runs):
    body = version(slices={"region": REGIONS})
    runs.add(body)
    feeder = Runs(runs.context.but(caller=Caller("ci", may_read=False)), runs.name)
    run = feeder.add(body, ids=[*map(str.upper, IDS[:7]), *IDS[7:]], against="1")
    summary = as_markdown(lay_out(run))
    assert "north" in summary and "7 of 300" in summary
    assert "row-" not in run.model_dump_json()
