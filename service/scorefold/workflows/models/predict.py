"""Predicting with a stored model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from scorefold.compute.estimators.explanation import explain
from scorefold.compute.features import Features, Forecast
from scorefold.compute.ga2m.model import pairs_of
from scorefold.context import Context
from scorefold.errors import invalid, no_effect
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.features import RESPELLED, UNSEEN, Strays, match_features
from scorefold.wording import Location, Words, show, show_some
from scorefold.workflows.answer_size import check_predictions
from scorefold.workflows.answers import warn_of_each
from scorefold.workflows.models.documents import Predictor, terms_of, to_predictor
from scorefold.workflows.models.registry import load
from scorefold.workflows.models.training_rows import training_data_warnings
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.predict import Explanation, ModelAndCut, PredictRequest, PredictResponse


@dataclass(frozen=True)
class _Version:
    """A cache key, equal for all callers who have resolved a ref to this id."""

    model_id: str
    context: Context = field(compare=False)


@lru_cache(maxsize=16)
def _load(version: _Version) -> Predictor:
    """A version's predictor, cached. Refs are resolved anew, so none is served once deleted."""
    return to_predictor(*load(version.model_id, version.context))


def predictor_of(model_id: str, context: Context) -> Predictor:
    return _load(_Version(model_id, context))


def predict(request: PredictRequest, columns: Columns, context: Context) -> PredictResponse:
    limits = context.limits
    model_id = context.models.resolve(request.model)
    predictor = predictor_of(model_id, context)
    classes, focus = predictor.classes, predictor.decision.focus
    check_cuts(request, len(classes))
    table = columns.read_features(limits, predictor.schema)
    values = table.n_rows * len(classes)
    limits.check("max_answer_values", values, "probabilities (rows x classes)", (table.field,))
    check_work(predictor, table.n_rows, (table.field,), limits)
    explained = list(terms_of(predictor.model, predictor.schema)) if request.explain else None
    if explained is not None:
        cells = table.n_rows * len(explained)
        limits.check("max_answer_values", cells, "contributions (rows x features)", ("explain",))
    check_predictions(limits, classes.labels, table.n_rows, table.field, explained)

    matched = match_features(table, predictor.schema)
    said = forecast(predictor, matched.features, request)
    # That a kept column is no feature goes without saying.
    unused = [name for name in matched.extra if name not in columns.kept]
    return PredictResponse(
        model_id=model_id,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=request.threshold,
        y_score_threshold=cut_of(predictor, request),
        predictions=classes.decode(said.predicted),
        probabilities=said.probabilities.tolist(),
        y_score=None if focus is None else said.ranking.tolist(),
        explanations=_explain(predictor, matched.features) if request.explain else None,
        warnings=[
            *training_data_warnings(predictor, request.dataset),
            *column_warnings(unused, matched.strays, table.n_rows),
        ],
    )


def check_work(predictor: Predictor, rows: int, loc: Location, limits: Limits) -> None:
    products = sum(pair.coefficients[0].size for pair in pairs_of(predictor.model))
    work = rows * len(predictor.classes) * (len(predictor.schema.names) + products)
    limits.check("max_work", work, "steps (rows x features x classes)", loc)


def cut_of(predictor: Predictor, request: ModelAndCut) -> float | None:
    is_given = request.threshold is not None or request.y_score_threshold is not None
    return request.y_score_threshold if is_given else predictor.decision.cut


def forecast(
    predictor: Predictor, features: Features, request: ModelAndCut | None = None
) -> Forecast:
    decision = predictor.decision
    if request is not None:
        decision = replace(decision, cut=cut_of(predictor, request))
    focus = decision.focus
    # A cut is often some row's very score, which must then not depend on the rows beside it.
    said = decision.forecast(predictor.model.joint(features, row_by_row=focus is not None))
    if request is None or request.threshold is None or focus is None:
        return said
    is_positive = said.probabilities[:, focus] >= request.threshold
    return replace(said, predicted=np.where(is_positive, focus, 1 - focus))


def check_cuts(request: ModelAndCut, n_classes: int) -> None:
    _check_threshold(request)
    for cut in ("threshold", "y_score_threshold"):
        if getattr(request, cut) is not None and n_classes != 2:
            raise no_effect((cut,), f"on a model of {n_classes} classes")


def _check_threshold(request: ModelAndCut) -> None:
    if request.threshold is None:
        return
    if request.y_score_threshold is not None:
        cause = Words("cannot go with {threshold}.")
        raise invalid(Code.CONFLICTING_FIELDS, ("y_score_threshold",), cause, "Send one of them.")
    if not 0 <= request.threshold <= 1:
        cause = Words("is {cut}, but it is a probability, within 0..1.", cut=request.threshold)
        remedy = Words("To cut y_score, which is log-odds, use {y_score_threshold}.")
        raise invalid(Code.INVALID_FIELD, ("threshold",), cause, remedy)


def _explain(predictor: Predictor, features: Features) -> list[Explanation]:
    found = explain(predictor.model, predictor.decision, features)
    terms = terms_of(predictor.model, predictor.schema)
    return [
        Explanation(
            label=label,
            against=rival,
            base=base,
            contributions=dict(zip(terms, shares, strict=True)),
        )
        for label, rival, base, shares in zip(
            predictor.classes.decode(found.label),
            predictor.classes.decode(found.rival),
            found.base.tolist(),
            found.contributions[list(terms.values())].T.tolist(),
            strict=True,
        )
    ]


def column_warnings(unused: Sequence[str], strays: Strays, n_rows: int) -> list[Notice]:
    def skipped(name: str) -> Notice:
        count, example = strays[UNSEEN, name]
        message = (
            f"Feature {show(name)} was skipped in {count:,} of {n_rows:,} rows, "
            f"for a category that training never saw, such as {show(example)}."
        )
        return Notice(code=Code.UNSEEN_CATEGORY, message=message, feature=name)

    def taken(name: str) -> Notice:
        count, example = strays[RESPELLED, name]
        message = (
            f"In {count:,} of {n_rows:,} rows, feature {show(name)} has a category that training "
            f"wrote otherwise, such as {show(example)}. It was taken for that category."
        )
        return Notice(code=Code.CATEGORY_RESPELLED, message=message, feature=name)

    return [
        *_ignored(unused),
        *warn_of_each([name for kind, name in strays if kind == UNSEEN], skipped),
        *warn_of_each([name for kind, name in strays if kind == RESPELLED], taken),
    ]


def _ignored(names: Sequence[str]) -> list[Notice]:
    if len(names) == 1:
        message = f"The model has no feature {show(names[0])}, so that column was ignored."
        return [Notice(code=Code.EXTRA_FEATURE, message=message, feature=names[0])]
    message = f"{len(names):,} columns are no features of the model, and were ignored: "
    return (
        [Notice(code=Code.EXTRA_FEATURE, message=f"{message}{show_some(names)}.")] if names else []
    )
