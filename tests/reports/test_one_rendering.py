"""The report and the terminal show the same sections, with scikit-learn's figures."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn import metrics as sk

from tests.cli.conftest import predictions, scorefold, write_csv  # noqa: F401
from tests.reports.samples import ODD_TEXT, Page, text_of
from tests.server import ROOT


@pytest.fixture
def both(scorefold, tmp_path):  # noqa: F811
    def show(line, status=0):
        shown = scorefold(f"{line} --html out.html", status)
        return shown, Page((tmp_path / "out.html").read_text(encoding="utf-8"))

    return show


def test_a_threshold_has_its_rule_its_matrix_and_its_scores(both, predictions):  # noqa: F811
    shown, page = both("thresholds predictions.csv")
    rule = text_of(page.section("verdict").find("h2"))
    assert shown.out.endswith("{}\n{}\n- {}\n- {}\n".format(*page.verdict()))
    said = np.array(predictions["y_score"]) >= float(rule.split()[-1].removesuffix("."))
    counts = [[int(cell.split()[0]) for cell in row[1:]] for row in page.rows("confusion", 0)]
    assert counts == sk.confusion_matrix(predictions["y_true"], said).tolist()
    f1 = sk.f1_score(predictions["y_true"], said)
    assert (page.scores()["f1"][0], shown.by_name("Scores")["f1"][0]) == (f"{f1:.3f}", f"{f1:.4f}")
    _, page = both("thresholds predictions.csv --y-score old --constraint 'accuracy>=1'", 1)
    assert "No threshold was found" in page.text and page.section("all-scores") is None


def test_of_many_slices_those_with_the_largest_errors_stay(both, tmp_path):
    truth, site = np.arange(3000.0), np.arange(3000) % 60
    write_csv(tmp_path / "r.csv", {"y_true": truth, "y_pred": truth + site, "site": site})
    shown, page = both("regression r.csv --slice site --resamples 100")
    assert page.scores()["mae"][0] == f"{sk.mean_absolute_error(truth, truth + site):.3f}"
    assert {int(row[0]) for row in page.rows("slices")} == set(range(10, 60))
    assert [int(row[0]) for row in shown.table("By site")[:40]] == list(range(59, 19, -1))


def test_labels_of_sets_stay_text(both, tmp_path):
    write_csv(tmp_path / "m.csv", {"y_true": ODD_TEXT * 2, "y_pred": ODD_TEXT + ODD_TEXT[::-1]})
    shown, page = both("multilabel m.csv --separator '|'")
    assert {row[0]: row[-1].split()[0] for row in page.rows("classes")} == dict.fromkeys(
        ODD_TEXT, "0.500"
    )
    assert page.root.find(".//script") is None and ODD_TEXT[0] in shown.by_name("Per label")


@pytest.mark.slow
def test_the_terminal_needs_neither_templates_nor_plots(predictions, tmp_path):  # noqa: F811
    code = "import sys; from scorefold.cli import run; run(['metrics', sys.argv[1]]);"
    code += "print({'matplotlib', 'jinja2'} & set(sys.modules))"
    file = tmp_path / "predictions.csv"
    printed = subprocess.check_output([sys.executable, "-c", code, file], cwd=ROOT)
    assert b"Scores" in printed and printed.endswith(b"set()\n")
