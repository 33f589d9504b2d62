"""Refusals and warnings, in Python's terms."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic import ValidationError

from scorefold.errors import ScorefoldError, field_error
from scorefold.wording import Location, Terms, word
from scorefold_schemas.codes import Code


class RefusedError(ValueError):
    """The call cannot be answered as it is. `code` is the HTTP API's, as is a server's `status`."""

    def __init__(self, message: str, code: str = Code.INVALID_FIELD, status: int = 422) -> None:
        super().__init__(message)
        self.code, self.status = str(code), status


class ServiceError(RuntimeError):
    """The server could not be reached, stayed busy, or failed."""


class ScorefoldWarning(UserWarning):
    """What a result's `warnings` say."""


class PythonTerms(Terms):
    phrases = Terms.phrases | {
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
def as_value_errors() -> Iterator[None]:
    try:
        yield
    except ScorefoldError as error:
        raise _reworded(error) from None
    except ValidationError as error:
        raise _reworded(field_error(error.errors()[0])) from None


def _reworded(error: ScorefoldError) -> RefusedError:
    remedy = _REMEDIES.get(error.code) or word(error.remedy, TERMS)
    remedy = re.sub(r"\bsend\b", "pass", re.sub(r"\bSend\b", "Pass", remedy))
    cause = re.sub(r"^is (empty|null)\.$", "is missing.", word(error.cause, TERMS))
    # Only a cell is missing. A whole column may well be empty.
    said = replace(
        error, remedy=remedy, cause=error.cause if error.code == Code.EMPTY_INPUT else cause
    )
    return RefusedError(said.worded(TERMS).replace("a JSON object", "a dict"), error.code)


def warn(message: str) -> None:
    """At the caller's own line, however deep in this package it is raised."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("scorefold."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScorefoldWarning, stacklevel=level)
