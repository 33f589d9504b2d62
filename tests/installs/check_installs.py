"""Installs the last commit as a user would, and uses it from another folder: `make installs`.

No lock file is given, so only the declared dependencies come: at their newest, or for
`lowest` at the floors in pyproject.toml.
"""

import io
import json
import os
import re
import signal
import subprocess
import sys
import time
import tomllib

import httpx
import polars as pl
import pytest
from packaging.requirements import Requirement

from scripts.generate import DOCUMENT
from tests.docs import blocks
from tests.server import ROOT, becomes_ready, free_port

PYTHON = os.environ.get("INSTALL_PYTHON") or sys.executable
# The oldest releases have no wheels for the newest interpreters.
INSTALLS = ["wheel", "git"] if os.environ.get("INSTALL_PYTHON") else ["wheel", "git", "lowest"]
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "SCOREFOLD_"))}
ENVIRONMENT["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))
TABLE = pl.DataFrame({"size": [*range(10), *range(20, 30)], "y": [0] * 10 + [1] * 10})


def run(*command, cwd):
    finished = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def floors():
    """Each dependency, pinned to the lowest version that is allowed."""
    project = tomllib.loads(run("git", "show", "HEAD:pyproject.toml", cwd=ROOT))["project"]
    for needed in map(Requirement, project["dependencies"]):
        lowest = [each.version for each in needed.specifier if each.operator == ">="]
        assert lowest, f"Give {needed.name} a floor in pyproject.toml."
        if needed.marker is None or needed.marker.evaluate():
            yield f"{needed.name}=={lowest[0]}"


def uv_install():
    """uv is quicker than pip, but has to be told of pip's index and certificates."""
    listed = run(sys.executable, "-m", "pip", "config", "list", cwd=ROOT)
    # The environment's come first, and win.
    found = re.findall(r"^(?::env:|global)\.(index-url|cert)='(.+)'$", listed, re.MULTILINE)
    options = [f"--{name}={value}" for name, value in dict(reversed(found)).items()]
    return sys.executable, "-m", "uv", "pip", "install", *options


@pytest.fixture(scope="module", params=INSTALLS)
def home(request, tmp_path_factory):
    """A folder with a new environment in `env`."""
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{ROOT.as_uri()}"
    if request.param == "lowest":
        run(PYTHON, "-m", "venv", "--without-pip", "env", cwd=folder)
        run(*uv_install(), "--python", "env/bin/python", source, *floors(), cwd=folder)
        return folder
    run(PYTHON, "-m", "venv", "env", cwd=folder)
    if request.param == "wheel":
        run("git", "clone", ROOT, "clone", cwd=folder)
        run("env/bin/pip", "wheel", "--no-deps", "./clone", cwd=folder)
        (source,) = folder.glob("*.whl")
    run("env/bin/pip", "install", "--no-compile", source, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def client(home):
    port = free_port()
    command = ["env/bin/scorefold", "serve", "--port", str(port)]
    with (
        subprocess.Popen(command, cwd=home, env=ENVIRONMENT) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as opened,
    ):
        try:
            assert becomes_ready(server, opened)
            yield opened
        finally:
            server.terminate()


def test_every_source_file_and_template_is_installed(home):
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", "service", "api_schemas", cwd=ROOT)
    (installed,) = home.glob("env/lib/python*/site-packages")
    names = [name.partition("/")[2] for name in tracked.split()]
    assert [name for name in names if not (installed / name).is_file()] == []
    assert not (installed / "service").exists() and not (installed / "api_schemas").exists()


def test_it_runs_beside_modules_named_like_its_source_roots(home):
    (own := home / "own").mkdir()
    for name in ("service", "api_schemas"):
        (own / f"{name}.py").write_text("raise SystemExit('not for Scorefold to import')")
    (own / "main.py").write_text(
        "import scorefold; print(scorefold.metrics([0, 0, 1, 1], [0, 1, 1, 1]).scores['accuracy'])"
    )
    assert run(str(home / "env/bin/python"), "main.py", cwd=own).strip() == "0.75"


def test_every_module_imports_with_the_declared_dependencies(home):
    program = """
import importlib, pkgutil, scorefold
for found in pkgutil.walk_packages(scorefold.__path__, "scorefold."):
    if not found.name.endswith(("__main__", "migrations.env")):
        print(importlib.import_module(found.name).__file__)
"""
    files = run("env/bin/python", "-c", program, cwd=home).splitlines()
    assert files
    assert all(file.startswith(str(home / "env")) for file in files)


def test_the_command_reads_a_file_and_draws_a_report(home):
    TABLE.write_parquet(home / "rows.parquet")
    options = ["--y-true", "y", "--y-score", "size", "--json", "--html", "report.html"]
    answer = json.loads(run("env/bin/scorefold", "metrics", "rows.parquet", *options, cwd=home))
    assert answer["scores"]["roc_auc"] == 1
    assert "roc_auc" in (home / "report.html").read_text()


def test_json_is_scored(client):
    answer = client.post("/metrics", json={"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    assert answer.json()["scores"]["accuracy"] == 0.75


@pytest.mark.parametrize("kind", ["csv", "ndjson", "parquet", "excel"])
def test_a_file_is_scored(client, kind):
    getattr(TABLE, f"write_{kind}")(file := io.BytesIO())
    answer = client.post("/metrics/file?y_true=y&y_score=size&slice=y", content=file.getvalue())
    assert answer.json()["scores"]["roc_auc"] == 1


@pytest.mark.parametrize("algorithm", ["nb", "learned_wnb", "random_forest"])
def test_an_estimator_is_cross_validated(client, algorithm):
    rows = {"X": TABLE.select("size").rows(), "y": TABLE["y"].to_list()}
    answer = client.post("/cv", json=rows | {"estimator": {"algorithm": algorithm}})
    assert answer.is_success, answer.text


def test_a_model_is_trained_and_predicts(client):
    rows = {"X": TABLE.select("size").rows(), "y": TABLE["y"].to_list()}
    assert client.post("/models", json=rows | {"name": "b"}).status_code == 201
    answer = client.post("/predict", json={"model": "b", "X": [[1], [25]]}).json()
    assert answer["predictions"] == [0, 1]


def test_scikit_learn_searches_over_the_classifier(home):
    program = """
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from scorefold.estimators import NaiveBayesClassifier
grid = {"algorithm": ["nb", "da_wnb"]}
search = GridSearchCV(NaiveBayesClassifier(), grid, error_score="raise")
print(search.fit(*load_iris(return_X_y=True)).best_score_)
"""
    assert float(run("env/bin/python", "-c", program, cwd=home)) > 0.9


def test_the_readmes_python_and_the_challengers_recipe(home, client):
    """In one process, which pays once for compiling scikit-learn. There is no pandas here."""
    if home.name.startswith("lowest"):
        pytest.skip("The wheel and the Git URL are enough, at ten seconds each.")
    [opening] = blocks("../README.md", "python")
    [recipe] = [each for each in blocks("uncertainty.md", "python") if "joblib" in each]
    program = opening + recipe.replace("localhost:8000", client.base_url.netloc.decode())
    # The figures between may differ with scikit-learn's version.
    score, folds, *_, last = run("env/bin/python", "-c", program, cwd=home).splitlines()
    assert (float(score), folds, last) == (
        pytest.approx(8 / 9),
        "on folds: boosting",
        "promoted: True",
    )
    assert (home / "production.joblib").is_file()


def test_a_job_trains_a_model_that_predicts(client):
    dataset = client.post("/datasets", content=TABLE.write_csv()).json()
    estimator = {"algorithm": "nb", "resampling": "smote"}
    request = {"dataset": {"id": dataset["id"], "target": "y"}, "name": "a", "estimator": estimator}
    job = client.post("/jobs/models", json=request).json()
    while job["finished_at"] is None:
        time.sleep(0.1)
        job = client.get(f"/jobs/{job['id']}").json()
    assert job["error"] is None
    answer = client.post("/predict", json={"model": "a", "X": [[1], [25]]}).json()
    assert answer["predictions"] == [0, 1]
    assert client.get("/models/a/report").is_success


@pytest.mark.parametrize("path", ["/", "/assets/page.js", "/docs", "/assets/swagger-ui.css"])
def test_the_pages_are_served(client, path):
    assert client.get(path).is_success


def test_a_fresh_clone_serves_with_one_command(tmp_path):
    run("git", "clone", ROOT, ".", cwd=tmp_path)
    port = free_port()
    command = ["make", "run", f"PYTHON={PYTHON}", f"ARGS=--port {port}"]
    run("make", ".venv/.runtime", f"PYTHON={PYTHON}", cwd=tmp_path)
    with (
        subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, process_group=0) as make,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as opened,
    ):
        try:
            assert becomes_ready(make, opened)
            assert opened.get("/openapi.json").json() == json.loads(DOCUMENT.read_text())
        finally:
            os.killpg(make.pid, signal.SIGINT)
    assert run("git", "status", "--porcelain", cwd=tmp_path) == ""
