"""Predictions that are no answer."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.errors import InvalidInputError, invalid, moved, no_effect
from scorefold.notices import Doubt, Worded
from scorefold.tables.columns import Column, Numbers, Outputs
from scorefold.tables.doubts import is_mark
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.labels import Label, as_text
from scorefold.tables.lists import ListColumn
from scorefold.tables.spelling import DIFFER_IN_FORM, find_spellings, plain_form, respelled
from scorefold.wording import Location, Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import Abstention

MOST_LISTED, _LONGEST_LISTED = 20, 200
# From so many rows, one stray label is no rare class that the truth happens to lack.
_OFTEN = 20
# With so many, the truth has shown what its labels are like.
_ROWS_A_CLASS = 10


@dataclass(frozen=True)
class Answers:
    """Which rows have an answer; and the others' values, with the code of each row's."""

    answered: Bools
    distinct: list[Any]
    codes: Any
    # The class that each other spelling of one was read as.
    spellings: dict[Label, Label] = field(default_factory=dict)

    def commonest(self, counted: Bools | None) -> list[tuple[Any, int]]:
        unanswered = ~self.answered if counted is None else ~self.answered & counted
        return _count(self.distinct, self.codes[unanswered]).most_common(MOST_LISTED)


def _count(distinct: list[Any], codes: Any) -> Counter[Any]:
    found: Counter[Any] = Counter()
    for value, count in zip(distinct, np.bincount(codes).tolist(), strict=False):
        found[value[:_LONGEST_LISTED] if isinstance(value, str) else value] += count
    return +found


def count_non_answers(given: Outputs, rows: Ints, classes: Collection[Label]) -> Counter[Any]:
    """How often each value stands in those `rows`, which have no answer."""
    if given.y_pred is None or not len(rows):
        return +Counter({None: len(rows)})
    return _count(*distinct_predictions(given.y_pred.take(rows), classes))


def null_is_no_answer(abstain: Abstention) -> bool:
    return bool(abstain.undeclared) or None in (abstain.values or [None])


def _named(abstain: Abstention, classes: Collection[Label]) -> set[str]:
    """The values that `abstain` names, as text, as a file has them."""
    known, named = set(map(as_text, classes)), set()
    for index, value in enumerate(abstain.values or ()):
        loc = ("abstain", "values", index)
        if isinstance(value, list | dict):
            raise invalid(Code.INVALID_LABEL, loc, f"is {show(value)}.", "Give a plain value.")
        forms = set() if value is None else {as_text(value)}
        if isinstance(value, str) and not isinstance(next(iter(classes)), str):
            # A query can only name a number as text, and a file's -1.0 is read as -1.
            with suppress(ValueError):
                forms.add(as_text(float(value)))
        if forms & known:
            cause = f"is {show(value)}, which is a class."
            raise invalid(Code.CONFLICTING_FIELDS, loc, cause, "Name only what is no class.")
        named |= forms
    return named


def find_answers(
    given: Outputs,
    abstain: Abstention,
    classes: Collection[Label],
    stand_ins: Any,
    *,
    may_respell: bool = True,
) -> tuple[Column | None, Answers]:
    """Any `y_pred`, with `stand_ins`, one label or one a row, in place of its non-answers.

    `classes` are those that a prediction may name, if `undeclared` ones are no answer.
    """
    named = _named(abstain, classes)
    if given.y_pred is None:
        scores = given.scores
        if named or abstain.undeclared or scores is None:
            reason = Words("without {y_pred}, where only a missing score is no answer")
            raise no_effect(("abstain", "values" if named else "undeclared"), reason)
        return None, Answers(~scores.lacking(), [None], np.zeros(len(scores), np.intp))
    distinct, codes = distinct_predictions(given.y_pred, classes)
    unnamed = [value for value in distinct if may_respell and as_text(value) not in named]
    spellings = {v: to for v, to in find_spellings(unnamed, classes).items() if to in classes}
    distinct = [spellings.get(value, value) for value in distinct]

    def is_answer(value: Any) -> bool:
        if value is None:
            return not null_is_no_answer(abstain)
        return as_text(value) not in named and (not abstain.undeclared or value in classes)

    answered = np.array(list(map(is_answer, distinct)))[codes]
    if not isinstance(next(iter(classes)), str):
        _refuse_words(
            given.y_pred, np.array([isinstance(v, str) for v in distinct])[codes] & answered
        )
    labels = np.where(answered, np.array(distinct, object)[codes], stand_ins).tolist()
    return ListColumn(labels), Answers(answered, distinct, codes, spellings)


def _refuse_words(column: Column, is_word: Bools) -> None:
    if is_word.any():
        row = int(is_word.argmax())
        cause = f"is {column.quote(row)}, a string, but the classes are not."
        remedy = Words("Give all labels in one type. If it is no answer, {as_abstentions}.")
        raise invalid(Code.MIXED_LABEL_TYPES, ("y_pred", row), cause, remedy)


def distinct_predictions(column: Column, classes: Collection[Label]) -> tuple[list[Any], Any]:
    """The distinct predictions, in the classes' type where possible, and each row's code."""
    try:
        distinct, codes, _ = column.factorise()
    except TypeError:
        row = next(i for i, cell in enumerate(column.cells()) if isinstance(cell, list | dict))
        remedy = "Give a label, or text or null for no answer."
        raise invalid(
            Code.INVALID_LABEL, ("y_pred", row), f"is {column.quote(row)}.", remedy
        ) from None
    if isinstance(column, FileColumn) and not isinstance(next(iter(classes)), str):
        # One word makes a file's whole column text, and its numbers and booleans with it.
        distinct = [_untyped(each) if isinstance(each, str) else each for each in distinct]
    return distinct, codes


def _untyped(word: str) -> Any:
    if word in ("true", "false"):
        return word == "true"
    is_whole = word.removeprefix("-").isdecimal() and word.isascii() and len(word) < 19
    return int(word) if is_whole else word


def numbers_of(scores: Numbers, loc: Location, answered: Bools | None, *width: int) -> Floats:
    """The scores as numbers. Even chances stand in for those that an unanswered row lacks."""
    if answered is None or not (lacking := scores.lacking() & ~answered).any():
        return scores.numbers(loc)
    rows = np.flatnonzero(~lacking)
    try:
        sent = scores.take(rows).numbers(loc) if len(rows) else np.empty((0, *width))
    except InvalidInputError as error:
        if not (steps := error.loc[len(loc) :]):
            raise
        raise moved(error, (*loc, int(rows[int(steps[0])]), *steps[1:])) from None
    filled = np.full((len(lacking), *sent.shape[1:]), 1 / max(sent.shape[1], 1) if width else 0.5)
    filled[rows] = sent
    return filled


def answer_doubts(answers: Answers, classes: Collection[Label]) -> list[Notice]:
    """Doubts non-answers that look like classes: a model that writes "Yes." has answered."""
    forms = {plain_form(as_text(label)) for label in classes}
    used = np.unique(answers.codes[~answers.answered]).tolist()
    values = (answers.distinct[code] for code in used)
    if not (alike := [v for v in values if v is not None and plain_form(as_text(v)) in forms]):
        return respelled(answers.spellings)
    message = (
        f"These count as no answer, but differ from a class only in type, case, spaces or a final "
        f"full stop: {show_some(alike)}. If they mean that class, write them alike."
    )
    return [*respelled(answers.spellings), Notice(code=DIFFER_IN_FORM, message=message)]


def stray_predictions(
    true: Collection[Label],
    predicted: Collection[Label],
    rows_of: Callable[[Label], int],
    n_rows: int,
) -> list[Notice]:
    """Warns of predicted labels that the truth lacks, unless they are a few among many classes."""
    known = set(true)
    strays = [label for label in predicted if label not in known]
    if len(strays) < len(known) / 10 or len(strays) == len(predicted):
        return []
    if len(strays) > 1:
        words = Words(
            "{n:,} predicted labels never occur in the truth: {some}. Each counts as a class with "
            "a score of 0, which pulls the macro averages down. If they are no answers, "
            "{as_abstentions}.",
            n=len(strays),
            some=show_some(strays, 4),
        )
        # Sentences among short labels are a model's own words, and no classes that the rows lack.
        longest = max(map(_count_words, known))
        sentences = sum(_count_words(label) > longest + 1 for label in strays)
        is_clear = sentences > 1 and len(known) > 1 and n_rows >= _ROWS_A_CLASS * len(known)
        return [(Doubt if is_clear else Worded)(Code.STRAY_PREDICTIONS, words)]
    rows = rows_of(strays[0])
    if rows < _OFTEN or len(known) < 2:
        return []
    words = Words(
        "{label} is predicted {n:,} times, but never occurs in the truth. It counts as a class "
        "with a score of 0, which pulls the macro averages down. If it is no answer, "
        "{as_abstentions}.",
        label=show(strays[0]),
        n=rows,
    )
    return [Worded(Code.STRAY_PREDICTIONS, words)]


def _count_words(label: Label) -> int:
    return len(str(label).split())


def off_the_scale(true: Collection[Label], predicted: Collection[Label]) -> list[Notice]:
    """Flags predictions far outside ordered integers: one 99 can outweigh all real errors."""
    low, high = min(map(int, true)), max(map(int, true))
    if not (far := [label for label in predicted if not low - 1 <= int(label) <= high + 1]):
        return []
    words = Words(
        "The truth runs from {low} to {high}, but the predictions reach {some}, and every step "
        "counts in the ordered scores. If those are no answers, {as_abstentions}.",
        low=low,
        high=high,
        some=show_some(far, 4),
    )
    # A few rows may show only one end of a scale, but a short scale does not run on to 99.
    is_marked = any(is_mark(label) and abs(int(label)) > 5 * max(high, -low) for label in far)
    return [(Doubt if is_marked and len(true) > 1 else Worded)(Code.STRAY_PREDICTIONS, words)]
