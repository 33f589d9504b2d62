"""Losing S3, and killing a migration to it."""

import json
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event
from time import monotonic, sleep

import httpx
import psycopg

from benchmarks.faults import bodies
from benchmarks.faults.cluster import start_postgres
from benchmarks.faults.trial import Json, Row, Trial, ask, job_once, listed, refusal, wait_for
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.storage.bucket import Bucket
from scorefold.storage.schema import loose_files
from tests.seaweed import NOT_INSTALLED, Seaweed, find_weed
from tests.server import ROOT, Server, environment_with

_OUTAGE_SECONDS = 3
_DATASETS = 30


def _start_s3(trial: Trial) -> Seaweed:
    if find_weed() is None:
        raise RuntimeError(NOT_INSTALLED)
    return trial.stack.enter_context(Seaweed())


def _replica(trial: Trial, name: str, **settings: object) -> Server:
    """With a folder of its own."""
    server = Server(trial.folder / name, drain_seconds=2, pool_workers=1, **settings)
    trial.stack.callback(server.stop)
    return server


def _upload(trial: Trial, server: Server, number: int) -> httpx.Response:
    content = bodies.predictions_csv(trial.seed + number, 1000)
    headers = {"Idempotency-Key": str(number)}
    response: httpx.Response = server.client.post("/datasets", content=content, headers=headers)
    return response


def _scoring(dataset_id: str) -> Json:
    return {"dataset": {"id": dataset_id, "y_true": "y_true", "y_score": "y_score"}}


def _count_lost(trial: Trial, server: Server, stored: dict[int, str]) -> int:
    def is_whole(number: int) -> bool:
        expected = ask(server, "/metrics", bodies.predictions(trial.seed + number, 1000))["scores"]
        found = server.client.post("/metrics", json=_scoring(stored[number]))
        return bool(found.is_success and found.json()["scores"] == expected)

    lost = sum(not is_whole(number) for number in stored)
    trial.claim(not lost, "every dataset scores as its rows do")
    return lost


def _sweep_now(folder: Path, places: Json) -> None:
    """As a server does an hour later."""
    with closing(Context(Settings(data_dir=folder, **places))) as context:
        with context.database.writing() as connection:
            connection.execute(loose_files.update().values(due_at=context.database.now(connection)))
        context.loose_files.sweep()


def lose_s3(trial: Trial) -> Row:
    s3 = _start_s3(trial)
    places = {"database_url": start_postgres(trial).new_database(), "datasets_url": s3.new_url()}
    replicas = [_replica(trial, name, **places) for name in "ab"]
    stored: dict[int, str] = {}
    setbacks: list[httpx.Response] = []
    finishing = Event()

    def insist(send: Callable[..., httpx.Response], *arguments: object, **body: Json) -> Json:
        def attempt() -> Json | None:
            if (response := send(*arguments, **body)).is_success:
                return dict(response.json())
            setbacks.append(response)
            return None

        return wait_for(attempt, "S3 to come back", pause=0.2)

    def client(number: int) -> None:
        """Uploads to one replica, and scores on the other."""
        here, there = replicas[number], replicas[1 - number]
        while not finishing.is_set():
            stored[number] = insist(_upload, trial, here, number)["id"]
            insist(there.client.post, "/metrics", json=_scoring(stored[number]))
            number += 2

    def headway() -> None:
        seen = len(stored)
        wait_for(lambda: len(stored) >= seen + 6, "uploads")

    with ThreadPoolExecutor(2) as threads:
        clients = [threads.submit(client, number) for number in range(2)]
        try:
            headway()
            first, doomed = list(stored)[:2]
            s3.stop()
            stopped_at = monotonic()
            job = ask(replicas[0], "/jobs/metrics", _scoring(stored[first]))
            deleted = replicas[0].client.delete(f"/datasets/{stored.pop(doomed)}").is_success
            trial.claim(deleted, "a dataset can be deleted in the outage")
            ready = all(replica.client.get("/ready").is_success for replica in replicas)
            trial.claim(ready, "replicas stay ready for what needs no dataset")
            sleep(_OUTAGE_SECONDS)
            s3.start()
            outage = monotonic() - stopped_at
            headway()
        finally:
            finishing.set()
    for each in clients:
        each.result()

    job = job_once(replicas[1], job["id"])
    trial.claim(job["status"] == "succeeded", "a job sent in the outage succeeds")
    clear = sum(refusal(response) == "storage_unavailable" for response in setbacks)
    trial.claim(0 < clear == len(setbacks), "every failure is `storage_unavailable`")
    lost = _count_lost(trial, replicas[1], stored)
    doubled = len({each["id"] for each in listed(replicas[0], "/datasets")} - {*stored.values()})
    trial.claim(not doubled, "nothing is doubled")
    _sweep_now(trial.folder, places)
    left = {*Bucket(places["datasets_url"]).names()} - {f"{i}.parquet" for i in stored.values()}
    trial.claim(not left, "the sweep leaves only the files of datasets")
    waits = sorted(response.elapsed.total_seconds() for response in setbacks)
    return (
        f"SeaweedFS killed, and back {outage:.0f} s later, under two replicas with no common "
        "folder that upload and score",
        f"{clear} of {len(setbacks)} failures were 503 `storage_unavailable`, in a median of "
        f"{waits[len(waits) // 2]:.1f} s and at most {waits[-1]:.1f} s; {len(stored)} datasets "
        f"acknowledged: {lost} lost, {doubled} doubled; a job sent meanwhile {job['status']} on "
        f"attempt {job['attempts']}; {len(left)} stray files after a sweep",
    )


def _bytes_in(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _all_listed(server: Server) -> list[list[Json]]:
    return [listed(server, path) for path in ("/models", "/datasets", "/jobs", "/audit")]


def kill_a_migration(trial: Trial) -> Row:
    url, prefix = start_postgres(trial).new_database(), _start_s3(trial).new_url()
    old, bucket = _replica(trial, "old"), Bucket(prefix)
    stored = {n: _upload(trial, old, n).raise_for_status().json()["id"] for n in range(_DATASETS)}
    table = bodies.table(trial.seed, 200) | {"name": "kept"}
    for _ in range(10):
        ask(old, "/models", table)
    job_once(old, ask(old, "/jobs/models", table)["id"])
    prediction = {"model": "kept", "X": table["X"]}
    seen = _all_listed(old), ask(old, "/predict", prediction)
    old.stop()
    before = _bytes_in(old.data_dir)

    environment = environment_with(
        {"data_dir": old.data_dir, "database_url": url, "datasets_url": prefix}
    ) | {"TMPDIR": str(old.temporary)}
    command = [sys.executable, "-m", "scorefold", "migrate", "--json"]

    def kill_once(has_come: Callable[[], object], what: str) -> None:
        with subprocess.Popen(command, cwd=ROOT, env=environment) as process:
            try:
                wait_for(lambda: has_come() or process.poll() is not None, what, pause=0.01)
                trial.claim(process.poll() is None, f"the kill comes {what}")
            finally:
                process.kill()

    kill_once(lambda: len(bucket.names()) >= _DATASETS // 3, "among the files")
    copied = len(bucket.names())
    with psycopg.connect(url) as holder:
        # Holds the migration still, once it has written the tables that come before this one.
        holder.execute("LOCK TABLE models IN SHARE MODE")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
        kill_once(lambda: holder.execute(waiting).fetchone(), "among the rows")
    moved = json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))
    trial.claim(moved["rows_copied"], "a killed run leaves no rows")

    unchanged = _bytes_in(old.data_dir) == before
    trial.claim(unchanged, "the source is unchanged")
    new = _replica(trial, "new", database_url=url, datasets_url=prefix)
    same = (_all_listed(new), ask(new, "/predict", prediction)) == seen
    trial.claim(same, "the copy lists and predicts as the source did")
    lost = _count_lost(trial, new, stored)
    trial.claim(ask(new, "/models", table)["version"] == 12, "version numbers go on")
    return (
        f"`scorefold migrate` killed after {copied} of {_DATASETS} files, again among the rows, "
        "and run a third time",
        f"{sum(moved['rows'].values())} rows and {moved['files']} datasets arrived, {lost} lost; "
        f"lists, audit and predictions {'equal' if same else 'unlike'} the source's; the source "
        f"{'unchanged, byte for byte' if unchanged else 'changed'}",
    )
