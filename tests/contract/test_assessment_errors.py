"""Refusals and limits of curves, slices, gates and the other tasks; and odd requests at random."""

import json
import random

import pytest

from scorefold.compute.metrics.table import METRICS
from tests.contract.calls import post, problem, refused
from tests.contract.samples import locations

LABELS = {"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}
SCORES = {"y_true": [0, 1, 1], "y_score": [0.1, 0.9, 0.4]}
PROBA = {"y_true": [0, 1], "y_proba": [[0.9, 0.1], [0.2, 0.8]]}
MATRIX = {"confusion_matrix": [[3, 1], [0, 4]], "labels": [0, 1]}
SETS = {"y_true": [["a"], [], ["a", "b"]], "y_pred": [["b"], ["a"], []]}
SLICED = LABELS | {"slices": {"a": [1, 1, 2], "b": [1, 2, 2]}}
REGRESSION, MULTILABEL = "/metrics/regression", "/metrics/multilabel"


def sliced(values):
    return LABELS | {"slices": {"s": values}}


def crossed(*crosses):
    return SLICED | {"cross_slices": list(crosses)}


def gated(metric="f1", **gate):
    return LABELS | {"gates": [{"metric": metric, **gate}]}


# Each is a body, its error's code, and its location.
BAD = {
    "/metrics": [
        (LABELS | {"beta": 0}, "invalid_field", ["beta"]),
        (PROBA | {"top_k": 0}, "invalid_field", ["top_k"]),
        (PROBA | {"top_k": 3}, "out_of_range", ["top_k"]),
        (SCORES | {"top_k": 1}, "no_effect", ["top_k"]),
        (LABELS | {"curves": True}, "no_effect", ["curves"]),
        (MATRIX | {"curves": True}, "no_effect", ["curves"]),
        (SCORES | {"curve_points": 9}, "no_effect", ["curve_points"]),
        (SCORES | {"curves": True, "curve_points": 1}, "invalid_field", ["curve_points"]),
        (LABELS | {"groups": [1, 2, 3]}, "no_effect", ["groups"]),
        (MATRIX | {"slices": {"s": [1]}}, "no_effect", ["slices"]),
        (sliced("abc"), "invalid_field", ["slices", "s"]),
        (sliced([1, 2]), "length_mismatch", ["slices", "s"]),
        (sliced([None, 1, 0.5]), "invalid_label", ["slices", "s", 2]),
        (sliced([None, [], 1]), "invalid_label", ["slices", "s", 1]),
        (sliced(["a", None, 1]), "mixed_label_types", ["slices", "s", 2]),
        (sliced([True, 1, 2]), "mixed_label_types", ["slices", "s", 2]),
        (sliced(["a", "b" * 501, "c"]), "invalid_label", ["slices", "s", 1]),
        (LABELS | {"slices": {"s" * 501: [1, 2, 3]}}, "invalid_field", ["slices"]),
        (crossed(["a"]), "invalid_field", ["cross_slices", 0]),
        (crossed(["a", "b", "a"]), "invalid_field", ["cross_slices", 0]),
        (crossed(list("abcdefghijk")), "invalid_field", ["cross_slices", 0]),
        (crossed(["a", "b"], ["a", "b"]), "invalid_field", ["cross_slices", 1]),
        (crossed(["a", "c"]), "unknown_slice", ["cross_slices", 0]),
        (LABELS | {"gates": []}, "invalid_field", ["gates"]),
        (gated(), "invalid_field", ["gates", 0]),
        (gated(min=0.9, max=0.1), "invalid_field", ["gates", 0]),
        (gated(min=90), "out_of_range", ["gates", 0, "min"]),
        (gated(min=0.5, slice="s"), "unknown_slice", ["gates", 0, "slice"]),
        (gated("f2", min=0.5), "unknown_metric", ["gates", 0, "metric"]),
        (gated("roc_auc", min=0.5), "unknown_metric", ["gates", 0, "metric"]),
        (gated("fbeta", min=0.5), "unknown_metric", ["gates", 0, "metric"]),
    ],
    REGRESSION: [
        ({"y_true": [], "y_pred": []}, "empty_input", ["y_true"]),
        (LABELS | {"y_pred": [1]}, "length_mismatch", ["y_pred"]),
        (LABELS | {"y_pred": [1, None, 2]}, "not_a_number", ["y_pred", 1]),
        (LABELS | {"y_true": [1, 2, True]}, "not_a_number", ["y_true", 2]),
        (LABELS | {"y_true": [1, -1e51, 2]}, "out_of_range", ["y_true", 1]),
        (LABELS | {"beta": 2}, "unknown_field", ["beta"]),
        (gated(min=0.5), "unknown_metric", ["gates", 0, "metric"]),
    ],
    MULTILABEL: [
        (LABELS, "not_a_row", ["y_true", 0]),
        (SETS | {"y_pred": [[]]}, "length_mismatch", ["y_pred"]),
        ({"y_true": [[]], "y_pred": [[]]}, "empty_input", ["y_true"]),
        (
            {"y_true": [[], [1]], "y_pred": [[], []], "sample_weight": [1, 0]},
            "empty_input",
            ["y_true"],
        ),
        (SETS | {"y_pred": [["a"], [], ["b", None]]}, "invalid_label", ["y_pred", 2, 1]),
        (SETS | {"y_pred": [[], [], [1]]}, "mixed_label_types", ["y_pred", 2, 0]),
        (SETS | {"labels": ["a"]}, "unknown_label", ["y_true", 2, 1]),
        ({"y_true": [[1], [0, 1, 0]], "y_pred": [[], []]}, "duplicate_label", ["y_true", 1]),
    ],
}


@pytest.mark.parametrize(
    ("path", "body", "code", "loc"), [(path, *case) for path in BAD for case in BAD[path]]
)
def test_a_bad_request_is_told_what_and_where(client, path, body, code, loc):
    found = refused(client, path, body)
    assert (found["code"], locations(found)) == (code, [["body", *loc]])


def test_each_limit_names_its_setting_and_field(start_server):
    limits = {"slices": 5, "resamples": 200, "cells": 2000, "answer_values": 2200, "work": 30_000}
    client = start_server(**{f"max_{name}": limit for name, limit in limits.items()}).client

    def rows(n, **more):
        return {"y_true": [0, 1] * (n // 2), "y_score": [i / n for i in range(n)], **more}

    post(client, "/metrics", SLICED)
    for path, body, setting, loc in [
        ("/metrics", rows(6, slices={"s": list(range(6))}), "SLICES", ["slices"]),
        ("/metrics", crossed(["a", "b"]), "SLICES", ["cross_slices"]),
        ("/metrics", rows(6, slices={"s": [0, 0, 1, 2, 3, 4]}), "ANSWER_VALUES", ["slices"]),
        ("/metrics", rows(402), "CELLS", ["y_true"]),
        (
            "/metrics",
            rows(
                400,
                slices={name: [0] * 400 for name in "abc"},
                cross_slices=[["a", "b"], ["a", "c"], ["b", "c"]],
            ),
            "CELLS",
            ["slices"],
        ),
        ("/metrics", rows(126, curves=True), "CELLS", ["y_true"]),
        ("/metrics", rows(400, slices={"s": [0] * 400}), "WORK", ["slices"]),
        (
            "/metrics",
            {"y_true": [0, 1, 2] * 30, "y_proba": [[0.5, 0.3, 0.2]] * 90, "curves": True},
            "ANSWER_VALUES",
            ["curve_points"],
        ),
        ("/metrics", rows(4, confidence={}), "RESAMPLES", ["confidence", "resamples"]),
        ("/metrics", SLICED | {"confidence": {"resamples": 200}}, "WORK", ["confidence"]),
        (REGRESSION, {"y_true": [1] * 167, "y_pred": [1] * 167}, "CELLS", ["y_true"]),
        (MULTILABEL, {"y_true": [[1]] * 126, "y_pred": [[1]] * 126}, "CELLS", ["y_true"]),
    ]:
        found = refused(client, path, body)
        assert (found["code"], locations(found)) == ("limit_exceeded", [["body", *loc]])
        assert f"SCOREFOLD_MAX_{setting}" in found["detail"]


def odd_request(draw):
    n = draw.choice([1, 2, 3, 5, 40])

    def column(*values):
        return draw.choices(draw.sample(values, draw.randint(1, len(values))), k=n)

    numbers = (0, -0.0, 5e-324, 1e-160, 0.1, 1, 1 + 2e-16, -1e50, 1e50)
    sets = ([], ["a"], ["b"], ["c", "a"])
    curves = {"curves": True, "curve_points": draw.choice([2, 3, 10**18])}
    proba = column([1, 0, 0], [0.5, 0.5, 0], [5e-324, 0.02, 1], [1 / 3] * 3)
    path, metric, body = draw.choice(
        [
            (
                "/metrics",
                "f1",
                {"y_true": column(0, 1), "y_score": column(*numbers, 1e308, -1e308)} | curves,
            ),
            (
                "/metrics",
                "ece",
                {"y_true": column(0, 1), "y_score": column(0, 5e-324, 0.5, 1)} | curves,
            ),
            (
                "/metrics",
                "top_k_accuracy",
                {
                    "y_true": column(0, 1, 2),
                    "y_proba": proba,
                    "labels": [0, 1, 2],
                    "top_k": draw.randint(1, 3),
                }
                | curves,
            ),
            (MULTILABEL, "f1_macro", {"y_true": column(*sets), "y_pred": column(*sets)}),
            (REGRESSION, "r2", {"y_true": column(*numbers), "y_pred": column(*numbers)}),
        ]
    )
    options = {
        "sample_weight": column(0, 1e-100, 0.1, 1, 1e100),
        "confidence": {"resamples": 100, "level": draw.choice([0.5, 0.9999])},
        "slices": {"s": column(None, "", "a")},
    }
    if path != REGRESSION:
        options["beta"] = draw.choice([1e-6, 1e6])
        options["zero_division"] = draw.choice(["one", "skip"])
    body |= {name: value for name, value in options.items() if draw.random() < 0.5}
    if "confidence" in body and draw.random() < 0.5:
        body["groups"] = column(0, 1, 2)
    gate = {"metric": metric, "min": 0.5, "on_interval": "confidence" in body}
    return path, body | {"gates": [gate | {"slice": "s" if "slices" in body else None}]}


def check_odd_request(client, seed):
    path, body = odd_request(random.Random(seed))
    response = client.post(path, json=body)
    if response.status_code != 200:
        assert problem(response)["code"] == "empty_input", seed
        return
    answer = json.loads(response.text, parse_constant=pytest.fail)
    for part in [answer, *answer.get("slices", [])]:
        explained = {warning.get("metric") or warning["code"] for warning in part["warnings"]}
        for name, value in part["scores"].items():
            if value is None:
                assert explained & {name, "no_threshold"}, (seed, name)
                continue
            assert METRICS[name].low <= value <= METRICS[name].high, (seed, name)
            bounds = part.get("intervals", {}).get(name)
            if bounds and None not in bounds.values():
                assert bounds["low"] - 1e-12 <= value <= bounds["high"] + 1e-12, (seed, name)
    for curves in answer.get("curves", []):
        for name in ("precision_recall", "lift", "calibration"):
            assert all(None not in values for values in (curves[name] or {}).values()), seed
    assert all(gap["gap"] is not None for gap in answer.get("slice_gaps", [])), seed


def test_odd_requests_get_finite_scores_or_a_reason(client):
    # The last two take brier_score and hamming_loss to the top of their ranges.
    for seed in [*range(150), 283, 260]:
        check_odd_request(client, seed)
