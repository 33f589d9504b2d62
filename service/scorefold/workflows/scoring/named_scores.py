"""Only the scores that are named, for loops that ask for them again and again."""

from collections.abc import Sequence
from dataclasses import replace

from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Estimates, Rows
from scorefold.compute.metrics.table import METRICS, applicable, on_request
from scorefold.context import Context
from scorefold.errors import invalid
from scorefold.notices import settle
from scorefold.tables.columns import Columns
from scorefold.tables.predicted_sets import read_sets
from scorefold.tables.predictions import read_request
from scorefold.tables.sampling import read_sampling
from scorefold.workflows.scoring.assessment import read_pair
from scorefold.workflows.scoring.metric_names import find_metric
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest

Scorable = MetricsRequest | MultilabelRequest | RegressionRequest


def score_named(
    names: Sequence[str], request: Scorable, columns: Columns, context: Context
) -> dict[str, float]:
    """NaN where undefined. Poor scores raise no doubt, as a model in training has them."""
    rows = _read(names, request, columns, context)
    available = [metric.name for metric in applicable(gather(rows.take(slice(1))))]
    metrics = [find_metric(name, available, ("metrics", i)) for i, name in enumerate(names)]
    for metric in (m for m in metrics if m.of_positive and vars(rows).get("positive") is None):
        cause = f"is needed for {metric.name}."
        raise invalid(Code.MISSING_FIELD, ("positive_label",), cause, "Name the class it is of.")
    evidence = gather(rows, among={metric.component for metric in metrics})
    return {name: float(METRICS[name].compute(evidence)) for name in names}


def _read(names: Sequence[str], request: Scorable, columns: Columns, context: Context) -> Rows:
    if isinstance(request, MultilabelRequest):
        return read_sets(request, columns, context.limits).predictions
    if isinstance(request, MetricsRequest):
        table = read_request(request, columns, context.limits)
        settle(table.warnings, request.as_is)
        return replace(table.predictions, extra=on_request(names))
    y_true, y_pred = read_pair(columns)
    sampling = read_sampling(columns, len(y_true))
    return Estimates(
        true=sampling.keep(y_true.numbers(("y_true",))),
        predicted=sampling.keep(y_pred.numbers(("y_pred",))),
        weights=sampling.weights,
    )
