import re

import pytest

from tests.cli.conftest import read_csv, write_csv
from tests.reports.samples import Page
from tests.server import ROOT


def test_the_documented_commands_run(scorefold, predictions, training, tmp_path):
    page = (ROOT / "docs" / "reference" / "command.md").read_text()
    # Those of monitors need other files, and run in test_monitors.py.
    lines = re.findall(r"^scorefold (?!monitors)(.+)$", page, re.MULTILINE)
    commands = {
        "metrics",
        "cv",
        "compare",
        "train",
        "predict",
        "models",
        "thresholds",
        "weak-slices",
        "regression",
    }
    assert {line.split()[0] for line in lines} == commands
    rows = read_csv(tmp_path / "train.csv")
    rows |= {"id": range(100, 160), "a": [*rows["a"][3:], *rows["a"][:3]]}
    write_csv(tmp_path / "holdout.csv", {name: list(v)[1:] for name, v in rows.items()})
    for line in lines:
        assert scorefold(line).out
    assert "ROC" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "fraud" in (tmp_path / "model.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "score"),
    [
        ("metrics predictions.csv --y-pred y_pred", lambda answer: answer["scores"]),
        ("cv train.csv --target class --folds 2", lambda answer: answer["mean"]),
        ("compare train.csv --target class --folds 2", lambda answer: answer["results"][0]["mean"]),
        (
            "compare predictions.csv --y-score old --y-score y_score",
            lambda answer: answer["candidates"][0]["scores"],
        ),
    ],
)
def test_html_leaves_json_as_it_is(scorefold, predictions, training, tmp_path, line, score):
    shown = scorefold(f"{line} --json --html out.html")
    assert shown.out == scorefold(f"{line} --json").out
    figure = score(shown.json)["balanced_accuracy"]
    assert f"{figure:.3f}" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("bound", "status", "verdict"), [(0.1, 0, "passed"), (1, 1, "not passed")])
def test_a_cv_report_shows_its_gates(scorefold, training, tmp_path, bound, status, verdict):
    gates = f"--gate 'f1>=0.1' --gate 'accuracy>={bound}'"
    line = f"cv train.csv --target class --ignore id {gates} --json --html out.html"
    mean = scorefold(line, status).json["mean"]
    page = Page((tmp_path / "out.html").read_text(encoding="utf-8"))
    assert f"Gates {verdict}" in page.text
    assert [row[2] for row in page.rows("gates")] == [f"{mean[s]:.3f}" for s in ("f1", "accuracy")]
