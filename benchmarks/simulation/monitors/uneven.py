"""What a monitor with default settings shows of shuffled flights whose truth comes unevenly."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.simulation.monitors.streams import SCORES, Stream
from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.table import METRICS
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.workflows.monitors import defining, feeding, reading
from scorefold.workflows.monitors.feeding import feed
from scorefold_schemas.monitor_batches import PredictionBatch
from scorefold_schemas.monitor_results import PeriodQuery, WindowQuery
from scorefold_schemas.monitors import MonitorRequest

SHUFFLES, _DAYS, _LAG = 5, 30, 14
_SHOWN = (*SCORES, "recall", "precision")
# From each row's truth, prediction and a random lag of up to 14 days, the days until its truth.
Wait = Callable[[Floats, Floats, Floats], Floats]
WAITS: dict[str, Wait] = {
    "a random lag of up to 14 days": lambda true, flagged, lag: lag,
    "positives within 14 days, negatives after": lambda true, flagged, lag: np.where(
        true, lag, _LAG
    ),
    "negatives at once, positives within 14 days": lambda true, flagged, lag: true * lag,
    "only for flagged rows": lambda true, flagged, lag: np.where(flagged, 0, np.inf),
}


def _send(name: str, rows: pl.DataFrame, time: datetime, context: Context) -> None:
    batch = PredictionBatch(
        ids=[f"{time:%F}-{row}" for row in range(len(rows))],
        times=[time.isoformat()] * len(rows),
        y_pred=rows["y_pred"].to_list(),
        y_score=rows["y_score"].to_list(),
        y_true=rows["truth"].to_list(),
    )
    feed(partial(feeding.append_predictions, name), batch, context)


def _trial(stream: Stream, wait: Wait, seed: list[int], context: Context) -> dict[str, float]:
    random, name = np.random.default_rng(seed), "-".join(map(str, ["trial", *seed]))
    days = [stream.windows[i] for i in stream.shuffled(random)[: stream.n_reference + _DAYS]]
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    start, end = (today - timedelta(ago) for ago in (len(days), _DAYS))
    defining.put_monitor(name, MonitorRequest(labels=[0, 1]), context)
    for age, rows in zip(range(len(days), 0, -1), days, strict=True):
        lags = random.uniform(0, _LAG, len(rows))
        true, flagged = rows["truth", "y_pred"].to_numpy().T
        is_known = (wait(true, flagged, lags) < age) | (age > _DAYS)
        known = rows.with_columns(pl.when(pl.Series(is_known)).then("truth"))
        _send(name, known, today - timedelta(age), context)
    period = {"start": start.isoformat(), "end": end.isoformat()}
    fields = {"labels": [0, 1], "reference": period, "alerts": [{"metric": n} for n in _SHOWN]}
    defining.put_monitor(name, MonitorRequest.model_validate(fields), context)
    windows = reading.list_windows(name, WindowQuery(start=end), context).items
    found = dict.fromkeys(("windows", "judged", "shown", "wrong", "error"), 0.0)
    for window, rows in zip(windows, days[-_DAYS:], strict=True):
        if window.estimate is None:
            continue
        evidence = gather(stream.sample(rows).everything)
        finals = {each: float(METRICS[each].measure(evidence)) for each in _SHOWN}
        found["windows"] += 1
        found["judged"] += window.judged
        found["error"] += abs((window.estimate["accuracy"].value or 0) - finals["accuracy"])
        for score, ends in window.intervals.items():
            if score in finals and ends.low is not None and ends.high is not None:
                found["shown"] += 1
                found["wrong"] += not ends.low - 1e-12 <= finals[score] <= ends.high + 1e-12
    alerts = reading.list_alerts(name, PeriodQuery(), context).alerts
    return found | {"opened": sum(len(each.episodes) for each in alerts)}


def uneven_table(streams: Sequence[Stream], seed: int) -> Iterator[list[str]]:
    counts = ["windows short of truth", "judged", "scores shown", "missed by their interval"]
    yield ["truth", *counts, "alerts opened", "error of the estimate"]
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None)
        with closing(Context(settings)) as context:
            for index, (title, wait) in enumerate(WAITS.items()):
                seeds = ([seed, index, shuffle] for shuffle in range(SHUFFLES))
                total = pl.DataFrame([_trial(streams[-1], wait, s, context) for s in seeds]).sum()
                cells = [f"{each:.0f}" for each in total.drop("error").row(0)]
                yield [title, *cells, f"{100 * total['error'][0] / total['windows'][0]:.1f}"]
