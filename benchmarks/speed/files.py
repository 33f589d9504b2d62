"""Text files and wide datasets, over loopback."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import orjson
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose, assert_equal
from sklearn import metrics

from benchmarks.speed import servers
from benchmarks.speed.race import Race, best_seconds
from benchmarks.speed.servers import request

_ROWS, _WIDE = 2_000_000, 2_000
_CITIES = np.array(["Paris", "Berlin", "Lisbon", "Madrid"])
_SCORING = "/metrics/file?y_true=truth&y_score=score"


def _csv(rows: int, note: str | None = None) -> bytes:
    random, file = np.random.default_rng(0), BytesIO()
    truth = (random.random(rows) < 0.3).astype(int)
    score = (1 / (1 + np.exp(1 - 2 * truth - random.normal(size=rows)))).round(5)
    columns = {"id": np.arange(rows), "truth": truth, "score": score}
    frame = pl.DataFrame(columns | {"city": _CITIES[random.integers(len(_CITIES), size=rows)]})
    (frame if note is None else frame.with_columns(note=pl.lit(note))).write_csv(file)
    return file.getvalue()


def _with_pandas(path: Path) -> dict[str, float]:
    frame = pd.read_csv(path)
    truth, score = frame["truth"], frame["score"]
    return {
        "accuracy": metrics.accuracy_score(truth, score >= 0.5),
        "f1": metrics.f1_score(truth, score >= 0.5),
        "roc_auc": metrics.roc_auc_score(truth, score),
        "average_precision": metrics.average_precision_score(truth, score),
        "log_loss": metrics.log_loss(truth, score),
    }


def _same_scores(ours: Any, theirs: dict[str, float]) -> None:
    assert_allclose([ours["scores"][name] for name in theirs], list(theirs.values()), 1e-9)


def _wide_requests(server: servers.Server, width: int) -> tuple[bytes, bytes]:
    """Cross-validating 20 rows: as a stored dataset, and as JSON."""
    X, y = np.random.default_rng(0).normal(size=(20, width)).round(4), np.arange(20) % 2
    content = pl.DataFrame(X).with_columns(y=y).write_csv().encode()
    dataset = {"id": server.send(request("/datasets", content, "text/csv"))["id"], "target": "y"}
    bodies = {"dataset": dataset}, {"X": X.tolist(), "y": y.tolist()}
    stored, inline = (request("/cv", orjson.dumps(body)) for body in bodies)
    return stored, inline


def races() -> Iterator[Race]:
    with servers.scorefold() as server, TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        path.write_bytes(content := _csv(_ROWS))
        yield Race(
            f"`/metrics/file`, CSV of 2M rows, {len(content) / 1e6:.0f} MB",
            "pandas and five scikit-learn calls",
            4,
            partial(server.send, request(_SCORING, content, "text/csv")),
            partial(_with_pandas, path),
            _same_scores,
        )
        stored, inline = _wide_requests(server, _WIDE)
        yield Race(
            "`/cv`, a dataset of 20 x 2,000",
            "the same as JSON",
            1 / 3,
            partial(server.send, stored),
            partial(server.send, inline),
            lambda ours, theirs: assert_equal(ours["mean"], theirs["mean"]),
        )


def costs() -> Iterator[tuple[str, float, str]]:
    """Work, its seconds, and its memory."""
    for rows, note in ((_ROWS, None), (5 * _ROWS, "an unused note on this row " * 3)):
        content = _csv(rows, note)
        message = request(_SCORING, content, "text/csv")
        # A new server each time: a used one has freed memory to hand.
        with servers.scorefold() as server:
            server.send(request(_SCORING, _csv(20_000), "text/csv"))
            started, peak = perf_counter(), server.peak_bytes_of(message)
            yield (
                f"`/metrics/file`, CSV of {rows:,} rows, {len(content) / 1e6:,.0f} MB, once",
                perf_counter() - started,
                f"{peak / 1e6:,.0f} MB, {peak / len(content):.1f} files",
            )
    with servers.scorefold() as server:
        for width in (_WIDE // 2, 5 * _WIDE):
            stored, _ = _wide_requests(server, width)
            (seconds,) = best_seconds(partial(server.send, stored))
            yield f"`/cv`, a dataset of 20 x {width:,}", seconds, ""
