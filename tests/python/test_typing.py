"""A type checker accepts the documented calls, and catches a misspelt option."""

import os
import re
import subprocess
import sys

import pytest

from tests.server import SOURCE

CALLER = """
from pathlib import Path
import numpy as np, polars as pl, scorefold
from scorefold.api.types import Gate

y, frame = np.array([0, 1]), pl.DataFrame({"y": [0, 1]})
gates: list[Gate] = [{"metric": "recall", "min": 0.8, "slice": "region"}]
client = scorefold.Client("http://localhost:8000", trust_env=False)

scorefold.metrics(y, frame["y"], confidence=True, labels=y, gates=gates, slices=frame)
scorefold.metrics("y", y_proba=["a", "b"], data=frame.lazy(), abstain={"undeclared": True})
scorefold.metrics("y", "p", data=Path("a.csv"), encoding="gb18030", join="b.csv", on="id")
scorefold.compare(y, {"new": {"y_score": y}, "old": {"y_pred": [0, 1]}}, confidence=0.9)
scorefold.thresholds(y, y, costs={"fp": 1, "fn": 5}, constraints=[{"metric": "f1", "min": 0.5}])
scorefold.cv(scorefold.Ga2mClassifier(), frame, y, cv={"folds": 3, "seed": 1})
scorefold.compare_cv({"a": "nb", "b": {"algorithm": "ga2m", "max_pairs": 2}}, frame, y, cv=3)
client.metrics("y", "p", data=client.datasets.upload("a.csv", delimiter=";"), job=True)
client.models.predict(client.models.train("nb", frame, y, tags={"a": "b"}), frame, explain=True)
client.monitor("m").define([0, 1], window="week", alerts=[{"metric": "recall", "min": 0.7}])

scorefold.metrics(y, y, top_confusion=3)  # wrong
scorefold.metrics(y, y, zero_division="nan")  # wrong
scorefold.metrics(y, y, gates=[{"metric": "recall", "minimum": 0.8}])  # wrong
scorefold.metrics(0.5, y)  # wrong
scorefold.regression(y, y, positive_label=1)  # wrong
scorefold.cv("nb", frame, y, cv={"fold": 3})  # wrong
client.models.train("nb", frame, y, tag={"a": "b"})  # wrong
client.datasets.upload("a.csv", encodng="utf-8")  # wrong
client.jobs.list(status="done")  # wrong
client.monitor("m").define([0, 1], windows="week")  # wrong
scorefold.Client("http://localhost:8000", verfy=False)  # wrong
"""


@pytest.mark.slow
def test_mypy_finds_the_wrong_calls_and_no_others():
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--config-file=", "-c"]
    # mypy cannot follow the import hook of an editable install.
    options = {"env": os.environ | {"MYPYPATH": SOURCE}, "capture_output": True, "text": True}
    said = subprocess.run([*command, CALLER], check=False, **options).stdout
    wrong = {n for n, line in enumerate(CALLER.split("\n"), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"<string>:(\d+): error", said))) == wrong, said
