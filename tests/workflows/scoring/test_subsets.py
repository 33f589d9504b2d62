"""Parts that are scored together come out as each would alone."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorefold.compute.metrics.batches import plan_batches
from scorefold.compute.metrics.rows import Predictions
from scorefold.tables.labels import Classes
from scorefold.workflows.scoring.metrics import score_rows
from scorefold.workflows.scoring.subsets import score_each, score_subsets


def _labels(random, n, n_classes):
    true, guess = random.integers(n_classes, size=(2, n))
    predicted = np.where(random.random(n) < 0.3, guess, true)
    return Predictions(n_classes=n_classes, true=true, predicted=predicted)


def _members(random, sizes):
    return np.split(random.permutation(sum(sizes)), np.cumsum(sizes)[:-1])


@st.composite
def _parted_rows(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    sizes = draw(st.lists(st.sampled_from([1, 2, 3, 8, 31, 60, 1100]), min_size=2, max_size=8))
    n, n_classes = sum(sizes), draw(st.sampled_from([2, 2, 3, 5, 25]))
    members = _members(random, sizes)
    rows = replace(
        _labels(random, n, n_classes),
        positive=draw(st.sampled_from([None, 0, 1])),
        zero_division=draw(st.sampled_from([0.0, 1.0, np.nan])),
        beta=draw(st.sampled_from([None, 2.0])),
        groups=random.integers(40, size=n) if draw(st.booleans()) else None,
    )
    if draw(st.booleans()):
        weights = random.random(n) + 0.01
        weights[members[0]] *= draw(st.sampled_from([1, 1e-200]))
        rows = replace(rows, weights=weights)
    # Few distinct odds make for ties.
    odds = random.integers(1, draw(st.sampled_from([3, 1000])), size=(n, n_classes))
    output = draw(st.sampled_from(["labels", "probabilities", "margins"]))
    if output == "probabilities":
        shares = odds / odds.sum(1, keepdims=True)
        ranking = shares if rows.focus is None else shares[:, rows.focus]
        top_k = draw(st.sampled_from([None, 1, 2]))
        rows = replace(rows, probabilities=shares, ranking=ranking, top_k=top_k)
    elif output == "margins" and n_classes == 2:
        rows = replace(rows, predicted=None, ranking=odds[:, 0] - 2.0)
    return rows, Classes(list(range(n_classes)), rows.positive), members


@settings(max_examples=150)
@given(_parted_rows(), st.booleans())
def test_each_part_equals_its_rows_scored_alone(parted, matrices):
    rows, classes, members = parted
    together = score_subsets(rows, classes, members, None, matrices=matrices)
    each = score_each(rows, partial(score_rows, classes=classes), members, None)
    for part, alone in zip(together, each, strict=True):
        assert list(part.scores) == list(part.values) == list(alone.scores)
        assert part.scores == pytest.approx(alone.scores, abs=1e-12)
        assert part.values == pytest.approx(alone.values, abs=1e-12, nan_ok=True)
        assert (part.n, part.too_small, part.warnings) == (alone.n, alone.too_small, alone.warnings)
        # As text, where 1 is not 1.0.
        assert repr(part.confusion_matrix) == repr(alone.confusion_matrix if matrices else None)


def test_small_parts_share_a_batch_and_are_not_padded_to_a_large_one():
    rows = replace(_labels(np.random.default_rng(0), 1, 2), ranking=np.zeros(1))
    batches = plan_batches(rows, [1_000_000] + [10] * 999, matrices=True)
    assert list(batches) == [list(range(1, 1000)), [0]]


def test_many_classes_take_little_memory_without_matrices():
    random, classes = np.random.default_rng(0), Classes(list(range(2000)), None)
    rows, members = _labels(random, 1000, len(classes)), _members(random, [10] * 100)
    tracemalloc.start()
    try:
        score_subsets(rows, classes, members, None, matrices=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * len(classes) ** 2, "as much as one matrix"
