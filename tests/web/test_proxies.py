"""What a proxy or a load balancer relies on: a root path, keep-alive, HEAD and counters."""

import re
import socket
import subprocess
import sys
from urllib.parse import urljoin

import httpx
import pytest

from scorefold.settings import Settings
from tests.contract.calls import problem
from tests.contract.samples import TINY
from tests.server import ROOT, Server, environment_with
from tests.web.harness import FULL_KEY, READ_KEY, log_line_of, status_from

pytestmark = pytest.mark.slow

PREFIX = "/ml/v1"
either_way = pytest.mark.parametrize("sent", [PREFIX, ""], ids=["kept", "stripped"])


@pytest.fixture(scope="module")
def rooted(tmp_path_factory):
    running = Server(
        tmp_path_factory.mktemp("rooted"),
        *("--root-path", f"{PREFIX}/"),
        api_keys=FULL_KEY,
        read_only_api_keys=READ_KEY,
        job_workers=0,
    )
    yield running
    running.stop()


@pytest.fixture(scope="module")
def keyless(rooted):
    with httpx.Client(base_url=rooted.url, timeout=120, trust_env=False) as client:
        yield client


@either_way
def test_locations_and_redirects_have_the_root(rooted, sent):
    client = rooted.client
    accepted = client.post(f"{sent}/jobs/cv", json=TINY)
    assert accepted.headers["location"] == f"{PREFIX}/jobs/{accepted.json()['id']}"
    assert log_line_of(rooted, client.get(accepted.headers["location"]))["route"] == "/jobs/{id}"
    assert client.get(f"{sent}/jobs/?limit=1").headers["location"] == f"{PREFIX}/jobs?limit=1"
    assert client.get(PREFIX).headers["location"] == f"{PREFIX}/"


@either_way
def test_refusals_follow_the_root(rooted, sent):
    assert rooted.client.put(f"{sent}/metrics").headers["allow"] == "GET, HEAD, POST"
    assert rooted.client.put(f"{sent}/docs").headers["allow"] == "GET, HEAD"
    assert rooted.client.head(f"{sent}/predict").headers["allow"] == "POST"
    assert f"{PREFIX}/docs" in problem(rooted.client.get(f"{sent}/nothing"), 404)["detail"]


@either_way
def test_pages_load_from_under_the_root(keyless, sent):
    assert keyless.get(f"{sent}/openapi.json").json()["servers"] == [{"url": PREFIX}]
    assert f"'{PREFIX}/openapi.json'" in keyless.get(f"{sent}/docs").text
    page = keyless.get(f"{sent}/")
    assert "base-uri 'self'" in page.headers["content-security-policy"]
    [base] = re.findall(r'<base href="(.*?)">', page.text)
    for link in re.findall(r'(?:href|src)="(?!data:)(.*?)"', page.text):
        assert urljoin(base, link).startswith(f"{PREFIX}/")
        # A page of the console leads to signing in.
        found = keyless.get(urljoin(base, link), follow_redirects=True)
        assert found.status_code == 200 and found.url.path.startswith(f"{PREFIX}/")


@either_way
def test_access_is_the_same_under_the_root(keyless, sent):
    reader = {"Authorization": f"Bearer {READ_KEY}"}
    assert keyless.get(f"{sent}/health").status_code == 200
    for path in ("/models", f"{PREFIX}{PREFIX}/health", f"{PREFIX}health", "/models/health"):
        assert keyless.get(sent + path).status_code == 401
    assert keyless.post(f"{sent}/models", json=TINY, headers=reader).status_code == 403
    assert keyless.post(f"{sent}/predict", json={}, headers=reader).status_code == 422


@pytest.mark.parametrize("root", ["ml", "//ml", "/ml/../v1", "/a b", "/ml?x", "/ml\n"])
def test_a_root_is_a_plain_path(root):
    with pytest.raises(ValueError, match="Write it as"):
        Settings(root_path=root)


def test_a_root_that_could_be_a_route_is_refused(tmp_path):
    environment = environment_with({"data_dir": tmp_path, "root_path": "/models/v1"})
    command = [sys.executable, "-m", "scorefold", "serve", "--port", "0"]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode != 0
    assert "SCOREFOLD_ROOT_PATH" in done.stderr
    assert "Traceback" not in done.stderr


def test_head_answers_as_get_without_the_body(rooted, keyless):
    def alike(response):
        varying = ("date", "x-request-id", "set-cookie")
        # Its figures grow with each request.
        varying += ("content-length",) * (response.url.path == "/telemetry")
        return response.status_code, {k: v for k, v in response.headers.items() if k not in varying}

    paths = keyless.get("/openapi.json").json()["paths"]
    assert not any("head" in methods for methods in paths.values())
    read = [re.sub("{.*?}", "x", path) for path, methods in paths.items() if "get" in methods]
    for path in [*read, "/", "/docs", "/openapi.json", "/assets/page.js"]:
        for client in (rooted.client, keyless):
            head = client.head(path)
            assert (alike(head), head.content) == (alike(client.get(path)), b""), path
    assert log_line_of(rooted, head)["method"] == "HEAD"


def test_an_idle_connection_is_closed_as_set(start_server):
    brief = start_server(keep_alive_seconds=1, job_workers=0)
    with socket.create_connection(("127.0.0.1", brief.port), timeout=90) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert status_from(connection) == 200
        # Under the 5 seconds that uvicorn would wait by itself.
        connection.settimeout(4)
        while connection.recv(100):
            pass


def test_counters_start_at_zero(rooted):
    lines = rooted.client.get("/telemetry").text.splitlines()
    for reason in ("died", "time", "memory", "caller_gone"):
        assert f'scorefold_workers_lost_total{{reason="{reason}"}} 0.0' in lines
    for status in (201, 500, 503):
        labels = f'method="POST",route="/datasets",status="{status}"'
        assert f"scorefold_requests_total{{{labels}}} 0.0" in lines
