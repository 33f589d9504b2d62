"""Tiny and extreme requests give a refusal or a coherent answer, and no numeric warning."""

import random
from contextlib import suppress

import pytest

from scorefold.compute.metrics.table import label_scores
from scorefold.errors import InvalidInputError
from scorefold.operations import COMPARE, FIND_THRESHOLD, SCORE
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.thresholds import ThresholdRequest

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SCORES = [[0.5], [0, 1], [0, 5e-324, 0.2, 0.7, 1], [-1e308, 0, 1e308], [i / 29 for i in range(30)]]
WEIGHTS = [None, None, [1e-100, 1, 1e100], [0, 1, 2], [1e100]]
GROUPS = [None, None, None, [0], [0, 1], range(9)]


def answers(workflow, schema, fields, context):
    """`fields(chance, column)` completes each request. Returns (request, answer) pairs."""
    chance, found = random.Random(0), []
    for _ in range(35):
        n = chance.choice([1, 2, 3, 5, 8, 20])

        def column(pools, n=n):
            pool = chance.choice(pools)
            return pool and chance.choices(pool, k=n)

        request = schema(
            y_true=column([[0, 1]] * 4 + [[0], [1]]),
            sample_weight=column(WEIGHTS),
            groups=column(GROUPS),
            confidence={"resamples": 100, "level": chance.choice([0.5, 0.95, 0.9999])},
            **fields(chance, column),
        )
        with suppress(InvalidInputError):
            found.append((request, workflow(request, context)))
    assert len(found) > 10
    assert not any(word in repr(answer) for _, answer in found for word in ("=nan", "=inf"))
    return found


def test_an_interval_holds_its_score(context):
    def fields(chance, column):
        return {"y_score": column(SCORES), "threshold": 0.5, "beta": chance.choice([1e-6, 1e6])}

    for _, answer in answers(SCORE, MetricsRequest, fields, context):
        for name, interval in answer.intervals.items():
            if interval.method != "none":
                assert interval.low - 1e-9 <= answer.scores[name] <= interval.high + 1e-9


def test_a_test_agrees_with_its_interval(context):
    def fields(chance, column):
        candidates = [{"name": n, "y_score": column(SCORES), "threshold": 0.5} for n in "ab"]
        return {"candidates": candidates, "metrics": ["roc_auc", "ks", "f1", "matthews_corrcoef"]}

    for request, answer in answers(COMPARE, CompareRequest, fields, context):
        for found in answer.comparisons:
            if found.test is not None:
                assert found.low <= found.difference <= found.high
                significant = found.p_value < 1 - request.confidence.level
                assert significant == (found.low > 0 or found.high < 0)


def test_a_threshold_keeps_its_constraint(context):
    def fields(chance, column):
        objective, metric = chance.choices(label_scores(), k=2)
        bound = {chance.choice(["min", "max"]): chance.choice([0, 0.3, 0.6, 1])}
        constraint = {"metric": metric, "on_interval": True, **bound}
        return {"y_score": column(SCORES), "objective": objective, "constraints": [constraint]}

    for request, answer in answers(FIND_THRESHOLD, ThresholdRequest, fields, context):
        if answer.feasible:
            (constraint,) = request.constraints
            interval = answer.intervals[constraint.metric]
            assert constraint.min is None or interval.low >= constraint.min - 1e-9
            assert constraint.max is None or interval.high <= constraint.max + 1e-9
