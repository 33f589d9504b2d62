"""Base classes and named types that every resource shares."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import cache, partial
from operator import is_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, WrapValidator, model_validator
from pydantic_core import PydanticCustomError

# Without a format, generated Go and Java clients use 32 bits.
Double = Annotated[float, Field(json_schema_extra={"format": "double"})]
Count = Annotated[int, Field(json_schema_extra={"format": "int64"})]
Seed = Annotated[Count, Field(ge=0, lt=2**32)]

# Untyped in OpenAPI on purpose: generated clients fail to compile a union, or turn 1 into true.
Label = Any
Cell = Any

# Long columns are typed in OpenAPI but checked in scorefold.tables, once a column rather than
# once a value.
Number = Annotated[Any, WithJsonSchema({"type": "number", "format": "double"})]
WholeNumber = Annotated[Any, WithJsonSchema({"type": "integer", "format": "int64"})]
NumberRow = Annotated[
    Any, WithJsonSchema({"type": "array", "items": {"type": "number", "format": "double"}})
]
Names = Annotated[list[str], Field(fail_fast=True)]

Scores = dict[str, Double | None]


def _keep_list(given: Any, validate: Callable[[Any], Any]) -> Any:
    return given if type(given) is list else validate(given)


# Pydantic would copy these lists, which takes as long as converting them does.
LabelList = Annotated[list[Label], WrapValidator(_keep_list)]
NumberList = Annotated[list[Number], WrapValidator(_keep_list)]


_is_none = partial(is_, None)


def optional(description: str, **constraints: Any) -> Any:
    """A field that may be absent, and is then left out of answers.

    The real default belongs in the description: generated clients send a schema's defaults,
    and an option without effect is refused.
    """
    return Field(default=None, description=description, exclude_if=_is_none, **constraints)


Missing = Literal["refuse", "drop"]


def missing_option() -> Any:
    return optional(
        "`drop` leaves out the rows that lack their truth or a prediction, with the warning "
        "`rows_dropped`. Default: `refuse`."
    )


@cache
def field_names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


def intended(name: str, known: Collection[str]) -> str | None:
    """The known name of which `name` is a slip of spelling.

    Short names that differ in a letter, and names that differ in a digit, mean different things.
    """

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    def outline(text: str) -> list[str]:
        return [text[:1], *filter(str.isdigit, text)]

    given = letters(name[:60])
    alike = {form: each for each in known if outline(form := letters(each)) == outline(given)}
    if given in alike or len(given) < 4:
        return alike.get(given)
    swapped = [form for form in alike if sorted(form) == sorted(given)]
    # Each word cut short, as in pos_label.
    stems = re.compile("[a-z]*_".join(map(re.escape, name[:60].split("_"))) + "[a-z]*")
    longer = [form for form, each in alike.items() if stems.fullmatch(each)]
    found = swapped or get_close_matches(given, alike, n=1, cutoff=0.8) or sorted(longer)
    return alike[found[0]] if found else None


class Request(BaseModel):
    """What a caller sends: strictly typed, with no unknown fields."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_first_unknown_field(cls, given: Any) -> Any:
        # Pydantic would report every unknown key, however many, and suggest nothing.
        known = field_names(cls)
        if not isinstance(given, dict) or known.issuperset(given):
            return given
        unknown = next(str(key)[:60] for key in given if key not in known)
        nearest = intended(unknown, known)
        raise PydanticCustomError(
            "unknown_field",
            "Unknown field" + (". The nearest known one is `{nearest}`" if nearest else ""),
            {"nearest": nearest, "field": unknown},
        )


class Weighted(BaseModel):
    """An answer whose rows may have had weights."""

    weighted: bool | None = optional(
        "True if the rows have unequal weights. Each mean and share is then by weight, not by row."
    )

    def mark_weighted(self) -> None:
        """This answer, and those within it."""
        self.weighted = True
        for value in vars(self).values():
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, Weighted):
                    break
                part.mark_weighted()


class Notice(BaseModel):
    """Something to know before trusting an answer."""

    code: str = Field(description="A stable name for the kind of warning. The set may grow.")
    message: str = Field(description="What happened, and what to do about it.")
    metric: str | None = optional("The score concerned.")
    label: Label = optional("The class concerned.")
    feature: str | None = optional("The feature concerned.")


Warnings = Annotated[
    list[Notice], Field(description="Why a score is null, and anything else that needs a look.")
]
