"""Webhooks on real servers."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from scorefold.cli import run
from scorefold.context import Context
from scorefold.settings import load_settings
from tests.contract.calls import post, problem
from tests.jobs.calls import QUICK, submit, wait_for
from tests.webhooks.conftest import Hooks

EVENTS = ["alert.opened", "alert.closed", "run.created", "run.failed", "job.finished"]


def test_they_are_off_by_default(client, receiver):
    refusal = client.post("/webhooks", json={"url": receiver.url, "events": EVENTS})
    assert problem(refusal, 403)["code"] == "webhook_not_allowed"


@pytest.mark.slow
def test_all_five_events_arrive_with_nobody_reading(start_server, receiver):
    server = start_server(
        webhook_prefixes=f"default={receiver.url}",
        public_url="https://ml.test",
        monitor_refresh_seconds=0.1,
    )
    client, body = server.client, {"url": f"{receiver.url}/token", "events": EVENTS}
    made, again = (
        client.post("/webhooks", json=body, headers={"Idempotency-Key": "a"}) for _ in "12"
    )
    assert made.json() == again.json()
    verify, path = Webhook(made.json()["secret"]).verify, made.headers["location"]
    receiver.answer = lambda _: 500 if len(receiver.tried) == 1 else 200

    def arrived(count):
        wait_for(lambda: len(receiver.taken) >= count)
        return {(e := verify(m.body, m.headers))["type"]: e["data"] for m in receiver.taken}

    job = submit(client, "/metrics", QUICK)
    rows = {"ids": [f"row{n}" for n in range(200)], "y_true": [0, 1] * 100}
    gates = [{"metric": "recall", "min": 0.8}]
    for status in (201, 200):
        saved = {**rows, "y_pred": [0] * 200, "gates": gates, "version": "v1"}
        post(client, "/evaluations/churn/runs", saved, status)
    client.put("/monitors/churn", json={"labels": [0, 1], "alerts": gates}).raise_for_status()
    times = [(datetime.now(UTC) - timedelta(days=1)).isoformat()] * 200
    post(client, "/monitors/churn/predictions", {**rows, "y_pred": [0] * 200, "times": times})
    arrived(4)
    post(client, "/monitors/churn/truth", {**rows, "y_true": [0] * 200})
    events = arrived(5)
    assert (sorted(events), len(receiver.taken)) == (sorted(EVENTS), 5)
    assert events["job.finished"]["url"] == f"https://ml.test/ui/jobs/{job['id']}"
    assert events["run.failed"]["passed"] is False and "recall" in events["run.failed"]["gates"][0]
    assert "row1" not in str(events) and "token" not in server.log.read_text()
    assert client.get(f"{path}/failures").json()["items"] == []
    assert client.delete(path).status_code == 204
    assert problem(client.get(path), 404)["code"] == "webhook_not_found"


def test_migrate_carries_an_event_that_waits(lone, new_schema, tmp_path, monkeypatch):
    webhook = lone.add()
    lone.announce()
    with closing(sqlite3.connect(tmp_path / "scorefold.db")) as database:
        (event,) = database.execute("SELECT event FROM deliveries").fetchone()
    lone.context.close()
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path.with_name("moved")))
    monkeypatch.setenv("SCOREFOLD_DATABASE_URL", new_schema())
    assert not run(["migrate", "--from", str(tmp_path)])
    with closing(Context(load_settings())) as target:
        (message,) = Hooks(target, lone.receiver).send()
    assert message.id == event and Webhook(webhook.secret).verify(message.body, message.headers)
