"""A cross-validation's call, with out-of-fold predictions in place of the caller's classifiers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from scorefold.api.errors import RefusedError
from scorefold.api.fitting.estimators import describe, describe_each, is_described
from scorefold.api.fitting.splitters import folds_of
from scorefold.api.inputs.arrays import plain
from scorefold.api.inputs.calls import Call
from scorefold.api.progress import showing
from scorefold.api.unstored import Unstored
from scorefold.compute.arrays import Ints
from scorefold.context import Context
from scorefold.notices import settle
from scorefold.run import Work, run
from scorefold.sources import Lists
from scorefold.tables.columns import Columns
from scorefold.tables.id_features import LOOKS_LIKE_ID
from scorefold.tables.training import TrainingTable, read_training_table
from scorefold.workflows.experiments.gates import FoldGates
from scorefold.workflows.experiments.slices import FoldSlices
from scorefold.workflows.experiments.splitting import Splitting, plan_splits
from scorefold.workflows.experiments.trial import scores_of, with_stakes
from scorefold.workflows.scoring.comparisons import find_metrics
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import FoldedRows
from scorefold_schemas.estimators import EXTERNAL

# Slips in handing predictions over, which cannot happen to those that are made here.
_OF_SENT_PREDICTIONS = (
    Code.PREDICTIONS_OFF_FOLDS,
    Code.SCORES_LOOK_INVERTED,
    Code.SCORES_CONTRADICT_PREDICTIONS,
)


@dataclass(frozen=True)
class Layout:
    """A training table and its splits. `rows` gives each row's position in the caller's table."""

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
        raise RefusedError(
            "y: is needed: each row's class, or its column's name.", Code.MISSING_FIELD
        )
    n_jobs = keywords.pop("n_jobs", None)
    _check_n_jobs(n_jobs, has_own=not all(is_described(given) for given, _ in pairs))
    folds = keywords.get("cv")
    is_splitter = hasattr(folds, "get_n_splits") or isinstance(folds, list | tuple | Iterator)
    splitter = keywords.pop("cv") if is_splitter else None
    if isinstance(folds, Integral):
        keywords["cv"] = {"folds": folds}
    sends_features = any(described.get("algorithm") != EXTERNAL for _, described in pairs)
    if not sends_features and keywords.get("categorical") is not None:
        message = "categorical: has no effect on a classifier of your own. Leave it out."
        raise RefusedError(message, Code.NO_EFFECT)
    call = Call(request, keywords, sends_features=sends_features)
    if isinstance(folds, Mapping) and hasattr(folds.get("assignments"), "iloc"):
        call.table.line_up(folds["assignments"], "cv['assignments']")
    if splitter is not None:
        call.options["cv"] = plain(folds_of(splitter, call))
    own = zip((given for given, _ in pairs), call.estimators, strict=True)
    if models := [(given, sent) for given, sent in own if not is_described(given)]:
        _fit_each(models, call, n_jobs, progress)
    return call


def _lay_out(request: Any, columns: Columns, context: Context) -> Layout:
    """Plan the splits as the workflow will, and refuse early what would fail after fitting."""
    limits = context.limits
    table = read_training_table(request, columns, limits, is_fitted=False)
    splitting = plan_splits(request.cv, table.y, columns.groups, table.rows, limits, columns.sent)
    if len(table.rows) < len(table.y.codes) and not splitting.plan.is_given:
        message = "sample_weight: has zeros. Leave those rows out, or use `predefined` folds."
        raise RefusedError(message, Code.CONFLICTING_FIELDS)
    FoldSlices(request, columns, with_stakes(request, columns, table), limits)
    available = scores_of(request, table)
    find_metrics(getattr(request, "metrics", None) or [], available)
    FoldGates(getattr(request, "gates", None) or [], table, available)
    return Layout(table, splitting, columns.as_sent(table.rows))


def _check_n_jobs(n_jobs: Any, *, has_own: bool) -> None:
    if n_jobs is None:
        return
    if not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool) or n_jobs == 0:
        raise RefusedError(
            f"n_jobs: is {n_jobs!r}. Pass a number of processes, or -1 for all cores."
        )
    if not has_own:
        message = "n_jobs: has no effect without a classifier of your own. Leave it out."
        raise RefusedError(message, Code.NO_EFFECT)


def _fit_each(
    models: list[tuple[Any, dict[str, Any]]], call: Call, n_jobs: int | None, progress: bool | None
) -> None:
    # scikit-learn takes a second to load, which scoring alone should not pay.
    from scorefold.api.fitting.own_table import OwnTable
    from scorefold.api.fitting.predicting import OutOfFold
    from scorefold.api.fitting.wrappers import frozen_doubts, weight_doubts

    X, request = call.own_features(), call.validated()
    layout = run(Work(workflow=_lay_out), request, call.source() or Lists(), Unstored())
    as_is = call.options.get("as_is", [])
    table = OwnTable(X, call.features, layout, call.features_are_chosen or LOOKS_LIKE_ID in as_is)
    # Where the features are sent too, the answer will say the same of them.
    warnings = [] if call.sends_features else list(table.warnings)
    for model, sent in models:
        warnings += frozen_doubts(model, sent["name"])
        if layout.table.weights is not None:
            warnings += weight_doubts(model, sent["name"])
    settle([*table.warnings, *warnings], as_is)
    call.warnings += warnings
    if len(models) == sum(each.get("algorithm") == EXTERNAL for each in call.estimators):
        call.options["as_is"] = [*as_is, *_OF_SENT_PREDICTIONS]
    with showing("Fitting", progress) as report:
        step = Unstored(report).count_steps(len(models) * layout.splitting.count)
        for model, sent in models:
            found = OutOfFold(model, table.for_model(model), layout, call.table.n_rows)
            found.fit(sent["name"], n_jobs, step)
            outputs = found.outputs()
            call.add_repeats(sent, outputs)
            if "y_score" in outputs:
                call.options.setdefault("positive_label", layout.table.classes.positive_label)
