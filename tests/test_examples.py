import re
import socket
import subprocess
import sys
from datetime import date

import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB

from tests.contract.calls import post
from tests.server import ROOT


def run_example(url):
    command = [sys.executable, ROOT / "examples" / "breast_cancer.py", url]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def printed_recalls(output, model):
    """The first figure of the model's row in each table: cross-validated, then held out."""
    rows = [line.removeprefix(model) for line in output.splitlines() if line.startswith(model)]
    return [float(row.split()[0]) for row in rows]


@pytest.fixture(scope="module")
def output(server):
    finished = run_example(server.url)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def split():
    data = load_breast_cancer()
    labels = data.target_names[data.target]
    X_train, X_test, y_train, y_test = train_test_split(
        data.data, labels, test_size=0.25, stratify=labels, random_state=0
    )
    return X_train, X_test, y_train == "malignant", y_test == "malignant"


def test_plain_recall_is_scikit_learns(output, split):
    X_train, X_test, y_train, y_test = split
    # scikit-learn smooths by the widest feature's variance, which would swamp the narrow ones.
    oracle = GaussianNB(var_smoothing=0)
    expected = [
        cross_val_score(oracle, X_train, y_train, scoring="recall").mean(),
        recall_score(y_test, oracle.fit(X_train, y_train).predict(X_test)),
    ]
    assert printed_recalls(output, "naive Bayes") == pytest.approx(expected, abs=5e-4)


def test_da_wnb_recall_is_that_of_the_stored_model(output, split, client):
    _, X_test, _, y_test = split
    name = "breast-cancer-da_wnb"
    assert client.get(f"/models/{name}").json()["estimator"]["algorithm"] == "da_wnb"
    answer = post(client, "/predict", {"model": name, "X": X_test.tolist()})
    expected = recall_score(y_test, [label == "malignant" for label in answer["predictions"]])
    _, held_out = printed_recalls(output, "DA-WNB")
    assert held_out == pytest.approx(expected, abs=5e-4)


def test_without_a_server_one_line_says_how_to_start_it():
    # Bound and not listening: the port refuses connections, and no other process can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        finished = run_example(url)
    assert finished.returncode == 1
    assert finished.stdout == ""
    [line] = finished.stderr.splitlines()
    assert url in line
    assert "make run" in line


@pytest.mark.slow
def test_the_monitor_finds_the_fault_and_its_cause_twice(start_server, tmp_path):
    server, out = start_server(), tmp_path / "out.html"
    command = [sys.executable, ROOT / "examples" / "monitor.py", server.url, "--html", out]
    for _ in range(2):
        finished = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert finished.returncode == 0, finished.stderr
        said = finished.stdout
        [fault] = re.findall(r"wrong since ([\d-]+)", said)
        assert re.findall(r"^(failed|passed|inconclusive): (\w+)", said, re.MULTILINE) == [
            ("failed", "recall"),
            ("failed", "recall"),
            ("passed", "precision"),
        ]
        whole, in_slice = re.findall(r"opened on (.*)", said)
        assert in_slice == f"{fault} for app"
        assert (date.fromisoformat(whole) - date.fromisoformat(fault)).days in (0, 1)
        assert "Drifted: amount" in said
        day = date.fromisoformat(fault)
        assert f"open since {day.day} {day:%b %Y}" in out.read_text()
        out.unlink()
