import re
import shlex

import pytest
from sklearn import metrics as sk

from tests.reports.samples import Page, text_of
from tests.tables.role_samples import S, as_csv, named

PET = named(S.k, "cat", "dog", "bird")


@pytest.fixture
def write(tmp_path):
    return lambda *table: (tmp_path / "run.csv").write_text(as_csv(*table), encoding="utf-8")


def test_the_columns_are_guessed_and_named_as_flags(scorefold, write):
    junk = ["1,234", *["[1"] * (len(S.y) - 1)]
    write(
        "id,gender,churn,churn probability,a,b", [S.id, S.flag, S.y, S.p, junk, junk[:1] * len(S.y)]
    )
    shown = scorefold("metrics run.csv --json")
    assert shown.json["scores"]["roc_auc"] == pytest.approx(sk.roc_auc_score(S.y, S.p))
    flags = shown.err.removeprefix("scorefold: Chose ")
    assert shlex.split(flags)[:4] == ["--y-true", "churn", "--y-score", "churn probability"]
    assert scorefold(f"metrics run.csv --json {flags}").out == shown.out
    assert scorefold("metrics run.csv --json --y-score 'churn probability'").out == shown.out


@pytest.mark.parametrize("flags", ["", "--label dog --label bird --label cat"])
def test_guessed_probabilities_keep_their_classes(scorefold, write, flags):
    write("y,P(cat),P(dog),P(bird)", [PET, *S.probs])
    scores = scorefold(f"metrics run.csv --json {flags}").json["scores"]
    assert scores["accuracy"] == pytest.approx(sk.accuracy_score(S.k, S.probs.argmax(0)))


def test_a_threshold_cuts_guessed_scores(scorefold, write):
    write("label,pred,score", [S.y, S.pred, S.p])
    answer = scorefold("metrics run.csv --json --threshold 0.2").json
    assert answer["confusion_matrix"] == sk.confusion_matrix(S.y, S.p >= 0.2).tolist()


def test_a_confidence_is_converted(scorefold, write):
    write("churn,prediction_label,prediction_score", [S.y, S.pred, S.top])
    shown = scorefold("metrics run.csv --json")
    assert shown.json["scores"]["roc_auc"] == pytest.approx(sk.roc_auc_score(S.y, S.p), abs=1e-4)
    assert scorefold(f"metrics run.csv --json {shown.err.split('Chose')[1]}").out == shown.out


@pytest.mark.parametrize(
    ("header", "columns", "flag"),
    [
        ("label,target,score", [S.y, S.related, S.p], "--y-true"),
        ("label,pred_a,pred_b,score", [S.y, S.pred, S.related, S.p], "--y-pred"),
        ("y_true,fold", [S.y, S.fold], "--y-pred, --y-score or --y-proba"),
        ("label,score", [S.y, S.q], "--positive-label"),
        ("y,p0,p1,p2", [PET, *S.probs], "--label"),
    ],
)
def test_in_doubt_it_asks(scorefold, write, header, columns, flag):
    write(header, columns)
    shown = scorefold("metrics run.csv", status=2)
    assert f"with {flag}" in shown.err
    assert shown.out == ""


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ("metrics", "True class y Score p"),
        ("compare --y-true y --y-score p --y-score x", "True class y Compared p, x"),
        ("cv --target y --ignore x", "True class y Features p Ignored x"),
        ("compare --target y --folds 2", "True class y Features p, x"),
        ("train --target y --feature p", "True class y Features p"),
    ],
)
def test_reports_name_their_source_and_put_doubts_first(scorefold, tmp_path, line, facts):
    (tmp_path / "<b>.csv").write_text(as_csv("y,p,x", [["", *S.y[1:]], S.p, S.noise]))
    shown = scorefold(f"{line} '{tmp_path}/<b>.csv' --missing drop --html out.html")
    page = Page((tmp_path / "out.html").read_text(encoding="utf-8"))
    assert text_of(page.root.find(".//dl")) == f"File <b>.csv {facts}"
    assert "1 of 400 rows lack" in text_of(page.section("doubts"))
    for text in (page.text, shown.out):
        assert text.count("rows lack") == 1
        assert text.index("rows lack") < re.search(r"0\.\d{3}", text).start()
