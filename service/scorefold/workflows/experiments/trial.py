"""A cross-validation's rows, splits and estimators, all checked before any is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil

from scorefold.compute.folds.outcomes import score_fold
from scorefold.compute.metrics.table import available_from_model
from scorefold.context import Context
from scorefold.errors import no_effect
from scorefold.limits import Limits
from scorefold.notices import said_of, settle
from scorefold.tables.columns import Columns
from scorefold.tables.costs import read_costs
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.leaks import repeated_rows
from scorefold.tables.prevalence import at_prevalence
from scorefold.tables.sampling import Sampling
from scorefold.tables.training import TrainingTable, read_training_table
from scorefold.wording import Location
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.experiments.estimators import algorithm_of, resolve_estimator
from scorefold.workflows.experiments.external import External, read_external
from scorefold.workflows.experiments.fitting import Prepared, check_work, fold_work, prepare
from scorefold.workflows.experiments.splitting import Splitting, plan_splits
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold_schemas.cv import FoldedRows
from scorefold_schemas.estimators import EXTERNAL, Estimator

# An object in an answer takes about as much memory as this many bare numbers.
_VALUES_A_PREDICTION = 10


@dataclass(frozen=True)
class Trial:
    """A table, its splits and its `estimators`, each by index in `fitted` or `externals`."""

    table: TrainingTable
    splitting: Splitting
    estimators: list[Estimator]
    fitted: dict[int, Prepared]
    externals: dict[int, External]

    def available(self, request: FoldedRows) -> list[str]:
        """The scores that all of them have."""
        names = scores_of(request, self.table)
        for external in self.externals.values():
            own = score_fold(self.table.data, external.folds[0])
            names = [name for name in names if name in own]
        return names


def scores_of(request: FoldedRows, table: TrainingTable) -> list[str]:
    options = [name for name in ("ordinal", "abstain", "costs") if getattr(request, name)]
    classes = table.classes
    return available_from_model(len(classes), classes.positive, options, extra_scores_of(request))


def with_stakes(request: FoldedRows, columns: Columns, table: TrainingTable) -> TrainingTable:
    """With what each row weighs and costs when it is held out."""
    n_sent, classes = len(table.y.codes), table.classes
    sampling, costs = Sampling(len(table.rows), weights=table.weights), None
    if request.prevalence is not None:
        sampling = at_prevalence(sampling, table.data.y, classes, request.prevalence)
    if request.costs is not None:
        costs = read_costs(request.costs, classes, columns, Sampling(n_sent))[table.rows]
    return replace(table, data=replace(table.data, test_weights=sampling.weights, costs=costs))


def plan_trial(
    request: FoldedRows,
    given: Mapping[Location, Estimator | None],
    columns: Columns,
    context: Context,
) -> Trial:
    limits, estimators, fitted = context.limits, [], {}
    is_ours = [each is None or each.algorithm != EXTERNAL for each in given.values()]
    if request.abstain is not None and all(is_ours):
        raise no_effect(("abstain",), f"without an `{EXTERNAL}` estimator, as ours always answer")
    table = read_training_table(request, columns, limits, is_fitted=any(is_ours))
    table = with_stakes(request, columns, table)
    check_extra_scores(request.extra_scores, scores_of(request, table))
    if request.categorical and not any(is_ours):
        raise no_effect(("categorical",), f"where every estimator is `{EXTERNAL}`")
    for index, (loc, each) in enumerate(given.items()):
        if is_ours[index]:
            fitted[index] = prepare(each, table, limits, loc)
            estimators.append(fitted[index].estimator)
        else:
            estimators.append(resolve_estimator(each, table.classes, [], loc))
    splitting = plan_splits(request.cv, table.y, columns.groups, table.rows, limits, columns.sent)
    check_work(sum(fold_work(each, splitting.plan, table) for each in fitted.values()), limits)
    _check_answer(request, table, splitting, len(given), limits)
    externals = {
        index: read_external(columns.externals.get(index, ()), loc, request, table, splitting)
        for index, loc in enumerate(given)
        if not is_ours[index]
    }
    warnings = list(table.warnings)
    if splitting.scatters_copies:
        # The storable models are additive, and one row moves them little.
        may_memorise = any(not algorithm_of(each.estimator).storable for each in fitted.values())
        features, y = table.data.features, table.data.y
        warnings += repeated_rows(features, y, table.classes, may_memorise=may_memorise)
    settle(warnings, request.as_is)
    for index, external in externals.items():
        name = estimators[index].name or EXTERNAL
        settle((said_of(name, each) for each in external.warnings), request.as_is)
    data = replace(table.data, extra=extra_scores_of(request), groups=splitting.plan.groups)
    grouped = replace(table, data=data, rows=columns.as_sent(table.rows), warnings=warnings)
    return Trial(grouped, splitting, estimators, fitted, externals)


def _check_answer(
    request: FoldedRows, table: TrainingTable, splitting: Splitting, results: int, limits: Limits
) -> None:
    plan, n_classes = splitting.plan, len(table.classes)
    tested = plan.repeats * ceil(len(table.rows) * (plan.test_size or 1))
    limits.check("max_cells", tested * n_classes, "probabilities (repeats x rows x classes)")
    matrix = n_classes**2 * (request.matrices is not False)
    values = results * (matrix + splitting.count * len(scores_of(request, table)))
    limits.check("max_answer_values", values, "values in the answer")
    if request.return_predictions:
        values = results * tested * (n_classes + _VALUES_A_PREDICTION)
        limits.check("max_answer_values", values, "values in the answer", ("return_predictions",))
    labelled = tested if request.return_predictions else 0
    check_results(limits, table.classes.labels, table.schema.names, results, labelled)
