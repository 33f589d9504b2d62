"""Servers to race, and a client that costs far less than any of them."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import Any, BinaryIO

import orjson
import psutil

from scorefold.cli.commands.serve import HTTP_PARSER
from tests.server import ROOT, environment_with, free_port

_HOST = "127.0.0.1"
_CONNECTIONS = 8


def request(path: str, body: bytes | None = None, media_type: str = "application/json") -> bytes:
    """A POST, or without a body a GET, as it goes over the wire."""
    if body is None:
        return f"GET {path} HTTP/1.1\r\nHost: {_HOST}\r\n\r\n".encode()
    headers = f"Host: {_HOST}\r\nContent-Type: {media_type}\r\nContent-Length: {len(body)}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


def _read_answer(stream: BinaryIO) -> bytes:
    status, length = stream.readline(), 0
    while (header := stream.readline()).strip():
        if header.startswith(b"content-length:"):
            length = int(header.partition(b":")[2])
    body = stream.read(length)
    if not status.startswith(b"HTTP/1.1 2"):
        raise RuntimeError(f"The server answered {status!r}: {body[:500]!r}")
    return body


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    seconds_to_ready: float

    def send(self, message: bytes, times: int = 1) -> Any:
        """Repeats go over several connections at once. Returns the last answer."""
        with ExitStack() as stack:
            address, count = (_HOST, self.port), min(times, _CONNECTIONS)
            lines = [stack.enter_context(socket.create_connection(address)) for _ in range(count)]
            streams = [stack.enter_context(line.makefile("rb")) for line in lines]
            for turn in range(times + count):
                if turn >= count:
                    answer = _read_answer(streams[turn % count])
                if turn < times:
                    lines[turn % count].sendall(message)
        return orjson.loads(answer)

    def processes(self) -> list[Path]:
        """The folders in /proc of the server and its workers. Linux only."""
        return [Path(f"/proc/{each.pid}") for each in (self.process, *self.process.children())]

    def peak_bytes_of(self, message: bytes) -> int:
        """How far resident memory rises, summed over the server and its workers."""
        processes = self.processes()
        for process in processes:
            # Sets the peak back to the present size.
            (process / "clear_refs").write_text("5")
        before = peak_bytes(processes)
        self.send(message)
        return peak_bytes(processes) - before


def peak_bytes(processes: Sequence[Path]) -> int:
    """The sum of their peaks of resident memory. Raises if one of them has ended."""
    statuses = ((process / "status").read_text() for process in processes)
    return 1024 * sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses)


def _in(checkout: Path, settings: Mapping[str, object]) -> dict[str, Any]:
    """The options of a process that runs that checkout's code."""
    path = os.pathsep.join(str(checkout / root) for root in (".", "service", "api_schemas"))
    if _package(checkout) == "service":
        path = str(checkout)
    return {"cwd": checkout, "env": environment_with(settings) | {"PYTHONPATH": path}}


def _package(checkout: Path) -> str:
    return "scorefold" if (checkout / "service" / "scorefold").is_dir() else "service"


@contextmanager
def _serving(
    module: Sequence[str], settings: Mapping[str, object], checkout: Path = ROOT
) -> Iterator[Server]:
    port = free_port()
    with TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        options = _in(checkout, {"data_dir": folder, **settings})
        command = [sys.executable, "-m", *module, "--port", str(port)]
        started = perf_counter()
        with subprocess.Popen(command, stdout=log, stderr=log, **options) as process:
            try:
                _wait_until_ready(Server(port, psutil.Process(process.pid), 0), process)
                yield Server(port, psutil.Process(process.pid), perf_counter() - started)
            finally:
                process.terminate()


def _wait_until_ready(server: Server, process: "subprocess.Popen[bytes]") -> None:
    while process.poll() is None:
        with suppress(ConnectionError):
            server.send(request("/ready"))
            return
        sleep(0.01)
    raise RuntimeError(f"The server did not start: {process.args!r}")


def scorefold(**settings: object) -> AbstractContextManager[Server]:
    """As a user starts it: one server process, logging each request."""
    return _serving(["scorefold", "serve"], settings)


def of_checkout(checkout: Path, **settings: object) -> AbstractContextManager[Server]:
    return _serving([_package(checkout), "serve"], settings, checkout)


def new_key(project: str, role: str, settings: Mapping[str, object], checkout: Path = ROOT) -> str:
    command = [sys.executable, "-m", _package(checkout), "keys", "create", project]
    command += ["--project", project, "--role", role]
    key: bytes = subprocess.check_output(
        command, stderr=subprocess.DEVNULL, **_in(checkout, settings)
    )
    return key.decode().strip()


@contextmanager
def scorefold_with_a_key() -> Iterator[tuple[Server, str]]:
    """A server that requires a stored key, and that key."""
    with TemporaryDirectory() as folder:
        key = new_key("races", "read", {"data_dir": folder})
        with scorefold(data_dir=folder) as server:
            yield server, key


def with_key(message: bytes, key: str) -> bytes:
    return message.replace(b"\r\n", f"\r\nAuthorization: Bearer {key}\r\n".encode(), 1)


def peer() -> AbstractContextManager[Server]:
    app = "benchmarks.speed.peer_service:app"
    return _serving(["uvicorn", app, "--http", HTTP_PARSER, "--no-access-log"], {})
