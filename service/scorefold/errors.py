"""Refusals that a caller can act on, as data: a code, a location, a cause and a remedy."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from scorefold.wording import API, Location, Terms, Text, Words, word
from scorefold_schemas.codes import Code

Value = TypeVar("Value")


@dataclass(eq=False)
class ScorefoldError(Exception):
    """A refusal. `loc` is the path to the value in the request.

    `cause` follows the `subject`, if there is one: a location, or a place such as a file's line.
    """

    code: Code
    cause: Text
    remedy: Text = ""
    loc: Location = ()
    subject: Location | str | None = None

    status = 500

    def worded(self, terms: Terms = API) -> str:
        said = f"{word(self.cause, terms)} {word(self.remedy, terms)}".rstrip()
        subject = terms.location(self.subject) if isinstance(self.subject, tuple) else self.subject
        return said if subject is None else f"{subject}: {said}"

    @property
    def detail(self) -> str:
        return self.worded()

    def __str__(self) -> str:
        return self.worded()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.cause), vars(self)


class InvalidInputError(ScorefoldError):
    """The request is well formed, but cannot be answered."""

    status = 422


class TooSlowError(InvalidInputError):
    """The work is past a limit that is higher for jobs."""


class DoubtError(InvalidInputError):
    """The input has another likely reading, and `as_is` does not list its code."""


class TooBigError(InvalidInputError):
    """The work would hold too many values in memory."""


class ForbiddenError(ScorefoldError):
    """The caller's key does not allow this."""

    status = 403


class NotFoundError(ScorefoldError):
    """The request refers to something that is not stored."""

    status = 404


class StalledError(ScorefoldError):
    """The caller stopped sending, or stopped waiting."""

    status = 408


class ConflictError(ScorefoldError):
    """The request is at odds with what is stored now."""

    status = 409


class TooLargeError(ScorefoldError):
    """A body or a file is past its limit in bytes."""

    status = 413


class MisconfiguredError(ScorefoldError):
    """A store refuses the service's own settings, so a repeat would fail too."""


class UnavailableError(ScorefoldError):
    """The request may be fine, but the service cannot serve it now."""

    status = 503


def invalid(code: Code, loc: Location, cause: Text, remedy: Text = "") -> InvalidInputError:
    return InvalidInputError(code, cause, remedy, loc, subject=loc)


def moved(error: ScorefoldError, loc: Location) -> ScorefoldError:
    """The same fault, of another value."""
    return replace(error, loc=loc, subject=loc)


def no_effect(loc: Location, reason: Text) -> InvalidInputError:
    cause = Words("has no effect {reason}.", reason=reason)
    return invalid(Code.NO_EFFECT, loc, cause, "Leave it out.")


def field_error(found: Mapping[str, Any]) -> InvalidInputError:
    """Our error for one of the `errors()` of pydantic."""
    loc, cause, code = tuple(found["loc"]), found["msg"], Code.INVALID_FIELD
    match found["type"]:
        case "unknown_field":
            loc, code = (*loc, found["ctx"]["field"]), Code.UNKNOWN_FIELD
        case "missing":
            code = Code.MISSING_FIELD
        case "value_error":
            cause = found["ctx"]["error"]
        case "model_type":
            return invalid(code, loc, Words("Input should be {an_object}."))
    return invalid(code, loc, f"{cause}.")


@contextmanager
def within(prefix: Location, fields: Collection[str] | None = None) -> Iterator[None]:
    """Places errors about `fields`, or about any, under `prefix`."""
    try:
        yield
    except InvalidInputError as error:
        if not error.loc or (fields is not None and error.loc[0] not in fields):
            raise
        raise moved(error, (*prefix, *error.loc)) from None


def required(value: Value | None, field: str) -> Value:
    if value is None:
        raise invalid(Code.MISSING_FIELD, (field,), "is needed, or else a `dataset`.")
    return value
