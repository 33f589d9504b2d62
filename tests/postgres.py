"""A real PostgreSQL server and a real PgBouncer, in a temporary folder and on loopback ports."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.server import free_port

# 5 h 45 min from UTC, so that a time converted to the server's zone shows.
TIME_ZONE = "Asia/Kathmandu"
# PostgreSQL refuses to run as root.
_OWNER = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


def find_programs():
    """The folder of the newest installed server, or None."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    initdb = newest or shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def find_pgbouncer():
    # Debian puts it where only root's PATH looks.
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _comes_to_accept(process, url):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            psycopg.connect(url, connect_timeout=5).close()
            return True
        except psycopg.OperationalError:
            time.sleep(0.05)
    return False


class Postgres:
    """Running once made. `close`, or the end of a `with` block, stops it and removes its files."""

    def __init__(self, **settings):
        self._programs, self._process, self._settings = find_programs(), None, settings
        self.password = secrets.token_hex(8)
        # Not under pytest's own folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="scorefold-postgres-"))
        self.log = self.folder / "log"
        try:
            self._initialise()
            self.port = free_port()
            self.start()
        except BaseException:
            self.close()
            raise

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        with self.log.open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **_OWNER)

    def _initialise(self):
        (self.folder / "password").write_text(self.password)
        if _OWNER:
            for path in self.folder, self.folder / "password":
                shutil.chown(path, _OWNER["user"], _OWNER["group"])
        account = "--username=scorefold", "--pwfile=password", "--auth=scram-sha-256"
        if self._run("initdb", *account, "--encoding=UTF8", "--locale=C", "--no-sync").wait():
            raise RuntimeError(f"initdb failed:\n{self.log.read_text()}")

    def url(self, database):
        return f"postgresql://scorefold:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of an empty database. `options` are those of CREATE DATABASE."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return self.url(name)

    def start(self):
        """On the same port and data each time. Returns once it accepts connections."""
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": self.folder,
            "timezone": TIME_ZONE,
            "shared_buffers": "16MB",
            # Commits still outlive the server's death; only the machine's would lose them.
            "fsync": "off",
            **self._settings,
        }
        self._process = self._run("postgres", *(f"--{k}={v}" for k, v in settings.items()))
        if not _comes_to_accept(self._process, self.url("postgres")):
            self.stop()
            raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()}")

    @contextmanager
    def pooled(self, url, sessions):
        """The URL of the same database through a PgBouncer in transaction mode."""
        port = free_port()
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": "users",
            "pool_mode": "transaction",
            "default_pool_size": sessions,
            # A client then changes sessions even when nobody competes with it.
            "server_round_robin": 1,
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={self.port}", "[pgbouncer]"]
        lines += [f"{k} = {v}" for k, v in settings.items()]
        (self.folder / "pgbouncer.ini").write_text("\n".join([*lines, ""]))
        (self.folder / "users").write_text(f'"scorefold" "{self.password}"\n')
        if _OWNER:
            for name in "pgbouncer.ini", "users":
                shutil.chown(self.folder / name, _OWNER["user"], _OWNER["group"])
        command = [find_pgbouncer(), "pgbouncer.ini"]
        pooled_url = url.replace(f":{self.port}/", f":{port}/")
        with (
            self.log.open("ab") as log,
            subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, **_OWNER) as process,
        ):
            try:
                if not _comes_to_accept(process, pooled_url):
                    raise RuntimeError(f"PgBouncer did not start:\n{self.log.read_text()}")
                yield pooled_url
            finally:
                process.kill()

    def stop(self, crash=False):
        """Drops every connection. After a `crash`, the next start has to recover."""
        if self._process is not None:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(timeout=60)
            self._process = None

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
