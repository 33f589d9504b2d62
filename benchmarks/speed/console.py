"""The console's pages with ten runs and ten monitors, and with 1,000 and 100.

A page is timed twice: as the server's answer alone, and until Chromium has loaded it.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.speed import servers
from benchmarks.speed.race import best_seconds
from scorefold.context import Context
from scorefold.operations import adding_to
from scorefold.settings import Settings
from scorefold.workflows.monitors import defining, feeding, upkeep
from scorefold_schemas.evaluations import RunRequest
from scorefold_schemas.monitor_batches import PredictionBatch
from scorefold_schemas.monitors import MonitorRequest
from tests.browser.conftest import QUIET

_SIZES = ((10, 10), (1_000, 100))
_ROWS = 400
_EVALUATION = "/ui/evaluations/churn"
_PAGES = {
    "the overview": "/ui",
    "the evaluations": "/ui/evaluations",
    "an evaluation": _EVALUATION,
    "a run": f"{_EVALUATION}/runs/10",
    "two runs": f"{_EVALUATION}/compare?candidate=10&against=9",
    "the monitors": "/ui/monitors",
    "a monitor": "/ui/monitors/m0",
}


class Timing(NamedTuple):
    """Seconds at each size. `loads` is empty for what happens only once."""

    page: str
    answers: list[float]
    loads: list[float]


def _fill(folder: Path, runs: int, monitors: int) -> None:
    """All runs are of one evaluation, and every fifth monitor fails."""
    random, true = np.random.default_rng(0), np.arange(_ROWS) % 2
    rows = {"ids": list(range(_ROWS)), "y_true": true.tolist()}
    times = [(datetime.now(UTC) - timedelta(2)).isoformat()] * _ROWS
    alerts = [{"metric": "recall", "min": 0.9, "slice": "channel"}]
    definition = MonitorRequest.model_validate({"labels": [0, 1], "alerts": alerts})
    with closing(Context(Settings(data_dir=folder))) as context:
        for _ in range(runs):
            scores = 0.3 * true + 0.7 * random.random(_ROWS)
            request = RunRequest.model_validate(rows | {"y_score": scores.tolist()})
            adding_to("churn")(request, context)
        for number in range(monitors):
            defining.put_monitor(name := f"m{number}", definition, context)
            sent = {"y_pred": (true * bool(number % 5)).tolist(), "times": times}
            batch = {**rows, **sent, "slices": {"channel": ["app"] * _ROWS}}
            append = partial(feeding.append_predictions, name)
            feeding.feed(append, PredictionBatch.model_validate(batch), context)
            upkeep.keep_up(name, context)


def timings() -> Iterator[Timing]:
    with ExitStack() as stack:
        urls = []
        for size in _SIZES:
            _fill(folder := Path(stack.enter_context(TemporaryDirectory())), *size)
            server = stack.enter_context(servers.scorefold(data_dir=folder))
            urls.append(f"http://127.0.0.1:{server.port}")
        client = stack.enter_context(httpx.Client(timeout=120, trust_env=False))
        chromium = stack.enter_context(sync_playwright()).chromium
        tab = chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()

        def answer(url: str) -> float:
            started = perf_counter()
            client.get(url).raise_for_status()
            return perf_counter() - started

        for url in urls:
            # The worker's imports, and a leaderboard other than the one that is timed.
            answer(f"{url}{_EVALUATION}?metric=accuracy&among=2")
        first = [answer(url + _EVALUATION) for url in urls]
        yield Timing("an evaluation, first after a new run", first, [])
        for page, path in _PAGES.items():
            answers = best_seconds(*(partial(answer, url + path) for url in urls))
            yield Timing(page, answers, best_seconds(*(partial(tab.goto, u + path) for u in urls)))
