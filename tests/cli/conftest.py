import csv
import json
import shlex
from dataclasses import dataclass

import numpy as np
import pytest

from scorefold.cli import run


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def table(self, title):
        """The words of each row under the header of the table whose title begins so."""
        [block] = [block for block in self.out.split("\n\n") if block.startswith(title)]
        return [line.split() for line in block.splitlines()[3:]]

    def by_name(self, title):
        return {row[0]: row[1:] for row in self.table(title)}


def write_csv(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


@pytest.fixture
def scorefold(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, within a folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path / "store"))
    for variable in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(variable, raising=False)

    def call(line, status=0):
        finished = Finished(run(shlex.split(line)), *capsys.readouterr())
        assert finished.status == status, finished.err
        return finished

    return call


@pytest.fixture
def predictions(tmp_path):
    """The south's scores are noisier than the north's, and `old` is all noise."""
    random = np.random.default_rng(0)
    truth, south = (np.arange(120) % 3 == 0).astype(int), np.arange(120) % 2 == 0
    scores = np.clip(0.3 + 0.4 * truth + random.normal(0, np.where(south, 0.2, 0.03)), 0, 1)
    columns = {
        "y_true": truth.tolist(),
        "y_pred": (scores >= 0.5).astype(int).tolist(),
        "y_score": scores.tolist(),
        "old": random.random(120).tolist(),
        "region": np.where(south, "south", "north").tolist(),
    }
    write_csv(tmp_path / "predictions.csv", columns)
    return columns


@pytest.fixture
def training(tmp_path):
    """Writes train.csv, and gives its features and classes as a request has them."""
    fraud = np.arange(60) % 3 == 0
    X = np.random.default_rng(1).normal(1.5 * fraud[:, None], 1, (60, 2))
    y = np.where(fraud, "fraud", "ok").tolist()
    columns = {"id": range(60), "a": X[:, 0].tolist(), "b": X[:, 1].tolist(), "class": y}
    write_csv(tmp_path / "train.csv", columns)
    return {"feature_names": ["a", "b"], "X": X.tolist(), "y": y}
