"""Predictions that have no truth yet, and a judge's opinions of the same rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.class_names import words_of
from scorefold.tables.columns import Column, Outputs
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.labels import Classes, Label, as_text, read_labels
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length, check_not_empty, refuse_repeats
from scorefold.tables.outputs import check_fields_fit_together, read_outputs
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.labels import PlanRequest

_CELLS_A_ROW = 6
# Of two classes, each of a judge's answers gets strata of its own.
_MOST_ANSWERS = 10


@dataclass(frozen=True)
class Unlabelled:
    """Rows by `predicted` class, each an index into `names`. `positive` is None unless of two.

    `sureness` orders the rows of one predicted class. `field` is the output that has their number.
    """

    field: str
    names: list[str]
    predicted: Ints
    sureness: Floats | None
    positive: int | None
    threshold: float | None = None
    warnings: tuple[Notice, ...] = ()
    positive_label: Label | None = None


def read_unlabelled(request: PlanRequest, given: Outputs, limits: Limits) -> Unlabelled:
    check_fields_fit_together(given)
    sent = {name: column for name in OUTPUTS if (column := getattr(given, name)) is not None}
    field, first = next(iter(sent.items()))
    check_not_empty(field, first)
    limits.check_rows(len(first), _CELLS_A_ROW)
    for name, column in sent.items():
        check_length((name,), column, len(first), field)
    names = None
    if request.labels is not None:
        read_labels("labels", ListColumn(request.labels))
        names = list(map(as_text, request.labels))
        refuse_repeats(names, ("labels",), Code.DUPLICATE_LABEL, "List it once.")
    if given.y_pred is None:
        rows = _of_scores(field, given, names, request.positive_label)
    else:
        rows = _of_labels(given, given.y_pred, names, request.positive_label)
    limits.check("max_classes", len(rows.names), "classes", (field,))
    return rows


def _place_of(label: Any, names: list[str]) -> int | None:
    """Also of a column that is named after the class, as `p_spam` is."""
    if (text := as_text(label)) in names:
        return names.index(text)
    own = words_of(text)
    found = [i for i, name in enumerate(names) if own and words_of(name)[-len(own) :] == own]
    return found[0] if len(found) == 1 else None


def _positive(names: list[str], label: Any) -> int | None:
    """Of two classes: the one that is named, or else 1 or true."""
    if label is None:
        found = (_place_of(each, names) for each in (1, True) if len(names) == 2)
        return next((place for place in found if place is not None), None)
    if (place := _place_of(label, names)) is None and len(names) > 1:
        cause = f"is {show(label)}, but the classes are {show_some(names)}."
        remedy = Words("Name one of them, or list the classes in {labels}.")
        raise invalid(Code.UNKNOWN_LABEL, ("positive_label",), cause, remedy)
    return place if len(names) == 2 else None


def _less_predicted(predicted: Ints) -> int:
    return int(2 * np.count_nonzero(predicted) <= len(predicted))


def _of_scores(field: str, given: Outputs, names: list[str] | None, label: Any) -> Unlabelled:
    if given.y_proba is None:
        if names is not None and len(names) > 2:
            fault = f"ranks two classes, but there are {len(names)}: {show_some(names)}."
            raise invalid(Code.NOT_BINARY, ("y_score",), fault, Words("Give {y_proba} instead."))
        # A high score means the positive class, whatever that is called.
        names, positive = ["0", "1"], _positive(["0", "1"], None)
    else:
        width = given.y_proba.take(np.arange(1)).numbers(("y_proba",)).shape[1]
        columns = given.y_proba.names
        names = names or columns or list(map(str, range(width)))
        positive = _positive(names, label)
    classes, rows = Classes(list(names), positive), Sampling(0)
    read = read_outputs(given, None, classes, rows, None, declared=True)
    if read.predicted is None or read.ranking is None:
        cause = Words("is needed, as {y_score} does not lie within [0, 1].")
        raise invalid(Code.MISSING_FIELD, ("threshold",), cause, "Say where the scores are cut.")
    if len(names) > 2:
        sureness = read.ranking.max(1)
    else:
        is_flagged = read.predicted == (1 if positive is None else positive)
        sureness = np.where(is_flagged, read.ranking, -read.ranking)
        positive = _less_predicted(read.predicted) if positive is None else positive
    return Unlabelled(
        field, names, read.predicted, sureness, positive, read.threshold, read.warnings
    )


def _of_labels(given: Outputs, y_pred: Column, listed: list[str] | None, label: Any) -> Unlabelled:
    column = read_labels("y_pred", y_pred)
    names, predicted = list(map(as_text, sorted(column.distinct))), column.sorted_codes()
    for stray in (each for each in column.distinct if listed and as_text(each) not in listed):
        cause = Words("is {label}, which {labels} does not list.", label=show(stray))
        raise invalid(Code.UNKNOWN_LABEL, column.locate(stray), cause, "Add it there.")
    names += [name for name in listed or () if name not in names]
    sureness, positive = None, _positive(names, label)
    if given.y_proba is not None:
        scored = _of_scores("y_proba", replace(given, y_pred=None), None, None)
        if len(scored.names) < len(names):
            fault = f"is of {len(scored.names)} classes, but there are {show_some(names)}."
            raise invalid(Code.LENGTH_MISMATCH, ("y_proba",), fault, "Give one column a class.")
        assert scored.sureness is not None
        sureness = np.where(scored.sureness > 0, scored.sureness, 1 + scored.sureness)
    elif given.y_score is not None:
        sureness = given.y_score.numbers(("y_score",))
        if given.y_score_of != "predicted":
            if len(names) > 2:
                fault = f"ranks two classes, but there are {len(names)}: {show_some(names)}."
                remedy = Words("If it is each row's confidence in {y_pred}, {of_predicted}.")
                raise invalid(Code.NOT_BINARY, ("y_score",), fault, remedy)
            means = np.bincount(predicted, sureness) / np.bincount(predicted)
            # Low scores beside a single answer are those of the class that is never predicted.
            high = int(means.argmax() if len(means) > 1 else means[0] < 0.5)
            sureness = np.where(predicted == high, sureness, -sureness)
            positive = high if positive is None else positive
    if positive is None and len(names) <= 2:
        positive = _less_predicted(predicted)
    known = {as_text(each): each for each in (*(listed or ()), *column.distinct)}
    label = known[names[positive]] if positive is not None and len(names) == 2 else None
    return Unlabelled("y_pred", names, predicted, sureness, positive, positive_label=label)


def read_judge(judge: Column, rows: Unlabelled) -> Ints:
    """Of two classes, a code for each answer. Of more, the class, or one past them for none."""
    check_length(("judge",), judge, len(rows.predicted), rows.field)
    remedy = "Give the class that the judge names, such as yes or no, or null."
    try:
        answers, codes, types = judge.factorise()
    except TypeError:
        raise invalid(
            Code.INVALID_LABEL, ("judge",), "holds a list or an object.", remedy
        ) from None
    for answer in answers if float in types else ():
        if isinstance(answer, float) and not answer.is_integer():
            row = int((codes == answers.index(answer)).argmax())
            raise invalid(Code.INVALID_LABEL, ("judge", row), f"is {answer}, a fraction.", remedy)
    if rows.positive is not None:
        if len(answers) > _MOST_ANSWERS:
            cause = f"has {len(answers):,} different answers for two classes: {show_some(answers)}."
            raise invalid(Code.INVALID_LABEL, ("judge",), cause, remedy)
        # In the answers' own order, so that a plan is the same from a list as from a file.
        places = np.unique([as_text(each).strip().lower() for each in answers], return_inverse=True)
        return places[1][codes]
    exact = {name: place for place, name in enumerate(rows.names)}
    # Free text may have a value a row, which is too many to look for within the names.
    find = exact.get if len(answers) > 4 * len(exact) else lambda text: _place_of(text, rows.names)
    found = [None if each is None else find(as_text(each)) for each in answers]
    if all(place is None for place in found):
        cause = f"has {show_some(answers)}, but the classes are {show_some(rows.names)}."
        mend = Words("Give the class that the judge names, and list the classes in {labels}.")
        raise invalid(Code.UNKNOWN_LABEL, ("judge",), cause, mend)
    return np.array([len(exact) if place is None else place for place in found], np.intp)[codes]
