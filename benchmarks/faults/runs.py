"""Two replicas that save runs and send their webhooks, killed in turn."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle
from math import isclose
from threading import Event
from time import monotonic, sleep

import httpx
import psutil

from benchmarks.faults import bodies
from benchmarks.faults.monitors.aiming import Moment, processes_of, signal_all, step_to
from benchmarks.faults.monitors.stores import Store
from benchmarks.faults.trial import Json, Row, Trial, ask, check_sqlite, listed, wait_for
from tests.receiver import Message, Receiver
from tests.server import Server

_PATH = "/evaluations/churn"
_CLIENTS, _ROWS, _HEADWAY_RUNS, _AIM_SECONDS = 3, 200, 3, 20
_ANSWER_SECONDS, _PAUSE_SECONDS = 0.02, 0.1
_REFUSED_SHARE = 0.05
_NAMED_RUNS = "SELECT version FROM runs WHERE version LIKE 'v%'"


def _body(trial: Trial, number: int) -> Json:
    """Every third fails its gate. Odd ones leave their version to the server."""
    gate = {"metric": "accuracy", "min": 0.01 if number % 3 else 0.999}
    named = {} if number % 2 else {"version": f"v{number}"}
    more = {"ids": list(range(_ROWS)), "tags": {"number": str(number)}, "gates": [gate]}
    return bodies.predictions(trial.seed + number, _ROWS) | more | named


class _Savers:
    """Clients that send each run until it is acknowledged, to any replica that is up."""

    def __init__(self, trial: Trial, servers: list[Server]) -> None:
        self._trial, self.servers, self._numbers = trial, servers, count()
        self.saved: dict[int, str] = {}
        self.in_flight: dict[int, Server] = {}
        self.unanswered: list[int] = []
        self._finishing = Event()
        threads = trial.stack.enter_context(ThreadPoolExecutor(_CLIENTS))
        trial.stack.callback(self._finishing.set)
        self._clients = [threads.submit(self._save_many) for _ in range(_CLIENTS)]

    def _save_many(self) -> None:
        while not self._finishing.wait(_PAUSE_SECONDS):
            number = next(self._numbers)
            self.saved[number] = wait_for(partial(self._save, number), f"run {number}")

    def _save(self, number: int) -> str | None:
        server = self.in_flight[number] = self._trial.random.choice(self.servers)
        # A run with a version needs no key to be sent again.
        headers = {"Idempotency-Key": str(number)} if number % 2 else {}
        try:
            body = _body(self._trial, number)
            answer = server.client.post(f"{_PATH}/runs", json=body, headers=headers)
        except httpx.TransportError:
            self.unanswered.append(number)
            return None
        finally:
            del self.in_flight[number]
        return str(answer.raise_for_status().json()["version"])

    def numbers_at(self, server: Server) -> list[int]:
        return [number for number, asked in self.in_flight.copy().items() if asked is server]

    def wait_for_headway(self) -> None:
        goal = len(self.saved) + _HEADWAY_RUNS
        wait_for(lambda: len(self.saved) >= goal or any(c.done() for c in self._clients), "runs")

    def finish(self) -> None:
        self._finishing.set()
        for client in self._clients:
            client.result()


def _moments(store: Store, savers: _Savers, receiver: Receiver) -> dict[str, Moment]:
    def is_asked(server: Server) -> bool:
        return bool(savers.numbers_at(server))

    def is_writing(server: Server) -> bool:
        return is_asked(server) and store.is_writing(server, "runs")

    def has_committed(server: Server) -> bool:
        keys = {key for (key,) in store.rows("SELECT key FROM idempotency_keys")}
        keys |= {name.removeprefix("v") for (name,) in store.rows(_NAMED_RUNS)}
        return bool(keys & set(map(str, savers.numbers_at(server))))

    def is_sending(server: Server) -> bool:
        peers = (each.raddr for each in psutil.Process(server.process.pid).net_connections())
        return any(peer and receiver.url.endswith(f":{peer.port}") for peer in peers)

    return {
        "inside a transaction of a run": Moment(is_asked, is_writing),
        "between its commit and its answer": Moment(is_asked, has_committed),
        "in mid-delivery": Moment(is_sending, is_sending),
    }


def _freeze_at(moment: Moment, servers: list[Server]) -> Server | None:
    deadline = monotonic() + _AIM_SECONDS
    while monotonic() < deadline:
        for server in servers:
            if moment.is_near(server) and step_to(moment, server, deadline):
                return server
        sleep(0.004)
    return None


def kill_while_saving_and_sending(open_store: Callable[[Trial], Store], trial: Trial) -> Row:
    def answer(_message: Message) -> int:
        sleep(_ANSWER_SECONDS)
        return 500 if trial.random.random() < _REFUSED_SHARE else 200

    store, receiver = open_store(trial), trial.stack.enter_context(Receiver(answer))
    # A short limit makes a short lease, which saves waiting.
    settings = {"webhook_prefixes": f"default={receiver.url}", "webhook_timeout_seconds": 1}

    def serve(place: int) -> Server:
        return trial.serve(pool_workers=1, **settings, **store.settings(place))

    servers = [serve(place) for place in range(2)]
    wanted = {"url": receiver.url, "events": ["run.created", "run.failed"]}
    ask(servers[0], "/webhooks", wanted)
    savers = _Savers(trial, servers.copy())
    moments = _moments(store, savers, receiver)
    hits: Counter[str] = Counter()
    names, misses = cycle(moments), 0
    while hits.total() < trial.options.kills and misses <= trial.options.kills:
        savers.wait_for_headway()
        order = trial.random.sample(servers, 2)
        if (victim := _freeze_at(moments[name := next(names)], order)) is None:
            misses += 1
            continue
        savers.servers = [server for server in servers if server is not victim]
        signal_all(processes_of(victim), psutil.Process.kill)
        victim.kill()
        hits[name] += 1
        print(f"runs: kill {hits.total()}, {name}", file=sys.stderr)
        place = servers.index(victim)
        servers[place] = serve(place)
        savers.servers = servers.copy()
    savers.finish()
    wait_for(lambda: not store.rows("SELECT 1 FROM deliveries LIMIT 1"), "the events to arrive")

    trial.claim(hits.total() == trial.options.kills and len(hits) == len(moments), "kills land")
    outcome = (
        f"{_audit_runs(trial, servers[0], savers.saved)}, {len(savers.unanswered)} sent again; "
        f"{_audit_events(trial, receiver, savers.saved)}"
    )
    if servers[0].database_url is None:
        outcome += f"; {check_sqlite(trial, servers[0].data_dir)}"
    landed = ", ".join(f"{hits[name]} {name}" for name in moments)
    return f"{hits.total()} `kill -9`s of one of two replicas on {store.name}: {landed}", outcome


def _audit_runs(trial: Trial, server: Server, saved: dict[int, str]) -> str:
    runs = listed(server, f"{_PATH}/runs")
    stored = {(int(run["tags"]["number"]), run["version"]) for run in runs}
    lost, doubled = len(saved.items() - stored), len(stored - saved.items())
    trial.claim(not lost and not doubled, "each acknowledged run is stored once")

    def is_whole(number: int) -> bool:
        """A leaderboard reads the stored rows."""
        expected = ask(server, "/metrics", bodies.predictions(trial.seed + number, _ROWS))["scores"]
        board = f"{_PATH}/leaderboard?metric=log_loss&test_set={test_sets[saved[number]]}"
        return bool(isclose(ask(server, board)["items"][0]["score"], expected["log_loss"]))

    test_sets = {run["version"]: run["test_set"] for run in runs}
    altered = sum(not is_whole(number) for number, version in saved.items() & stored)
    trial.claim(not altered, "each run's stored rows score as those sent")
    return f"{len(saved):,} runs acknowledged: {lost} lost, {doubled} doubled, {altered} altered"


def _audit_events(trial: Trial, receiver: Receiver, saved: dict[int, str]) -> str:
    ids: dict[tuple[str, str], set[str]] = defaultdict(set)
    for message in receiver.tried:
        event = message.json()
        ids[event["type"], event["data"]["version"]].add(message.id)
    arrived = {(m.json()["type"], m.json()["data"]["version"]) for m in receiver.taken}
    caused = {("run.created", version) for version in saved.values()}
    caused |= {("run.failed", version) for number, version in saved.items() if not number % 3}
    lost, uncaused = len(caused - arrived), len(ids.keys() - caused)
    renamed = sum(len(each) > 1 for each in ids.values())
    trial.claim(not lost, "every event arrives")
    trial.claim(not uncaused and not renamed, "every event has one cause and one id")
    return (
        f"{len(caused):,} events: {lost} lost, {uncaused} without a cause, {renamed} under a "
        f"second id, {len(receiver.taken) - len(arrived)} taken twice"
    )
