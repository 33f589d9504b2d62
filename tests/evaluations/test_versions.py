"""Versions never change, and `previous` and `baseline` stand for the right ones."""

import pytest

from scorefold.errors import ConflictError, InvalidInputError, NotFoundError
from scorefold.flat.terms import CommandTerms
from scorefold.links import run_link
from scorefold.settings import Settings
from scorefold.workflows.evaluations import registry
from scorefold.workflows.evaluations.adding import Repeated
from scorefold_schemas.evaluations import RunQuery
from tests.evaluations.samples import IDS, REGIONS, TRUTH, codes, failing, scores, shuffled, version

PAIRED = {"gates": [{"metric": "f1", "margin": 0.01}]}


def test_the_same_rows_again_get_the_stored_answer(runs):
    runs.add(version(2))
    body = version(version="v2", against="previous", slices={"region": REGIONS}, **PAIRED)
    first = runs.add(body)
    runs.add(version(0.1))
    again = runs.add(shuffled(body))
    assert isinstance(again, Repeated) and again.model_dump() == first.model_dump()


def test_the_same_rows_are_judged_by_the_gates_that_are_asked_now(runs):
    runs.add(version(2))
    first = runs.add(version(version="v2", gates=[{"metric": "f1", "min": 0.1}]))
    again = runs.add(version(version="v2", against="previous", **PAIRED))
    assert (first.passed, again.passed, codes(again)) == (True, False, ["run_exists"])
    assert registry.get_run(runs.name, "v2", runs.context).model_dump() == first.model_dump()


def test_a_repeat_is_held_to_the_baseline_of_today(runs):
    runs.add(version(0.1))
    runs.add(version(3))
    body, verdicts = version(version="new", against="baseline", **PAIRED), []
    for baseline in "12":
        runs.context.evaluations.set_baseline(runs.name, baseline)
        verdicts.append(runs.add(body).passed)
    assert verdicts == [True, False]


@pytest.mark.parametrize(
    "changed",
    [
        {"y_score": [0.123, *scores(1)[1:]]},
        {"y_true": [1 - TRUTH[0], *TRUTH[1:]]},
        {"ids": [IDS[1], IDS[0], *IDS[2:]]},
        {"threshold": 0.4},
        {"slices": {"region": REGIONS}},
    ],
)
def test_other_rows_are_a_conflict(runs, changed):
    runs.add(version(version="v1"))
    with pytest.raises(ConflictError, match="never changes"):
        runs.add(version(version="v1", **changed))


def test_numbers_go_on_from_the_greatest_and_are_not_used_twice(runs):
    given = [runs.add(version(version=each)).version for each in (None, 7, "v9", "20270103", None)]
    assert given == ["1", "7", "v9", "20270103", "8"]
    registry.delete_run(runs.name, "8", runs.context)
    assert runs.add(version()).version == "9"


@pytest.mark.parametrize("against", ["previous", "baseline"])
def test_a_first_run_is_held_to_its_plain_gates_alone(runs, against):
    with pytest.raises(InvalidInputError, match="no score"):
        runs.add(version(), against=against, gates=[{"metric": "f11", "margin": 0}])
    first = runs.add(version(), against=against, **PAIRED)
    assert (first.passed, first.comparison, codes(first)) == (True, None, ["nothing_to_compare"])
    gates = [*PAIRED["gates"], {"metric": "f1", "min": 0.99}]
    assert runs.add(version(), version="1", against=against, gates=gates).passed is False


def test_no_later_run_passes_for_want_of_another(runs):
    runs.add(version())
    runs.context.evaluations.set_baseline(runs.name, "1")
    runs.add(version())
    registry.delete_run(runs.name, "1", runs.context)
    for against in ("baseline", "1"):
        with pytest.raises(NotFoundError):
            runs.add(version(), against=against, **PAIRED)
    with pytest.raises(InvalidInputError, match="against: is needed"):
        runs.add(version(), **PAIRED)


def test_a_regression_does_not_pass_by_being_sent_again(runs):
    runs.add(version(2))
    tries = [runs.add(version(0.5), against="previous", **PAIRED) for _ in range(3)]
    assert [(each.passed, each.comparison.against) for each in tries] == [(False, "1")] * 3
    assert list(map(codes, tries)) == [[], ["previous_failed"], ["previous_failed"]]
    assert runs.compare("4", "previous").against == "1" and runs.name in failing(runs)
    # Stored without the gate, it is accepted.
    runs.add(version(0.5))
    later = runs.add(version(0.5), against="previous", **PAIRED)
    assert (later.passed, later.comparison.against, codes(later)) == (True, "5", [])
    assert runs.name not in failing(runs)


def test_where_every_run_failed_the_first_is_the_previous(runs):
    runs.add(version(2), gates=[{"metric": "f1", "min": 0.9999}])
    tries = [runs.add(version(0.5), against="previous", **PAIRED) for _ in range(2)]
    found = [(each.passed, each.comparison.against, codes(each)) for each in tries]
    assert found == [(False, "1", ["previous_failed"])] * 2


@pytest.mark.parametrize(
    ("label", "metric"), [(None, "recall"), (1, "recall"), (0, "recall_macro")]
)
def test_a_run_is_compared_on_the_score_of_its_paired_gate(runs, label, metric):
    runs.add(version(2))
    gates = [{"metric": "recall", "margin": 0.01, "label": label}]
    assert runs.add(version(), against="1", gates=gates).comparison.metrics == [metric]


def test_a_missing_run_is_told_in_the_commands_words(runs):
    runs.add(version())
    for name, ref in ((runs.name, "baseline"), (runs.name, "v9"), ("nothing", "1")):
        with pytest.raises(NotFoundError) as refusal:
            registry.get_run(name, ref, runs.context)
        said = refusal.value.worded(CommandTerms())
        assert "`scorefold evaluations" in said and "/evaluations" not in said
        assert "/evaluations" in refusal.value.detail


def test_the_history_has_intervals_that_were_not_asked_for(runs):
    assert runs.add(version()).result.intervals is None
    asked = runs.add(version(confidence={})).result.intervals
    matrix = runs.add({"confusion_matrix": [[8, 2], [1, 9]], "labels": [0, 1]})
    newest, _, oldest = registry.list_runs(runs.name, RunQuery(), runs.context).items
    assert oldest.intervals == asked
    assert matrix.test_set is None and newest.intervals["accuracy"].low < 0.85


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (None, "edc915502a2240a543ef9b79aee60e70"),
        ([7, -1, 2**40], "be41436d19ef84e604385a0928f73353"),
        (["a", "猫" * 9, "12345678"], "23ec41388b9a712fc285d7f3884e7c45"),
    ],
)
def test_the_hash_of_a_test_set_is_that_which_was_released(runs, ids, expected):
    assert runs.add({"ids": ids, "y_true": [1, 0, 1], "y_pred": [1, 0, 0]}).test_set == expected


def test_the_hash_tells_apart_what_differs_little(runs):
    sets = [
        (["a", "b"], [0, 1]),
        (["a", "b"], [1, 0]),
        (["a", "b\0"], [0, 1]),
        (["7", "8"], [0, 1]),
    ]
    sets += [(["07", "8"], [0, 1]), (["x" * 20, "b"], [0, 1]), (["x" * 19 + "y", "b"], [0, 1])]
    found = {runs.add({"ids": ids, "y_true": y, "y_pred": y}).test_set for ids, y in sets}
    assert len(found) == len(sets)


@pytest.mark.parametrize(
    ("public_url", "root_path", "base"),
    [
        (None, "", ""),
        (None, "/ml", "/ml"),
        ("https://example.com/", "/ml", "https://example.com/ml"),
        ("https://example.com/ml", "/ml", "https://example.com/ml"),
        ("http://ml:8000/a", "", "http://ml:8000/a"),
    ],
)
def test_a_link_has_the_root_path_once(public_url, root_path, base):
    settings = Settings(public_url=public_url, root_path=root_path)
    assert run_link(settings, "churn", "1+a") == f"{base}/ui/evaluations/churn/runs/1%2Ba"
