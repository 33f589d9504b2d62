"""The one shape of every error (RFC 9457)."""

from typing import Any

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, optional


class FieldError(BaseModel):
    loc: list[Any] = Field(
        description="The path to the value, as names and indices.", examples=[["body", "y_pred", 1]]
    )
    msg: str = Field(description="What is wrong there.")


class Problem(BaseModel):
    """An error, sent as `application/problem+json`."""

    type: str = Field(description="A URI for the kind of error; it ends in `code`.")
    title: str = Field(description="The HTTP status in words.")
    status: Count = Field(description="The HTTP status.")
    detail: str = Field(description="The cause, and how to mend it.")
    code: str = Field(description="A stable name for the kind of error. The set may grow.")
    errors: list[FieldError] = Field(description="The values at fault, 20 at most.")
    job_path: str | None = optional(
        "If the work is too slow for a request, the route where it has more time as a job."
    )
