"""A slice is its rows sent alone."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, log_loss

from tests.contract.calls import post, warning_codes

N = 240
random = np.random.default_rng(0)
TRUTH, PROBA = random.integers(3, size=N), random.dirichlet(np.ones(3), N)
SLICES = {
    "region": [["south", "north", None][i] for i in random.integers(3, size=N)],
    "vip": (random.random(N) < 0.5).tolist(),
}
BINARY = {"y_true": (TRUTH == 0).tolist(), "y_score": PROBA[:, 0].tolist()}
SETS = [[np.flatnonzero(row).tolist() for row in random.random((N, 3)) < 0.4] for _ in range(2)]
# Each is a route, its columns, and its other fields.
TASKS = {
    "binary": ("/metrics", BINARY, {"beta": 2}),
    "classes": ("/metrics", {"y_true": TRUTH.tolist(), "y_proba": PROBA.tolist()}, {"top_k": 2}),
    "multilabel": ("/metrics/multilabel", {"y_true": SETS[0], "y_pred": SETS[1]}, {}),
    "regression": (
        "/metrics/regression",
        {"y_true": TRUTH.tolist(), "y_pred": BINARY["y_score"]},
        {},
    ),
}
SAMPLING = {
    "sample_weight": random.integers(0, 4, N).tolist(),
    "groups": random.integers(150, size=N).tolist(),
}


@pytest.mark.parametrize("sampling", [{}, SAMPLING], ids=["plain", "weights and groups"])
@pytest.mark.parametrize("task", TASKS)
def test_a_slice_is_its_rows_sent_alone(client, task, sampling):
    path, columns, options = TASKS[task]
    columns, options = columns | sampling, options | {"confidence": {"resamples": 100}}
    sliced = {"slices": SLICES, "cross_slices": [["region", "vip"]]}
    answer = post(client, path, columns | options | sliced)
    regions, flags = ["north", "south", None], [False, True]
    assert [(part["name"], part["value"]) for part in answer["slices"]] == [
        *(("region", region) for region in regions),
        *(("vip", flag) for flag in flags),
        *(("region x vip", [region, flag]) for region in regions for flag in flags),
    ]
    values = SLICES | {"region x vip": list(map(list, zip(*SLICES.values(), strict=True)))}
    for part in answer["slices"][::2]:
        rows = [i for i in range(N) if values[part["name"]][i] == part["value"]]
        own = {field: [column[i] for i in rows] for field, column in columns.items()}
        alone = post(client, path, own | options)
        for field in ("n", "confusion_matrix", "scores", "intervals"):
            assert part[field] == alone.get(field), field


def test_a_slice_keeps_every_class_and_a_value_of_weight_zero_is_no_slice(client):
    body = {"y_true": ["a", "b", "c"], "y_pred": ["a", "c", "c"], "sample_weight": [1, 2, 0]}
    answer = post(client, "/metrics", body | {"slices": {"s": [10, 9, 8], "t": [None] * 3}})
    assert [part["value"] for part in answer["slices"]] == [9, 10, None]
    assert answer["slices"][0]["confusion_matrix"] == [[0, 0, 0], [0, 0, 2], [0, 0, 0]]


@pytest.mark.parametrize(
    ("metric", "oracle", "sign"),
    [("f1", lambda y, p: f1_score(y, p >= 0.5), 1), ("log_loss", log_loss, -1)],
)
def test_the_gap_is_between_the_best_and_worst_slices_large_enough(client, metric, oracle, sign):
    names = np.array(["tiny"] * 3 + ["a", "b", "c"] * 79)
    truth, scores = TRUTH == 0, np.append(TRUTH[:3] != 0, PROBA[3:, 0])
    body = {"y_true": truth.tolist(), "y_score": scores.tolist(), "slices": {"s": names.tolist()}}
    answer = post(client, "/metrics", body)
    goodness = {name: sign * oracle(truth[names == name], scores[names == name]) for name in "abc"}
    worst, _, best = sorted(goodness, key=goodness.get)
    [gap] = [gap for gap in answer["slice_gaps"] if gap["metric"] == metric]
    width = pytest.approx(goodness[best] - goodness[worst])
    assert gap == {"name": "s", "metric": metric, "gap": width, "best": best, "worst": worst}


@pytest.mark.parametrize(
    ("positives", "negatives", "more", "too_small"),
    [
        (5, 25, {}, False),
        (5, 25, {"sample_weight": [0.1] * 30}, False),
        (5, 24, {}, True),
        (4, 90, {}, True),
        (90, 4, {}, True),
        (20, 20, {"sample_weight": [50] + [1] * 39}, True),
        (20, 20, {"groups": list(range(20)) * 2, "confidence": {"resamples": 100}}, True),
    ],
)
def test_a_slice_too_small_to_judge_says_so(client, positives, negatives, more, too_small):
    truth = [1] * positives + [0] * negatives
    body = {"y_true": truth, "y_pred": truth, "slices": {"s": ["a"] * len(truth)}}
    answer = post(client, "/metrics", body | more)
    [part] = answer["slices"]
    assert part["too_small"] is too_small
    assert ("small_slice" in warning_codes(part)) is too_small
    assert ("small_slice" in warning_codes(answer)) is too_small
