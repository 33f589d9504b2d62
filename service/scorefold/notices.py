"""Warnings that each edge words in its own terms, and doubts, which refuse a request."""

from collections.abc import Collection, Iterable
from typing import Any, cast

from scorefold.errors import DoubtError
from scorefold.wording import Location, Mention, Terms, Words, word
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code


class Worded(Notice):
    """A warning that names a request's fields. Its `message` is in the API's terms."""

    _words: Words

    def __init__(self, code: Code, words: Words, **subjects: Any) -> None:
        super().__init__(code=code, message=word(words), **subjects)
        self._words = words


class Doubt(Worded):
    """Evidence that the input has another sensible reading, under which the figures would differ.

    `words` give the evidence and each remedy. `loc` is the field at fault.
    """

    _loc: Location

    def __init__(self, code: Code, words: Words, loc: Location = (), **subjects: Any) -> None:
        super().__init__(code, words, **subjects)
        self._loc = loc


def settle(warnings: Iterable[Notice], as_is: Collection[str] | None) -> None:
    """Refuse the first doubt whose code is not in `as_is`. The others stay as warnings."""
    for each in warnings:
        if isinstance(each, Doubt) and each.code not in (as_is or ()):
            remedy = Words(
                "If the input is meant as it is, add {code} to {field}.",
                code=each.code,
                field=Mention("as_is"),
            )
            raise DoubtError(Code(each.code), each._words, remedy, each._loc)


def in_terms(warning: Notice, terms: Terms) -> Notice:
    if not isinstance(warning, Worded):
        return warning
    return Notice(**dict(warning) | {"message": word(warning._words, terms)})


def said_of(name: str, warning: Notice) -> Notice:
    """The warning under the name of the candidate that it is about."""
    said = warning._words if isinstance(warning, Worded) else warning.message
    words = Words("{name}: {said}", name=name, said=said)
    # An answer that a later release saved may have a code that this one lacks.
    code = cast(Code, warning.code)
    if isinstance(warning, Doubt):
        return Doubt(code, words, warning._loc)
    return Worded(code, words)
