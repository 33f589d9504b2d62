"""A hundred million rows in a folder: beside ten million in memory, beside DuckDB, and on Dask.

Classes are balanced and scores all distinct, which leaves the most to sort. Each side has a fresh
process, whose peak is its memory, and finds the files in the system's cache. It has three turns,
or fewer once a minute has passed, and its best one counts.

`python -m benchmarks.speed.parts ROWS` runs it at another size.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import scorefold
from scorefold.context import Context
from scorefold.jobs.cluster_parts import Cluster
from scorefold.operations import SCORE
from scorefold.settings import Settings
from scorefold.sources import Parts
from scorefold.storage.places import Disk
from scorefold.tables.files.folder import open_folder
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.roles import Roles
from tests.dask_cluster import DaskCluster

ROLES = {"y_true": "truth", "y_score": "score"}
_ROWS_A_PART = 1_000_000
_TURNS, _SECONDS = 3, 60
_MOST_BYTES = 2e9
_AUC = """
    WITH steps AS (
        SELECT score, sum(truth)::DOUBLE AS positives, sum(1 - truth)::DOUBLE AS negatives
        FROM read_parquet($files) GROUP BY score
    ), swept AS (
        SELECT *, sum(negatives) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) AS reached
        FROM steps
    )
    SELECT sum(positives * (reached - negatives / 2)) / sum(positives) / sum(negatives) FROM swept
"""

Scores = dict[str, Any]


def predictions(rows: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    score = random.random(rows)
    return pa.table({"truth": (random.random(rows) < score).astype(np.int64), "score": score})


def write_folder(folder: Path, rows: int) -> Path:
    folder.mkdir()
    for part, start in enumerate(range(0, rows, _ROWS_A_PART)):
        table = predictions(min(_ROWS_A_PART, rows - start), part)
        parquet.write_table(table, folder / f"part-{part:05}.parquet")
    return folder


def _in_memory(rows: int) -> Callable[[], Scores]:
    truth, score = (column.to_numpy() for column in predictions(rows, 0).columns)
    return lambda: dict(scorefold.metrics(truth, y_score=score).scores)


def _by_parts(folder: Path, confidence: float | None = None) -> Callable[[], Scores]:
    score = partial(scorefold.metrics, "truth", y_score="score", confidence=confidence)
    return lambda: dict(score(data=folder).scores)


def _duckdb(folder: Path) -> Callable[[], Scores]:
    import duckdb

    spill = str(folder.with_name("spill"))
    database = duckdb.connect(config={"memory_limit": "2GB", "temp_directory": spill})
    files = {"files": f"{folder}/*.parquet"}
    return lambda: {"roc_auc": database.execute(_AUC, files).fetchall()[0][0]}


def _on_dask(folder: Path, address: str) -> Callable[[], Scores]:
    context = Context(Settings.model_construct()).but(mapper=partial(Cluster, address))

    def score() -> Scores:
        opened = open_folder(Disk(str(folder)))
        return dict(
            SCORE(
                MetricsRequest(), context, Parts(opened, roles=Roles.model_validate(ROLES))
            ).scores
        )

    return score


@dataclass(frozen=True)
class _Run:
    seconds: float
    peak_bytes: int
    scores: Scores


def _turns(prepare: Callable[..., Callable[[], Scores]], *arguments: Any) -> _Run:
    work, taken = prepare(*arguments), list[float]()
    while len(taken) < _TURNS and sum(taken) < _SECONDS:
        start = perf_counter()
        scores = work()
        taken.append(perf_counter() - start)
    # `getrusage` would also count the parent's peak.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return _Run(min(taken), 1024 * int(peak), scores)


def _measure(prepare: Callable[..., Callable[[], Scores]], *arguments: Any) -> _Run:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_turns, prepare, *arguments).result()


def _row(work: str, run: _Run, found: str, target: str, is_met: bool) -> tuple[str, ...]:
    return work, f"{run.seconds:.1f} s", found, target + ("" if is_met else ", **missed**")


def _agree(ours: _Run, other: _Run) -> None:
    if any(abs(ours.scores[name] - value) > 1e-9 for name, value in other.scores.items()):
        raise RuntimeError(f"The answers differ: {ours.scores} and {other.scores}.")


def results(rows: int = 100_000_000) -> Iterator[tuple[str, ...]]:
    yield "work", "time", "measured", "target"
    with ExitStack() as stack:
        folder = write_folder(Path(stack.enter_context(TemporaryDirectory()), "parts"), rows)
        ours = _measure(_by_parts, folder)
        work, peak = f"all scores of {rows:,} rows in a folder", ours.peak_bytes
        yield _row(work, ours, f"a peak of {peak / 1e9:.2f} GB", "2 GB", peak < _MOST_BYTES)

        sure = _measure(_by_parts, folder, 0.95)
        _agree(ours, sure)
        ratio, peak = sure.seconds / ours.seconds, sure.peak_bytes
        found = f"{ratio:.2f}x as long, and a peak of {peak / 1e9:.2f} GB"
        is_met = ratio <= 2 and peak < _MOST_BYTES
        yield _row("the same with every interval", sure, found, "2x and 2 GB", is_met)

        held = _measure(_in_memory, rows // 10)
        ratio = ours.seconds / (10 * held.seconds)
        found = f"a row of the folder takes {ratio:.2f}x as long"
        yield _row(f"the same of {rows // 10:,} rows in arrays", held, found, "2x", ratio <= 2)

        cluster = DaskCluster(workers=1)
        with ExitStack() as running:
            running.callback(cluster.stop)
            one = _measure(_on_dask, folder, cluster.address)
            cluster.add_worker()
            two = _measure(_on_dask, folder, cluster.address)
        _agree(ours, one)
        _agree(ours, two)
        yield _row(
            "the folder on one Dask worker of one thread", one, "the same scores", "none", True
        )
        ratio = one.seconds / two.seconds
        yield _row("on two such workers", two, f"{ratio:.2f}x as fast as one", "1.5x", ratio >= 1.5)

        peer = _measure(_duckdb, folder)
        _agree(ours, peer)
        ratio = peer.seconds / ours.seconds
        work = (
            f"DuckDB's exact AUC alone, capped at 2 GB (a peak of {peer.peak_bytes / 1e9:.2f} GB)"
        )
        yield _row(work, peer, f"the folder's scores are {ratio:.2f}x as fast", "5x", ratio >= 5)


if __name__ == "__main__":
    for row in results(*map(int, sys.argv[1:])):
        print(f"| {' | '.join(row)} |", flush=True)
