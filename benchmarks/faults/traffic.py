"""Clients that train and send jobs through a fault, and the audit of what they were told."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from random import Random
from threading import Event
from time import sleep

import httpx
import orjson

from benchmarks.faults import bodies
from benchmarks.faults.trial import (
    JSON_TYPE,
    PATIENCE_SECONDS,
    Json,
    Trial,
    ask,
    listed,
    refusal,
    wait_for,
)
from tests.server import Server

# The last is large enough to be spooled to a file.
_ROWS = (600, 800, 1500)
_TABLES = len(_ROWS)
_RETRY_SECONDS = 0.1
# Each client keeps to one route. Several of each kind, so that neither worker is left idle.
_ROUTES = ("/models", "/models", *["/jobs/models"] * 3, "/jobs/cv")
_OF_ONE_VERSION = ("id", "name", "version", "created_at", "tags")


@dataclass(frozen=True)
class Receipt:
    route: str
    key: str
    table: int
    answer: Json


class Traffic:
    """Runs until `finish`. `servers` may be changed meanwhile, and may be empty for a while."""

    def __init__(self, trial: Trial, servers: list[Server]) -> None:
        self.servers = servers
        self.receipts: list[Receipt] = []
        # The route, and a 503's code or else `no_answer`.
        self.setbacks: list[tuple[str, str]] = []
        self._trial = trial
        self._trainings: list[Json] = [
            bodies.table(trial.seed + n, rows) | {"estimator": {"algorithm": "learned_wnb"}}
            for n, rows in enumerate(_ROWS)
        ]
        self._validations = [bodies.forest_cv(trial.seed + n, 500, 25, 3) for n in range(_TABLES)]
        self._finishing, self._abandoned = Event(), Event()
        client = httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False)
        self._client = trial.stack.enter_context(client)
        threads = ThreadPoolExecutor(len(_ROUTES))
        trial.stack.callback(threads.shutdown, wait=False)
        trial.stack.callback(self._abandoned.set)
        self._clients = [threads.submit(self._run, *each) for each in enumerate(_ROUTES)]

    def _body(self, route: str, key: str, table: int) -> Json:
        if route == "/jobs/cv":
            return self._validations[table]
        # The tag would show a second model that no client was told of.
        return self._trainings[table] | {"name": "traffic", "tags": {"key": key}}

    def _run(self, number: int, route: str) -> None:
        random = Random(f"{self._trial.seed} {number}")
        for turn in count():
            if self._finishing.is_set():
                return
            key, table = f"{number}-{turn}", random.randrange(_TABLES)
            answer = self._insist(random, route, self._body(route, key, table), key)
            self.receipts.append(Receipt(route, key, table, answer))
            if route != "/models":
                while not self._insist(random, f"/jobs/{answer['id']}")["finished_at"]:
                    sleep(_RETRY_SECONDS)

    def _insist(self, random: Random, path: str, body: Json | None = None, key: str = "") -> Json:
        method, content = ("GET", None) if body is None else ("POST", orjson.dumps(body))
        headers = JSON_TYPE | {"Idempotency-Key": key} if key else {}
        while not self._abandoned.is_set():
            if servers := self.servers:
                url = random.choice(servers).url + path
                try:
                    response = self._client.request(method, url, content=content, headers=headers)
                except httpx.TransportError:
                    self.setbacks.append((path, "no_answer"))
                else:
                    if response.is_success:
                        return dict(response.json())
                    if (code := refusal(response)) is None:
                        raise RuntimeError(f"{path}: {response.status_code} {response.text}")
                    self.setbacks.append((path, code))
            sleep(_RETRY_SECONDS)
        raise RuntimeError("The scenario has ended.")

    def wait_for_headway(self) -> None:
        """Until a training and a job have gone through, so that both workers are past start-up."""
        seen = len(self.receipts)

        def has_come() -> bool:
            for client in self._clients:
                if client.done():
                    client.result()
            # A client sends its next job once its last has finished.
            routes = {receipt.route for receipt in self.receipts[seen:]}
            return "/models" in routes and len(routes) > 1

        wait_for(has_come, "a training and a job")

    def finish(self) -> None:
        """Every request that was begun is answered, and every job has finished."""
        self._finishing.set()
        for client in self._clients:
            client.result(PATIENCE_SECONDS)

    def audit(self, server: Server, other_jobs: frozenset[str] = frozenset()) -> str:
        trial = self._trial
        jobs = [job for job in listed(server, "/jobs") if job["id"] not in other_jobs]
        models = listed(server, "/models")
        accepted = [receipt for receipt in self.receipts if receipt.route != "/models"]
        accepted_ids = {receipt.answer["id"] for receipt in accepted}
        succeeded = {job["id"] for job in jobs if job["status"] == "succeeded"}
        results = [
            Receipt(r.route, r.key, r.table, ask(server, f"/jobs/{r.answer['id']}/result"))
            for r in accepted
            if r.answer["id"] in succeeded
        ]
        made = [r for r in self.receipts if r.route == "/models"]
        made += [r for r in results if r.route == "/jobs/models"]
        stored = {model["id"]: model for model in models}
        kept = [r for r in made if stored.get(r.answer["id"]) == r.answer]

        lost = len(accepted_ids - succeeded) + len(made) - len(kept)
        copies = Counter(model["tags"]["key"] for model in models)
        doubled = len(models) - len(copies) + sum(job["id"] not in accepted_ids for job in jobs)
        trial.claim(made and accepted, "models and jobs were acknowledged")
        trial.claim(not lost, "nothing acknowledged is lost, and every job succeeds")
        trial.claim(not doubled, "nothing is doubled")
        versions = sorted(model["version"] for model in models)
        trial.claim(versions == list(range(1, len(made) + 1)), "versions run from 1 without a gap")
        self._repeat_some(server)
        wrong = self._count_wrong(server, kept, [r for r in results if r.route == "/jobs/cv"])
        trial.claim(not wrong, "models, predictions and results equal the plain route's")
        return (
            f"{len(made):,} models and {len(accepted):,} jobs acknowledged: {lost} lost, "
            f"{doubled} doubled, {wrong} unlike an undisturbed run"
        )

    def _repeat_some(self, server: Server) -> None:
        """Few faults fall between a commit and its answer, so this plays the client of one."""
        self.servers, random = [server], self._trial.random
        for r in random.sample(self.receipts, min(len(self.receipts), 20)):
            again = self._insist(random, r.route, self._body(r.route, r.key, r.table), r.key)
            self._trial.claim(again == r.answer, "a repeated key gets its first answer")

    def _count_wrong(self, server: Server, made: list[Receipt], validated: list[Receipt]) -> int:
        rows = self._trainings[0]["X"][:5]

        def behaviour(model: Json) -> tuple[Json, Json]:
            predicted = ask(server, "/predict", {"model": model["id"], "X": rows})
            return model | dict.fromkeys(_OF_ONE_VERSION), predicted | {"model_id": None}

        models = [behaviour(ask(server, "/models", body)) for body in self._trainings]
        validations = [ask(server, "/cv", body) for body in self._validations]
        wrong_models = sum(behaviour(r.answer) != models[r.table] for r in made)
        return wrong_models + sum(r.answer != validations[r.table] for r in validated)
