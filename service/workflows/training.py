"""Training a model and storing it."""

import numpy as np

from api_schemas.base import Notice
from api_schemas.models import Feature, Model, ModelSummary, TrainRequest
from service.compute.naive_bayes.fit import Fitted
from service.context import Context
from service.errors import show
from service.tables.features import Schema
from service.tables.training import read_training_table
from service.workflows.answers import warn_of_each
from service.workflows.documents import FORMAT_VERSION, to_parameters
from service.workflows.estimators import check_work, fitter, resolve_estimator, training_warnings
from service.workflows.registry import describe


def train_model(request: TrainRequest, context: Context) -> Model:
    table = read_training_table(request, context.settings)
    estimator = resolve_estimator(request.estimator, table)
    check_work(table.data, 1, context.settings)
    fitted = fitter(estimator)(table.data)
    summary = ModelSummary(
        estimator=estimator,
        labels=table.classes.labels,
        positive_label=table.classes.positive_label,
        n=len(table.rows),
        features=_describe_features(fitted, table.schema),
        warnings=training_warnings(estimator, table) + _feature_warnings(fitted, table.schema),
    )
    parameters = to_parameters(fitted.model, table.schema)
    return describe(
        context.models.add(
            request.name, FORMAT_VERSION, summary.model_dump_json(), parameters.model_dump_json()
        )
    )


def _describe_features(fitted: Fitted, schema: Schema) -> list[Feature]:
    found = zip(fitted.statistics.aucs.tolist(), fitted.weights.tolist(), strict=True)
    by_name = {
        name: Feature(
            name=name,
            type="categorical" if name in schema.categories else "numeric",
            auc=auc,
            weight=weight,
            selected=weight > 0,
        )
        for name, (auc, weight) in zip(schema.computed_order, found, strict=True)
    }
    return [by_name[name] for name in schema.names]


def _feature_warnings(fitted: Fitted, schema: Schema) -> list[Notice]:
    def constant(name: str) -> Notice:
        message = f"Feature {show(name)} has fewer than two distinct values, and was dropped."
        return Notice(code="constant_feature", message=message, feature=name)

    names = schema.computed_order
    warnings = warn_of_each(
        [names[i] for i in np.flatnonzero(~fitted.statistics.varies())], constant
    )
    if not fitted.weights.any():
        message = "No feature was kept, so the model answers with its class priors."
        warnings.append(Notice(code="no_features", message=message))
    return warnings
