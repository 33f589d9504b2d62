"""Replays ten versions of a model through the command, as a CI job would send them.

    make run                      # in another terminal
    python examples/versions.py [URL]

The data are scikit-learn's copy of the UCI handwritten digits (Alpaydin and Kaynak), and the task
is to tell the digits 5 to 9 from 0 to 4. Each version is trained here. The seventh has a fault: it
is served images whose lower half is blank, wherever the ink is faint.
"""

import csv
import os
import sys
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import scorefold

NAME = "digits"
FAULTY = "v7"
# By version, the model and the number of rows that it is trained on.
VERSIONS = {
    "v1": (LogisticRegression(max_iter=1000), 50),
    "v2": (LogisticRegression(max_iter=1000), 400),
    "v3": (SVC(), 200),
    "v4": (SVC(), 500),
    "v5": (SVC(C=3), 700),
    "v6": (SVC(C=3), 800),
    "v7": (SVC(C=3), 800),
    "v8": (SVC(C=3), 800),
    "v9": (SVC(C=10), 850),
    "v10": (SVC(C=10), 898),
}


def write_versions(folder: Path) -> None:
    """One file of predictions for each version, all on the same held-out rows."""
    pixels, digits = load_digits(return_X_y=True)
    X, y = pixels / 16, (digits >= 5).astype(int)
    train, test = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)
    is_faint = X[test].sum(axis=1) < np.quantile(X.sum(axis=1), 0.25)
    for version, (model, n_rows) in VERSIONS.items():
        served = X[test]
        if version == FAULTY:
            served[is_faint, 32:] = 0
        predicted = model.fit(X[train[:n_rows]], y[train[:n_rows]]).predict(served)
        ink = np.where(is_faint, "faint", "bold")
        with (folder / f"{version}.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(test, y[test], predicted, ink, strict=True)
            csv.writer(file).writerows([("id", "y_true", "y_pred", "ink"), *rows])


def send(folder: Path, version: str, url: str) -> None:
    command = [sys.executable, "-m", "scorefold", "metrics", f"{version}.csv", "--ids", "id"]
    command += ["--slice", "ink", "--save", f"{NAME}:{version}", "--against", "previous"]
    command += ["--gate", "f1 no worse by 0.01", "--markdown", f"{version}.md", "--server", url]
    finished = run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode > 1:
        sys.exit(f"{finished.stderr.strip()} If no server is running, start one with `make run`.")
    print(f"{version:>3} exits with {finished.returncode}. {finished.stdout.splitlines()[-1]}")
    if finished.returncode:
        print(f"    {finished.stderr.strip()}")


def main(url: str = "http://localhost:8000") -> None:
    with TemporaryDirectory() as name:
        write_versions(folder := Path(name))
        for version in VERSIONS:
            send(folder, version, url)
        summary = (folder / f"{FAULTY}.md").read_text(encoding="utf-8")
    print(f"\nThe summary for {FAULTY}'s pull request begins:\n\n{summary.partition('###')[0]}")
    with scorefold.Client(url, os.environ.get("SCOREFOLD_KEY")) as client:
        print(client.evaluation(NAME).leaderboard("f1"))


if __name__ == "__main__":
    main(*sys.argv[1:])
