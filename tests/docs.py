"""Runs the `sh` blocks of a docs page against a test server."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.server import ROOT


def blocks(page, language):
    """`page` is a path from docs/."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def run_commands(commands, server, folder):
    """In one shell that stops at the first failure, with this interpreter as `python`."""
    script = "".join(commands).replace("localhost:8000", f"127.0.0.1:{server.port}")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def assert_page_prints_what_it_shows(page, server, folder):
    """Its `text` blocks, joined, are the output of its `sh` blocks."""
    commands = blocks(page, "sh")
    assert commands, f"{page} has no commands"
    finished = run_commands(commands, server, folder)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    printed = [line.rstrip() for line in finished.stdout.splitlines()]
    assert printed == "".join(blocks(page, "text")).splitlines(), finished.stdout
