"""A threshold, and the scores of estimates and of label sets, as tables."""

from scorefold.cli.views import scores
from scorefold.cli.views.page import Page, label, number, span
from scorefold.compute.metrics.prominence import main_scores
from scorefold.wording import show
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse


def threshold(page: Page, answer: ThresholdResponse) -> None:
    page.line(f"{answer.n:,} rows, {scores.describe_classes(answer.labels, answer.positive_label)}")
    page.weighting(answer)
    page.doubts(answer.warnings)
    if answer.scores is not None:
        # In full, as a rounded copy would cut elsewhere.
        page.line(f"A row is {show(answer.positive_label)} when its score >= {answer.threshold}.")
        here, fresh = dict(answer.scores), dict(answer.cross_fitted_scores or {})
        if answer.cost is not None:
            here["cost"], fresh["cost"] = answer.cost, answer.cross_fitted_cost
        rows = [
            [
                name,
                number(here[name]),
                span((answer.intervals or {}).get(name)),
                number(fresh.get(name)),
            ]
            for name in main_scores(here)
        ]
        page.table("Scores", ["score", "on these rows", "interval", "to expect"], rows)
    page.warnings(answer.warnings)


def regression(page: Page, answer: RegressionResponse) -> None:
    page.line(f"{answer.n:,} rows")
    page.weighting(answer)
    worst = [
        [
            str(each.row),
            "" if each.id is None else label(each.id),
            *map(number, (each.y_true, each.y_pred, each.loss)),
        ]
        for each in answer.worst_rows or ()
    ]
    headers = ["row", "id", "true", "predicted", "error"]
    page.table("Largest errors (rows count from 0)", headers, worst, left=2, most=len(worst))
    _assessment(page, answer, ["mae", "rmse", "r2"])


def multilabel(page: Page, answer: MultilabelResponse) -> None:
    page.line(f"{answer.n:,} rows, {len(answer.labels):,} labels")
    page.weighting(answer)
    page.doubts(answer.warnings)
    scores.per_class(page, answer.per_class, "Per label")
    _assessment(page, answer, ["f1_micro", "f1_macro", "accuracy"])


def _assessment(
    page: Page, answer: RegressionResponse | MultilabelResponse, main: list[str]
) -> None:
    rows = [
        [n, number(answer.scores[n]), span((answer.intervals or {}).get(n))] for n in answer.scores
    ]
    page.table("Scores", ["score", "value", "interval"], rows)
    scores.slices(page, answer, main)
    page.warnings(answer.warnings)
    scores.gates(page, answer.gates or [])
