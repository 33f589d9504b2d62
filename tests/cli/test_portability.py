"""The commands, in a process that lacks what Windows lacks."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import PureWindowsPath

import polars as pl
import pytest

from scorefold.storage.table_formats import paths_around, table_fault
from tests.server import ROOT

WITHOUT_UNIX = """
import json, os, shlex, signal, subprocess, sys

# These choose their own calls by the platform, as they load.
import asyncio, matplotlib.pyplot, polars, psutil, pyarrow.dataset, rich.console, sqlalchemy, typer

for name in ("fcntl", "grp", "pwd", "resource", "termios", "uvloop"):
    sys.modules[name] = None
for name in '''O_DIRECTORY O_NOFOLLOW fchmod fdatasync fork geteuid getuid mkfifo nice pread pwrite
        sched_getaffinity setsid statvfs sysconf'''.split():
    delattr(os, name)
for name in ("SIGALRM", "SIGHUP", "SIGKILL", "SIGPIPE", "SIGUSR1", "alarm", "pthread_sigmask"):
    delattr(signal, name)

def open_no_folder(path, flags, *more, opened=os.open, **options):
    if os.path.isdir(path) and not flags & os.O_TMPFILE == os.O_TMPFILE and not options:
        raise PermissionError(13, "Permission denied")
    return opened(path, flags, *more, **options)

os.open = open_no_folder
from scorefold.cli import run

print(json.dumps({line: run(shlex.split(line)) for line in sys.argv[1:]}))
"""
STATUSES = {
    "--help": 0,
    "metrics rows.csv --confidence 0.95 --html rows.html": 0,
    "metrics parts --slice day": 0,
    "metrics delta/day=1": 2,
    "train rows.csv --target y_true --feature y_score --name m --html m.html": 0,
    "predict m rows.csv --out said.parquet": 0,
    "monitors put watch watch.json": 0,
    "monitors predictions watch rows.csv": 0,
    "monitors show watch --html watch.html": 0,
    "serve": 2,
    "migrate": 2,
}


@pytest.mark.slow
def test_the_commands_need_nothing_that_windows_lacks(tmp_path, monkeypatch):
    start = datetime.now(UTC) - timedelta(3)
    rows = pl.DataFrame(
        {
            "id": range(90),
            "time": [(start + timedelta(minutes=30 * row)).isoformat() for row in range(90)],
            "y_true": [row % 3 // 2 for row in range(90)],
            "y_score": [(row % 3 + row % 7 / 4) / 4 for row in range(90)],
            "day": [row // 45 for row in range(90)],
        }
    )
    rows.write_csv(tmp_path / "rows.csv")
    for folder in ("parts", "delta"):
        rows.write_parquet(tmp_path / folder, partition_by="day")
    (tmp_path / "delta" / "_delta_log").mkdir()
    (tmp_path / "delta" / "_delta_log" / f"{0:020}.json").write_text("{}")
    (tmp_path / "watch.json").write_text('{"labels": [0, 1]}')
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path / "store"))
    command = [sys.executable, "-c", WITHOUT_UNIX, *STATUSES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == STATUSES, done.stderr
    assert "Delta" in done.stderr and done.stderr.count("WSL") == 2


def test_a_partition_of_a_delta_table_is_known_on_a_drive():
    names = {"C:/tables/loans": ["_delta_log", "day=1"], "C:/tables/loans/_delta_log": ["0.json"]}
    root = PureWindowsPath(r"C:\tables\loans\day=1").as_posix()
    around = list(paths_around(root, lambda path: names.get(path, [])))
    assert "Delta" in table_fault(around, "Is part of")[0]


def test_no_time_is_formatted_in_a_way_that_only_glibc_knows():
    sources = [path for kind in ("py", "html") for path in ROOT.glob(f"service/**/*.{kind}")]
    assert sources
    assert not [path for path in sources if re.search(r"%-[dmHIj]\b", path.read_text())]
