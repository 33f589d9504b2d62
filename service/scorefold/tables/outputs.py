"""A model's outputs, checked and encoded: its labels, ranking and probabilities."""

from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, softmax
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.naive_bayes.posterior import IMPOSSIBLE
from scorefold.errors import invalid, no_effect
from scorefold.notices import Doubt, Worded
from scorefold.tables.abstentions import (
    numbers_of,
)
from scorefold.tables.class_names import classes_in, misplaced
from scorefold.tables.columns import ClassForecasts, Outputs
from scorefold.tables.labels import (
    Classes,
    Label,
    LabelColumn,
)
from scorefold.tables.numbers import (
    refuse_where,
)
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

DEFAULT_THRESHOLD = 0.5
# How far a row of probabilities may be from summing to 1: silently, and at all.
_FLOAT_ERROR = 1e-4
_ROUNDING_ERROR = 0.05
# How near to 1 logits do not sum by chance: in one row or two, and in each of several.
_ALL_BUT_ONE, _ROUNDED_ONE = 1e-6, 0.021


class Encoded(NamedTuple):
    predicted: Ints | None
    ranking: Floats | None
    probabilities: Floats | None
    threshold: float | None
    warnings: tuple[Notice, ...]
    misnamed: tuple[str, Label] | None
    has_gaps: bool


def read_outputs(
    given: Outputs,
    labels: LabelColumn | None,
    classes: Classes,
    sampling: Sampling,
    answered: Bools | None,
    *,
    declared: bool,
) -> Encoded:
    keep = sampling.keep
    predicted = None if labels is None else keep(classes.encode(labels))
    ranking = probabilities = threshold = misnamed = None
    warnings: tuple[Notice, ...] = ()
    if given.y_score is not None:
        sent = numbers_of(given.y_score, ("y_score",), answered)
        ranking, positive = keep(sent), _positive_of_two(classes)
        if given.y_score_of == "predicted":
            remedy = "The predicted class's probability lies in [0, 1]."
            refuse_where((sent < 0) | (sent > 1), sent, ("y_score",), Code.OUT_OF_RANGE, remedy)
            ranking = np.where(predicted == positive, ranking, 1 - ranking)
        probabilities = as_probabilities(ranking, positive)
    elif given.y_proba is not None:
        sent = numbers_of(given.y_proba, ("y_proba",), answered, len(classes))
        if given.y_proba_are == "logits":
            warnings, sent = (
                _doubt_logits(sent if answered is None else sent[answered]),
                softmax(sent),
            )
        warnings += _check_probabilities(sent, classes)
        order, misnamed = _pair_by_name(given.y_proba.names, classes, declared=declared)
        probabilities = keep(sent if order is None else sent[:, order])
        focus = focus_class(len(classes), classes.positive)
        ranking = probabilities if focus is None else probabilities[:, focus]
    elif given.forecasts is not None:
        probabilities, ranking = map(keep, _over_classes(given.forecasts, classes))
    if labels is None:
        predicted, threshold = decide(
            ranking, probabilities, classes, given.threshold, are_narrow(given)
        )
    scores = given.scores
    has_gaps = False
    if answered is not None and scores is not None and not answered.all():
        # The confidence in no answer is no score of any class.
        has_gaps = given.y_score_of == "predicted" or bool(scores.lacking().any())
    return Encoded(predicted, ranking, probabilities, threshold, warnings, misnamed, has_gaps)


def _over_classes(given: ClassForecasts, classes: Classes) -> tuple[Floats, Floats]:
    """Probabilities and a ranking. A class that the model does not know is impossible."""
    places = list(map(classes.labels.index, given.labels))
    shape = (len(given.probabilities), len(classes))
    probabilities, odds = np.zeros(shape), np.full(shape, IMPOSSIBLE)
    probabilities[:, places], odds[:, places] = given.probabilities, given.log_odds
    focus = focus_class(len(classes), classes.positive)
    return probabilities, odds if focus is None else odds[:, focus]


def check_fields_fit_together(request: Outputs) -> None:
    if request.y_pred is None and request.y_score is None and request.y_proba is None:
        cause = Words("is needed, or else {y_score} or {y_proba}.")
        raise invalid(Code.MISSING_FIELD, ("y_pred",), cause)
    if request.y_score is not None and request.y_proba is not None:
        cause = Words("cannot go with {y_proba}.")
        raise invalid(Code.CONFLICTING_FIELDS, ("y_score",), cause, "Give one.")
    if request.y_score_of is not None and request.y_score is None:
        raise no_effect(("y_score_of",), Words("without {y_score}"))
    if request.y_score_of == "predicted" and request.y_pred is None:
        cause = Words("is needed to tell which class each {y_score} is of.")
        raise invalid(Code.MISSING_FIELD, ("y_pred",), cause)
    if request.y_proba_are is not None and request.y_proba is None:
        raise no_effect(("y_proba_are",), Words("without {y_proba}"))
    if request.threshold is not None and request.y_pred is not None:
        raise no_effect(("threshold",), Words("beside {y_pred}, which already decides each row"))


def _positive_of_two(classes: Classes) -> int:
    listed = show_some(classes.labels)
    if len(classes) > 2:
        cause = f"ranks two classes, but there are {len(classes)}: {listed}."
        raise invalid(Code.NOT_BINARY, ("y_score",), cause, Words("Give {y_proba} instead."))
    if classes.positive is None:
        needed = Words("is needed to tell which class a high {y_score} means.")
        raise invalid(Code.MISSING_FIELD, ("positive_label",), needed, f"The classes are {listed}.")
    if len(classes) < 2:
        cause = f"must name both classes, as the rows hold only {listed}."
        raise invalid(Code.MISSING_FIELD, ("labels",), cause)
    return classes.positive


def as_probabilities(scores: Floats, positive: int) -> Floats | None:
    if scores.min() < 0 or scores.max() > 1:
        return None
    probabilities = np.empty((len(scores), 2))
    probabilities[:, positive] = scores
    np.subtract(1, scores, out=probabilities[:, 1 - positive])
    return probabilities


def _doubt_logits(logits: Floats) -> tuple[Notice, ...]:
    if not logits.size or logits.min() < 0:
        return ()
    are_several = len(logits) > 2 and np.ptp(logits, axis=0).any()
    if np.abs(logits.sum(1) - 1).max() > (_ROUNDED_ONE if are_several else _ALL_BUT_ONE):
        return ()
    words = Words(
        "Every row of {y_proba} lies within [0, 1] and sums to 1, as probabilities do, but "
        "{y_proba_are} says that they are logits. A second softmax would flatten them: leave "
        "{y_proba_are} out."
    )
    return (Doubt(Code.LOGITS_LOOK_LIKE_PROBABILITIES, words),)


def _check_probabilities(probabilities: Floats, classes: Classes) -> tuple[Notice, ...]:
    if probabilities.shape[1] == 1 and len(classes) == 2:
        remedy = Words(
            "Give the positive class's probability as {y_score}; or its logit, with {threshold} 0."
        )
        raise invalid(Code.SHAPE_MISMATCH, ("y_proba",), "has one column for two classes.", remedy)
    if probabilities.shape[1] != len(classes) or len(classes) < 2:
        listed = show_some(classes.labels)
        cause = f"has {probabilities.shape[1]} columns, but the classes are {listed}."
        remedy = Words("Give one column a class, two at least, and name the columns in {labels}.")
        raise invalid(Code.SHAPE_MISMATCH, ("y_proba",), cause, remedy)
    outside = (probabilities < 0) | (probabilities > 1)
    remedy = Words('Give a value in [0, 1], or set {y_proba_are} to "logits".')
    refuse_where(outside, probabilities, ("y_proba",), Code.OUT_OF_RANGE, remedy)
    sums = probabilities.sum(1)
    gaps = np.abs(sums - 1)
    if gaps.max() > _ROUNDING_ERROR:
        row = int((gaps > _ROUNDING_ERROR).argmax())
        cause = f"sums to {sums[row]:g}."
        raise invalid(Code.OUT_OF_RANGE, ("y_proba", row), cause, "Each row must sum to 1.")
    if gaps.max() <= _FLOAT_ERROR:
        return ()
    row = int(gaps.argmax())
    total = f"{sums[row]:g}"
    words = Words("A row of {y_proba} sums to {n}, not 1. Rows were scored as sent.", n=total)
    return (Worded(Code.UNNORMALISED_PROBABILITIES, words),)


def _pair_by_name(
    names: list[str], classes: Classes, *, declared: bool
) -> tuple[list[int] | None, tuple[str, Label] | None]:
    """Each class's column. Where order rules, as with `declared` labels, one that it misplaces."""
    named = classes_in(names, classes.labels)
    if named is None:
        place = misplaced(names, classes.labels)
        return None, None if place is None else (names[place], classes.labels[place])
    if named == classes.labels:
        return None, None
    if not declared:
        return list(map(named.index, classes.labels)), None
    pairs = zip(names, named, classes.labels, strict=True)
    return None, next((name, taken) for name, meant, taken in pairs if meant != taken)


def are_narrow(given: Outputs) -> bool:
    """Whether the scores were computed in float32, and are used as they are."""
    scores = given.scores
    return scores is not None and scores.precision is np.float32 and given.y_proba_are != "logits"


def decide(
    ranking: Floats | None,
    probabilities: Floats | None,
    classes: Classes,
    threshold: float | None,
    narrow: bool | Bools,
) -> tuple[Ints | None, float | None]:
    """Predicted classes from scores, and the threshold that gave them."""
    if ranking is not None and len(classes) == 2 and classes.positive is not None:
        if threshold is None and probabilities is None:
            return None, None
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        # As in numpy, a float32 score meets the threshold that is rounded like it.
        with np.errstate(over="ignore"):
            cut = np.where(narrow, float(np.float32(threshold)), threshold)
        return ((ranking >= cut) == bool(classes.positive)).astype(np.intp), threshold
    if threshold is not None and len(classes) == 2:
        cause = Words("is needed to tell which class's probability {threshold} cuts.")
        remedy = f"The classes are {show_some(classes.labels)}."
        raise invalid(Code.MISSING_FIELD, ("positive_label",), cause, remedy)
    if threshold is not None:
        raise no_effect(("threshold",), "with more than two classes")
    return (None if probabilities is None else probabilities.argmax(1)), None
