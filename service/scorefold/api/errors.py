"""Refusals and warnings, in Python's terms."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic import ValidationError

from scorefold.errors import ScorefoldError, field_error
from scorefold.wording import Location, Terms
from scorefold_schemas.codes import Code


class RefusedError(ValueError):
    """A call that cannot be answered as it is.

    `code`, `status` and `job_path` are those of the HTTP API's errors. `job_id` is that of the job
    that the call was waiting for, if any.
    """

    job_id: str | None = None

    def __init__(
        self,
        message: str,
        code: str = Code.INVALID_FIELD,
        status: int = 422,
        job_path: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.status, self.job_path = str(code), status, job_path


class ServiceError(RuntimeError):
    """The server could not be reached, stayed busy, or failed. `job_id` is as `RefusedError`'s."""

    job_id: str | None = None


class GateError(AssertionError):
    """A gate did not pass. `result` is the result whose `raise_for_gates` was called."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result


class ScorefoldWarning(UserWarning):
    """The category under which a result's `warnings` are also issued."""


class PythonTerms(Terms):
    phrases = Terms.phrases | {
        "an_object": "a dict",
        "leave_out": "Leave it out, or name it in `ignore`.",
        "of_predicted": 'pass y_score_of="predicted"',
        "as_abstentions": 'pass abstain={"undeclared": True}',
        "drop_missing": 'pass missing="drop"',
        "send_features": "Give every feature a column, None where it is missing.",
        "cross_validation": "`scorefold.cv`",
    }

    def location(self, loc: Location) -> str:
        """("cv", "folds") reads cv['folds']. Columns are arguments here, and no `dataset`."""
        name, *steps = (loc[1:] if loc[:1] == ("dataset",) else loc) or ("The call",)
        return ("y" if name == "target" else str(name)) + "".join(f"[{step!r}]" for step in steps)


TERMS = PythonTerms()
# The service's advice for these names options that only files have.
_REMEDIES = {
    Code.MIXED_FEATURE_TYPES: "Convert the column to numbers, or name it in `categorical`."
}


@contextmanager
def as_value_errors(terms: Terms = TERMS) -> Iterator[None]:
    try:
        yield
    except (ScorefoldError, ValidationError) as raised:
        error = raised if isinstance(raised, ScorefoldError) else field_error(raised.errors()[0])
        error = replace(error, remedy=_REMEDIES.get(error.code, error.remedy))
        raise RefusedError(error.worded(terms), error.code) from None


def warn(message: str) -> None:
    """Issue a warning at the caller's own line, however deep in this package it arises."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("scorefold."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScorefoldWarning, stacklevel=level)
