"""Training a model and storing it."""

from dataclasses import replace
from itertools import compress

from scorefold.compute.estimators.algorithms import Storable
from scorefold.compute.estimators.recipe import Recipe, Trained
from scorefold.compute.features import TrainingSet
from scorefold.context import Context
from scorefold.errors import InvalidInputError, no_effect
from scorefold.notices import Doubt, Worded, settle
from scorefold.tables.columns import Columns
from scorefold.tables.feature_schema import Schema
from scorefold.tables.id_features import LOOKS_LIKE_ID
from scorefold.tables.incomplete import locate
from scorefold.tables.labels import Classes
from scorefold.tables.leaks import repeated_rows
from scorefold.tables.training import TrainingTable, read_training_table
from scorefold.wording import Words, show
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import warn_of_features
from scorefold.workflows.experiments.estimators import check_storable
from scorefold.workflows.experiments.fitting import check_work, prepare
from scorefold.workflows.experiments.splitting import read_groups
from scorefold.workflows.experiments.training_warnings import signal_warnings, training_warnings
from scorefold.workflows.models.documents import to_parameters
from scorefold.workflows.models.registry import find_model, place_of_positive, register
from scorefold.workflows.models.training_rows import sketch_of
from scorefold.workflows.models.validation import VALIDATION_FOLDS, not_validated, validate
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.models import Feature, Model, ModelSummary, TrainRequest


def train_model(request: TrainRequest, columns: Columns, context: Context) -> Model:
    limits = context.limits
    remedy = "Store `ga2m`, or a member of the naive Bayes family, such as `learned_wnb`."
    check_storable(request.estimator, "estimator", remedy)
    if columns.slices:
        raise no_effect(("dataset", "slices"), "on training, only on cross-validation")
    table = read_training_table(request, columns, limits)
    table, kept = _with_positive_of_name(table, request, context)
    table, unreadable = _with_groups(table, request, columns)
    validating, doubts = request.validate_ is not False, list[Notice]()
    if unreadable is not None:
        doubts.append(_unreadable_groups(unreadable))
    elif validating and columns.groups is None:
        data = table.data
        doubts += repeated_rows(data.features, data.y, table.classes, may_memorise=False)
    settle(doubts, request.as_is)
    check_results(limits, table.classes.labels, table.schema.names)
    prepared = prepare(request.estimator, table, limits)
    estimator = prepared.estimator
    check_work(prepared.work * (1 + VALIDATION_FOLDS * validating), limits)
    trained, warnings = _fit(prepared.recipe, table.data)
    fitted = trained.classifier
    assert isinstance(fitted, Storable)

    warnings += [*kept, *doubts, *signal_warnings(fitted)]
    if table.data.groups is not None and not (validating or prepared.recipe.has_inner_folds):
        reason = "the model is not validated, and its estimator has no inner folds."
        warnings.append(_groups_not_used(reason))
    warnings += training_warnings(estimator, table) + _feature_warnings(fitted, table)
    validation = None
    if validating and unreadable is not None:
        warnings.insert(0, not_validated(f"its groups cannot be read. {unreadable}"))
    elif validating:
        validation, verdicts = validate(table, columns.groups, prepared, context)
        warnings = verdicts + warnings
    summary = ModelSummary(
        estimator=estimator,
        chosen=None if trained.choice is None else prepared.candidates[trained.choice],
        labels=table.classes.labels,
        positive_label=table.classes.positive_label,
        n=len(table.rows),
        dataset_id=None if request.dataset is None else request.dataset.id,
        features=_describe_features(fitted, table.schema),
        y_score_threshold=trained.decision.cut,
        validation=validation,
        warnings=[*warnings, *columns.warnings],
    )
    parameters = to_parameters(fitted.model, trained.decision, table.schema)
    return register(request, summary, parameters, context, sketch_of(table.data))


def _with_positive_of_name(
    table: TrainingTable, request: TrainRequest, context: Context
) -> tuple[TrainingTable, list[Notice]]:
    """Keeps a name's positive class as shares move: callers read `y_score` as one class's."""
    if request.name is None or request.positive_label is not None:
        return table, []
    old, labels = find_model(request.name, context), table.classes.labels
    if old is None or (len(old.labels) == 2) != (len(labels) == 2):
        return table, []
    positive = place_of_positive(old, labels)
    if positive is None or positive == table.classes.positive:
        return table, []
    words = Words(
        "The positive class is {label}, as in {old}. To change it, name one in {positive_label}.",
        label=show(labels[positive]),
        old=f"{old.name}:{old.version}",
    )
    classes, data = Classes(labels, positive), replace(table.data, positive=positive)
    notice = Worded(Code.POSITIVE_LABEL_KEPT, words, label=labels[positive])
    return replace(table, classes=classes, data=data), [notice]


def _unreadable_groups(fault: str) -> Notice:
    words = Words(
        "The groups cannot be read, so no fold can keep them whole. {fault} If the column is only "
        "to be no feature, name it in {ignore} instead.",
        fault=fault,
    )
    return Doubt(Code.GROUPS_NOT_USED, words, ("groups",))


def _with_groups(
    table: TrainingTable, request: TrainRequest, columns: Columns
) -> tuple[TrainingTable, str | None]:
    """The table with its groups, or else as it is, with what is wrong with them."""
    if columns.groups is None:
        return table, None
    try:
        groups = read_groups(columns.groups, table.y, table.rows)
    except InvalidInputError as error:
        # `dataset.groups` also keeps a column out of the features, which may be all that is meant.
        if request.dataset is None:
            raise
        return table, locate(error, columns, may_drop=False).detail
    return replace(table, data=replace(table.data, groups=groups)), None


def _fit(recipe: Recipe, data: TrainingSet) -> tuple[Trained, list[Notice]]:
    try:
        return recipe.fit(data), []
    except InvalidInputError as error:
        if data.groups is None or error.code != Code.TOO_FEW_ROWS:
            raise
    reason = (
        "they are too few for the estimator's inner folds, which need each class in several. "
        "Those folds split rows, so what they tuned may not hold on new groups. Send more groups."
    )
    return recipe.fit(replace(data, groups=None)), [_groups_not_used(reason)]


def _groups_not_used(reason: str) -> Notice:
    return Notice(code=Code.GROUPS_NOT_USED, message=f"The groups were not used: {reason}")


def _describe_features(fitted: Storable, schema: Schema) -> list[Feature]:
    found = (fitted.statistics.aucs, fitted.weights, fitted.selected())
    aucs, weights, used = (values[schema.positions].tolist() for values in found)
    return [
        Feature(
            name=name,
            type="categorical" if name in schema.categories else "numeric",
            auc=auc,
            weight=weight,
            selected=selected,
        )
        for name, auc, weight, selected in zip(schema.names, aucs, weights, used, strict=True)
    ]


def _feature_warnings(fitted: Storable, table: TrainingTable) -> list[Notice]:
    ids = {each.feature for each in table.warnings if each.code == LOOKS_LIKE_ID}
    unvarying = compress(table.schema.computed_order, ~fitted.statistics.varies())
    constant = [name for name in unvarying if name not in ids]
    message = "Feature {} has fewer than two distinct values, and was dropped."
    warnings = warn_of_features(Code.CONSTANT_FEATURE, constant, message)
    if not fitted.selected().any():
        message = "No feature was kept, so the model answers with its class priors."
        warnings.append(Notice(code=Code.NO_FEATURES, message=message))
    return warnings
