"""Errors in the shape that callers get, from a route or in a job."""

from collections.abc import Sequence
from http import HTTPStatus

from scorefold.errors import ScorefoldError
from scorefold.wording import API, Location, Terms
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import FieldError, Problem


def problem(status: int, code: Code, detail: str, errors: Sequence[FieldError] = ()) -> Problem:
    return Problem(
        type=f"urn:scorefold:problem:{code}",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        errors=list(errors),
    )


def brief(loc: Location) -> list[str | int]:
    return [step[:60] if isinstance(step, str) else step for step in loc]


def to_problem(error: ScorefoldError, terms: Terms = API) -> Problem:
    loc, detail = brief(("body", *error.loc)), error.worded(terms)
    errors = [FieldError(loc=loc, msg=detail)] if error.loc else []
    return problem(error.status, error.code, detail, errors)


FAULT = problem(
    500,
    Code.INTERNAL_ERROR,
    "The service failed on this request. The fault is ours, and is in the server's log.",
)
