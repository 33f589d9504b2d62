"""Ways to watch a server, and to keep it busy."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from uuid import uuid4

import psutil
from prometheus_client.parser import text_string_to_metric_families

PLANTED = "tests.web.planted"
FULL_KEY, SECOND_KEY, READ_KEY = "full-5b1e0c", "second-77aa19", "read-c4d2f8"
SMALL = {"y_true": [0, 1, 1, 0], "y_pred": [0, 1, 0, 0]}
# Spaces that take a JSON body past what the server's own process will parse.
PADDING = b" " * 100_000


def until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never came about."
        time.sleep(0.05)
    return found


def figure(server, name, **labels):
    """The sum of the samples that have these labels."""
    text = server.client.get("/telemetry", headers={"Connection": "close"}).text
    return sum(
        sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == f"scorefold_{name}" and labels.items() <= sample.labels.items()
    )


def until_in_pool(server, count):
    until(lambda: figure(server, "pool_requests") == count)


def log_lines(server):
    return [json.loads(line) for line in server.log.read_text().split("\n")[:-1]]


def log_line_of(server, response):
    wanted = {"message": "request", "request_id": response.headers["x-request-id"]}.items()
    [line] = until(lambda: [line for line in log_lines(server) if wanted <= line.items()])
    return line


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def raw_post(server, path, length, start=b"", key=FULL_KEY):
    """Declares `length` bytes, sends `start`, and hangs up on leaving."""
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port), timeout=90) as connection:
        connection.sendall(head.encode() + start)
        yield connection


def status_from(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status


class Held:
    """A request that stays in its worker until it is released."""

    def __init__(self, server, padding=b""):
        self._link = server.data_dir.parent / uuid4().hex
        body = json.dumps({"text": str(self._link)}).encode() + padding
        headers = {"Content-Type": "application/json"}
        thread = ThreadPoolExecutor(1)
        self.answer = thread.submit(
            server.client.post, "/metrics/hold", content=body, headers=headers
        )
        thread.shutdown(wait=False)
        until(lambda: self._link.is_symlink() or self.answer.done())
        self.worker = psutil.Process(int(self._link.readlink().name))

    def release(self):
        self._link.unlink(missing_ok=True)
        return self.answer.result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._link.unlink(missing_ok=True)
        self.answer.exception()
