"""Monitors on a real server: keys, repeats, jobs and scrapes."""

import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from scorefold.callers import COMMAND
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore
from tests.contract.calls import problem
from tests.jobs.calls import ENDLESS, reaches, read, result, submit, wait_for
from tests.server import Server
from tests.storage.teams import ask, call
from tests.web.test_keys import CHANGING, FEEDING, READING, SCORING

ROWS = {"ids": list(range(200)), "y_pred": [0] * 200, "y_true": [0, 1] * 100}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitors")
    with closing(Context(Settings(data_dir=folder / "data"))) as context:
        store = KeyStore(context.database, COMMAND)
        feeder, other = store.create("feeder", "default", "append"), store.create("o", "o", "write")
    server = Server(folder, api_keys="full", monitor_refresh_seconds=0.1, drain_seconds=0.1)
    server.feeder, server.other = feeder, other
    yield server
    server.stop()


def scraped(served, key, name):
    families = text_string_to_metric_families(call(served, key, "GET", "/telemetry").text)
    samples = (sample for family in families for sample in family.samples)
    return [each for each in samples if each.name == f"scorefold_monitor_{name}"]


def test_an_append_key_feeds_scores_and_predicts_and_nothing_else(served):
    for operation in SCORING + READING + CHANGING:
        response = call(served, served.feeder, *re.sub(r"{\w+}", "x", operation).split())
        assert (response.status_code != 403) == (operation in SCORING + FEEDING), operation
    dataset = ask(served, "full", "POST", "/datasets", content="key,y\na,1\nb,0\n")["id"]
    peek = {"dataset": {"id": dataset, "y_true": "y", "y_pred": "y", "slices": ["key"]}}
    refused = problem(call(served, served.feeder, "POST", "/metrics", json=peek), 403)
    assert refused["code"] == "append_only_key"
    ask(served, "full", "PUT", "/monitors/fed", json={"labels": [0, 1]})
    batch = {"dataset": {"id": dataset, "ids": "key", "y_pred": "y"}}
    assert ask(served, served.feeder, "POST", "/monitors/fed/predictions", json=batch)["n"] == 2
    dataset = ask(served, "full", "POST", "/datasets", content="key,pay\na,secret\n")["id"]
    for column, code in (("pay", "unknown_label"), ("guess", "unknown_column")):
        batch = {"dataset": {"id": dataset, "ids": "key", "y_true": column}}
        refused = problem(call(served, served.feeder, "POST", "/monitors/fed/truth", json=batch))
        assert refused["code"] == code and "secret" not in str(refused)
        assert ("pay" in str(refused)) == (column == "pay")


def test_a_late_retry_does_not_undo_a_correction(served):
    def send(kind, once=None, **body):
        return call(served, "full", "POST", f"/monitors/retried/{kind}", json=body, once=once)

    ask(served, "full", "PUT", "/monitors/retried", json={"labels": [0, 1]})
    send("predictions", ids=[7], y_pred=[1])
    for once, truth in (("first", 0), ("second", 1), ("first", 0)):
        assert send("truth", once, ids=["7"], y_true=[truth]).json() == {"n": 1, "warnings": []}
    (window,) = ask(served, "full", "GET", "/monitors/retried/windows")["items"]
    assert window["scores"]["accuracy"] == 1
    problem(served.client.delete("/monitors/retried?ids=7"))
    ask(served, "full", "DELETE", "/monitors/retried")
    ask(served, "full", "PUT", "/monitors/retried", json={"labels": [0, 1]})
    problem(send("truth", "first", ids=["7"], y_true=[0]), 409)


def test_states_and_erasures_do_not_wait_behind_a_long_job(served):
    client, yesterday = served.client, (datetime.now(UTC) - timedelta(days=1)).isoformat()
    long_job = reaches(client, submit(client, "/cv", ENDLESS), "running")
    definition = {"labels": [0, 1], "alerts": [{"metric": "recall", "min": 0.8}]}
    ask(served, "full", "PUT", "/monitors/paged", json=definition)
    batch = ROWS | {"times": [yesterday] * 200}
    ask(served, "full", "POST", "/monitors/paged/predictions", json=batch)

    def statuses():
        return [each.labels for each in scraped(served, "full", "alert_status") if each.value]

    alert = {"monitor": "paged", "alert": "0", "metric": "recall", "slice": "", "status": "failed"}
    wait_for(lambda: statuses() == [alert])
    scores = {each.labels["metric"]: each.value for each in scraped(served, "full", "score")}
    assert (scores["recall"], scores["accuracy"]) == (0, 0.5)
    assert scraped(served, served.other, "last_append_timestamp_seconds") == []
    assert client.get("/monitors/paged").json()["status"] == "failed"

    job = ask(served, "full", "POST", "/monitors/paged/erase", json={"ids": ROWS["ids"]})
    assert client.get("/monitors/paged/windows").json()["items"] == []
    assert result(client, job).json()["n"] == 200
    wait_for(lambda: statuses() == [alert | {"status": "inconclusive"}])
    assert read(client, long_job)["status"] == "running"
    client.delete(f"/jobs/{long_job['id']}")
    actions = [
        each["action"] for each in client.get("/audit").json()["items"] if each["target"] == "paged"
    ]
    assert actions == ["erase_from_monitor", "create_monitor"]
