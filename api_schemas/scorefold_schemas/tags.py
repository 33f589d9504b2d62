"""Tags: the caller's own notes on a model."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

MOST_TAGS = 50
_KEY = re.compile(r"\w[\w./-]{0,99}")
_VALUE = re.compile(r"[^\x00-\x1f]{0,500}")


def at_most(limit: int) -> BeforeValidator:
    """Caps an object's entries before pydantic reports a fault in each of them."""

    def check(given: Any) -> Any:
        if isinstance(given, dict) and len(given) > limit:
            raise ValueError(f"Send at most {limit} entries")
        return given

    return BeforeValidator(check)


def _check_key(key: str) -> str:
    if not _KEY.fullmatch(key):
        raise ValueError(
            "A tag's key takes 1 to 100 letters, digits, `_`, `-`, `.` and `/`, and starts with "
            "none of the last three"
        )
    return key


def _check_value(value: str) -> str:
    if not _VALUE.fullmatch(value):
        raise ValueError("A tag's value takes up to 500 characters, and no control character")
    return value


def split_filter(text: str) -> tuple[str, str | None]:
    """`team:risk` is ("team", "risk"); `team` is ("team", None)."""
    key, colon, value = text.partition(":")
    return _check_key(key), _check_value(value) if colon else None


def _check_filter(text: str) -> str:
    split_filter(text)
    return text


Tags = Annotated[
    dict[Annotated[str, AfterValidator(_check_key)], Annotated[str, AfterValidator(_check_value)]],
    at_most(MOST_TAGS),
]
TagFilters = Annotated[
    list[Annotated[str, AfterValidator(_check_filter)]], Field(max_length=MOST_TAGS)
]
