"""Signs that a label is no class of its own: a missing value, a mark, or another's spelling."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any

from scorefold.notices import Doubt
from scorefold.tables.labels import Label
from scorefold.tables.spelling import DIFFER_IN_FORM, by_form
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# A lower-case "none", and "-" beside "+", are common names of real classes.
_NO_VALUE = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "nil", "\\n", "undefined"}
_NO_VALUE |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"}
_NO_VALUE |= {"n.a.", "n.a", "#nv", "na_character_"}
# In brackets, as databases and pivot tables write them, these too name no class.
_BRACKETS, _IF_BRACKETED = ("()", "<>", "[]"), {"none", "missing", "blank", "empty"}
# Beside other signs, as among parts of speech, these are classes.
_SIGNS = {".", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
LOOKS_MISSING = Code.LABEL_LOOKS_MISSING
# What marks a row that is not to be scored, as PyTorch's `ignore_index` does.
_LOW_MARKS, _HIGH_MARKS = {-100, -99, -999, -9999}, {99, 255, 999, 9999, 65535}
# Fewer rows of a scale such as -2..2 can show only -1, 0, 1 and 2 by chance.
_ROWS_FOR_MINUS_ONE, _ROWS_FOR_A_GAP = 8, 30
_MOST_WARNED = 20


def label_doubts(
    labels: Sequence[Label],
    listed: Collection[Any] | None = None,
    *,
    predicted: Collection[Label] = (),
    rows: float = inf,
    are_sets: bool = False,
    is_binary: bool = False,
    abstains: bool = False,
) -> list[Notice]:
    """Doubts about classes that may be none. A class that the caller `listed` gets a warning.

    `predicted` are the classes that a model knows, and `rows` the number of rows. Its scores
    may show that it `is_binary`. Where it `abstains`, its predictions are never dropped.
    """
    listed, warnings = listed or (), list[Notice]()
    if alike := _alike(labels):
        said = _differ("Some labels", "different classes", alike)
        words = Words("{said} Or list the right spellings in {labels}.", said=said)
        is_meant = all(label in listed for spellings in alike for label in spellings)
        notice = Notice(code=DIFFER_IN_FORM, message=said)
        warnings.append(notice if is_meant else Doubt(DIFFER_IN_FORM, words))
    for label in missing_words(labels):
        mend = Words("{drop_missing} to leave such rows out")
        if abstains and label in predicted:
            mend = Words("{as_abstentions} for the predictions, and {drop_missing} for the truth")
        words = Words(
            "A class is called {label}. If it means that the value is missing, {mend}. If it is a "
            "class, list the classes in {labels}.",
            label=show(label),
            mend="take it out of the sets" if are_sets else mend,
        )
        message = f"A class is called {show(label)}, and is treated like any other."
        notice = Notice(code=LOOKS_MISSING, message=message, label=label)
        warnings.append(notice if label in listed else Doubt(LOOKS_MISSING, words, label=label))
    is_third = is_binary and list(labels) == [-1, 0, 1]
    for mark in [-1] if is_third else _marks(labels, predicted, rows):
        mend = Words("name it in {ignore_labels} to leave out the rows with that truth")
        if mark in predicted:
            mend = Words("{mend}, and in {abstain} where it is predicted", mend=mend)
        words = Words(
            "A class is called {label}, which often marks what is not to be scored. If it does, "
            "{mend}. If it is a class, list the classes in {labels}.",
            label=show(mark),
            mend="take it out of the sets" if are_sets else mend,
        )
        warnings += [] if mark in listed else [Doubt(LOOKS_MISSING, words, label=mark)]
    return warnings[:_MOST_WARNED]


def missing_words(values: Collection[Any]) -> list[str]:
    """The values that look like a way to write a missing one, such as `NA`."""
    texts = {value: value.strip() for value in values if isinstance(value, str)}
    signs = {bare for bare in texts.values() if not any(map(str.isalnum, bare))} - _NO_VALUE
    words = {"None", *(signs & _SIGNS if len(signs) == 1 else ())}
    return [text for text, bare in texts.items() if bare in words or _is_no_value(bare.lower())]


def _is_no_value(text: str) -> bool:
    if len(text) > 2 and text[0] + text[-1] in _BRACKETS:
        return text[1:-1] in _NO_VALUE or text[1:-1] in _IF_BRACKETED
    return text in _NO_VALUE


def _marks(labels: Sequence[Label], predicted: Collection[Label], rows: float) -> list[Label]:
    """Numbers such as -100 or 255, where they stand apart from the other classes."""
    if isinstance(labels[0], str):
        # Among words, a lone number is no class either.
        numbers = [label for label in labels if str(label).lstrip("+-").isdigit()]
        if numbers == ["-1"] and len(labels) > 2 and "-1" not in predicted:
            return numbers
        return [label for label in labels if label == "-100" and "100" not in labels]
    codes = sorted(map(int, labels))
    (low, *above), (*below, high), found = codes, codes, list[Label]()
    # A scale that is symmetric about 0 may well reach -100.
    is_scale = -low in above and 1 not in above
    if low in _LOW_MARKS and above and above[0] >= -1 and not is_scale:
        found.append(low)
    # A model with only a favourite class or two says nothing by never answering -1.
    is_unknown = -1 not in predicted and len(predicted) not in (1, 2)
    if codes[:4] == [-1, 0, 1, 2] and is_unknown and rows >= _ROWS_FOR_MINUS_ONE:
        found.append(low)
    # With a gap below classes that count up, -1 or -9 belongs to no scale.
    counts_up = len(above) > 1 and above[0] in (0, 1) and above[-1] - above[0] < len(above)
    is_off = counts_up and (low == -9 or (low == -1 and above[0] == 1 and len(above) > 2))
    if is_off and low not in predicted and rows >= _ROWS_FOR_A_GAP:
        found.append(low)
    is_apart = len(below) > 1 and below[-1] <= min(2 * len(below), high / 2)
    if high in _HIGH_MARKS and is_apart and high not in predicted:
        found.append(high)
    return found


def is_mark(label: Label) -> bool:
    return label in _LOW_MARKS or label in _HIGH_MARKS


def differing_forms(values: Sequence[object], what: str, counted_as: str) -> list[Notice]:
    alike = _alike(values)
    return [Notice(code=DIFFER_IN_FORM, message=_differ(what, counted_as, alike))] if alike else []


def _alike(values: Sequence[object]) -> list[list[str]]:
    return [spellings for spellings in by_form(values).values() if len(spellings) > 1]


def _differ(what: str, counted_as: str, alike: list[list[str]]) -> str:
    listed = "; ".join(show_some(spellings, 4) for spellings in alike[:5])
    return (
        f"{what} differ only in case, spaces, width, zeros or punctuation, and "
        f"count as {counted_as}: {listed}. If they are the same, spell them alike."
    )
