"""The workflow for GitHub, the replay of ten versions, and what the README shows of it."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.cli.conftest import write_csv
from tests.docs import blocks, run_commands
from tests.server import ROOT

WORKFLOW = ROOT / "examples" / "github" / "evaluate.yml"


def test_actionlint_accepts_the_workflow():
    built = ROOT / "build" / "actionlint" / "bin"
    if (program := shutil.which("actionlint") or shutil.which("actionlint", path=built)) is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("actionlint is not installed (.ci/run puts it in build/actionlint)")
    finished = subprocess.run([program, WORKFLOW], capture_output=True, text=True, check=False)
    assert (finished.returncode, finished.stdout) == (0, ""), finished.stderr


@pytest.mark.slow
def test_the_workflows_own_steps_run(server, tmp_path):
    steps = yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))["jobs"]["evaluate"]["steps"]
    gate, promote = (each["run"] for each in steps if each.get("run", "").startswith("scorefold"))
    truth = [0, 1] * 100
    for version, predicted, lines, status in (
        ("main", truth, [gate, promote], 0),
        ("branch", [1] * 200, [gate], 1),
    ):
        rows = {"id": range(200), "y_true": truth, "y_pred": predicted}
        write_csv(tmp_path / "predictions.csv", rows)
        script = "\n".join([f"SERVER={server.url} RUN=workflow:{version}", *lines])
        finished = run_commands([script], server, tmp_path)
        assert finished.returncode == status, finished.stderr
    assert "Gates against main" in (tmp_path / "out.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_ten_versions_are_replayed_and_the_seventh_fails_as_the_readme_shows(server):
    command = [sys.executable, ROOT / "examples" / "versions.py", server.url]
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    said = subprocess.run(
        command, capture_output=True, text=True, env=environment, check=True
    ).stdout
    statuses = re.findall(r"(v\d+) exits with (\d)", said)
    assert statuses == [(f"v{n}", "1" if n == 7 else "0") for n in range(1, 11)]
    [shown] = (each for each in blocks("../README.md", "text") if "v7" in each)
    said = said.replace(server.url, "http://localhost:8000").replace("digits", "churn")
    assert [line for line in shown.splitlines() if line not in said] == []
