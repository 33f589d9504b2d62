"""Choosing the rows to label."""

from collections.abc import Iterator

import numpy as np

from scorefold.compute.labelling.plan import Cells
from scorefold.context import Context
from scorefold.deferred import pl
from scorefold.errors import invalid
from scorefold.tables.columns import Column, Columns
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.numbers import check_length
from scorefold.tables.pairing import sort_ids
from scorefold.tables.stratum_names import stratum_name
from scorefold.tables.unlabelled import Unlabelled, read_judge, read_unlabelled
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.labels import PlanItem, PlanRequest, PlanResponse, Stratum

_VALUES_AN_ITEM = 20
# Classes are balanced if each is predicted for this much of an even share.
_BALANCED = 0.5


def plan_labels(request: PlanRequest, columns: Columns, context: Context) -> PlanResponse:
    rows, n, seed = (
        read_unlabelled(request, columns.outputs, context.limits),
        request.n,
        request.seed,
    )
    size = len(rows.predicted)
    if n > size:
        cause = f"is {n:,}, but there are only {size:,} rows."
        raise invalid(Code.OUT_OF_RANGE, ("n",), cause, "Give no more than that.")
    context.limits.check("max_answer_values", _VALUES_AN_ITEM * n, "values of items", ("n",))
    if columns.ids is not None:
        check_length(("ids",), columns.ids, size, rows.field)
        _check_distinct(columns.ids)
    judged = None if columns.judge is None else read_judge(columns.judge, rows)
    cells = Cells.of(rows.predicted, rows.sureness, judged, rows.positive)
    if n < cells.least_labels:
        by = "predicted class" if judged is None else "predicted class and the judge's answer"
        cause = f"is {n:,}, but the rows fall into {len(cells.sizes):,} strata by {by}."
        remedy = f"Each needs two labels, so give {cells.least_labels:,} at least."
        raise invalid(Code.OUT_OF_RANGE, ("n",), cause, remedy)
    plan = cells.draw(n, seed or 0)
    strata = [
        Stratum(name=stratum_name(index, drawn, of, n), rows=of, n=drawn)
        for index, (drawn, of) in enumerate(
            zip(plan.drawn.tolist(), plan.sizes.tolist(), strict=True)
        )
    ]
    ids = [None] * n if columns.ids is None else columns.ids.take(plan.rows).cells()
    places, names = columns.as_sent(plan.rows).tolist(), [strata[h].name for h in plan.strata]
    items = [
        PlanItem(row=row, id=name, stratum=stratum, sample_weight=weight)
        for row, name, stratum, weight in zip(
            places, ids, names, plan.weights.tolist(), strict=True
        )
    ]
    gains = [] if n == size or judged is not None else _where_nothing_is_gained(rows)
    return PlanResponse(
        n=n,
        rows=size,
        seed=seed or 0,
        threshold=rows.threshold,
        positive_label=rows.positive_label,
        items=items,
        strata=strata,
        warnings=[*rows.warnings, *gains],
    )


def _check_distinct(ids: Column) -> None:
    """Sorting finds the fault, but takes longer than the plan does."""
    if isinstance(ids, FileColumn) and kind_of(ids.values) in ("integer", "text"):
        keys = pl.Series(ids.values)
        if not keys.has_nulls() and keys.n_unique() == len(keys):
            return
    sort_ids(ids)


def _where_nothing_is_gained(rows: Unlabelled) -> Iterator[Notice]:
    def notice(metric: str, message: str) -> Notice:
        return Notice(code=Code.NOTHING_GAINED, message=message, metric=metric)

    sizes = np.bincount(rows.predicted)
    if np.count_nonzero(sizes) == 1 and rows.sureness is None:
        message = "Every row has the same prediction, so this plan is a plain random sample."
        yield Notice(code=Code.NOTHING_GAINED, message=message)
    if rows.sureness is not None:
        message = (
            "Without a judge, this plan gains nothing on ROC AUC, which may even take more labels "
            "than in a random sample. It is for precision, recall and F1."
        )
        yield notice("roc_auc" if rows.positive is not None else "roc_auc_ovr", message)
    if len(sizes) > 1 and sizes.min() >= _BALANCED * sizes.mean():
        message = (
            "The predicted classes are balanced, so without a judge this plan gains next to "
            "nothing on accuracy, and little on other scores."
        )
        yield notice("accuracy", message)
