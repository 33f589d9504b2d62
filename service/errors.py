"""Refusals that a caller can act on."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Location = tuple[str | int, ...]
Value = TypeVar("Value")


class ScorefoldError(Exception):
    """`detail` names the cause and the mend; `loc` is the path to the value in the request."""

    status = 500

    def __init__(self, code: str, detail: str, loc: Location = ()) -> None:
        super().__init__(code, detail, loc)
        self.code = code
        self.detail = detail
        self.loc = loc

    def __str__(self) -> str:
        return self.detail


class InvalidInputError(ScorefoldError):
    """The request is well formed, but cannot be answered."""

    status = 422


class TooSlowError(InvalidInputError):
    """The work is past a limit that is higher for jobs."""


class NotFoundError(ScorefoldError):
    """The request refers to something that is not stored."""

    status = 404


class ConflictError(ScorefoldError):
    """The request is at odds with what is stored now."""

    status = 409


class TooLargeError(ScorefoldError):
    """A body or a file is past its limit in bytes."""

    status = 413


class UnavailableError(ScorefoldError):
    """The request may be fine, but the service cannot serve it now."""

    status = 503


def invalid(code: str, loc: Location, message: str) -> InvalidInputError:
    return InvalidInputError(code, f"{describe_location(loc)}: {message}", loc)


def no_effect(loc: Location, reason: str) -> InvalidInputError:
    return invalid("no_effect", loc, f"has no effect {reason}. Leave it out.")


@contextmanager
def within(prefix: Location, fields: Collection[str] | None = None) -> Iterator[None]:
    """Places errors about `fields`, or about any, under `prefix`."""
    try:
        yield
    except InvalidInputError as error:
        if not prefix or not error.loc or (fields is not None and error.loc[0] not in fields):
            raise
        detail = f"{describe_location(prefix)}.{error.detail}"
        raise type(error)(error.code, detail, (*prefix, *error.loc)) from None


def required(value: Value | None, field: str) -> Value:
    if value is None:
        raise invalid("missing_field", (field,), "is needed, or else a `dataset`.")
    return value


def check_limit(count: float, limit: int, what: str, setting: str, loc: Location) -> None:
    if count > limit:
        detail = (
            f"{describe_location(loc)}: {count:,.0f} {what} exceed the limit of {limit:,}. "
            f"Send fewer, or raise SCOREFOLD_{setting.upper()}."
        )
        kind = TooSlowError if setting == "max_work" else InvalidInputError
        raise kind("limit_exceeded", detail, loc)


def describe_location(loc: Location) -> str:
    """("cv", "assignments", 3) reads `cv.assignments[3]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in loc)
    return "".join(steps).removeprefix(".") or "The request"


def show(value: object) -> str:
    """A caller's value as they wrote it, cut short: a message never echoes much of a body."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, str) and len(value) > 60:
        value = value[:57] + "..."
    return json.dumps(value, ensure_ascii=False)


def show_some(values: Sequence[object], most: int = 8) -> str:
    listed = ", ".join(map(show, values[:most]))
    return listed if len(values) <= most else f"{listed} and {len(values) - most:,} more"
