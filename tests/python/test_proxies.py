"""The client behind nginx: its limits, its timeouts, and outages while a job runs."""

import json
from threading import Timer
from uuid import uuid4

import httpx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import scorefold
from scorefold.client import sending
from tests.cli.conftest import scorefold as command  # noqa: F401
from tests.docs import blocks
from tests.nginx import Nginx

SCORED = {"y_true": "truth", "y_score": "p", "positive_label": "fraud"}


@pytest.fixture
def proxy(tmp_path):
    started = []

    def start(inside):
        started.append(Nginx(tmp_path, inside))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def connect():
    """Makes a client that notes its answers, and passes each to `heed`."""
    opened = []

    def make(url, heed=lambda response: None, **options):
        def note(response):
            client.answers.append(
                (response.request.method, response.url.path, response.status_code)
            )
            heed(response)

        client = scorefold.Client(url, trust_env=False, event_hooks={"response": [note]}, **options)
        client.answers = []
        opened.append(client)
        return client

    yield make
    for each in opened:
        each.close()


def passing_to(url):
    return f"location / {{ proxy_pass {url}; }}"


def impatient(url, path):
    return f"{passing_to(url)} location = {path} {{ proxy_pass {url}; proxy_read_timeout 1ms; }}"


def test_a_proxys_size_limit_is_named_and_the_manuals_settings_lift_it(proxy, connect, server):
    scores = np.random.default_rng(0).random(300_000)
    truth = scores + np.random.default_rng(1).random(len(scores)) > 1
    client = connect(proxy(passing_to(server.url)).url)
    with pytest.raises(scorefold.ServiceError, match=r"proxy \(nginx.*bytes.*client_max_body_size"):
        client.metrics(truth, y_score=scores)
    assert client.answers == [("POST", "/datasets", 413)]

    [settings] = blocks("running.md", "nginx")
    client = connect(proxy(settings.replace("http://127.0.0.1:8000", server.url)).url)
    found = client.metrics(truth, y_score=scores).scores["roc_auc"]
    assert found == pytest.approx(roc_auc_score(truth, scores))


@pytest.mark.slow
def test_a_job_takes_over_from_a_proxy_that_stops_waiting(proxy, connect, server, frame):
    client, rows = (
        connect(proxy(impatient(server.url, "/cv")).url),
        (frame[["amount"]], frame["truth"]),
    )
    assert client.cv("nb", *rows).mean == scorefold.cv("nb", *rows).mean
    assert client.answers[:2] == [("POST", "/cv", 504), ("POST", "/jobs/cv", 202)]
    with pytest.raises(scorefold.ServiceError, match="proxy_read_timeout"):
        client.cv("nb", *rows, job=False)


@pytest.mark.slow
def test_the_commands_job_takes_labels_as_its_route_does(
    proxy,
    server,
    frame,
    monkeypatch,
    command,  # noqa: F811
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    frame.assign(truth=(frame["truth"] == "ok").astype(int)).to_csv("rows.csv", index=False)
    name = f"n{uuid4().hex}"
    nginx = proxy(impatient(server.url, f"/evaluations/{name}/runs/file"))
    line = "metrics rows.csv --y-true truth --y-score p --positive-label 0 --json"
    run = command(f"{line} --save {name} --server {nginx.url}").json
    assert run["result"]["scores"] == command(line).json["scores"]
    assert " 504 " in nginx.log.read_text()
    assert server.client.get(f"/evaluations/{name}").json()["runs"] == 1


def test_what_was_stored_behind_a_timeout_is_not_stored_again(server, remote, frame):
    def time_out_once(request):
        response = real.handle_request(request)
        statuses.append(response.status_code)
        response.read()
        return httpx.Response(504) if len(statuses) == 1 else response

    statuses, name = [], f"n{uuid4().hex}"
    with httpx.HTTPTransport() as real:
        client = scorefold.Client(server.url, transport=httpx.MockTransport(time_out_once))
        model = client.models.train("nb", frame[["amount"]], frame["truth"], name=name)
    assert statuses == [201, 409, 201]
    assert [each.id for each in remote.models.list(name=name)] == [model.id]


@pytest.mark.slow
@pytest.mark.parametrize("outage", ["no connection", "502"])
def test_a_job_is_awaited_through_an_outage(proxy, connect, server, frame, monkeypatch, outage):
    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)
    failing = proxy(passing_to(server.url))
    recovery = Timer(1.5, failing.start)

    def fail_once_accepted(response):
        if response.status_code == 202:
            response.read()
            failing.stop()
            recovery.start()

    front = proxy(passing_to(failing.url)) if outage == "502" else failing
    client = connect(front.url, fail_once_accepted)
    try:
        found = client.metrics(data=frame, job=True, **SCORED)
    finally:
        recovery.join()
    assert found.scores == scorefold.metrics(data=frame, **SCORED).scores
    assert (502 in {status for *_, status in client.answers}) == (outage == "502")
    assert [method for method, *_ in client.answers].count("DELETE") == 1


@pytest.mark.slow
def test_a_job_that_is_out_of_reach_keeps_its_dataset(
    proxy, connect, server, remote, frame, monkeypatch
):
    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)
    stored = []

    def note_the_dataset(response):
        if response.status_code == 201:
            stored.append(json.loads(response.read())["id"])

    nginx = proxy(passing_to(server.url) + 'location ~ "^/jobs/[0-9a-f]{32}" { return 504; }')
    client = connect(nginx.url, note_the_dataset, patience=0.3)
    with pytest.raises(scorefold.ServiceError) as raised:
        client.metrics(data=frame, job=True, **SCORED)
    job = raised.value.job_id
    assert job in str(raised.value)
    assert remote.jobs.result(job)["scores"] == scorefold.metrics(data=frame, **SCORED).scores
    assert remote.datasets.get(*stored).rows == len(frame)
    with pytest.raises(TimeoutError, match=job):
        connect(nginx.url).jobs.wait(job, timeout=0.2)


@pytest.mark.slow
def test_a_failed_job_is_named_and_its_dataset_deleted(connect, server, monkeypatch):
    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)
    client = connect(server.url)
    with pytest.raises(scorefold.RefusedError) as raised:
        client.metrics([0, 1], [0, 1], labels=[1, 2], job=True)
    assert client.jobs.get(raised.value.job_id).status == "failed"
    assert raised.value.job_id in str(raised.value)
    assert [method for method, *_ in client.answers].count("DELETE") == 1


@pytest.mark.parametrize("status", [500, 502])
def test_an_upload_is_not_sent_again_after_the_servers_own_error(frame, status):
    def refuse(request):
        sent.append(request)
        body = {"type": "", "title": "", "status": status, "code": "x", "detail": "No such bucket."}
        return httpx.Response(status, json=body | {"errors": []})

    sent = []
    client = scorefold.Client("http://127.0.0.1", transport=httpx.MockTransport(refuse))
    with pytest.raises(scorefold.ServiceError, match="No such bucket"):
        client.datasets.upload(frame)
    assert len(sent) == 1
