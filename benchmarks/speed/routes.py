"""The service against the one that a user would write, over loopback."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import orjson
import polars as pl
from numpy.testing import assert_allclose, assert_equal

from benchmarks.speed import servers
from benchmarks.speed.race import GROWTH, Growth, Race, best_seconds
from benchmarks.speed.servers import request

_ROWS, _REQUESTS = 1_000_000, 100
_NAMES = np.array(["bird", "cat", "dog", "fish", "horse"])
_BASELINE = "baseline service"
# Room for ten times the rows.
_LIMITS = {"max_body_bytes": 2**28, "max_cells": 10**9, "max_worker_bytes": 2**33}


def _labels(rows: int) -> dict[str, Any]:
    """Five classes, and four predictions in five copied from the truth."""
    random = np.random.default_rng(0)
    true, other = random.integers(len(_NAMES), size=(2, rows))
    return {"y_true": true, "y_pred": np.where(random.random(rows) < 0.8, true, other)}


def _integers(rows: int, path: str = "/metrics") -> bytes:
    return request(path, orjson.dumps(_labels(rows), option=orjson.OPT_SERIALIZE_NUMPY))


def _strings(rows: int, path: str = "/metrics") -> bytes:
    names = _NAMES.astype(object)
    return request(path, orjson.dumps({k: names[v].tolist() for k, v in _labels(rows).items()}))


def _arrow(rows: int) -> bytes:
    file = BytesIO()
    pl.DataFrame(_labels(rows)).write_ipc(file)
    path = "/metrics/file?y_true=y_true&y_pred=y_pred"
    return request(path, file.getvalue(), "application/octet-stream")


_LARGE: dict[str, Callable[[int], bytes]] = {
    "`/metrics`, integer labels, JSON": _integers,
    "`/metrics`, string labels, JSON": _strings,
    "`/metrics/file`, integer labels, Arrow": _arrow,
}


def _same_scores(ours: Any, theirs: Any) -> None:
    assert_equal(ours["confusion_matrix"], theirs["confusion_matrix"])
    for name in ("matthews_corrcoef", "cohen_kappa", "balanced_accuracy"):
        assert_allclose(ours["scores"][name], theirs[name], 1e-9)
    for name, reported in (("precision", "precision"), ("recall", "recall"), ("f1", "f1-score")):
        for average in ("macro", "weighted"):
            expected = theirs["report"][f"{average} avg"][reported]
            assert_allclose(ours["scores"][f"{name}_{average}"], expected, 1e-9)


def _same_predictions(ours: Any, theirs: Any) -> None:
    assert_equal(ours["predictions"], theirs["predictions"])
    # The two smooth variances differently, in the ninth digit.
    assert_allclose(ours["probabilities"], theirs["probabilities"], 1e-6)


def _nothing_to_compare(_ours: Any, _theirs: Any) -> None:
    """An empty route has no scores."""


def races() -> Iterator[Race]:
    with servers.scorefold() as ours, servers.peer() as theirs:

        def sides(to_us: bytes, to_them: bytes, times: int = 1) -> tuple[Any, Any]:
            return partial(ours.send, to_us, times), partial(theirs.send, to_them, times)

        work, small = "`/metrics`, 100 rows, 100 requests", _integers(100)
        pair = sides(small, _integers(100, "/integers"), _REQUESTS)
        yield Race(work, _BASELINE, None, *pair, _same_scores)
        pair = sides(small, request("/ready"), _REQUESTS)
        yield Race(work, "empty FastAPI route", 1 / 3, *pair, _nothing_to_compare)
        with servers.scorefold_with_a_key() as (locked, key):
            keyed = partial(locked.send, servers.with_key(small, key), _REQUESTS)
            bare = partial(ours.send, small, _REQUESTS)
            yield Race(f"{work}, stored key", "Scorefold, no key", 0.91, keyed, bare, assert_equal)

        integers, strings = _integers(_ROWS, "/integers"), _strings(_ROWS, "/strings")
        for work, target, to_us, to_them in (
            ("`/metrics`, 1M integer labels, JSON", 10, _integers(_ROWS), integers),
            ("`/metrics`, 1M string labels, JSON", 8, _strings(_ROWS), strings),
            ("`/metrics/file`, 1M integer labels, Arrow", 20, _arrow(_ROWS), integers),
        ):
            yield Race(work, _BASELINE, target, *sides(to_us, to_them), _same_scores)

        random = np.random.default_rng(0)
        y = random.integers(2, size=1000)
        rows = (random.normal(size=(1000, 20)) + 0.3 * y[:, None]).tolist()
        table = {"X": rows, "y": y.tolist()}
        theirs.send(request("/models", orjson.dumps(table)))
        model = {"name": "model", "estimator": {"algorithm": "nb"}}
        ours.send(request("/models", orjson.dumps(table | model)))
        row = request("/predict", orjson.dumps({"model": "model", "X": rows[:1]}))
        work, peer = "`/predict`, one row, 100 requests", "FastAPI round GaussianNB"
        yield Race(work, peer, 1, *sides(row, row, _REQUESTS), _same_predictions)


def growths() -> Iterator[tuple[Growth, int]]:
    """Each with the bytes of its larger request."""
    for work, build in _LARGE.items():
        seconds, peaks = [], []
        for rows in (_ROWS, GROWTH * _ROWS):
            message = build(rows)
            # A new server each time: a used one has freed memory to hand.
            with servers.scorefold(**_LIMITS) as server:
                server.send(build(20_000))
                peaks.append(server.peak_bytes_of(message))
                seconds += best_seconds(partial(server.send, message))
        yield Growth(work, _ROWS, (seconds[0], seconds[1]), (peaks[0], peaks[1])), len(message)
