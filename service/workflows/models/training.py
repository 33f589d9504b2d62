"""Training a model and storing it."""

from itertools import compress

from api_schemas.base import Notice
from api_schemas.models import Feature, Model, ModelSummary, TrainRequest
from service.compute.naive_bayes.fit import Fitted
from service.context import Context
from service.tables.columns import Columns
from service.tables.feature_schema import Schema
from service.tables.training import read_training_table
from service.workflows.answers import warn_of_features
from service.workflows.experiments.estimators import check_storable, describe_choice
from service.workflows.experiments.fitting import check_work, prepare
from service.workflows.experiments.training_warnings import training_warnings
from service.workflows.models.documents import to_parameters
from service.workflows.models.registry import register
from service.workflows.models.validation import VALIDATION_FOLDS, validate


def train_model(request: TrainRequest, columns: Columns, context: Context) -> Model:
    limits = context.limits
    remedy = "Store a member of the naive Bayes family, such as `learned_wnb`."
    check_storable(request.estimator, "estimator", remedy)
    table = read_training_table(request, columns, limits)
    prepared = prepare(request.estimator, table, limits)
    estimator, validating = prepared.estimator, request.validate_ is not False
    check_work(prepared.work * (1 + VALIDATION_FOLDS * validating), limits)
    trained = prepared.recipe.fit(table.data)
    fitted = trained.classifier
    assert isinstance(fitted, Fitted)

    warnings = training_warnings(estimator, table) + _feature_warnings(fitted, table.schema)
    validation = None
    if validating:
        validation, verdicts = validate(table, estimator, prepared.recipe, context)
        warnings = verdicts + warnings
    summary = ModelSummary(
        estimator=estimator,
        chosen=describe_choice(estimator, trained.options),
        labels=table.classes.labels,
        positive_label=table.classes.positive_label,
        n=len(table.rows),
        features=_describe_features(fitted, table.schema),
        y_score_threshold=trained.decision.cut,
        validation=validation,
        warnings=[*warnings, *columns.warnings],
    )
    parameters = to_parameters(fitted.model, trained.decision, table.schema)
    return register(request, summary, parameters, context)


def _describe_features(fitted: Fitted, schema: Schema) -> list[Feature]:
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


def _feature_warnings(fitted: Fitted, schema: Schema) -> list[Notice]:
    constant = [*compress(schema.computed_order, ~fitted.statistics.varies())]
    message = "Feature {} has fewer than two distinct values, and was dropped."
    warnings = warn_of_features("constant_feature", constant, message)
    if not fitted.selected().any():
        message = "No feature was kept, so the model answers with its class priors."
        warnings.append(Notice(code="no_features", message=message))
    return warnings
