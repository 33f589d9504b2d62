"""Many clients of mixed requests, and the server's memory meanwhile."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from ssl import create_default_context
from statistics import median
from time import monotonic, sleep

import httpx
import orjson
import psutil

from benchmarks.faults import bodies
from benchmarks.faults.trial import JSON_TYPE, PATIENCE_SECONDS, Row, Trial, ask, refusal
from tests.server import Server

_MOST_GROWTH = 0.1
_SAMPLES_A_QUARTER = 15
# Shared, as each client would otherwise spend its start on loading certificates.
_TLS = create_default_context()


@dataclass(frozen=True)
class Call:
    share: int
    path: str
    body: bytes | None = None


def _mix(seed: int, model_id: str) -> list[Call]:
    table = bodies.table(seed, 500)
    training = orjson.dumps(table)
    return [
        Call(25, "/metrics", orjson.dumps(bodies.predictions(seed, 100))),
        Call(25, "/predict", orjson.dumps({"model": model_id, "X": table["X"][:10]})),
        Call(5, "/models?limit=20"),
        Call(5, "/jobs?limit=20"),
        Call(2, "/telemetry"),
        Call(8, "/metrics", orjson.dumps(bodies.predictions(seed, 20_000))),
        Call(5, "/metrics/file?y_true=y_true&y_score=y_score", bodies.predictions_csv(seed, 5000)),
        Call(2, "/datasets", bodies.predictions_csv(seed, 1000)),
        Call(10, "/cv", training),
        Call(8, "/models", training),
        Call(3, "/jobs/cv", training),
        Call(2, "/jobs/models", training),
    ]


def _client(url: str, mix: list[Call], random: Random, until: float) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    with httpx.Client(
        base_url=url, headers=JSON_TYPE, timeout=PATIENCE_SECONDS, trust_env=False, verify=_TLS
    ) as client:
        while monotonic() < until:
            (call,) = random.choices(mix, [call.share for call in mix])
            method = "GET" if call.body is None else "POST"
            try:
                response = client.request(method, call.path, content=call.body)
            except httpx.TransportError as error:
                outcomes[f"{type(error).__name__} from {call.path}"] += 1
                continue
            if response.is_success:
                outcomes["ok"] += 1
            elif refusal(response) == "overloaded":
                outcomes["overloaded"] += 1
                sleep(float(response.headers["Retry-After"]))
            else:
                outcomes[f"{response.status_code} from {call.path}"] += 1
    return outcomes


def _megabytes(server: Server) -> float:
    """Resident, over all its processes. A page that they share counts once for each."""
    parent, total = psutil.Process(server.process.pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def mixed_clients(trial: Trial) -> Row:
    clients, seconds = trial.options.clients, trial.options.seconds
    server = trial.serve()
    mix = _mix(trial.seed, ask(server, "/models", bodies.table(trial.seed, 500))["id"])
    samples, started = [], monotonic()
    with ThreadPoolExecutor(clients) as threads:
        running = [
            threads.submit(_client, server.url, mix, Random(f"{trial.seed} {n}"), started + seconds)
            for n in range(clients)
        ]
        for tick in range(1, 4 * _SAMPLES_A_QUARTER + 1):
            sleep(max(started + seconds * tick / (4 * _SAMPLES_A_QUARTER) - monotonic(), 0))
            samples.append(_megabytes(server))
        outcomes = sum((client.result() for client in running), Counter[str]())

    quarters = [median(samples[q * _SAMPLES_A_QUARTER :][:_SAMPLES_A_QUARTER]) for q in range(4)]
    served, shed = outcomes.pop("ok", 0), outcomes.pop("overloaded", 0)
    trial.claim(served > shed, "most requests are served")
    trial.claim(not outcomes, f"nothing else fails ({dict(outcomes)})")
    # In the first quarter, workers start and import what they need.
    trial.claim(quarters[3] <= quarters[1] * (1 + _MOST_GROWTH), "memory is flat")
    return (
        f"{clients} clients of {len(mix)} kinds of request, for {seconds:g} s",
        f"{served:,} served, {shed:,} got 503 `overloaded` with `Retry-After`, {outcomes.total()} "
        f"failed otherwise; memory by quarter {', '.join(f'{q:,.0f}' for q in quarters)} MB, "
        f"at most {max(samples):,.0f}",
    )
