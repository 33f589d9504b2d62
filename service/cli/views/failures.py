"""A failure as one line, which names options where the service names a request's fields."""

import re
from typing import TYPE_CHECKING

from typer import TyperException

from service.errors import ScorefoldError
from service.wording import API, Location

if TYPE_CHECKING:
    from pydantic import ValidationError

_SAME_NAME = """
    algorithm alias beta categorical confidence cursor curves decimal delimiter encoding
    expected_version explain folds groups header ignore json keep limit name positive_label repeats
    resamples sample_weight seed sheet shuffle skip_rows strategy tag target test_size threshold
    top_k validate y_pred y_proba y_score y_true zero_division
"""
_FLAGS = {field: f"--{field.replace('_', '-')}" for field in re.findall(r"\w+", _SAME_NAME)} | {
    "alias": "ALIAS",
    "candidates": "--y-pred or --y-score",
    "features": "--feature",
    "gates": "--gate",
    "labels": "--label",
    "level": "--confidence",
    "metrics": "--metric",
    "null_values": "--null-value",
    "slices": "--slice",
    "tags": "--tag",
    "y": "--target",
}
# A field in backticks. The user's own text, in quotes, is matched only to be passed over.
_FIELD = re.compile(r'`(\w+)`|"(?:[^"\\]|\\.)*"')
_HTTP_ADVICE = {
    "GET /models/{name}/aliases": "`scorefold models`",
    "GET /models": "`scorefold models`",
    "Send every feature, as null where": "Give every feature a column, empty where",
    " Send its bytes as the body.": "",
    " With curl, send it by --data-binary.": "",
    " Send it again.": "",
    "cv.assignments: is needed by `predefined`: one fold number a row.": (
        "--strategy: `predefined` is for HTTP only. Choose another."
    ),
    "is for /cv only": "is for `cv` and `compare` only",
    "Set `header` to true or false": "Add --header or --no-header",
    "set `header` to true": "add --header",
    "set `header` to false": "add --no-header",
}


def describe_failure(error: Exception) -> str | None:
    """None for an error that the user did not cause."""
    # Imported here so that --help answers at once.
    from pydantic import ValidationError

    match error:
        case ScorefoldError():
            return _in_terms_of_options(error.detail, error.loc)
        case ValidationError():
            loc, message = first_fault(error)
            return _in_terms_of_options(f"{API.location(loc)}: {message}", loc)
        case TyperException():
            return f"{error.format_message().removesuffix('.')}. See --help."
        case OSError():
            reason = error.strerror or error
            return f"{error.filename}: {reason}." if error.filename else f"{reason}."
        case UnicodeEncodeError():
            return "An argument holds bytes that are not text."
        case MemoryError():
            return "Out of memory."
    return None


def first_fault(error: "ValidationError") -> tuple[Location, str]:
    found = error.errors(include_url=False, include_input=False)[0]
    loc: Location = found["loc"]
    if found["type"] == "unknown_field":
        loc = (*loc, found["ctx"]["field"])
    return loc, f"{found['msg'].removeprefix('Value error, ')}."


def _option_at(loc: Location) -> str | None:
    fields = [step for step in loc if isinstance(step, str)]
    if not fields:
        return None
    if fields[0] in ("estimator", "estimators"):
        place = [f"#{step + 1}" for step in loc[1:2] if isinstance(step, int)]
        return " ".join(["--algorithm", *place, *(f for f in fields[1:] if f != "algorithm")])
    nested = fields[0] in ("cv", "confidence", "candidates")
    return _FLAGS.get(fields[-1] if nested else fields[0])


def _in_terms_of_options(detail: str, loc: Location) -> str:
    place = f"{API.location(loc)}: "
    if detail.startswith(place) and (option := _option_at(loc)):
        detail = f"{option}: {detail.removeprefix(place)}"
    for advice, ours in _HTTP_ADVICE.items():
        detail = detail.replace(advice, ours)

    def rename(found: re.Match[str]) -> str:
        # Where a message says `name`, it means a model's or an estimator's, not the option.
        return found[0] if found[1] == "name" else _FLAGS.get(found[1], found[0])

    # An estimator's options keep their names within --algorithm.
    return detail if detail.startswith("--algorithm") else _FIELD.sub(rename, detail)
