"""Jobs on a real Dask cluster. The plain routes, which never use it, are the oracle."""

import os
import signal
import socket
from types import SimpleNamespace

import numpy as np
import pytest

from tests.contract.calls import refused
from tests.contract.samples import mixed_table, row_weights
from tests.dask_cluster import DaskCluster
from tests.jobs.calls import (
    CALIBRATED,
    ENDLESS,
    QUICK,
    REFUSED_IN_A_FOLD,
    assert_answers_as_the_plain_route,
    reaches,
    read,
    result,
    submit,
    under_way,
    wait_for,
)
from tests.jobs.relay import Relay
from tests.server import SOURCE, Server

pytestmark = pytest.mark.slow

FOREST = {"algorithm": "random_forest", "n_estimators": 10}
LEARNED = {"algorithm": "learned_wnb"}
TABLE = mixed_table(classes=3)
FOREST_CV = {**TABLE, "estimator": FOREST, "cv": {"repeats": 3}, "return_predictions": True}
PATIENCE = "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"


@pytest.fixture(scope="module")
def cluster():
    running = DaskCluster()
    yield running
    running.stop()


@pytest.fixture(scope="module")
def observer(cluster):
    # Not at the top: a run without the slow tests still imports this module.
    from distributed import Client

    with Client(cluster.address, set_as_default=False, timeout=120) as client:
        yield client


@pytest.fixture(scope="module")
def relay(cluster):
    running = Relay(int(cluster.address.rpartition(":")[2]))
    yield running
    running.stop()


@pytest.fixture(scope="module")
def service(relay, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PATIENCE, "120s")
        folder = tmp_path_factory.mktemp("dask")
        running = Server(folder, dask_scheduler=relay.address, max_job_attempts=1)
    yield running.client
    running.stop()


@pytest.fixture
def keep_workers(cluster, observer):
    def keep(count):
        alive = [worker for worker in cluster.workers if worker.poll() is None]
        for worker in alive[count:]:
            worker.kill()
            worker.wait()
        for _ in range(count - len(alive)):
            cluster.add_worker()
        wait_for(lambda: len(observer.nthreads()) == count)

    return keep


def tasks_done(observer):
    return observer.run(lambda dask_worker: dask_worker.state.executed_count)


def tasks_known(observer):
    return observer.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def cluster_failure(client):
    error = reaches(client, submit(client, "/cv", FOREST_CV), "failed")["error"]
    assert (error["status"], error["code"]) == (503, "cluster_unavailable")
    return error["detail"]


@pytest.mark.parametrize(
    ("route", "body", "folds"),
    [
        ("/cv", FOREST_CV, 15),
        ("/cv/compare", {**TABLE, "estimators": [FOREST, {**LEARNED, "resampling": "over"}]}, 10),
        ("/models", {**TABLE, "estimator": CALIBRATED, "sample_weight": row_weights()}, 5),
    ],
    ids=["cv", "compare", "models"],
)
def test_results_equal_the_local_ones(service, observer, keep_workers, route, body, folds):
    keep_workers(2)
    before = sum(tasks_done(observer).values())
    assert_answers_as_the_plain_route(service, route, body)
    assert sum(tasks_done(observer).values()) - before >= folds


def test_the_rows_are_sent_once(service, relay, keep_workers):
    keep_workers(2)
    X = np.random.default_rng(0).normal(size=(200, 200))
    body = {"X": X.tolist(), "y": [0, 1] * 100, "estimator": FOREST, "cv": {"folds": 10}}
    relay.sent.clear()
    result(service, submit(service, "/cv", body))
    assert X.nbytes < sum(relay.sent) < 2 * X.nbytes


def test_a_refused_fit_keeps_its_error(service, observer, keep_workers):
    keep_workers(2)
    body = {**REFUSED_IN_A_FOLD, "estimators": [FOREST, CALIBRATED]}
    error = reaches(service, submit(service, "/cv/compare", body), "failed")["error"]
    assert error == refused(service, "/cv/compare", body)
    assert (error["code"], error["errors"][0]["loc"]) == ("too_few_rows", ["body", "estimators", 1])
    wait_for(lambda: tasks_known(observer) == 0)


def test_both_workers_work_until_the_job_is_cancelled(service, observer, keep_workers):
    keep_workers(2)
    before = tasks_done(observer)
    job = under_way(service, submit(service, "/cv", ENDLESS))
    wait_for(lambda: all(done > before[name] + 2 for name, done in tasks_done(observer).items()))
    assert 0 < tasks_known(observer) < 50
    assert service.delete(f"/jobs/{job['id']}").is_success
    wait_for(lambda: tasks_known(observer) == 0)
    wait_for(lambda: not any(observer.run(lambda dask_worker: len(dask_worker.data)).values()))


def test_a_job_outlives_every_worker_that_held_its_rows(service, cluster, observer, keep_workers):
    def die_in_the_third_task(dask_worker):
        started = []

        def transition(key, _start, finish, **_):
            if finish == "executing":
                started.append(key)
            if len(started) == 3:
                os.kill(os.getpid(), signal.SIGKILL)

        dask_worker.plugins["fault"] = SimpleNamespace(transition=transition)

    keep_workers(2)
    observer.run(die_in_the_third_task)
    job = submit(service, "/cv", FOREST_CV)
    wait_for(lambda: all(worker.poll() is not None for worker in cluster.workers))
    assert read(service, job)["status"] == "running"
    cluster.add_worker()
    assert result(service, job).text == service.post("/cv", json=FOREST_CV).text


def test_a_worker_with_other_versions_is_refused(service, cluster, keep_workers, tmp_path):
    (tmp_path / "scipy-0.1.dist-info").mkdir()
    (tmp_path / "scipy-0.1.dist-info" / "METADATA").write_text("Name: scipy\nVersion: 0.1\n")
    keep_workers(0)
    cluster.add_worker(PYTHONPATH=f"{tmp_path}{os.pathsep}{SOURCE}")
    detail = cluster_failure(service)
    keep_workers(0)
    assert "scipy 0.1," in detail.partition("but the service has")[0]


def test_a_worker_without_scorefold_is_named_and_lives_on(service, cluster, keep_workers, tmp_path):
    (tmp_path / "scorefold.py").write_text("raise ModuleNotFoundError(name='scorefold')")
    keep_workers(0)
    worker = cluster.add_worker(PYTHONPATH=str(tmp_path))
    detail, status = cluster_failure(service), worker.poll()
    keep_workers(0)
    assert "without the module scorefold" in detail
    assert status is None


def test_no_workers_is_a_clear_error(api, cluster, keep_workers, start_runner, monkeypatch):
    keep_workers(0)
    monkeypatch.setenv(PATIENCE, "3s")
    start_runner(dask_scheduler=cluster.address, max_job_attempts=1)
    assert "has had no worker for 3 seconds" in cluster_failure(api)


def test_a_paused_worker_is_not_called_absent(
    api, cluster, observer, keep_workers, start_runner, monkeypatch
):
    def leave_no_memory(dask_worker):
        dask_worker.memory_manager.memory_limit = 1
        dask_worker.status = type(dask_worker.status).paused

    keep_workers(1)
    observer.run(leave_no_memory)
    wait_for(lambda: "paused" in str(observer.scheduler_info()["workers"]))
    monkeypatch.setenv(PATIENCE, "3s")
    start_runner(dask_scheduler=cluster.address, max_job_attempts=1)
    detail = cluster_failure(api)
    keep_workers(0)
    assert "paused them for lack of memory" in detail
    assert "--memory-limit" in detail


def test_no_scheduler_fails_only_jobs_with_folds(api, start_runner, monkeypatch):
    monkeypatch.setenv(PATIENCE, "200ms")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        start_runner(dask_scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}", max_job_attempts=2)
        assert "does not answer" in cluster_failure(api)
        assert api.get("/jobs").json()["items"][0]["attempts"] == 2
        reaches(api, submit(api, "/metrics", QUICK), "succeeded")
