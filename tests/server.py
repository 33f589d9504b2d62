"""A real `scorefold serve` process on a free loopback port."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent
SOURCE = os.pathsep.join(str(ROOT / root) for root in ("service", "api_schemas", "."))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment_with(settings):
    """This process's environment, with no setting but these. None leaves one unset."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("SCOREFOLD_")}
    return kept | {f"SCOREFOLD_{k.upper()}": str(v) for k, v in settings.items() if v is not None}


def becomes_ready(process, client):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get("/ready").is_success:
                return True
        time.sleep(0.05)
    return False


class Server:
    """Keyword arguments are settings: `max_classes=3` sets SCOREFOLD_MAX_CLASSES.

    `module` is run in place of `scorefold`. `client` sends the first of any `api_keys`.
    """

    def __init__(self, folder, *arguments, module="scorefold", **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = folder / "data"
        self.database_url = settings.get("database_url")
        self.log = folder / f"server-{self.port}.log"
        self.temporary = folder / "tmp"
        self.temporary.mkdir(parents=True, exist_ok=True)
        environment = environment_with({"data_dir": self.data_dir, **settings})
        # An overflow or a NaN that numpy only warns about becomes a 500, and fails its test.
        environment["PYTHONWARNINGS"] = "error::RuntimeWarning"
        environment["TMPDIR"] = str(self.temporary)
        command = [sys.executable, "-m", module, "serve", "--port", str(self.port), *arguments]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=log, stderr=log
            )
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        if keys := settings.get("api_keys"):
            self.client.headers["Authorization"] = f"Bearer {keys.split(',')[0]}"
        if not becomes_ready(self.process, self.client):
            self.stop()
            raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait(timeout=30)
