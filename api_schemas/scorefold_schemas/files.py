"""Files: how to read one, which of its columns to use, and stored datasets."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from scorefold_schemas.base import (
    Cell,
    Count,
    Label,
    Names,
    Request,
    Warnings,
    optional,
)
from scorefold_schemas.paging import PageQuery


def _check_column_type(entry: str) -> str:
    if not entry.endswith((":text", ":number")):
        raise ValueError("Write COLUMN:text or COLUMN:number")
    return entry


ColumnType = Annotated[str, AfterValidator(_check_column_type)]


class ReadOptions(Request):
    """Needed only where a file is ambiguous; the error then names the one to give."""

    # A query's values are all text.
    model_config = ConfigDict(strict=False)

    header: bool | None = optional("Whether the first row names the columns. Default: detected.")
    delimiter: str | None = optional("One character, `tab` or `space`. Default: detected.")
    decimal: Literal[".", ","] | None = optional("The decimal mark. Default: detected.")
    encoding: str | None = optional(
        "Such as `gb18030`. Default: Unicode if it is that, otherwise the likeliest code page."
    )
    null_values: Annotated[Names, Field(max_length=100)] | None = optional(
        "Text that means a missing value in every column. Among numbers, `NA` and `?` always do."
    )
    skip_rows: Annotated[Count, Field(ge=0, le=1_000_000)] | None = optional(
        "Lines above the table. Default: a title is detected."
    )
    sheet: str | None = optional("The xlsx sheet to read, if several hold data.")
    types: Annotated[list[ColumnType], Field(max_length=10_000, fail_fast=True)] | None = optional(
        "`COLUMN:text` keeps a column as written. `COLUMN:number` reads it as numbers, which may "
        "carry a currency or percent sign. Default: detected."
    )


class PreviewQuery(ReadOptions):
    y_true: str | None = optional("The column of true labels, to guess the rest from.")


class ColumnSummary(BaseModel):
    name: str = Field(description="From the header; without one, c0, c1, ...")
    type: str = Field(description="`integer`, `number`, `boolean`, `text` or `list`.")
    missing: Count = Field(description="Rows without a value.")


class ColumnPreview(ColumnSummary):
    examples: list[Cell] = Field(description="Up to 10 distinct values from the first rows.")


class GuessedRoles(BaseModel):
    """As `/metrics/file` takes them. Each is null where the file lacks it, or leaves it unsure."""

    y_true: str | None = Field(None, description="The column of true labels.")
    y_pred: str | None = Field(None, description="The column of predicted labels.")
    y_score: str | None = Field(None, description="The column of scores, for two classes.")
    y_proba: list[str] | None = Field(
        None, description="One column of probabilities a class, or one column of lists."
    )
    labels: list[Label] | None = Field(
        None, description="The classes of `y_proba`, in its order. Some may have no true row."
    )
    positive_label: Label = Field(None, description="The class that a high score stands for.")
    y_proba_are: str | None = optional("`logits`, if they are.")
    y_score_of: str | None = optional("`predicted`, if the score is that class's confidence.")


class ColumnChoices(BaseModel):
    """What to offer someone who corrects the guess."""

    classes: list[Label] = Field(description="Those of `roles.y_true`, sorted.")
    numbers: list[str] = Field(description="Columns of numbers, a few stray words allowed.")
    shares: list[str] = Field(description="Those of `numbers` that seem to lie within [0, 1].")
    lists: dict[str, Count] = Field(description="Columns of lists of numbers, and their length.")
    slices: list[str] = Field(description="Columns of few values, which are no ids.")
    named_after: dict[str, Label] = Field(description="The class in each of the `numbers`' names.")
    rivals: dict[str, list[str]] = Field(
        description="For a role that is null because several columns fit it, those columns."
    )


class FilePreview(BaseModel):
    rows: Count = Field(description="The number of rows.")
    columns: list[ColumnPreview] = Field(description="In the file's order.")
    roles: GuessedRoles = Field(description="What the columns seem to be for.")
    choices: ColumnChoices = Field(description="What else they could be for.")
    warnings: Warnings


class Dataset(BaseModel):
    """A stored table. It never changes."""

    id: str = Field(description="Refers to it in a request's `dataset`.")
    created_at: datetime = Field(description="When it was stored, in UTC.")
    rows: Count = Field(description="The number of rows.")
    columns: list[ColumnSummary] = Field(description="In the file's order.")
    warnings: Warnings
    url: str | None = optional(
        "The folder of a linked dataset. Its columns' `missing` are as the parts' footers count "
        "them, which leaves out NaN."
    )
    parts: Count | None = optional("The number of a linked dataset's files.")


class LinkRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"url": "s3://lake/scores/may"}]})

    url: str = Field(
        max_length=1000,
        description="A folder of Parquet files: `s3://bucket/prefix`, or a path on the server. It "
        "must lie under a prefix that the operator lists for the project.",
    )


class ContentQuery(Request):
    format: Literal["csv", "parquet"] | None = optional("Default: `csv`.")


class DatasetQuery(PageQuery):
    pass


class DatasetPage(BaseModel):
    items: list[Dataset] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
