"""Warnings that name a request's fields, and so are worded anew at each edge."""

from typing import Any

from api_schemas.base import Notice
from service.wording import Terms, Words, word


class Worded(Notice):
    """Its `message` is in the API's terms."""

    _words: Words

    def __init__(self, code: str, words: Words, **subjects: Any) -> None:
        super().__init__(code=code, message=word(words), **subjects)
        self._words = words


def in_terms(warning: Notice, terms: Terms) -> Notice:
    if not isinstance(warning, Worded):
        return warning
    return Notice(**dict(warning) | {"message": word(warning._words, terms)})


def said_of(name: str, warning: Notice) -> Notice:
    """Under the name of the candidate that it is about."""
    said = warning._words if isinstance(warning, Worded) else warning.message
    return Worded(warning.code, Words("{name}: {said}", name=name, said=said))
