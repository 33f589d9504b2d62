"""The cuts that a report offers, held against scikit-learn's matrix at each."""

import json

import numpy as np
import pytest
from sklearn import metrics as sk

from scorefold import reports
from scorefold.operations import SCORE
from scorefold.render.cuts import explorer
from scorefold.render.sections import Document
from scorefold.render.text import amount
from scorefold_schemas.metrics import MetricsRequest
from tests.reports.samples import Page, many_classes, two_classes

Y, P = map(np.array, two_classes(60).values())
WEIGHTS = np.arange(60) % 4 * 12.5
THREE = many_classes(["a", "b", "c"], 60)
# Each is a request, which of its rows are positive, and their scores.
CASES = {
    "scores": ({"y_score": P}, Y, P),
    "thinned": ({"y_score": P, "curve_points": 8, "threshold": 0.3}, Y, P),
    "ties": ({"y_score": P.round(1), "y_pred": P > 0.3, "y_true": Y == 1}, Y, P.round(1)),
    "weights": ({"y_score": P, "sample_weight": WEIGHTS}, Y, P),
    "margins": ({"y_score": 10 * P - 5}, Y, 10 * P - 5),
    "first class": ({"y_proba": np.c_[1 - P, P], "positive_label": 0}, 1 - Y, 1 - P),
    "one of three": (
        THREE | {"positive_label": "b"},
        np.array(THREE["y_true"]) == "b",
        np.array(THREE["y_proba"])[:, 1],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_cut_has_exact_counts(context, case):
    body, truth, scores = CASES[case]
    body = {name: np.array(each).tolist() for name, each in ({"y_true": Y} | body).items()}
    answer = SCORE(MetricsRequest(**body, curves=True), context)
    page = Page(reports.as_html(Document("", [explorer(answer)])))
    cuts = json.loads(page.root.find(".//*[@data-cuts]").get("data-cuts"))["cuts"]
    weights = np.array(body.get("sample_weight", np.ones(60)))
    for cut, *counts, _, _ in cuts[:-1]:
        said = scores >= float(cut)
        matrix = sk.confusion_matrix(truth, said, labels=[1, 0], sample_weight=weights)
        assert counts == list(map(amount, matrix.ravel()))
    assert cuts[-1][1] == cuts[-1][3] == "0"
    if case != "thinned":
        assert {float(each[0]) for each in cuts[:-1]} >= set(scores[weights > 0])
    if answer.threshold is not None:
        assert cuts[int(page.root.find(".//input").get("value"))][0] == str(answer.threshold)
    assert all(row in cuts for row in page.rows("thresholds", 1))
    assert page.root.find(".//script") is None
