"""Stored models as the candidates of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scorefold.compute.inference.requirements import INCONCLUSIVE, PASSED
from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid, no_effect, required
from scorefold.notices import said_of
from scorefold.tables.columns import ClassForecasts, Columns, Outputs
from scorefold.tables.features import Matched, match_features
from scorefold.tables.files.features import in_type_of
from scorefold.tables.labels import Label, as_text, read_labels
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length
from scorefold.tables.spelling import find_spellings, in_spelling_of, may_respell, respelled
from scorefold.wording import Location, Words, show, show_some
from scorefold.workflows.models.documents import Predictor
from scorefold.workflows.models.predict import (
    check_work,
    column_warnings,
    forecast,
    predictor_of,
)
from scorefold.workflows.models.registry import load_sketch
from scorefold.workflows.models.training_rows import (
    overlap_warnings,
    training_data_warnings,
    training_rows_warnings,
)
from scorefold.workflows.scoring.compare import compare_predictions
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CompareRequest, CompareResponse

_BESIDE_A_MODEL = ("y_pred", "y_score", "y_proba", "y_score_of", "y_proba_are")
# Each model keeps a probability and log-odds for each class, as it has them and as they are scored.
_CELLS_A_CLASS = 4


def pin_models(request: CompareRequest, context: Context) -> CompareRequest:
    """The request with its models pinned: every attempt runs those, wherever aliases go."""

    def pinned(owner: Any) -> Any:
        candidates = [
            each.model_copy(update={"model": context.models.resolve(each.model)})
            if each.model is not None
            else each
            for each in owner.candidates
        ]
        return owner.model_copy(update={"candidates": candidates})

    if request.dataset is not None:
        return request.model_copy(update={"dataset": pinned(request.dataset)})
    return request if request.candidates is None else pinned(request)


def compare_candidates(
    request: CompareRequest, columns: Columns, context: Context
) -> CompareResponse:
    """Runs the candidates that are stored models, and then compares all alike."""
    given = required(columns.candidates, "candidates")
    if request.multilabel:
        return compare_predictions(request, columns, context)
    ids = {i: context.models.resolve(c.model) for i, c in enumerate(given) if c.model is not None}
    if not ids:
        return compare_predictions(request, columns, context)
    models = {index: predictor_of(model_id, context) for index, model_id in ids.items()}
    request, columns = _in_type_of(next(iter(models.values())).classes.labels, request, columns)
    truth, candidates = required(columns.truth, "y_true"), list(columns.candidates or ())
    labels, _ = in_spelling_of(request.labels, read_labels("y_true", truth), request)
    true, warnings = labels.distinct, dict[int, list[Notice]]()
    for index, model in models.items():
        models[index], warnings[index] = _spelled_as(true if may_respell(request) else [], model)
    widest = max(len({*true, *model.classes.labels}) for model in models.values())
    context.limits.check_rows(len(truth), _CELLS_A_CLASS * widest * len(models))
    for index, model in models.items():
        _check_candidate(given[index], model, ("candidates", index))
        place = ("candidates", index, "model")
        warnings[index] += _check_classes(model.classes.labels, true, request, place)
    positive = _positive_label(request, models, given, true)
    for index, model in models.items():
        matched = _features(given[index].name, model, columns, context)
        candidates[index] = _run(given[index], model, matched, positive)
        warnings[index][:0] = (
            training_data_warnings(model, request.dataset)
            or overlap_warnings(model, load_sketch(ids[index], context), matched.features, labels)
            or training_rows_warnings(model, matched.features, labels)
        )
        warnings[index] += column_warnings((), matched.strays, len(truth))
    request = request.model_copy(update={"positive_label": positive})
    answer = compare_predictions(request, replace(columns, candidates=candidates), context)
    for index, found in warnings.items():
        scored = answer.candidates[index]
        scored.model_id, scored.threshold = ids[index], given[index].threshold
        scored.warnings[:0] = found
        answer.warnings += [said_of(scored.name, each) for each in found]
    _withhold_verdicts(answer)
    return answer


def _withhold_verdicts(answer: CompareResponse) -> None:
    """Withholds a model's wins on its own training rows, where only a loss is sound."""
    flattered = {
        each.name
        for each in answer.candidates
        if any(warning.code == Code.SCORED_ON_TRAINING_DATA for warning in each.warnings)
    }
    if answer.winner in flattered:
        answer.winner = None
    if any(each.rank == 1 and each.name in flattered for each in answer.ranking or ()):
        for each in answer.ranking or ():
            each.tied_with_best, each.p_adjusted = each.rank is not None, None
    for gate in answer.gates or ():
        if gate.against in flattered or (gate.candidate in flattered and gate.status == PASSED):
            gate.status, answer.passed = INCONCLUSIVE, False


def _in_type_of(
    labels: Sequence[Label], request: CompareRequest, columns: Columns
) -> tuple[CompareRequest, Columns]:
    """Reads a file that happens to hold only numbers as text, if the model's classes are."""
    truth = in_type_of(labels, required(columns.truth, "y_true"))
    if truth is columns.truth:
        return request, columns
    candidates = [
        each if each.y_pred is None else replace(each, y_pred=in_type_of(labels, each.y_pred))
        for each in columns.candidates or ()
    ]
    named = {
        "labels": request.labels and list(map(as_text, request.labels)),
        "positive_label": None
        if request.positive_label is None
        else as_text(request.positive_label),
    }
    return request.model_copy(update=named), replace(columns, truth=truth, candidates=candidates)


def _spelled_as(true: list[Label], model: Predictor) -> tuple[Predictor, list[Notice]]:
    """The model with its classes in the truth's spelling, as any predictions take it."""
    spellings = find_spellings(model.classes.labels, true)
    labels = [spellings.get(label, label) for label in model.classes.labels]
    if len(set(labels)) < len(labels):
        return model, []
    return replace(model, classes=replace(model.classes, labels=labels)), respelled(spellings)


def _check_candidate(given: Outputs, model: Predictor, place: Location) -> None:
    for field in _BESIDE_A_MODEL:
        if getattr(given, field) is not None:
            cause = Words("cannot go with {model}, which makes its own predictions.")
            raise invalid(Code.CONFLICTING_FIELDS, (*place, field), cause, "Give one of them.")
    if given.threshold is not None and len(model.classes) != 2:
        raise no_effect((*place, "threshold"), f"on a model of {len(model.classes)} classes")
    if given.threshold is not None and not 0 <= given.threshold <= 1:
        fault = f"is {given.threshold:g}, but for a stored model it is a probability."
        raise invalid(Code.OUT_OF_RANGE, (*place, "threshold"), fault, "Give a value in [0, 1].")


def _check_classes(
    known: list[Label], true: list[Label], request: CompareRequest, loc: Location
) -> list[Notice]:
    classes = set(known)
    unknown = [label for label in true if label not in classes]
    if len(unknown) == len(true):
        cause = f"has the classes {show_some(known)}, but the truth has {show_some(true)}."
        raise invalid(Code.UNKNOWN_LABEL, loc, cause, "Write the truth as it was in training.")
    for label in known if request.labels is not None else ():
        if label not in (request.labels or ()):
            words = Words("has the class {a}, which {labels} does not list.", a=show(label))
            raise invalid(Code.UNKNOWN_LABEL, loc, words, "Add it there.")
    message = (
        f"The truth has {show_some(unknown)}, which the model was not trained on. It gets every "
        "such row wrong, with a probability of 0."
    )
    return [Notice(code=Code.TRAINING_LACKS_CLASS, message=message)] if unknown else []


def _positive_label(
    request: CompareRequest,
    models: Mapping[int, Predictor],
    given: Sequence[Outputs],
    true: list[Label],
) -> Any:
    """The request's positive label, or else the one that the models agree on."""
    classes = {*true, *(label for model in models.values() for label in model.classes.labels)}
    if request.positive_label is not None or len(classes) != 2:
        return request.positive_label
    meant = {model.classes.positive_label for model in models.values()}
    if classes in ({0, 1}, {-1, 1}) and any(each.y_score is not None for each in given):
        # A high score stands for 1 unless the request says otherwise.
        meant.add(1)
    if len(meant) > 1:
        cause = f"is needed, as the candidates differ in it: {show_some(sorted(meant, key=str))}."
        raise invalid(Code.MISSING_FIELD, ("positive_label",), cause, "Name the class of interest.")
    return meant.pop()


def _features(name: str, model: Predictor, columns: Columns, context: Context) -> Matched:
    n_rows = len(required(columns.truth, "y_true"))
    check_work(model, n_rows, ("candidates",), context.limits)
    try:
        table = columns.read_features(context.limits, model.schema)
        check_length((table.field,), range(table.n_rows), n_rows, "y_true")
        return match_features(table, model.schema)
    except InvalidInputError as error:
        remedy = Words("{remedy} It is read for {a}.", remedy=error.remedy, a=show(name))
        raise replace(error, remedy=remedy) from None


def _run(given: Outputs, model: Predictor, matched: Matched, positive: Any) -> Outputs:
    classes, focus = model.classes, model.decision.focus
    said = forecast(model, matched.features)
    predicted, odds = said.predicted, said.ranking
    if focus is not None:
        odds = np.column_stack([-odds, odds] if focus else [odds, -odds])
    if given.threshold is not None and focus is not None:
        # As for any candidate, it cuts the probability of the comparison's positive class.
        cut = classes.labels.index(positive) if positive in classes.labels else focus
        predicted = np.where(said.probabilities[:, cut] >= given.threshold, cut, 1 - cut)
    return replace(
        given,
        y_pred=ListColumn(classes.decode(predicted)),
        forecasts=ClassForecasts(classes.labels, said.probabilities, odds),
        threshold=None,
    )
