"""A full disk under the data folder or TMPDIR, and then room again."""

import errno
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep

import httpx
import orjson
import psutil

from benchmarks.faults import bodies
from benchmarks.faults.trial import (
    JSON_TYPE,
    Row,
    Trial,
    ask,
    check_sqlite,
    job_once,
    listed,
    refusal,
    workers_of,
)
from tests.server import Server

_MEGABYTES = 16
_TRIES = 5
_FULL_SECONDS = 2


class Disk:
    """A small tmpfs. Where none may be mounted, a limit on the size of the server's files."""

    def __init__(self, trial: Trial, name: str) -> None:
        self.folder = trial.folder / name
        self.folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={_MEGABYTES}m", "tmpfs", str(self.folder)]
        self._mounted = not (
            trial.options.no_mount
            or subprocess.run(mount, capture_output=True, check=False).returncode
        )
        if self._mounted:
            trial.stack.callback(subprocess.run, ["umount", str(self.folder)], check=True)
        self.method = f"a {_MEGABYTES} MiB tmpfs" if self._mounted else "by `RLIMIT_FSIZE`"

    @contextmanager
    def full(self, server: Server) -> Iterator[None]:
        ballast = self.folder / "ballast"
        if self._mounted:
            try:
                ballast.write_bytes(bytes((_MEGABYTES + 1) * 2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            yield
            ballast.unlink()
        else:
            usual, most = resource.getrlimit(resource.RLIMIT_FSIZE)
            _limit_files(server, (0, most))
            yield
            _limit_files(server, (usual, most))


def _limit_files(server: Server, limits: tuple[int, int]) -> None:
    for process in (psutil.Process(server.process.pid), *workers_of(server)):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, limits)


def _post(server: Server, path: str, body: bytes, key: str) -> httpx.Response:
    headers = JSON_TYPE | {"Idempotency-Key": key}
    response: httpx.Response = server.client.post(path, content=body, headers=headers)
    return response


def _count_refusals(trial: Trial, responses: list[httpx.Response], *settings: str) -> str:
    clear = sum(
        refusal(response) == "storage_unavailable" and any(s in response.text for s in settings)
        for response in responses
    )
    trial.claim(clear == len(responses), f"each is a 503 that names {' or '.join(settings)}")
    return f"{clear} of {len(responses)}"


def fill_the_data_folder(trial: Trial) -> Row:
    disk = Disk(trial, "data")
    server = trial.serve(data_dir=disk.folder)
    # Small, so that the JSON bodies are not spooled, which the limit on files would also stop.
    table = bodies.table(trial.seed, 200)
    writes = {
        "/models": orjson.dumps(table),
        "/jobs/models": orjson.dumps(table),
        "/datasets": bodies.predictions_csv(trial.seed, 1000),
    }
    before = {
        path: _post(server, path, body, path).raise_for_status().json()["id"]
        for path, body in writes.items()
    }
    columns = {"id": before["/datasets"], "y_true": "y_true", "y_score": "y_score"}
    reads = {
        "/predict": {"model": before["/models"], "X": table["X"][:5]},
        "/metrics": {"dataset": columns},
    }
    answers = {path: ask(server, path, body) for path, body in reads.items()}
    slow = bodies.forest_cv(trial.seed, rows=500, trees=100, folds=8)
    job_id = ask(server, "/jobs/cv", slow)["id"]
    trial.claim(job_once(server, job_id, 0.1)["status"] == "running", "the disk fills in mid-job")

    tries = [(path, body, f"{path} {n}") for path, body in writes.items() for n in range(_TRIES)]
    with disk.full(server):
        responses = [_post(server, *each) for each in tries]
        sleep(_FULL_SECONDS)
        for path, body in reads.items():
            trial.claim(ask(server, path, body) == answers[path], "reads go on")
    # Under the limit on files, an upload already fails on its way to TMPDIR.
    settings = ["SCOREFOLD_DATA_DIR"] if disk.folder.is_mount() else ["DATA_DIR", "TMPDIR"]
    refused = _count_refusals(trial, responses, *settings)

    stored = sum(_post(server, *each).is_success for each in tries)
    trial.claim(stored == len(tries), "the same requests succeed once there is room")
    jobs = [job_once(server, job["id"]) for job in listed(server, "/jobs")]
    trial.claim(all(job["status"] == "succeeded" for job in jobs), "every job succeeds")
    same = ask(server, f"/jobs/{job_id}/result") == ask(server, "/cv", slow)
    trial.claim(same, "the running job's result equals the plain route's")
    datasets = listed(server, "/datasets")
    counts = len(listed(server, "/models")), len(jobs), len(datasets)
    trial.claim(counts == (2 * _TRIES + 2, _TRIES + 2, _TRIES + 1), "each is stored once")
    files = {path.name for path in (disk.folder / "datasets").iterdir()}
    trial.claim(files == {f"{each['id']}.parquet" for each in datasets}, "no stray file is left")
    for dataset in datasets:
        scored = ask(server, "/metrics", {"dataset": columns | {"id": dataset["id"]}})
        trial.claim(scored == answers["/metrics"], "every dataset reads back")
    return (
        f"the data folder full in mid-job ({disk.method}), then freed",
        f"{refused} models, jobs and datasets got 503 `storage_unavailable`, and predictions went "
        f"on; then {stored} were stored on retry, once each, and the job succeeded; "
        f"{check_sqlite(trial, disk.folder)}",
    )


def fill_tmpdir(trial: Trial) -> Row:
    # The test server takes this folder as its TMPDIR.
    disk = Disk(trial, "tmp")
    server = trial.serve()
    file = bodies.predictions_csv(trial.seed, 50_000)
    large = {
        "/metrics": orjson.dumps(bodies.predictions(trial.seed, 50_000)),
        "/metrics/file?y_true=y_true&y_score=y_score": file,
        "/datasets/preview": file,
    }

    def send_all() -> list[httpx.Response]:
        return [_post(server, path, body, path) for path, body in large.items()]

    before = [response.raise_for_status().json() for response in send_all()]
    with disk.full(server):
        responses = [*send_all(), _post(server, "/datasets", file, "dataset")]
        small = ask(server, "/metrics", bodies.predictions(trial.seed, 100))
    trial.claim(small["n"] == 100, "small requests go on")
    trial.claim(not listed(server, "/datasets"), "a refused upload stores nothing")
    trial.claim([r.json() for r in send_all()] == before, "answers are as before, given room")
    left = len(list(disk.folder.iterdir()))
    trial.claim(not left, "no file is left behind")
    return (
        f"`TMPDIR` full ({disk.method}), then freed",
        f"{_count_refusals(trial, responses, 'TMPDIR')} large bodies and files got 503 "
        f"`storage_unavailable`, and small ones went on; then answers as before; {left} files left",
    )
