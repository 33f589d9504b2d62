"""Labels that are one class in several spellings, such as `No`, `no` and `No.`."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scorefold.tables.labels import Label, LabelColumn
from scorefold.wording import show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

DIFFER_IN_FORM = Code.LABELS_DIFFER_IN_FORM
_MOST_SHOWN = 5
# Quotation marks, or Markdown's emphasis, on both sides of a word.
_WRAPPED = re.compile(r"""(\*\*|["'`*])(\w.*)\1""")
# Only between words: `A-` is not `A`, nor `1-2` `12`.
_JOINER = re.compile(r"(?<=[^\W\d_]{2})[-_](?=[^\W\d_]{2})")


def plain_form(text: str) -> str:
    """The text without its case, spaces, width, idle zeros, and the punctuation of prose."""
    form = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    form = _without_stop(form)
    if wrapped := _WRAPPED.fullmatch(form):
        form = _without_stop(wrapped[2])
    whole, point, zeros = form.partition(".")
    if whole.isdigit() and (not point or set(zeros) == {"0"}):
        return whole.lstrip("0") or "0"
    return _JOINER.sub("", form)


def _without_stop(form: str) -> str:
    return form[:-1] if form[1:].endswith((".", "。", "!")) else form


def by_form(values: Iterable[object]) -> dict[str, list[str]]:
    """The spellings of each plain form among the text in `values`."""
    forms: dict[str, list[str]] = {}
    for value in values:
        if isinstance(value, str):
            forms.setdefault(plain_form(value), []).append(value)
    return forms


def may_respell(request: object) -> bool:
    return DIFFER_IN_FORM not in (getattr(request, "as_is", None) or ())


def find_spellings(values: Iterable[Any], known: Collection[Label]) -> dict[Label, Label]:
    """The known label for each other value that is a spelling of exactly one.

    Spellings of a label that is not known all take the first of them in sorted order.
    """
    if not (others := by_form(value for value in values if value not in known)):
        return {}
    forms = by_form(known)
    meant = ((each, forms.get(form) or [min(each)]) for form, each in others.items())
    return {v: to[0] for each, to in meant if len(to) == 1 for v in each if v != to[0]}


def respell(column: LabelColumn, spellings: Mapping[Label, Label]) -> LabelColumn:
    if spellings.keys().isdisjoint(column.distinct):
        return column
    places: dict[Label, int] = {}
    codes = [places.setdefault(spellings.get(v, v), len(places)) for v in column.distinct]
    merged = np.array(codes, column.codes.dtype)[column.codes]
    return replace(column, distinct=list(places), codes=merged)


def respelled(spellings: Mapping[Label, Label]) -> list[Notice]:
    """The warning that says which labels were read as which."""
    if not spellings:
        return []
    pairs = [f"{show(sent)} as {show(meant)}" for sent, meant in sorted(spellings.items())]
    more = f" and {len(pairs) - _MOST_SHOWN:,} more" if len(pairs) > _MOST_SHOWN else ""
    message = (
        "Labels that differ from a class only in case, spaces, width, zeros or punctuation "
        f"were read as that class: {', '.join(pairs[:_MOST_SHOWN])}{more}."
    )
    return [Notice(code=DIFFER_IN_FORM, message=message)]


def in_spelling_of(
    known: Collection[Any] | None, column: LabelColumn, request: object
) -> tuple[LabelColumn, list[Notice]]:
    """The column in the spelling of the `known` labels, if any, and the warning that says so."""
    if known is None or not may_respell(request):
        return column, []
    spellings = find_spellings(column.distinct, {v for v in known if isinstance(v, str)})
    return respell(column, spellings), respelled(spellings)
