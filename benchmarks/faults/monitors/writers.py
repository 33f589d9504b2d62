"""Clients that feed one monitor through faults, and their own record of what it must hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random
from threading import Event
from time import sleep, time
from types import SimpleNamespace
from typing import NamedTuple

import httpx

from benchmarks.faults.trial import PATIENCE_SECONDS, Json, Trial, refusal
from tests.monitors.by_hand import ByHand
from tests.server import Server

PATH = "/monitors/faults"
DAY = 86_400
_DAYS = 6
_PAUSE_SECONDS = 0.1
# The large batch is past what a server handles itself, and goes to its pool worker.
_SMALL, _LARGE = 20, 1_000
_MIX = {"new": 30, "large": 0.5, "truth": 20, "timed truth": 10, "early": 4, "repeat": 8}
_MIX |= {"corrected": 5, "reused": 8, "shadowed": 8, "retried": 5}
# The first writer alone erases, and awaits each job: compactions are frequent, but do not queue up.
_MIXES = [_MIX | {"erase": 30}, _MIX, _MIX, _MIX]


class Row(NamedTuple):
    """`truth` is -1 if there is none."""

    id: str
    second: int
    score: float
    truth: int


class Sent(NamedTuple):
    key: str
    route: str
    body: Json


class Record:
    """What the acknowledged batches add up to. A truth may be here before its prediction."""

    def __init__(self) -> None:
        clock = SimpleNamespace(now=datetime.now(UTC))
        self._by_id: dict[str, ByHand] = defaultdict(lambda: ByHand(clock, open_days=90))
        # The ids of each erasure, by its job's.
        self.erasures: dict[str, list[str]] = {}
        self.batches: list[Sent] = []

    def note(self, sent: Sent, answer: Json) -> None:
        self.batches.append(sent)
        body = sent.body
        for row, name in enumerate(body["ids"]):
            truth = body["y_true"][row] if "y_true" in body else None
            moment = datetime.fromisoformat(body["times"][row]) if "times" in body else None
            if sent.route == "predictions":
                made = (name, moment, body["y_score"][row], truth, None)
                self._by_id[name].predict([made], body["model_version"])
            elif sent.route == "truth":
                self._by_id[name].label([(name, moment, truth)])
            else:
                self._by_id[name].erase(name)
        if sent.route == "erase":
            self.erasures[answer["id"]] = body["ids"]

    def rows(self) -> list[Row]:
        return [
            Row(name, int(row["time"].timestamp()), row["value"], held.truth_of(row))
            for name, held in self._by_id.items()
            for row in held.rows
        ]

    def waiting(self) -> list[str]:
        """The id of each truth that has no prediction."""
        return [name for held in self._by_id.values() for name, _ in held.waiting]


def _script(number: int, random: Random) -> Iterator[Sent]:
    """Each writer has ids of its own, so the order among writers does not matter."""
    midnight = datetime.fromtimestamp(time() // DAY * DAY, UTC)
    mix = _MIXES[number]
    live: list[str] = []
    past: list[Sent] = []
    # The time and score that each id last got from the first version.
    last: dict[str, tuple[str, float]] = {}

    def fresh(n: int) -> list[str]:
        live.extend(f"{random.getrandbits(128):032x}" for _ in range(n))
        return live[-n:]

    def truths(ids: list[str], nulls: int) -> Json:
        return {"ids": ids, "y_true": random.choices([0, 1, None], [6, 3, nulls], k=len(ids))}

    def any_time() -> str:
        return (midnight - timedelta(seconds=random.randint(1, _DAYS * DAY))).isoformat()

    def predictions(ids: list[str], times: list[str], version: str = "1") -> Json:
        scores = [random.random() for _ in ids]
        if version == "1":
            last.update(zip(ids, zip(times, scores, strict=True), strict=True))
        return truths(ids, 18) | {"times": times, "y_score": scores, "model_version": version}

    for turn in count():
        (move,) = random.choices(list(mix), list(mix.values())) if len(live) > _SMALL else ["new"]
        # Recent ids may still be in a batch, and older ones are in a day.
        among = live[-200:] if random.random() < 0.5 else live
        known = random.sample(among, min(len(among), _SMALL))
        if not (scored := [name for name in known if name in last]) and move != "erase":
            move = "new"
        times = [last[name][0] for name in scored]
        route = "truth" if move in ("truth", "timed truth", "early") else "predictions"
        match move:
            case "repeat":
                # A retry that comes late: stored again, it would undo what has followed it.
                yield random.choice(past)
                continue
            case "new" | "large" | "reused":
                ids = known if move == "reused" else fresh(_SMALL if move == "new" else _LARGE)
                body = predictions(ids, [any_time() for _ in ids])
            case "corrected" | "shadowed":
                body = predictions(scored, times, "1" if move == "corrected" else "2")
            case "retried":
                scores = [last[name][1] for name in scored]
                body = {"ids": scored, "y_score": scores, "model_version": "1"}
            case "timed truth":
                body = truths(scored, 1) | {"times": times}
            case "truth" | "early":
                body = truths(known if move == "truth" else fresh(_SMALL), 1)
            case _:
                route, body = "erase", {"ids": known}
                live[:] = [name for name in live if name not in known]
        past.append(Sent(f"{number}-{turn}", route, body))
        yield past[-1]


class Writers:
    """Run until `finish`. `servers` may be changed meanwhile."""

    def __init__(self, trial: Trial, servers: list[Server]) -> None:
        self.servers, self.record = servers, Record()
        # By key, where each request that awaits its first answer has gone.
        self.in_flight: dict[str, Server] = {}
        # A 503's code, or else `no_answer`.
        self.setbacks: Counter[str] = Counter()
        self.repeats = 0
        self._trial, self._finishing, self._abandoned = trial, Event(), Event()
        client = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False)
        self._client = trial.stack.enter_context(client)
        threads = ThreadPoolExecutor(len(_MIXES))
        trial.stack.callback(threads.shutdown, wait=False)
        trial.stack.callback(self._abandoned.set)
        trial.stack.callback(self._finishing.set)
        self._writers = [threads.submit(self._run, number) for number in range(len(_MIXES))]

    def _run(self, number: int) -> None:
        answers: dict[str, Json] = {}
        random = Random(f"{self._trial.seed} {number} pauses")
        for sent in _script(number, Random(f"{self._trial.seed} {number}")):
            if self._finishing.wait(random.uniform(0, 2 * _PAUSE_SECONDS)):
                return
            is_repeat = sent.key in answers
            answer = self._insist(random, sent, {} if is_repeat else self.in_flight)
            if is_repeat:
                self.repeats += 1
                self._trial.claim(answer == answers[sent.key], "a repeat gets its first answer")
            else:
                answers[sent.key] = answer
                self.record.note(sent, answer)
                if sent.route == "erase":
                    self._await_job(answer["id"])

    def _await_job(self, job_id: str) -> None:
        while not self._finishing.wait(_PAUSE_SECONDS):
            with suppress(httpx.TransportError):
                if self._client.get(f"{self.servers[0].url}/jobs/{job_id}").json()["finished_at"]:
                    return

    def _insist(self, random: Random, sent: Sent, in_flight: dict[str, Server]) -> Json:
        while not self._abandoned.is_set():
            in_flight[sent.key] = server = random.choice(self.servers)
            url, headers = f"{server.url}{PATH}/{sent.route}", {"Idempotency-Key": sent.key}
            try:
                response = self._client.post(url, json=sent.body, headers=headers)
            except httpx.TransportError:
                self.setbacks["no_answer"] += 1
            else:
                if response.is_success:
                    return dict(response.json())
                if (code := refusal(response)) is None:
                    raise RuntimeError(f"{sent.route}: {response.status_code} {response.text}")
                self.setbacks[code] += 1
            finally:
                del in_flight[sent.key]
            sleep(_PAUSE_SECONDS)
        raise RuntimeError("The scenario has ended.")

    def check(self) -> None:
        """Raises what has stopped a writer."""
        for writer in self._writers:
            if writer.done():
                writer.result()

    def keys_at(self, server: Server) -> list[str]:
        """Of the requests that it has not answered."""
        return [key for key, where in self.in_flight.copy().items() if where is server]

    def finish(self) -> None:
        """Every batch that was begun is acknowledged."""
        self._finishing.set()
        for writer in self._writers:
            writer.result(PATIENCE_SECONDS)
