"""Options that settle a doubt about the input."""

from typing import Annotated, Any

from pydantic import Field

from scorefold_schemas.base import Label, Names, Request, optional

Codes = Annotated[Names, Field(max_length=100)]


def as_is_option() -> Any:
    return optional(
        "Codes of doubts, such as `label_looks_missing`, where the input is meant as it is. Each "
        "is then a warning in place of a refusal."
    )


def ignore_labels_option() -> Any:
    return optional("Leave out the rows whose true label is one of these, such as -100.")


class Doubted(Request):
    as_is: Codes | None = as_is_option()


class DoubtedLabels(Doubted):
    ignore_labels: Annotated[list[Label], Field(min_length=1, max_length=1000)] | None = (
        ignore_labels_option()
    )
