"""The pages of an evaluation, of a run and of two runs."""

import re

import numpy as np
import pytest

from scorefold.console.pages import evaluations as pages
from scorefold.operations import adding_to
from scorefold.workflows.evaluations import registry
from scorefold.workflows.evaluations.scoring import result_in_detail
from scorefold_schemas.evaluations import RunRequest
from tests.console.conftest import read

_TRUTH = np.arange(400) % 2
_NOISY = np.clip(0.3 + 0.4 * _TRUTH + np.random.default_rng(0).normal(0, 0.2, 400), 0.01, 0.99)
# It ranks without a fault, but flags nothing.
_TIMID = 0.1 + 0.2 * _TRUTH


@pytest.fixture
def context(make_app):
    return make_app().state.context


@pytest.fixture
def add(context):
    def add(scores, **options):
        rows = {} if scores is None else {"y_true": _TRUTH.tolist(), "y_score": scores.tolist()}
        return adding_to("e")(RunRequest(**rows, **options), context)

    return add


@pytest.fixture
def show(context):
    return lambda address="": read(f"/ui/evaluations/e{address}", context)


def test_runs_are_ranked_and_listed_by_the_score_that_they_were_gated_on(add, show):
    gates = [{"metric": "roc_auc", "min": 0.5}, {"metric": "mean_cost", "margin": 0.1}]
    for scores in (_NOISY, _TIMID):
        add(scores, costs={"fp": 1, "fn": 5}, against="previous", gates=gates)
    assert re.search(r"Leaderboard by Mean cost .* 1 1 .* best 2 2 2\.500 .* worse", show())
    assert "Version Gates Mean cost ROC AUC" in show()
    assert re.search(r"Leaderboard by ROC AUC .* 1 2 1\.000 .* best", show("?metric=roc_auc"))


def test_a_pass_does_not_hide_that_a_run_finds_nothing(add, show):
    for scores in (_NOISY, _TIMID):
        add(scores, against="previous", gates=[{"metric": "roc_auc", "margin": 0.01}])
    assert re.search(r"Passed: .* It finds none of", show())


def test_a_score_that_was_asked_for_has_a_trend_which_tells_an_older_figure(add, show):
    add(_NOISY, extra_scores=["gini"])
    add(None, y_true=_TRUTH.tolist(), y_pred=_TRUTH.tolist())
    assert re.search(r"Gini coefficient [\d.]+ [\d.]+ to [\d.]+ in run 1 ", show())
    assert not re.search(r"Accuracy [\d.]+ [\d.]+ to [\d.]+ in run", show())


def test_a_run_names_the_runs_that_it_can_be_compared_with(add, show, context):
    for scores in (_NOISY, _NOISY, _TIMID, _NOISY):
        add(scores, gates=[{"metric": "recall", "min": 0.5}])
    add(None, confusion_matrix=[[5, 1], [2, 6]], labels=[0, 1])
    context.evaluations.set_baseline("e", "1")
    offers = [re.findall(r"Compare with (\w+ \d)", show(f"/runs/{n}")) for n in (1, 2, 4, 5)]
    assert offers == [[], ["baseline 1"], ["run 2", "baseline 1"], []]
    assert "Run 4 against 2" in show("/compare?candidate=4")


@pytest.mark.parametrize(
    "options",
    [
        {"extra_scores": ["precision@top=10%"], "costs": {"fp": 1, "fn": _NOISY.tolist()}},
        {"against": "previous", "gates": [{"metric": "gini", "margin": 0.1}]},
        {"strata": (_NOISY > 0.5).tolist(), "sample_weight": (1 + (_NOISY > 0.5)).tolist()},
        {"slices": {"age": [0, 0, 1, 1] * 100}, "fairness": {"slice": "age"}},
    ],
    ids=["costs", "paired", "strata", "fairness"],
)
def test_a_page_has_every_score_of_the_stored_run(add, context, options):
    stored, found = add(_NOISY, **options).result, result_in_detail("e", "1", context)
    assert found.scores == pytest.approx(stored.scores)
    assert (found.fairness is None) == (stored.fairness is None)


def test_rows_are_read_once_for_a_page_until_its_run_is_replaced(add, show, context, monkeypatch):
    add(_NOISY)
    add(_NOISY)
    addresses = "/runs/2", "/compare?candidate=2"
    first = list(map(show, addresses))
    with monkeypatch.context() as patch:
        patch.delattr(pages, "compare_runs")
        patch.setattr(pages, "result_in_detail", lambda *_: pytest.fail("It was scored again."))
        assert list(map(show, addresses)) == first
    registry.delete_run("e", "2", context)
    add(_TIMID, version="2")
    assert "It finds none of" in show(addresses[0]) and "is worse than" in show(addresses[1])
