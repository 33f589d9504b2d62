"""A run as the command names it: `churn:v7`."""

import re

from scorefold.errors import InvalidInputError
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import NAME_PATTERN


def split_run(text: str, subject: str) -> tuple[str, str | None]:
    """The evaluation's name, and any version. `churn:` is refused, as `churn:$UNSET` gives it."""
    name, colon, version = text.partition(":")
    if not all(re.fullmatch(NAME_PATTERN, each) for each in ([name, version] if colon else [name])):
        remedy = "Write a name and a version, such as churn:v7, in letters, digits and _.+-"
        raise InvalidInputError(Code.INVALID_FIELD, f"is {show(text)}.", remedy, subject=subject)
    return name, version or None
