"""Searching for weak slices, beside SliceLine, and scoring many slices that are given."""

import json
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from numpy.testing import assert_equal
from sliceline.slicefinder import Slicefinder

from benchmarks.speed import labels, servers
from benchmarks.speed.race import GROWTH, Growth, Race, best_seconds
from scorefold.compute.arrays import Bools, Floats
from scorefold.workflows.scoring import subsets

_ROWS, _FEATURES, _BINS = 100_000, 20, 5
_PLANTED = (3, 11)
_SEARCH = "`/metrics/weak-slices/file`, 20 features, Parquet"


def _rows(rows: int) -> tuple[Floats, Bools]:
    """Uniform features, and errors: 35% where two are in their top fifth, and otherwise 10%."""
    random = np.random.default_rng(0)
    X = random.random((rows, _FEATURES))
    return X, random.random(rows) < np.where((X[:, _PLANTED] >= 0.8).all(1), 0.35, 0.1)


def _search_request(X: Floats, wrong: Bools) -> bytes:
    true, file = np.random.default_rng(1).integers(2, size=len(X)), BytesIO()
    columns = {f"x{index}": column for index, column in enumerate(X.T)}
    pl.DataFrame(columns | {"y_true": true, "y_pred": true ^ wrong}).write_parquet(file)
    path = "/metrics/weak-slices/file?y_true=y_true&y_pred=y_pred"
    return servers.request(path, file.getvalue(), "application/octet-stream")


def _is_planted(answer: Any) -> None:
    found = [(each["feature"], each["min"]) for each in answer["slices"][0]["conditions"]]
    assert_equal(found, [(f"x{index}", 0.8) for index in _PLANTED])


def _both_find_it(ours: Any, theirs: Slicefinder) -> None:
    _is_planted(ours)
    found = {index: value for index, value in enumerate(theirs.top_slices_[0]) if value is not None}
    assert_equal(found, dict.fromkeys(_PLANTED, _BINS - 1))


def _same_answer(ours: str, theirs: str) -> None:
    """Sums taken in another order differ in their last digits."""
    first, second = (
        json.loads(each, parse_float=lambda text: float(f"{float(text):.7g}"))
        for each in (ours, theirs)
    )
    assert first == second


def races() -> Iterator[Race]:
    X, wrong = _rows(_ROWS)
    # It takes categories alone. At its default alpha, 0.6, it finds no slice as small as this one.
    peer = Slicefinder(alpha=0.95, k=10, max_l=2, min_sup=0.01, verbose=False)
    with servers.scorefold() as server:
        yield Race(
            f"{_SEARCH}, 100k rows",
            "sliceline",
            5,
            partial(server.send, _search_request(X, wrong)),
            partial(peer.fit, (X * _BINS).astype(int), wrong.astype(float)),
            _both_find_it,
        )

    batched = labels.sliced_request()

    def one_by_one() -> str:
        def singly(_rows: Any, sizes: list[int], **_options: Any) -> list[list[int]]:
            return [[index] for index in range(len(sizes))]

        with patch.object(subsets, "plan_batches", singly):
            return batched()

    work, baseline = "scoring 1,000 slices, 100k rows", "Scorefold, one slice at a time"
    yield Race(work, baseline, 5, batched, one_by_one, _same_answer)


def growth() -> Growth:
    """Within the default limits."""
    seconds, peaks = [], []
    for rows in (_ROWS, GROWTH * _ROWS):
        message = _search_request(*_rows(rows))
        # A new server each time: a used one has freed memory to hand.
        with servers.scorefold() as server:
            server.send(_search_request(*_rows(5_000)))
            peaks.append(server.peak_bytes_of(message))
            _is_planted(server.send(message))
            seconds += best_seconds(partial(server.send, message))
    return Growth(_SEARCH, _ROWS, (seconds[0], seconds[1]), (peaks[0], peaks[1]))
