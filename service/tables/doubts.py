"""Signs in labels and features that the rows are not what the caller meant to send."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Floats
from service.notices import Worded
from service.tables.class_names import words_of
from service.tables.labels import Label
from service.wording import Words, show, show_some

# A lower-case "none", and "-" beside "+", are common names of real classes.
_NO_VALUE = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "nil", "\\n", "undefined"}
_ID_WORDS = {"id", "ids", "idx", "index", "key", "no", "nr", "number", "row", "serial", "uid", "号"}
_JOINED_ID = re.compile(r"(case|client|customer|item|order|patient|record|row|sample|user)id")
# Fewer rows can count up, or all differ, by chance.
_LEAST_ROWS = 20
_MOST_WARNED = 20


def label_doubts(labels: Sequence[Label]) -> list[Notice]:
    texts = [label for label in labels if isinstance(label, str)]
    if not texts:
        return []
    warnings = differing_forms(texts, "Some labels", "different classes")
    for label in texts:
        bare = label.strip()
        if bare.lower() in _NO_VALUE or bare == "None" or (bare == "-" and "+" not in texts):
            words = Words(
                "A class is called {label}, and is treated like any other. If it means that the "
                "value is missing, {as_gap}, and {drop_missing}.",
                label=show(label),
            )
            warnings.append(Worded("label_looks_missing", words, label=label))
    return warnings[:_MOST_WARNED]


def plain_form(text: str) -> str:
    form = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    form = form[:-1] if form[1:].endswith((".", "。")) else form
    return (form.lstrip("0") or "0") if form.isdigit() else form


def differing_forms(values: Sequence[object], what: str, counted_as: str) -> list[Notice]:
    forms: dict[str, list[str]] = {}
    for value in values:
        if isinstance(value, str):
            forms.setdefault(plain_form(value), []).append(value)
    if not (alike := [spellings for spellings in forms.values() if len(spellings) > 1]):
        return []
    listed = "; ".join(show_some(spellings, 4) for spellings in alike[:5])
    message = (
        f"{what} differ only in case, spaces, width, leading zeros or a final full stop, and "
        f"count as {counted_as}: {listed}. If they are the same, spell them alike."
    )
    return [Notice(code="labels_differ_in_form", message=message)]


def disjoint_labels(true: Collection[Label], predicted: Collection[Label]) -> list[Notice]:
    if not true or not predicted or not set(true).isdisjoint(predicted):
        return []
    message = (
        f"The truth holds {show_some(list(true), 4)}, and the predictions "
        f"{show_some(list(predicted), 4)}: none in common, so every row counts as wrong. If both "
        "mean the same classes, write them alike."
    )
    return [Notice(code="no_shared_labels", message=message)]


def id_features(names: Sequence[str], numeric: Floats) -> list[Notice]:
    """`numeric` is (features, rows)."""
    if numeric.shape[1] < _LEAST_ROWS:
        return []
    first = np.sort(numeric[:, : 5 * _LEAST_ROWS])
    suspects = (first == first.round()).all(1) & (np.diff(first) > 0).all(1)
    warnings: list[Notice] = []
    for feature in np.flatnonzero(suspects).tolist():
        if (evidence := _id_evidence(names[feature], numeric[feature])) is not None:
            words = Words(
                "Feature {name} {evidence}, like an id. Where rows are ordered by class or by "
                "time, an id gives the answer away, and scores flatter the model. {leave_out}",
                name=show(names[feature]),
                evidence=evidence,
            )
            warnings.append(Worded("feature_looks_like_id", words, feature=names[feature]))
    return warnings[:_MOST_WARNED]


def _id_evidence(name: str, values: Floats) -> str | None:
    rising = np.sort(values)
    if not ((rising == rising.round()).all() and (np.diff(rising) > 0).all()):
        return None
    # A few rows may have been taken out since they were numbered.
    if rising[-1] - rising[0] < 1.25 * len(rising):
        return f"counts the rows, from {rising[0]:,.0f} to {rising[-1]:,.0f}"
    words = words_of(name)
    is_named = bool(words) and (words[-1] in _ID_WORDS or words[0] in ("id", "idx", "index"))
    if is_named or any(map(_JOINED_ID.fullmatch, words)):
        return "has that name and a different whole number in every row"
    return None
