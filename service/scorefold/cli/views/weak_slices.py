"""Weak slices, as a table."""

from scorefold.cli.views.page import Page, amount, number, span
from scorefold.cli.views.scores import describe_classes
from scorefold_schemas.uncertainty import Interval
from scorefold_schemas.weak_slices import WeakSlicesResponse


def weak_slices(page: Page, answer: WeakSlicesResponse) -> None:
    page.line(f"{answer.n:,} rows, {describe_classes(answer.labels, answer.positive_label)}")
    page.weighting(answer)
    page.line(
        f"{answer.metric} {number(answer.score)}; features searched: {len(answer.features):,}"
    )
    page.doubts(answer.warnings)
    rows = [
        [
            each.description,
            amount(each.n),
            number(each.score),
            span(Interval(low=each.low, high=each.high, method="")),
            *map(number, (each.rest, each.harm, each.p_adjusted)),
        ]
        for each in answer.slices
    ]
    interval = f"{(answer.confidence.level or 0) * 100:g}% interval"
    headers = ["slice", "rows", answer.metric, interval, "rest", "harm", "p (Holm)"]
    title = f"Weak slices, on the {answer.n_confirming:,} rows that took no part in finding them"
    page.table(title, headers, rows, complete=True)
    page.warnings(answer.warnings)
