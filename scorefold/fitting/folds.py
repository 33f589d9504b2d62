"""A cross-validation's call, with out-of-fold predictions in place of the caller's classifiers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from api_schemas.base import Notice
from api_schemas.cv import FoldedRows
from api_schemas.estimators import EXTERNAL
from scorefold.errors import RefusedError
from scorefold.fitting.estimators import describe, describe_each, is_described
from scorefold.fitting.splitters import folds_of
from scorefold.inputs.arrays import plain
from scorefold.inputs.calls import Call
from scorefold.progress import showing
from scorefold.unstored import Unstored
from service.compute.arrays import Ints
from service.context import Context
from service.tables.columns import Columns
from service.tables.training import TrainingTable, read_training_table
from service.workflows.datasets.rows import run_on_source
from service.workflows.experiments.gates import FoldGates
from service.workflows.experiments.splitting import Splitting, plan_splits
from service.workflows.experiments.trial import scores_of
from service.workflows.scoring.comparisons import find_metrics


@dataclass(frozen=True)
class Layout:
    """The splits number the rows of `table`, which are the caller's `rows`."""

    table: TrainingTable
    splitting: Splitting
    rows: Ints


def fit_folds(request: type[FoldedRows], keywords: dict[str, Any], progress: bool | None) -> Call:
    if "estimators" in request.model_fields:
        pairs = describe_each(keywords["estimators"], keywords)
        keywords["estimators"] = [described for _, described in pairs]
    else:
        pairs = [(keywords["estimator"], describe(keywords["estimator"], "estimator", keywords))]
        keywords["estimator"] = pairs[0][1]
    if all(keywords.get(name) is None for name in ("y", "target", "dataset")):
        raise RefusedError("y: is needed: each row's class, or its column's name.", "missing_field")
    folds = keywords.get("cv")
    is_splitter = hasattr(folds, "get_n_splits") or isinstance(folds, list | tuple | Iterator)
    splitter = keywords.pop("cv") if is_splitter else None
    if isinstance(folds, Integral):
        keywords["cv"] = {"folds": folds}
    sends_features = any(described.get("algorithm") != EXTERNAL for _, described in pairs)
    if not sends_features and keywords.get("categorical") is not None:
        message = "categorical: has no effect on a classifier of your own. Leave it out."
        raise RefusedError(message, "no_effect")
    call = Call(request, keywords, sends_features=sends_features)
    if isinstance(folds, Mapping) and hasattr(folds.get("assignments"), "iloc"):
        call.sheet.line_up(folds["assignments"], "cv['assignments']")
    if splitter is not None:
        call.options["cv"] = plain(folds_of(splitter, call))
    own = zip((given for given, _ in pairs), call.estimators, strict=True)
    if models := [(given, sent) for given, sent in own if not is_described(given)]:
        _fit_each(models, call, progress)
    return call


def _lay_out(request: Any, columns: Columns, context: Context) -> Any:
    """As the workflow will. It also refuses what would otherwise fail after hours of fitting."""
    limits = context.limits
    table = read_training_table(request, columns, limits, is_fitted=False)
    splitting = plan_splits(request.cv, table.y, columns.groups, table.rows, limits, columns.sent)
    if len(table.rows) < len(table.y.codes) and splitting.plan.strategy != "predefined":
        message = "sample_weight: has zeros. Leave those rows out, or use `predefined` folds."
        raise RefusedError(message, "conflicting_fields")
    available = scores_of(request, table)
    find_metrics(getattr(request, "metrics", None) or [], available)
    FoldGates(getattr(request, "gates", None) or [], table, available)
    return Layout(table, splitting, columns.as_sent(table.rows))


def _fit_each(models: list[tuple[Any, dict[str, Any]]], call: Call, progress: bool | None) -> None:
    # scikit-learn takes a second to load, which scoring alone should not pay.
    from scorefold.fitting.predicting import OutOfFold

    X, request = call.own_features(), call.request.model_validate(call.body(""))
    layout: Layout = run_on_source(_lay_out, request, call.sheet.source(), Unstored())
    with showing("Fitting", progress) as report:
        step = Unstored(report).count_steps(len(models) * layout.splitting.count)
        for model, sent in models:
            found = OutOfFold(model, X, layout, call.sheet.n_rows)
            for split in layout.splitting:
                try:
                    found.add(split)
                except Exception as error:
                    error.add_note(f"In fold {split.fold} of {sent['name']!r}.")
                    raise
                step()
            outputs = found.outputs()
            call.add_repeats(sent, outputs)
            if "y_score" in outputs:
                call.options.setdefault("positive_label", layout.table.classes.positive_label)
            if found.ignores_weights:
                message = (
                    f"{sent['name']!r} takes no weights, and so was fitted without. "
                    "Its scores are weighted."
                )
                call.warnings.append(Notice(code="fitted_without_weights", message=message))
