"""The errors themselves, as tables."""

from scorefold.cli.views.page import Page, amount, label, number
from scorefold_schemas.metrics import MetricsResponse


def lists(page: Page, answer: MetricsResponse, name: str | None = None) -> None:
    """`name` is a candidate's."""
    of = "" if name is None else f" of {name}"
    rows = [
        ["(empty)" if each.value is None else label(each.value), f"{each.count:,}"]
        for each in answer.non_answers or ()
    ]
    page.table(f"Commonest non-answers{of}", ["prediction", "rows"], rows)
    rows = [
        [
            label(each.y_true),
            "(no answer)" if each.y_pred is None else label(each.y_pred),
            amount(each.count),
            f"{each.share:.1%}",
        ]
        for each in answer.top_confusions or ()
    ]
    headers = ["true", "predicted", "rows", "of all mistakes"]
    page.table(f"Top confusions{of}", headers, rows, left=2, most=len(rows))
    rows = [
        [
            str(each.row),
            "" if each.id is None else label(each.id),
            label(each.y_true),
            label(each.y_pred),
            number(each.loss),
        ]
        for each in answer.worst_rows or ()
    ]
    headers = ["row", "id", "true", "predicted", "loss"]
    page.table("Worst rows, counted from 0", headers, rows, left=4, most=len(rows))
