"""A real nginx on a free loopback port, with a configuration and a folder of its own."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from tests.server import free_port

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    """`inside` is what its `server` block holds."""

    def __init__(self, folder, inside):
        if (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")) is None:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up("nginx is not installed (on Debian: apt-get install nginx-light)")
        self.port = free_port()
        self.url, folder = f"http://127.0.0.1:{self.port}", folder / f"nginx-{self.port}"
        folder.mkdir()
        self.log = folder / "access.log"
        paths = "".join(f"{each}_temp_path {folder / each};" for each in _TEMPORARY)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
            f"http {{ access_log {self.log}; {paths}\n"
            f"server {{ listen 127.0.0.1:{self.port};\n{inside}\n}} }}\n"
        )
        self._command = [program, "-p", folder, "-c", "nginx.conf", "-e", folder / "error.log"]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command)
        while self._process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.01)
        raise RuntimeError("nginx did not start")

    def stop(self):
        self._process.terminate()
        self._process.wait(timeout=30)
