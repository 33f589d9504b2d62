import pytest

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE
from scorefold.settings import Settings
from scorefold_schemas.metrics import MetricsRequest
from tests.reports.samples import two_classes

SCORED = two_classes(60)


def run(body, **limits):
    return SCORE.in_detail(MetricsRequest(**body), Context(Settings(**limits)))


def left_out(answer):
    return [w.message.split()[0] for w in answer.warnings if w.code == "left_out"]


def test_it_equals_asking_for_curves_intervals_and_mistakes(context):
    asked = MetricsRequest(**SCORED, curves=True, confidence={}, worst_rows=10, top_confusions=10)
    assert run(SCORED) == SCORE(asked, context)


def test_the_callers_options_stand():
    answer = run({**SCORED, "curves": False, "confidence": {"level": 0.8}})
    assert (answer.curves, answer.confidence.level) == (None, 0.8)


def test_labels_alone_get_intervals_and_no_curves():
    answer = run({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]})
    assert (answer.curves, left_out(answer)) == (None, [])
    assert answer.intervals["accuracy"].low < 2 / 3


def test_a_matrix_of_weights_gets_no_intervals():
    answer = run({"confusion_matrix": [[1.5, 0.5], [0, 2]], "labels": [0, 1]})
    assert (answer.intervals, left_out(answer)) == (None, ["Intervals"])


@pytest.mark.parametrize(
    ("limits", "gone"),
    [
        ({"max_work": 10}, ["Intervals"]),
        ({"max_resamples": 200}, ["Intervals"]),
        ({"max_answer_values": 100}, ["Curves"]),
        ({"max_work": 10, "max_answer_values": 100}, ["Curves", "Intervals"]),
    ],
)
def test_additions_give_way_to_the_limits(limits, gone):
    answer = run(SCORED, **limits)
    assert left_out(answer) == gone
    assert (answer.intervals is None) == ("Intervals" in gone)
    assert (answer.curves is None) == ("Curves" in gone)


@pytest.mark.parametrize(
    "asked",
    [
        {"confidence": {}},
        {"groups": list(range(60))},
        {"gates": [{"metric": "f1", "min": 0.5, "on_interval": True}]},
    ],
)
def test_intervals_that_were_asked_for_are_refused_past_the_limit(asked):
    with pytest.raises(InvalidInputError, match="SCOREFOLD_MAX_WORK"):
        run(SCORED | asked, max_work=10)
