import gzip
import json
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.contract.calls import post, problem, refused
from tests.contract.file_samples import by_polars
from tests.contract.samples import TINY, numeric_table, train
from tests.web.harness import (
    PADDING,
    SMALL,
    Held,
    figure,
    has_ended,
    raw_post,
    status_from,
    until,
    until_in_pool,
)

pytestmark = pytest.mark.slow

PLACES = 3
JSON = {"Content-Type": "application/json"}
CSV = "y_true,y_pred\n0,0\n1,1\n1,0\n0,0\n"


@contextmanager
def queue_filled(server):
    """By uploads that have not finished."""
    with ExitStack() as stack:
        for _ in range(PLACES):
            stack.enter_context(raw_post(server, "/datasets/preview", 100))
        until_in_pool(server, PLACES)
        yield
    until_in_pool(server, 0)


@pytest.fixture(autouse=True)
def every_place_and_file_is_given_back(guarded):
    yield
    until_in_pool(guarded, 0)
    with queue_filled(guarded):
        refused(guarded.client, "/cv", TINY, 503)
    assert list(guarded.temporary.iterdir()) == []


def test_a_full_queue_refuses_heavy_requests_and_serves_light_ones(guarded):
    client = guarded.client
    model = train(client, TINY)
    with queue_filled(guarded):
        for response in (
            client.post("/metrics", content=json.dumps(SMALL).encode() + PADDING, headers=JSON),
            client.post("/metrics/file", content=CSV),
            client.get(f"/models/{model['id']}/export"),
        ):
            assert problem(response, 503)["code"] == "overloaded"
            assert int(response.headers["retry-after"]) > 0
        with raw_post(guarded, "/datasets", 10**9) as connection:
            assert status_from(connection) == 503
        assert client.get("/ready").status_code == 200
        assert post(client, "/metrics", SMALL)["scores"]["accuracy"] == 0.75
        assert post(client, "/predict", {"model": model["id"], "X": [[0]]})["predictions"] == [0]
        post(client, "/jobs/cv", TINY, 202)


@pytest.mark.parametrize(
    ("path", "content", "headers", "status"),
    [
        ("/metrics", b"{" + PADDING, JSON, 400),
        ("/metrics", b"{}" + PADDING, JSON, 422),
        ("/metrics", b"not gzip", {**JSON, "Content-Encoding": "gzip"}, 400),
        ("/metrics", [PADDING] * 11, JSON, 413),
        ("/metrics/fail_in_worker", b'{"text": ""}' + PADDING, JSON, 500),
        ("/metrics/file?threshold=x", CSV, {}, 422),
        ("/datasets", CSV, {"Content-Type": "multipart/form-data"}, 415),
        ("/datasets", b"", {}, 422),
    ],
    ids=range(8),
)
def test_a_bad_request_gives_its_place_back(guarded, path, content, headers, status):
    problem(guarded.client.post(path, content=content, headers=headers), status)


@pytest.mark.parametrize("path", ["/metrics", "/datasets"])
def test_hanging_up_in_the_body_gives_the_place_back(guarded, path):
    with raw_post(guarded, path, 2 * len(PADDING), PADDING):
        until_in_pool(guarded, 1)
        until(lambda: list(guarded.temporary.glob("*/body")))


def test_work_is_dropped_if_its_caller_left_the_queue(guarded, tmp_path):
    body = json.dumps({"text": str(tmp_path / "ran")}).encode()
    with Held(guarded), Held(guarded):
        with raw_post(guarded, "/metrics/touch", len(body), body):
            until_in_pool(guarded, 3)
        # By the time that it has answered this, the server has seen the hang-up.
        refused(guarded.client, "/cv", TINY, 503)
    until_in_pool(guarded, 0)
    assert not (tmp_path / "ran").exists()


def test_an_upload_is_dropped_if_its_caller_left_the_queue(guarded):
    before = guarded.client.get("/datasets").json()
    with Held(guarded), Held(guarded):
        with raw_post(guarded, "/datasets", len(CSV), CSV.encode()):
            until(lambda: any(file.stat().st_size for file in guarded.temporary.glob("*/body")))
        refused(guarded.client, "/cv", TINY, 503)
    until_in_pool(guarded, 0)
    assert guarded.client.get("/datasets").json() == before


def test_a_caller_that_hangs_up_frees_its_worker_unless_it_stores(guarded, tmp_path):
    lost = figure(guarded, "workers_lost_total", reason="caller_gone")
    workers = []
    # The one that stores hangs up first, so it has had the longer to be stopped.
    for route in ("hold_and_store", "hold"):
        body = json.dumps({"text": str(link := tmp_path / route)}).encode()
        with raw_post(guarded, f"/metrics/{route}", len(body), body):
            until(link.is_symlink)
            workers.append(psutil.Process(int(link.readlink().name)))
    until(lambda: has_ended(workers[1]))
    until_in_pool(guarded, 1)
    assert figure(guarded, "workers_lost_total", reason="caller_gone") == lost + 1
    (tmp_path / "hold_and_store").unlink()
    until((tmp_path / "hold_and_store.stored").exists)


def test_a_killed_worker_costs_only_its_own_request(guarded):
    lost = figure(guarded, "workers_lost_total", reason="died")
    with ThreadPoolExecutor(1) as thread, Held(guarded, PADDING) as doomed, Held(guarded) as beside:
        queued = thread.submit(guarded.client.post, "/datasets/preview", content=CSV)
        until_in_pool(guarded, 3)
        doomed.worker.kill()
        assert problem(doomed.answer.result(), 503)["code"] == "worker_died"
        assert "retry-after" in doomed.answer.result().headers
        assert queued.result().json()["rows"] == 4
        assert beside.release().status_code == 200
    assert figure(guarded, "workers_lost_total", reason="died") == lost + 1


def test_work_is_stopped_at_the_memory_cap(guarded):
    refusal = refused(guarded.client, "/metrics/hoard", {"text": ""})
    assert refusal["code"] == "memory_limit_exceeded"
    assert "SCOREFOLD_MAX_WORKER_BYTES" in refusal["detail"]


def test_a_damaged_file_is_the_callers_fault(guarded):
    arrow, parquet = (by_polars({"a": ["x" * 37]}, how) for how in ("write_ipc", "write_parquet"))
    for content in (
        parquet[:4] + bytes(40) + parquet[44:],
        arrow.replace(struct.pack("<q", 37), struct.pack("<q", 2**62)),
    ):
        response = guarded.client.post("/datasets/preview", content=content)
        assert "damaged" in problem(response)["detail"]


def test_too_much_work_is_pointed_to_a_job_route_that_takes_it(guarded):
    body = {**numeric_table(3000), "cv": {"strategy": "leave_one_out"}}
    assert "POST /jobs/cv." in refused(guarded.client, "/cv", body)["detail"]
    post(guarded.client, "/jobs/cv", body, 202)


def many_classes_in_slices(_client):
    rows = range(4)
    y_proba = [[float(row == column) for column in range(30)] for row in rows]
    body = {"y_true": [*rows], "y_proba": y_proba, "labels": [*range(30)]}
    return "/metrics", {**body, "slices": {"row": [*rows]}}


def stored_dataset(client):
    stored = client.post("/datasets", content=CSV).json()
    return "/metrics", {"dataset": {"id": stored["id"], "y_true": "y_true", "y_pred": "y_pred"}}


def large_model(client):
    model = train(client, {"X": [[f"{row:0200}"] for row in range(1200)], "y": [0, 1] * 600})
    return "/predict", {"model": model["id"], "X": [[f"{1:0200}"]]}


def long_label(client):
    model = train(client, {"X": [[0], [1], [2], [3]], "y": ["a" * 2_000] * 2 + ["b"] * 2})
    return "/predict", {"model": model["id"], "X": [[0]] * 1_000}


SLOW = {
    "labels": lambda _: ("/metrics", {**SMALL, "labels": [*range(200)]}),
    "confidence": lambda _: ("/metrics", {**SMALL, "confidence": {}}),
    "regression": lambda _: ("/metrics/regression", {**SMALL, "confidence": {}}),
    "multilabel": lambda _: (
        "/metrics/multilabel",
        {"y_true": [[0]], "y_pred": [[0]], "labels": [*range(200)]},
    ),
    "slices": many_classes_in_slices,
    "dataset": stored_dataset,
    "model": large_model,
    "long label": long_label,
}


@pytest.mark.parametrize("kind", SLOW)
def test_a_small_but_slow_request_goes_to_a_worker(guarded, kind):
    client = guarded.client
    path, body = SLOW[kind](client)
    with queue_filled(guarded):
        refused(client, path, body, 503)
    # A compressed body goes straight to a worker, with no first try in the server.
    packed = gzip.compress(json.dumps(body).encode())
    direct = client.post(path, content=packed, headers={**JSON, "Content-Encoding": "gzip"})
    assert post(client, path, body) == direct.json()


def test_the_server_and_a_worker_give_the_same_answer(guarded):
    padded = json.dumps(SMALL).encode() + PADDING
    in_worker = guarded.client.post("/metrics", content=padded, headers=JSON)
    assert post(guarded.client, "/metrics", SMALL) == in_worker.json()
