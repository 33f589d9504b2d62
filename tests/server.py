"""A real `scorefold serve` process on a free loopback port."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parent.parent


class Server:
    """Keyword arguments are settings: `max_classes=3` sets SCOREFOLD_MAX_CLASSES.

    `module` is run in place of `service`. `client` sends the first of any `api_keys`.
    """

    def __init__(self, folder, *arguments, module="service", **settings):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.data_dir = folder / "data"
        self.log = folder / f"server-{self.port}.log"
        self.temporary = folder / "tmp"
        self.temporary.mkdir(parents=True, exist_ok=True)
        environment = {k: v for k, v in os.environ.items() if not k.startswith("SCOREFOLD_")}
        for name, value in {"data_dir": self.data_dir, **settings}.items():
            environment[f"SCOREFOLD_{name.upper()}"] = str(value)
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
        self._wait_until_ready()

    def _wait_until_ready(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.client.get("/ready").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait(timeout=30)
