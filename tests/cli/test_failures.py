import os
import subprocess
import sys

import pytest

from scorefold.cli.commands import reading
from tests.server import ROOT

METRICS, CV = "metrics predictions.csv", "cv train.csv --target class"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("metrics gone.csv", "gone.csv: No such file"),
        ("metrics pipe", "Is a pipe"),
        ("metrics train.csv", "--y-pred, --y-score or --y-proba"),
        ("metrics", "Missing argument"),
        ("metric", "No such command"),
        (f"{METRICS} --y-prd x", "--y-pred"),
        (f"{METRICS} --beta x", "--beta"),
        (f"{METRICS} --threshold nan", "--threshold: "),
        (f"{METRICS} --confidence 95", "--confidence: "),
        (f"{METRICS} --decimal x", "--decimal: "),
        (f"{METRICS} --y-true truth", '--y-true: is "truth"'),
        (f"{METRICS} --gate recall", "in quotes"),
        (f"{METRICS} --gate 'recal>=1'", "`recall`"),
        (f"{METRICS} --gate 'recall>=80'", "--gate: is 80"),
        (f"{METRICS} --html gone/r.html", "folder does not exist"),
        (f"{METRICS} --html .", "Is a directory"),
        (f"{CV} --folds 1", "--folds: "),
        (f"{CV} --strategy predefined", "--strategy: "),
        (f"{CV} --algorithm 'nb fom=1'", "--algorithm fom: "),
        (f"{CV} --algorithm 'nb calibrate'", "key=value"),
        (f"{CV} --ignore nothing", "--ignore: "),
        (f"{CV} --ignore id --feature a", "--ignore: has no effect"),
        (f"{CV} --gate 'f1>=0 in each id'", "'in each COLUMN' does not apply"),
        (f"{CV} --gate 'mae<=1'", "not available"),
        ("compare predictions.csv --y-pred y_pred", "two candidates"),
        ("compare predictions.csv --folds 3", "--folds: has no effect"),
        ("compare train.csv --target class --y-pred a", "--y-pred: has no effect"),
        ("train train.csv --target class --name 'a b'", "--name: "),
        ("train train.csv --target class --tag a:1 --tag a:2", '--tag: repeats the key "a"'),
        ("predict m train.csv --out scored.XLSX", "as CSV"),
        (f"{METRICS} --y-true '`seed`'", 'is "`seed`"'),
        (f"{METRICS} --encoding '{{seed}} GET /models'", '--encoding is "{seed} GET /models"'),
        ("train train.csv --target class --algorithm knn", "is for `cv` and `compare` only"),
        ("predict none train.csv", "`scorefold models` lists"),
        ("models --name a delete b", "--name: has no effect"),
        ("models alias m 'a b'", "ALIAS: "),
        ("models import train.csv", "Is not JSON"),
        ("models import empty.json", "empty.json: format_version: "),
    ],
)
def test_an_error_is_one_line(scorefold, predictions, training, tmp_path, line, words):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty.json").write_text("{}")
    shown = scorefold(line, status=2)
    [message] = shown.err.splitlines()
    assert message.startswith("scorefold: ")
    assert words in message
    assert shown.out == ""


@pytest.mark.parametrize("out", ["./train.csv", "soft.csv", "hard.csv"])
@pytest.mark.parametrize("line", [f"{CV} --html", "predict m train.csv --out"])
def test_output_never_replaces_the_input(scorefold, training, tmp_path, line, out):
    source = tmp_path / "train.csv"
    before = source.read_bytes()
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    assert "Is the input" in scorefold(f"{line} {out}", status=2).err
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(KeyboardInterrupt, 130, "Interrupted."), (MemoryError, 2, "memory"), (KeyError, 2, "fault")],
)
def test_no_accident_looks_like_a_gate(scorefold, predictions, monkeypatch, error, status, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(reading.Reader, "source", fail)
    shown = scorefold(METRICS, status=status)
    assert words in shown.err.splitlines()[-1]
    assert ("Traceback" in shown.err) == (error is KeyError)


@pytest.mark.parametrize(("options", "status"), [("", 0), ("--json", 0), ("--gate 'f1>=1'", 1)])
def test_a_closed_pipe_keeps_the_verdict(scorefold, predictions, monkeypatch, options, status):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        shown = scorefold(f"{METRICS} {options}", status=status)
    assert len(shown.err.splitlines()) == status


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "scorefold", "--help"]
    finished = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "polars", "pydantic", "sqlalchemy", "fastapi", "matplotlib"}
    assert "predict" in finished.stdout
