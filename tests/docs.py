"""Runs the examples of a page of the manual against a test server."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

from tests.server import ROOT


def _fenced(page):
    """`page` is a path from docs/."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for kind, code in _fenced(page) if kind == language]


def run_commands(commands, server, folder):
    """In one shell that stops at the first failure, with this interpreter as `python`."""
    script = "".join(commands).replace("localhost:8000", f"127.0.0.1:{server.port}")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("curl ", "curl --fail-with-body ")],
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def run_page(page, server):
    """Run its blocks in order, in the working folder, and check what the page shows of them.

    A `text` block is all that the Python before it prints, or some lines of a shell's output.
    """
    names, last, printed = {}, None, ""
    for kind, code in _fenced(page):
        if kind == "python":
            with redirect_stdout(io.StringIO()) as out:
                exec(code.replace("http://localhost:8000", server.url), names)
            printed = out.getvalue()
        elif kind == "sh":
            finished = run_commands([code], server, Path.cwd())
            assert finished.returncode == 0, code + finished.stdout + finished.stderr
            printed = finished.stdout
        elif kind == "text" and last == "python":
            assert printed == code, f"{page} shows\n{code}but prints\n{printed}"
        elif kind == "text":
            # Each search goes on from the last match, so the order counts too.
            lines = (line.split() for line in printed.splitlines())
            assert all(line.split() in lines for line in code.splitlines()), printed
        last = kind
    return names
