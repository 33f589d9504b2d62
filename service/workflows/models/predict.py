"""Predicting with a stored model."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from api_schemas.base import Notice
from api_schemas.predict import Explanation, PredictRequest, PredictResponse
from service.compute.estimators.explanation import explain
from service.compute.features import Features
from service.context import Context
from service.errors import invalid, no_effect
from service.tables.columns import Columns
from service.tables.features import Matched, match_features
from service.wording import Words, show
from service.workflows.answer_size import check_predictions
from service.workflows.answers import warn_of_each, warn_of_features
from service.workflows.models.documents import Predictor, to_predictor
from service.workflows.models.registry import load


@dataclass(frozen=True)
class _Version:
    """Equal for all callers who have resolved a ref to this id."""

    model_id: str
    context: Context = field(compare=False)


@lru_cache(maxsize=16)
def _load(version: _Version) -> Predictor:
    """A version never changes. Refs are resolved anew each time, so none is served once deleted."""
    return to_predictor(*load(version.model_id, version.context))


def predict(request: PredictRequest, columns: Columns, context: Context) -> PredictResponse:
    _check_cuts(request)
    limits = context.limits
    model_id = context.models.resolve(request.model)
    predictor = _load(_Version(model_id, context))
    classes, focus = predictor.classes, predictor.decision.focus
    for cut in ("threshold", "y_score_threshold"):
        if getattr(request, cut) is not None and focus is None:
            raise no_effect((cut,), f"on a model of {len(classes)} classes")
    table = columns.read_features(limits, predictor.schema)
    values = table.n_rows * len(classes)
    limits.check("max_answer_values", values, "probabilities (rows x classes)", (table.field,))
    work = values * len(predictor.schema.names)
    limits.check("max_work", work, "steps (rows x features x classes)", (table.field,))
    if request.explain:
        cells = table.n_rows * len(predictor.schema.names)
        limits.check("max_answer_values", cells, "contributions (rows x features)", ("explain",))
    explained = predictor.schema.names if request.explain else None
    check_predictions(limits, classes.labels, table.n_rows, table.field, explained)

    matched = match_features(table, predictor.schema)
    decision = predictor.decision
    if request.threshold is not None or request.y_score_threshold is not None:
        decision = replace(decision, cut=request.y_score_threshold)
    # A cut is often some row's very score, which must then not depend on the rows beside it.
    joint = predictor.model.joint(matched.features, row_by_row=focus is not None)
    forecast = decision.forecast(joint)
    predicted = forecast.predicted
    if request.threshold is not None and focus is not None:
        is_positive = forecast.probabilities[:, focus] >= request.threshold
        predicted = np.where(is_positive, focus, 1 - focus)
    return PredictResponse(
        model_id=model_id,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=request.threshold,
        y_score_threshold=decision.cut,
        predictions=classes.decode(predicted),
        probabilities=forecast.probabilities.tolist(),
        y_score=None if focus is None else forecast.ranking.tolist(),
        explanations=_explain(predictor, matched.features) if request.explain else None,
        warnings=_column_warnings(matched),
    )


def _check_cuts(request: PredictRequest) -> None:
    if request.threshold is None:
        return
    if request.y_score_threshold is not None:
        cause = Words("cannot go with {threshold}.")
        raise invalid("conflicting_fields", ("y_score_threshold",), cause, "Send one of them.")
    if not 0 <= request.threshold <= 1:
        cause = Words("is {cut}, but it is a probability, within 0..1.", cut=request.threshold)
        remedy = Words("To cut y_score, which is log-odds, use {y_score_threshold}.")
        raise invalid("invalid_field", ("threshold",), cause, remedy)


def _explain(predictor: Predictor, features: Features) -> list[Explanation]:
    found, schema = explain(predictor.model, predictor.decision, features), predictor.schema
    return [
        Explanation(
            label=label,
            against=rival,
            base=base,
            contributions=dict(zip(schema.names, shares, strict=True)),
        )
        for label, rival, base, shares in zip(
            predictor.classes.decode(found.label),
            predictor.classes.decode(found.rival),
            found.base.tolist(),
            found.contributions[schema.positions].T.tolist(),
            strict=True,
        )
    ]


def _column_warnings(matched: Matched) -> list[Notice]:
    def unseen(name: str) -> Notice:
        count, example = matched.unseen[name]
        message = (
            f"Feature {show(name)} was skipped in {count:,} of {matched.features.n_rows:,} rows, "
            f"for a category that training never saw, such as {show(example)}."
        )
        return Notice(code="unseen_category", message=message, feature=name)

    ignored = "The model has no feature {}, so that column was ignored."
    extra = warn_of_features("extra_feature", matched.extra, ignored)
    return extra + warn_of_each(list(matched.unseen), unseen)
