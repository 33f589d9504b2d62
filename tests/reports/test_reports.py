"""What each report says, held against scikit-learn or the answer that it was made from."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import metrics as sk

from scorefold import reports
from scorefold.operations import COMPARE, COMPARE_ESTIMATORS, CROSS_VALIDATE, SCORE, TRAIN
from scorefold.render import text
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.cv import CvCompareRequest, CvRequest
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.models import Feature, TrainRequest
from tests.contract.samples import TINY, numeric_table
from tests.reports.samples import ODD_TEXT, Page, lines, many_classes, text_of, two_classes
from tests.server import ROOT

BLUE, ORANGE, GREY, DIAGONAL = "#0072b2", "#d55e00", "#c5ccd4", "#5b6773"


@pytest.fixture(scope="module")
def report(context):
    def make(**body):
        return Page(reports.metrics_report(SCORE(MetricsRequest(**body), context)))

    return make


@pytest.fixture(scope="module")
def binary(context):
    request = MetricsRequest(**two_classes(), curves=True, confidence={"level": 0.9})
    answer = SCORE(request, context)
    return answer, Page(reports.metrics_report(answer))


def test_the_matrix_has_true_classes_as_rows(report):
    page = report(confusion_matrix=[[6, 2], [1200, 0]], labels=["a", "b"])
    assert page.rows("confusion", 0) == [["a", "6 75.0%", "2 25.0%"], ["b", "1,200 100.0%", "0"]]
    assert page.rows("confusion", 1) == [["b", "a", "1,200", "100.0%"], ["a", "b", "2", "25.0%"]]
    assert page.rows("classes")[0] == ["a", "8", "6", "2", "1,200", "0.005", "0.750", "0.010"]


def test_every_score_is_shown_with_its_interval_and_baseline(binary):
    answer, page = binary
    y, score = map(np.array, two_classes().values())
    shown, interval = page.scores(), answer.intervals["roc_auc"]
    assert shown.keys() == answer.scores.keys()
    bounds = f"{interval.low:.3f} to {interval.high:.3f}"
    assert shown["roc_auc"] == [f"{sk.roc_auc_score(y, score):.3f}", bounds, "0.500"]
    assert shown["accuracy"][::2] == [f"{np.mean(y == (score >= 0.5)):.3f}", f"{1 - y.mean():.3f}"]
    assert "90% interval" in page.text


def test_the_drawn_roc_curve_encloses_the_auc(binary):
    images = binary[1].images()
    assert (
        " | ".join(images) == "ROC | Precision and recall | Gains | Calibration | Risk and coverage"
    )
    [(origin, corner)], [curve] = lines(images["ROC"], DIAGONAL), lines(images["ROC"], BLUE)
    x, y = ((curve - origin) / (corner - origin)).T
    assert np.trapezoid(y, x) == pytest.approx(sk.roc_auc_score(*two_classes().values()), abs=1e-3)


def test_threads_draw_the_same_page(binary):
    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(reports.metrics_report, [binary[0]] * 2))
    assert [Page(page).images() for page in pages] == [binary[1].images()] * 2


def test_scores_without_labels_or_probabilities_leave_those_parts_out(report):
    page = report(y_true=[0, 1, 1], y_score=[-2, 3, 1], curves=True)
    assert page.section("confusion") is None
    assert list(page.images()) == ["ROC", "Precision and recall", "Gains"]
    assert page.scores()["accuracy"][0] == text.UNDEFINED


def test_slices_gaps_gates_and_warnings(report):
    page = report(
        y_true=["a"] * 82,
        y_pred=["a"] * 70 + ["b"] * 12,
        slices={"site": ["east"] * 40 + ["west"] * 40 + [None] * 2},
        gates=[{"metric": "accuracy", "min": 0.8, "slice": "site"}],
    )
    assert [row[:3] for row in page.rows("slices")] == [
        ["east", "40", "1.000"],
        ["west", "40", "0.750"],
        ["(missing) too small to judge", "2", "0.000"],
    ]
    assert text_of(page.section("slices").find(".//tfoot/tr/td[2]")) == "0.250 worst: west"
    assert page.rows("gates") == [
        ["failed", "accuracy>=0.8 in each site", "0.000", "(missing), west"]
    ]
    assert 'Slices of "site" that are too small' in text_of(page.section("warnings"))


def test_fifty_classes_are_all_shown(report):
    page = report(**many_classes(list(range(50))), curves=True)
    assert [len(row) for row in page.rows("confusion", 0)] == [51] * 50
    assert len(lines(page.images()["ROC"], GREY)) == 45
    assert page.left_out() == []


def test_of_2000_classes_the_worst_are_shown(report):
    page = report(y_true=list(range(2000)), y_pred=[*range(1998), 1999, 1998])
    assert page.left_out() == ["50 of 2,000 classes", "100 of 2,000 classes"]
    assert page.rows("confusion", 0)[-1] == ["1999", *[""] * 48, "1", ""]
    assert page.rows("classes")[-1][::7] == ["1999", "0.000"]


def test_of_1000_slices_the_worst_are_shown(report):
    page = report(y_true=[1] * 1000, y_pred=[1] * 999 + [0], slices={"id": list(range(1000))})
    assert page.left_out() == ["50 of 1,000 slices"]
    assert page.rows("slices")[-1][0].startswith("999")


def test_cross_validation_shows_the_means_and_draws_them(context):
    answer = CROSS_VALIDATE(CvRequest(**numeric_table()), context)
    page = Page(reports.cv_report(answer))
    by_fold = [fold.scores["f1"] for fold in answer.folds]
    assert page.scores()["f1"][:2] == [f"{np.mean(by_fold):.3f}", f"{np.std(by_fold):.3f}"]
    drawn = [line[0, 0] for line in lines(page.images()["Each fold's scores"], ORANGE)]
    names = ["accuracy", "balanced_accuracy", "f1", "roc_auc", "average_precision"]
    assert np.corrcoef(drawn, [answer.mean[name] for name in names])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("strategy", ["leave_one_out", "stratified_holdout"])
def test_cross_validation_without_a_spread_has_no_plot(context, strategy):
    request = {**numeric_table(24), "cv": {"strategy": strategy}}
    answer = CROSS_VALIDATE(CvRequest(**request), context)
    page = Page(reports.cv_report(answer))
    assert page.images() == {}
    assert page.scores()["accuracy"][0] == f"{answer.mean['accuracy']:.3f}"
    assert f"Held-out rows {24 if strategy == 'leave_one_out' else 6}" in page.text
    assert "Means over the folds" not in page.text
    assert "Std" not in page.text


def test_a_comparison_shows_the_difference_and_the_winner(context):
    y = [0, 1] * 20
    candidates = [{"name": "old", "y_pred": [0] * 40}, {"name": "new", "y_pred": y}]
    answer = COMPARE(CompareRequest(y_true=y, candidates=candidates), context)
    page, [pair] = Page(reports.comparison_report(answer)), answer.comparisons
    bounds = f"{pair.low:.3f} to {pair.high:.3f}"
    assert page.rows("differences")[0][1:8] == [
        *("old", "new", pair.test, "-0.500", bounds, "", "< 0.001")
    ]
    assert page.verdict()[0] == '"new" is better than "old" on accuracy.'


def test_a_model_shows_its_heaviest_features_and_its_validation(context):
    model = TRAIN(TrainRequest(**numeric_table()), context)
    ours, plain = model.validation.scores["f1"], model.validation.nb_scores["f1"]
    model.features = [
        Feature(name=f"f{n}", type="numeric", auc=0.6, weight=n / 1000, selected=True)
        for n in range(10_000)
    ]
    page = Page(reports.model_report(model))
    assert page.scores("validation")["f1"] == [f"{ours:.3f}", f"{plain:.3f}", "0.000"]
    assert page.rows("features")[0][:4] == ["f9999", "numeric", "0.600", "9.999"]
    assert page.left_out() == ["100 of 10,000 features"]


@pytest.mark.parametrize("classes", [2, 3])
def test_a_ga2m_shows_each_shape_and_each_pair(context, classes):
    y = [ODD_TEXT[n % classes] for n in range(60)]
    X = [[n % 7, ODD_TEXT[n % 4], n // 30] for n in range(60)]
    request = TrainRequest(X=X, y=y, feature_names=ODD_TEXT[:3], estimator={"algorithm": "ga2m"})
    model = TRAIN(request, context)
    for pair in model.pairs:
        pair.weight = 9
    root = Page(reports.model_report(model.model_dump(mode="json"))).root
    shapes, pairs = (root.find(f".//section[@class='terms {k}']") for k in ("shapes", "pairs"))
    assert [len(shapes.findall(f".//{tag}")) for tag in ("img", "table")] == [2, 1]
    assert {each.text for each in shapes.iter("bdi")} >= set(ODD_TEXT[:4])
    assert root.find(".//script") is None
    assert len(model.pairs) == 3
    for pair, grid in zip(model.pairs, pairs.iter("tbody"), strict=True):
        shown = [[float(cell.get("title")) for cell in row.iter("td")] for row in grid]
        assert shown[::-1] == pair.effects


def test_a_model_without_validation_says_so(context):
    model = TRAIN(TrainRequest(**TINY), context)
    assert "not cross-validated" in Page(reports.model_report(model)).text


def test_users_text_stays_text_in_every_report(context, report):
    odd, y = ODD_TEXT, ODD_TEXT * 10
    table = {"X": np.random.default_rng(0).normal(size=(60, 6)).tolist(), "y": y}
    validation = CvRequest(**table, estimator={"name": odd[0]})
    estimators = CvCompareRequest(**table, estimators=[{"name": name} for name in odd])
    candidates = CompareRequest(y_true=y, candidates=[{"name": n, "y_pred": y} for n in odd])
    model = TrainRequest(**table, feature_names=odd, tags={"note": odd[1]})
    gates = [{"metric": "accuracy", "min": 0.99, "slice": odd[0]}]
    pages = [
        reports.cv_report(CROSS_VALIDATE(validation, context)),
        reports.cv_comparison_report(COMPARE_ESTIMATORS(estimators, context)),
        reports.comparison_report(COMPARE(candidates, context)),
        reports.model_report(TRAIN(model, context)),
    ]
    scored = report(**many_classes(odd, 60), slices={odd[0]: y}, gates=gates, curves=True)
    for page in [*map(Page, pages), scored]:
        assert {each.text for each in page.root.iter("bdi")} >= set(odd)
        assert page.root.find(".//script") is None
        assert all(each.get("src").startswith("data:") for each in page.root.iter("img"))


@pytest.mark.parametrize(
    ("value", "shown"),
    [(True, "true"), (0, "0"), ("", '""'), (" ", '" "'), ("a" * 500 + "z", "aaaaa…aaaz")],
)
def test_labels_are_visible_and_bounded(value, shown):
    assert text.label(value, 10) == shown


def test_starting_the_service_imports_neither_library():
    code = "import sys, scorefold.app; print({'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"
