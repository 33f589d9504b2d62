"""Datasets on a real S3 server."""

import os
import time
from contextlib import ExitStack, closing, contextmanager

import pytest

from scorefold.callers import COMMAND
from scorefold.context import Context
from scorefold.errors import NotFoundError, UnavailableError
from scorefold.settings import Settings
from scorefold.storage import spool
from scorefold.storage.keys import KeyStore
from tests.server import Server
from tests.storage.teams import PROJECTS, ask, call, fill, rows_of, training_on, view
from tests.storage.test_datasets import files_limited_to
from tests.workflows.models.samples import content, orders, predicted, prepared

pytestmark = pytest.mark.slow

# Several parts to write, and two to read.
LARGE = os.urandom(17 * 2**20)


@pytest.fixture
def context(seaweed, tmp_path):
    with closing(Context(Settings(data_dir=tmp_path, datasets_url=seaweed.new_url()))) as opened:
        opened.datasets.add("a", "{}", lambda file: file.write(LARGE), opened.commit)
        yield opened


def in_mid_read(monkeypatch, happen):
    """Once, when the first piece has come."""
    usual, steps = spool.failing_as, [happen, lambda: None]

    @contextmanager
    def hooked(*said):
        with usual(*said):
            yield
        if steps:
            steps.pop()()

    monkeypatch.setattr(spool, "failing_as", hooked)


def test_a_file_is_read_whole_and_outlives_its_dataset(context):
    with context.datasets.open("a") as file:
        context.datasets.delete("a")
        assert file.read() == LARGE
    assert context.files.names() == []


def test_predictions_are_stored_and_downloaded(context, tmp_path):
    model, dataset = prepared(context, tmp_path, orders())
    made = predicted(context, model, dataset, keep=["id"])
    assert sorted(context.files.names()) == sorted(f"{i}.parquet" for i in ("a", dataset, made.id))
    assert content(context, made.id)["id"] == orders()["id"]


def test_a_deletion_in_mid_read_is_not_found(context, monkeypatch):
    in_mid_read(monkeypatch, lambda: context.datasets.delete("a"))
    with pytest.raises(NotFoundError):
        context.datasets.open("a")


def test_a_file_that_was_removed_by_hand_is_reported(context):
    context.files.remove("a.parquet")
    with pytest.raises(UnavailableError, match="gone from SCOREFOLD_DATASETS_URL"):
        context.datasets.open("a")


def test_a_full_tmpdir_is_not_taken_for_an_outage(context):
    with pytest.raises(UnavailableError, match="TMPDIR"), files_limited_to(2**20):
        context.datasets.open("a")


def test_a_server_that_falls_silent_in_mid_read_is_unavailable(context, seaweed, monkeypatch):
    with ExitStack() as stack:
        in_mid_read(monkeypatch, lambda: stack.enter_context(seaweed.frozen()))
        started = time.monotonic()
        with pytest.raises(UnavailableError, match="object store"):
            context.datasets.open("a")
        assert time.monotonic() - started < 30


def test_a_job_waits_out_a_crash_in_mid_read(context, seaweed, monkeypatch):
    in_mid_read(monkeypatch, seaweed.stop)
    monkeypatch.setattr("scorefold.storage.loose_files.sleep", lambda _: restarts.pop()())
    restarts = [*[lambda: time.sleep(0.5)] * 100, seaweed.start]
    with context.but(patience_seconds=120).datasets.open("a") as file:
        assert file.read() == LARGE
    assert seaweed.start not in restarts


def test_wrong_credentials_are_named_and_not_shown(seaweed, start_server, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-wrong-secret")
    server = start_server(datasets_url=seaweed.new_url(), api_keys="k")
    refusal = call(server, "k", "POST", "/datasets", content=rows_of("red"))
    assert (refusal.status_code, refusal.json()["code"]) == (500, "storage_misconfigured")
    said = refusal.text + server.log.read_text()
    assert "SIGNATURE" in said
    assert "a-wrong-secret" not in said and os.environ["AWS_ACCESS_KEY_ID"] not in said


def test_replicas_with_no_common_folder_serve_two_projects(seaweed, postgres, tmp_path, request):
    shared = {"database_url": postgres.new_database(), "datasets_url": seaweed.new_url()}
    with closing(Context(Settings(data_dir=tmp_path, **shared))) as context:
        store = KeyStore(context.database, COMMAND)
        keys = {name: store.create(name, name, "write") for name in PROJECTS}
    replicas = []
    # Only the second runs jobs, so one of them reads what the other replica stored.
    for number in range(2):
        replicas.append(Server(tmp_path / str(number), job_workers=number, **shared))
        request.addfinalizer(replicas[-1].stop)
    for replica, project in zip(replicas, PROJECTS, strict=True):
        fill(replica, keys[project], project)
    for project, other in (PROJECTS, PROJECTS[::-1]):
        seen = view(replicas[0], keys[project])
        assert seen == view(replicas[1], keys[project])
        assert project in seen["result"]["labels"] and other not in str(seen).split("'")
        training = training_on(*seen["datasets"])
        assert call(replicas[1], keys[other], "POST", "/models", json=training).status_code == 404
    assert not any(list(replica.data_dir.iterdir()) for replica in replicas)
    ask(replicas[0], keys[project], "DELETE", f"/datasets/{training['dataset']['id']}")
    assert len(context.files.names()) == 1
