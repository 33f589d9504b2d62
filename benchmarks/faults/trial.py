"""What every scenario is written with."""

import json
import sqlite3
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from random import Random
from time import monotonic, sleep
from typing import Any, TypeVar

import httpx
import psutil

from tests.server import Server

Json = dict[str, Any]
# The fault, and what was measured.
Row = tuple[str, str]
Found = TypeVar("Found")

PATIENCE_SECONDS = 300
JSON_TYPE = {"Content-Type": "application/json"}


class Trial:
    """One run of a scenario. Whatever is put on `stack` ends with it."""

    def __init__(self, options: Namespace, folder: Path, stack: ExitStack) -> None:
        self.options, self.folder, self.stack = options, folder, stack
        self.seed: int = options.seed
        self.random = Random(self.seed)
        self.broken: list[str] = []

    def claim(self, holds: object, claim: str) -> None:
        if not holds and claim not in self.broken:
            self.broken.append(claim)

    def serve(self, **settings: object) -> Server:
        """The servers of one trial share a data folder."""
        server = Server(self.folder, **{"drain_seconds": 2, **settings})
        self.stack.callback(server.stop)
        return server


def wait_for(look: Callable[[], Found | None], what: str, pause: float = 0.05) -> Found:
    deadline = monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        if monotonic() > deadline:
            raise TimeoutError(f"Waited {PATIENCE_SECONDS} seconds for {what}.")
        sleep(pause)
    return found


def ask(server: Server, path: str, body: Json | None = None) -> Json:
    """GETs, or POSTs `body`, and raises unless that succeeds."""
    response = server.client.request("GET" if body is None else "POST", path, json=body)
    if not response.is_success:
        raise RuntimeError(f"{path}: {response.status_code} {response.text}")
    answer: Json = response.json()
    return answer


def listed(server: Server, path: str) -> list[Json]:
    page = ask(server, f"{path}?limit=1000")
    items: list[Json] = page["items"]
    while page["next_cursor"]:
        page = ask(server, f"{path}?limit=1000&cursor={page['next_cursor']}")
        items += page["items"]
    return items


def job_once(server: Server, job_id: str, progress: float = 2) -> Json:
    """The job, once it has finished or has come as far as `progress`."""

    def look() -> Json | None:
        job = ask(server, f"/jobs/{job_id}")
        return job if job["finished_at"] or job["progress"] >= progress else None

    return wait_for(look, f"job {job_id}")


def refusal(response: httpx.Response) -> str | None:
    """The code of a 503 that is a problem document, and says when to come back."""
    is_problem = response.headers.get("Content-Type") == "application/problem+json"
    if response.status_code == 503 and is_problem and "Retry-After" in response.headers:
        return str(response.json()["code"])
    return None


def log_lines(server: Server) -> list[Json]:
    whole_lines = server.log.read_text().split("\n")[:-1]
    return [json.loads(line) for line in whole_lines if line.startswith("{")]


def workers_of(server: Server) -> list[psutil.Process]:
    children = psutil.Process(server.process.pid).children()
    return sorted(filter(is_alive, children), key=lambda child: child.pid)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_server(server: Server) -> None:
    """Signals the server alone. Its workers have to leave by themselves."""
    workers = workers_of(server)
    server.kill()
    wait_for(lambda: not any(map(is_alive, workers)), "the workers to exit with their server")


def check_sqlite(trial: Trial, data_dir: Path) -> str:
    with closing(sqlite3.connect(data_dir / "scorefold.db")) as database:
        (verdict, *_) = database.execute("PRAGMA integrity_check").fetchone()
        dangling = database.execute("PRAGMA foreign_key_check").fetchall()
    trial.claim(verdict == "ok" and not dangling, "the SQLite file is sound")
    return f"`integrity_check` {verdict}"
