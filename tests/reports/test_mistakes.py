"""The errors themselves, and the curves of several models, as reports show them."""

import numpy as np
import pytest
from sklearn import metrics as sk

from scorefold import reports
from scorefold.operations import COMPARE, SCORE
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.metrics import MetricsRequest
from tests.reports.samples import ODD_TEXT, Page, lines, two_classes
from tests.reports.test_reports import BLUE, DIAGONAL, ORANGE

SILENT = {"y_true": list("aaaabb"), "y_pred": ["a", "b", None, ODD_TEXT[0], "b", "b"]}


@pytest.fixture(scope="module")
def report(context):
    return lambda **body: Page(reports.metrics_report(SCORE(MetricsRequest(**body), context)))


@pytest.mark.parametrize(("count_as", "share"), [("wrong", "25.0%"), ("skip", "50.0%")])
def test_shares_of_the_matrix_agree_with_recall(report, count_as, share):
    page = report(**SILENT, abstain={"undeclared": True, "count_as": count_as})
    assert page.rows("confusion", 0)[0] == ["a", f"1 {share}", f"1 {share}"]
    assert sorted(page.rows("non-answers")) == [["(empty)", "1"], [ODD_TEXT[0], "1"]]
    assert ("skip such rows" in page.text) == (count_as == "skip")


def test_confusions_stand_in_for_the_matrix(report):
    page = report(**SILENT, abstain={"undeclared": True}, matrices=False, top_confusions=5)
    assert page.rows("confusion") == [["a", "(no answer)", "2", "66.7%"], ["a", "b", "1", "33.3%"]]


def test_worst_rows_keep_their_ids_as_text(report):
    predicted = {"y_true": [1, 1, 1, 0, 0, 0], "y_score": [0.4, 0.1, 0.9, 0.8, 0.2, 0.3]}
    page = report(**predicted, worst_rows=2, ids=ODD_TEXT)
    assert page.rows("worst-rows") == [
        ["1", ODD_TEXT[1], "1", "0", f"{-np.log(0.1):.3f}"],
        ["3", ODD_TEXT[3], "0", "1", f"{-np.log(0.2):.3f}"],
    ]


def test_a_gate_names_its_class_and_the_slices_that_it_skipped(report):
    gate = {"metric": "recall", "min": 0.5, "label": 0, "slice": "s", "skip_small": True}
    page = report(**two_classes(), slices={"s": ["rare"] * 3 + ["usual"] * 297}, gates=[gate])
    [(status, rule, _, skipped)] = page.rows("gates")
    assert (status, rule) == ("passed", "recall of 0>=0.5 in each s skipping small")
    assert skipped == "rare" and "Not judged" in page.text


def test_each_candidates_curve_encloses_its_auc(context):
    y, score = two_classes().values()
    scores = {BLUE: score, ORANGE: score[::-1]}
    candidates = [{"name": colour, "y_score": each} for colour, each in scores.items()]
    answer = COMPARE(CompareRequest(y_true=y, candidates=candidates, curves=True), context)
    drawn = Page(reports.comparison_report(answer)).images()["ROC"]
    [(origin, corner)] = lines(drawn, DIAGONAL)
    for colour, each in scores.items():
        fpr, tpr = ((lines(drawn, colour)[0] - origin) / (corner - origin)).T
        assert np.trapezoid(tpr, fpr) == pytest.approx(sk.roc_auc_score(y, each), abs=1e-3)
