"""What keeping runs costs, beside scoring the same rows and keeping nothing.

Both sides start from the bytes that were sent, and are timed in CPU seconds of this process.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import orjson
import polars as pl

from benchmarks.speed.race import best_seconds
from scorefold.context import Context
from scorefold.operations import SCORE, OnRows, adding_to
from scorefold.settings import Settings
from scorefold.sources import Files
from scorefold.workflows.evaluations.leaderboard import leaderboard
from scorefold.workflows.evaluations.registry import list_runs
from scorefold_schemas.evaluations import LeaderboardQuery, RunQuery
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.roles import Roles

_best = partial(best_seconds, clock=process_time)


class Cost(NamedTuple):
    """`most` is the target for `seconds` over `beside_seconds`."""

    work: str
    beside: str
    seconds: float
    beside_seconds: float
    most: float | None


def _rows(count: int, version: int = 0, *, text_ids: bool = False) -> pl.DataFrame:
    """Two classes, and versions whose scores share most of their noise."""
    shared, own = np.random.default_rng(0), np.random.default_rng(version + 1)
    true = (shared.random(count) < 0.3).astype(int)
    logits = 2 * true - 1.5 + shared.normal(size=count) + 0.3 * own.normal(size=count)
    frame = pl.DataFrame({"y_true": true, "y_score": 1 / (1 + np.exp(-logits))})
    ids = pl.Series(shared.permutation(count))
    return frame.with_columns(ids="customer-" + ids.cast(pl.String) if text_ids else ids)


def _sent(
    operation: OnRows[Any, Any], frame: pl.DataFrame, form: str, context: Context, **options: Any
) -> Callable[[], Any]:
    if form == "JSON":
        body = orjson.dumps(frame.to_dict(as_series=False) | options)
        return lambda: operation(operation.request.model_validate(orjson.loads(body)), context)
    path = context.settings.data_dir / f"{operation.name}-{frame.width}-{len(options)}.{form}"
    (frame.write_csv if form == "CSV" else frame.write_parquet)(path)
    roles = Roles.model_validate({name: name for name in frame.columns})
    request = operation.request.model_validate(options)
    return lambda: operation(request, context, Files(path, ReadOptions(), roles=roles))


def _saving(context: Context) -> Iterator[Cost]:
    def save_and_delete(save: Callable[[], Any]) -> None:
        save()
        context.evaluations.delete("saved")

    for form in ("JSON", "CSV", "Parquet"):
        for ids in ("no", "integer", "text"):
            frame = _rows(1_000_000, text_ids=ids == "text")
            bare = frame.drop("ids")
            save = _sent(adding_to("saved"), bare if ids == "no" else frame, form, context)
            seconds = _best(partial(save_and_delete, save), _sent(SCORE, bare, form, context))
            work = f"saving a million rows, {form}, {ids} ids"
            yield Cost(work, "scoring them", seconds[0], seconds[1], 2)
        # A run always has intervals in its history, which scoring alone does not find.
        [assessing] = _best(_sent(SCORE, bare, form, context, confidence={}))
        yield Cost("the same", "scoring them with `confidence`", seconds[0], assessing, None)


def _history(context: Context) -> Iterator[Cost]:
    add = _sent(adding_to("long"), _rows(100), "JSON", context)
    for _ in range(1000):
        add()
    # So that it cannot have read a row.
    rmtree(context.settings.data_dir / "datasets")
    listing = partial(list_runs, "long", RunQuery(limit=1000), context)
    assert len(listing().items) == 1000
    listed, added = _best(lambda: listing().model_dump_json(), add)
    yield Cost(
        "listing 1,000 runs whose files are gone", "adding one of 100 rows", listed, added, None
    )


def _ranking(context: Context) -> Iterator[Cost]:
    frames = [_rows(100_000, version) for version in range(50)]
    for frame in frames:
        _sent(adding_to("ranked"), frame, "Parquet", context)()
    scorings = [_sent(SCORE, frame.drop("ids"), "JSON", context) for frame in frames]

    def afresh(query: LeaderboardQuery) -> None:
        with context.database.writing() as connection:
            connection.exec_driver_sql("DELETE FROM leaderboards")
        assert len(leaderboard("ranked", query, context).items) == len(frames)

    for metric in ("f1", "roc_auc", "average_precision"):
        query = LeaderboardQuery(metric=metric)
        first, scoring = _best(partial(afresh, query), lambda: [each() for each in scorings])
        work = f"ranking 50 runs of 100,000 rows by `{metric}`"
        yield Cost(work, "scoring them, from JSON", first, scoring, 3)
        [again] = _best(partial(leaderboard, "ranked", query, context))
        yield Cost("the same again", "the first time", again, first, 1 / 20)


def costs() -> Iterator[Cost]:
    for measure in (_saving, _history, _ranking):
        with TemporaryDirectory() as folder:
            settings = Settings(data_dir=Path(folder), database_url=None, datasets_url=None)
            with closing(Context(settings)) as context:
                yield from measure(context)
