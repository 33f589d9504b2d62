"""Logs and telemetry."""

import socket
from datetime import datetime

import pytest

from tests.contract.calls import post, problem
from tests.contract.samples import TINY
from tests.web.harness import (
    FULL_KEY,
    READ_KEY,
    SMALL,
    figure,
    log_line_of,
    log_lines,
    status_from,
)

PRIVATE = "patient-4471"


def assert_nothing_private(server):
    text = server.log.read_text() + server.client.get("/telemetry").text
    assert [word for word in (PRIVATE, FULL_KEY, READ_KEY) if word in text.lower()] == []
    for line in log_lines(server):
        assert datetime.fromisoformat(line["time"]).tzinfo and line["level"] and line["message"]


def test_requests_are_counted_by_route_and_status(guarded):
    route = {"method": "POST", "route": "/metrics/regression"}

    def counts():
        return [
            figure(guarded, "requests_total", **route, status="200"),
            figure(guarded, "requests_total", **route, status="422"),
            figure(guarded, "request_duration_seconds_count", **route),
            figure(guarded, "request_duration_seconds_bucket", **route, le="+Inf"),
            figure(guarded, "jobs", status="queued"),
        ]

    before = counts()
    for body, status in [(SMALL, 200)] * 3 + [({}, 422)] * 2:
        post(guarded.client, route["route"], body, status)
    post(guarded.client, "/jobs/cv", TINY, 202)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [3, 2, 5, 5, 1]


def test_callers_cannot_add_series(guarded, stranger):
    def series_after(word):
        for client in (guarded.client, stranger):
            for path in (f"/{word}", f"/models/{word}", f"/assets/{word}", f"/jobs?{word}=1"):
                client.get(path)
            client.request(word.upper(), "/metrics")
        guarded.client.get("/telemetry")
        lines = guarded.client.get("/telemetry").text.splitlines()
        return {line.rpartition(" ")[0] for line in lines}

    assert series_after("first") == series_after(PRIVATE)
    assert_nothing_private(guarded)


def test_a_request_is_logged_under_the_id_that_it_is_answered_with(guarded, stranger):
    answers = [guarded.client.get("/models/none"), stranger.get("/models"), stranger.get("/health")]
    lines = [log_line_of(guarded, answer) for answer in answers]
    assert [(line["route"], line["status"], line.get("code")) for line in lines] == [
        ("/models/{ref}", 404, "model_not_found"),
        ("none", 401, "missing_key"),
        ("/health", 200, None),
    ]


@pytest.mark.parametrize(("sent", "kept"), [("gw-1.a:b", True), ('a"b', False), ("a" * 101, False)])
def test_a_gateways_id_is_kept_if_it_is_plain(guarded, sent, kept):
    response = guarded.client.get("/health", headers={"X-Request-ID": sent})
    assert (log_line_of(guarded, response)["request_id"] == sent) == kept


def test_a_refusal_quotes_the_row_only_to_its_caller(guarded, stranger):
    stranger.get(f"/models?key={READ_KEY}", headers={"Authorization": f"Bearer {PRIVATE}"})
    with socket.create_connection(("127.0.0.1", guarded.port)) as connection:
        connection.sendall(f"{PRIVATE}\r\n\r\n".encode())
        assert status_from(connection) == 400
    for response in (
        guarded.client.post("/metrics/regression", json={"y_true": [PRIVATE], "y_pred": [1]}),
        guarded.client.post(f"/metrics/file?y_true=a&y_pred={PRIVATE}", content="a,b\n1,1\n"),
    ):
        assert PRIVATE in problem(response)["detail"]
        assert log_line_of(guarded, response)["status"] == 422
    assert_nothing_private(guarded)


@pytest.mark.parametrize("route", ["fail_in_server", "fail_in_worker"])
def test_a_bug_is_logged_with_its_place_but_not_its_message(guarded, route):
    response = guarded.client.post(f"/metrics/{route}", json={"text": PRIVATE})
    assert problem(response, 500)["code"] == "internal_error"
    line = log_line_of(guarded, response)
    assert line["level"] == "error"
    assert f"in {route}" in line["trace"] and line["trace"].endswith("KeyError")
    assert_nothing_private(guarded)
