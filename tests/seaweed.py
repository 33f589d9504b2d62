"""A real S3 server, SeaweedFS, in a temporary folder and on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

from scorefold.errors import UnavailableError
from scorefold.storage.bucket import Bucket
from tests.server import ROOT

NOT_INSTALLED = (
    "SeaweedFS is not installed "
    "(micromamba create --prefix ./build/seaweedfs --channel conda-forge seaweedfs)"
)
_PORTS = [
    f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
]


def find_weed():
    return shutil.which("weed") or shutil.which("weed", path=ROOT / "build" / "seaweedfs" / "bin")


def aws_variables(port):
    """All that a client needs, so that it looks for no profile and no cloud metadata service."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": f"id{secrets.token_hex(8)}",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def _free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in held]


class Seaweed:
    """Runs within a `with` block. The AWS_* variables of this process then lead to it alone."""

    def __init__(self):
        self._ports = dict(zip(_PORTS, _free_ports(len(_PORTS)), strict=True))
        self.port, self._process = self._ports["s3.port"], None

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory("-seaweed")))
            self.log = self.folder / "log"
            stack.enter_context(patch.dict(os.environ))
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                del os.environ[name]
            # SeaweedFS takes its one account from the same variables.
            os.environ.update(aws_variables(self.port))
            stack.callback(self.stop)
            self.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def new_url(self):
        """An empty prefix. SeaweedFS makes the bucket at the first write."""
        return f"s3://scorefold/{secrets.token_hex(6)}/datasets"

    def start(self):
        """On the same ports and data each time. Returns once it stores a file and serves it."""
        options = {
            **self._ports,
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.minFreeSpace": "10MiB",
        }
        command = [find_weed(), "server", *(f"-{k}={v}" for k, v in options.items())]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        bucket, deadline = Bucket(self.new_url()), time.monotonic() + 120
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                bucket.write("probe", BytesIO(bytes(2**16)))
                bucket.open("probe").close()
                return
            except UnavailableError:
                time.sleep(0.2)
        raise RuntimeError(f"SeaweedFS did not start:\n{self.log.read_text()[-4000:]}")

    def stop(self):
        """As in a crash."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None
        # It keeps its sockets there, whatever TMPDIR says.
        for port in self._ports.values():
            for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left.unlink(missing_ok=True)

    @contextmanager
    def frozen(self):
        """Connections are accepted, and never answered."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)
