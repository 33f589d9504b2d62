"""What every route shares: operations, routing errors, and reading the body."""

import codecs
import gzip
import json

import pytest

from tests.contract.calls import problem

BODY = b'{"y_true": [0, 1, 1, 1], "y_pred": [0, 1, 1, 0]}'
JSON = {"content-type": "application/json"}
GZIP = JSON | {"content-encoding": "gzip"}
POST_ROUTES = ["/metrics", "/cv", "/cv/splits", "/models", "/predict"]
LIMIT = 1000


def send(client, content, headers=JSON, path="/metrics"):
    return client.post(path, content=content, headers=headers)


def assert_scored(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "application/json"
    assert response.json()["scores"]["accuracy"] == 0.75


def chunks(content):
    """httpx sends a generator chunked, with no Content-Length."""
    for start in range(0, len(content), 100):
        yield content[start : start + 100]


@pytest.mark.parametrize("path", ["/health", "/ready"])
def test_probes_answer(client, path):
    response = client.get(path)
    assert response.status_code == 200
    assert response.json()["status"]


def test_the_docs_page_loads_the_schema(client):
    response = client.get("/docs")
    assert response.headers["content-type"].startswith("text/html")
    assert "/openapi.json" in response.text


def test_an_unknown_path_is_a_problem(client):
    assert "/docs" in problem(client.get("/metric"), 404)["detail"]


@pytest.mark.parametrize(
    ("path", "allowed"), [("/predict", {"POST"}), ("/metrics", {"GET", "HEAD", "POST"})]
)
def test_a_wrong_method_is_a_problem_that_lists_the_right_ones(client, path, allowed):
    response = client.put(path)
    problem(response, 405)
    assert set(response.headers["allow"].split(", ")) == allowed


def test_the_body_limit_counts_declared_chunked_and_inflated_bytes(start_server):
    client = start_server(max_body_bytes=LIMIT).client
    fits, too_long = BODY.ljust(LIMIT), BODY.ljust(LIMIT + 1)
    for encode, headers in [(bytes, JSON), (chunks, JSON), (gzip.compress, GZIP)]:
        answer = problem(send(client, encode(too_long), headers), 413)
        assert "SCOREFOLD_MAX_BODY_BYTES" in answer["detail"]
        assert_scored(send(client, encode(fits), headers))
    for path in POST_ROUTES:
        problem(send(client, BODY.ljust(5_000_000), path=path), 413)


def test_the_default_body_limit_stops_a_small_gzip_that_inflates_past_it(client):
    problem(send(client, gzip.compress(BODY.ljust(70_000_000), 1), GZIP), 413)


def test_gzip_of_several_members_is_read_whole(client):
    assert_scored(send(client, gzip.compress(BODY[:20]) + gzip.compress(BODY[20:]), GZIP))


@pytest.mark.parametrize(
    "content",
    [BODY, gzip.compress(BODY)[:-6], gzip.compress(BODY)[:12] + bytes(40)],
    ids=["plain", "cut short", "corrupt"],
)
def test_broken_gzip(client, content):
    assert "gzip" in problem(send(client, content, GZIP), 400)["detail"]


def test_an_unknown_content_encoding(client):
    answer = problem(send(client, BODY, JSON | {"content-encoding": "br"}), 415)
    assert "gzip" in answer["detail"]


@pytest.mark.parametrize("path", POST_ROUTES)
@pytest.mark.parametrize("headers", [{}, {"content-type": "application/x-www-form-urlencoded"}])
def test_a_body_that_is_not_declared_as_json(client, path, headers):
    answer = problem(send(client, BODY, headers, path), 415)
    assert "Content-Type: application/json" in answer["detail"]


@pytest.mark.parametrize("content_type", ["application/json; charset=utf-8", "Application/JSON"])
def test_spellings_of_the_json_content_type(client, content_type):
    assert_scored(send(client, BODY, {"content-type": content_type}))


def test_a_byte_order_mark_is_accepted(client):
    assert_scored(send(client, codecs.BOM_UTF8 + BODY))


def test_an_offer_to_upgrade_to_http2_keeps_the_body(client):
    offer = {
        "connection": "Upgrade, HTTP2-Settings",
        "upgrade": "h2c",
        "http2-settings": "AAMAAABkAAQCAAAAAAIAAAAA",
    }
    assert_scored(send(client, BODY, JSON | offer))


@pytest.mark.parametrize("token", ["NaN", "Infinity", "-Infinity", "1e999"])
def test_numbers_that_json_lacks(client, token):
    answer = problem(send(client, f'{{"y_true": [0, 1], "y_score": [0.5, {token}]}}'), 400)
    assert "null" in answer["detail"]


@pytest.mark.parametrize(
    "content",
    [b"", BODY[:-1], BODY + b"x", b"{'a': 1}", b'{"a": "\xff"}', b'{"y_true": ["\\ud800"]}'],
)
def test_malformed_json(client, content):
    assert "JSON" in problem(send(client, content), 400)["detail"]


@pytest.mark.parametrize("path", POST_ROUTES)
@pytest.mark.parametrize("content", ["[]", "null", "3", '"text"'])
def test_json_that_is_not_an_object(client, path, content):
    assert "object" in problem(send(client, content, path=path))["detail"]


@pytest.mark.parametrize("field", ["y_true", "y_score", "positive_label"])
@pytest.mark.parametrize(("depth", "status"), [(1000, 422), (100_000, 400)])
def test_deep_nesting(client, field, depth, status):
    body = json.dumps({"y_true": [0], "y_score": [0.5]} | {field: "@"})
    problem(send(client, body.replace('"@"', "[" * depth + "]" * depth)), status)


@pytest.mark.parametrize(
    ("field", "item"), [("y_pred", None), ("y_score", "x"), ("y_proba", ["x"]), ("y_proba", 1)]
)
def test_a_million_wrong_items_get_one_error(client, field, item):
    response = client.post("/metrics", json={"y_true": [0] * 10**6, field: [item] * 10**6})
    assert len(problem(response)["errors"]) == 1
    assert len(response.content) < 1000


def test_a_million_unknown_keys_get_a_short_answer(client):
    response = client.post("/metrics", json={f"k{i}": 0 for i in range(10**6)})
    problem(response)
    assert len(response.content) < 5000
