"""Properties that hold for every metric in the table."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorefold.compute.metrics.table import METRICS
from tests.compute.metrics.bodies import (
    any_requests,
    class_requests,
    label_requests,
    multilabel_requests,
    score,
    take_rows,
)


def assert_same_scores(first, second, context):
    one, other = (
        {name: np.nan if v is None else v for name, v in score(body, context)["scores"].items()}
        for body in (first, second)
    )
    assert other == pytest.approx(one, rel=1e-9, abs=1e-9, nan_ok=True)


def weights_of(body):
    return body.get("sample_weight", [1] * len(body["y_true"]))


@given(body=any_requests, data=st.data())
def test_row_order_changes_nothing(context, body, data):
    order = data.draw(st.permutations(range(len(body["y_true"]))))
    assert_same_scores(body, take_rows(body, order), context)


@given(
    body=class_requests | multilabel_requests(), names=st.permutations(["z", "10", "9", "", "猫"])
)
def test_class_names_change_nothing(context, body, names):
    new_name = dict(zip(body["labels"], names, strict=False))

    def rename(value):
        return list(map(rename, value)) if isinstance(value, list) else new_name[value]

    fields = body.keys() & {"labels", "y_true", "y_pred", "positive_label"}
    renamed = body | {field: rename(body[field]) for field in fields}
    assert_same_scores(body, renamed, context)


@given(body=label_requests())
def test_class_order_and_unused_classes_change_nothing(context, body):
    unused = "yak" if isinstance(body["labels"][0], str) else 99
    assert_same_scores(body, body | {"labels": [unused, *reversed(body["labels"])]}, context)


@given(body=any_requests, factor=st.sampled_from([1e-90, 1e-9, 0.1, 1, 3, 1e9, 1e90]))
def test_the_scale_of_weights_changes_nothing(context, body, factor):
    scaled = body | {"sample_weight": [weight * factor for weight in weights_of(body)]}
    assert_same_scores(body, scaled, context)


@given(body=any_requests)
def test_a_row_of_weight_zero_is_no_row(context, body):
    weights = weights_of(body)
    without = take_rows(body | {"sample_weight": weights}, [i for i, w in enumerate(weights) if w])
    padded = take_rows(body, [*range(len(weights)), 0, 0]) | {"sample_weight": [*weights, 0, 0]}
    others = body.get("labels", [-1e9, 1e9])[-2:]
    padded["y_true"][-2:] = [others, []] if isinstance(body["y_true"][0], list) else others
    first, second = score(without, context), score(padded, context)
    for field in ("n", "labels", "confusion_matrix", "scores", "per_class", "baseline"):
        assert first.get(field) == second.get(field)


@given(body=any_requests, data=st.data())
def test_a_whole_weight_scores_as_repeated_rows(context, body, data):
    repeats = [data.draw(st.integers(1, 3)) for _ in body["y_true"]]
    repeated = take_rows(body, [i for i, times in enumerate(repeats) for _ in range(times)])
    repeated.pop("sample_weight", None)
    assert_same_scores(body | {"sample_weight": repeats}, repeated, context)


@given(body=label_requests())
def test_a_matrix_scores_as_the_rows_behind_it(context, body):
    body = {name: value for name, value in body.items() if name != "sample_weight"}
    counted = {name: value for name, value in body.items() if name not in ("y_true", "y_pred")}
    counted["confusion_matrix"] = score(body, context)["confusion_matrix"]
    assert_same_scores(body, counted, context)


def assert_within_range(answer):
    for name, value in [*answer["scores"].items(), *answer.get("baseline", {}).items()]:
        if value is not None:
            assert METRICS[name].low <= value <= METRICS[name].high, name


@given(body=any_requests)
def test_every_score_is_within_its_declared_range(context, body):
    assert_within_range(score(body, context))


@pytest.mark.parametrize("shift", [0, 1], ids=["all right", "all wrong"])
def test_rounding_takes_no_extreme_score_out_of_its_range(context, shift):
    random = np.random.default_rng(0)
    for classes in [2, 12] * 75:
        truth = random.integers(classes, size=20)
        body = {
            "labels": list(range(classes)),
            "y_true": truth.tolist(),
            "y_proba": np.eye(classes)[(truth + shift) % classes].tolist(),
            "sample_weight": random.random(20).tolist(),
        }
        assert_within_range(score(body, context))


@given(body=any_requests)
def test_every_null_score_has_a_warning_that_names_it(context, body):
    answer = score(body, context)
    named = {warning.get("metric") for warning in answer["warnings"]}
    assert {name for name, value in answer["scores"].items() if value is None} <= named
