"""Putting a file's columns where a request's lists would be."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel

from api_schemas.compare import Candidate
from api_schemas.dataset_columns import CompareColumns, DatasetRef, TrainingColumns
from api_schemas.tables import FeatureRows
from service.errors import InvalidInputError, invalid
from service.tables.files.source import FileColumn, FileColumns, Source
from service.wording import API, Location, show

RequestType = TypeVar("RequestType", bound=BaseModel)

_FIELD_OF = {"target": "y"}
_ONE_COLUMN = ("target", "y_true", "y_pred", "y_score", "sample_weight", "groups")
_INLINE = (
    *("X", "records", "feature_names", "y"),
    *("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "candidates"),
)


def read_label(text: str, column: FileColumn) -> Any:
    """A label from a query or a command line, in the type that `column` has."""
    if column.type != "text" and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if column.type != "text" and re.fullmatch(r"[-+]?[0-9]{1,19}(\.0*)?", text):
        return int(text.partition(".")[0])
    return text


def _bind_named(source: Source, named: BaseModel, loc: Location) -> dict[str, Any]:
    bound: dict[str, Any] = {}
    for field, wanted in named:
        if wanted is None:
            continue
        if field in _ONE_COLUMN:
            bound[_FIELD_OF.get(field, field)] = source.column(wanted, (*loc, field))
        elif field in ("y_proba", "slices", "features"):
            if not wanted:
                raise invalid("empty_input", (*loc, field), "is empty. Name a column at least.")
            columns = [source.column(name, (*loc, field, i)) for i, name in enumerate(wanted)]
            if len({column.name for column in columns}) < len(columns):
                raise invalid("duplicate_feature", (*loc, field), "names a column twice.")
            by_name = dict(zip(wanted, columns, strict=True))
            bound[field] = by_name if field == "slices" else FileColumns(source, columns)
    return bound


def _align_labels(holders: list[tuple[dict[str, Any], str]]) -> None:
    """Where one column has 1, 2 and "other", the 1 and 2 of another are text too."""
    columns = [(holder, field) for holder, field in holders if field in holder]
    if {holder[field].type for holder, field in columns} == {"text", "integer"}:
        for holder, field in columns:
            holder[field] = replace(holder[field], as_text=True)


def _features(source: Source, bound: dict[str, Any], loc: Location) -> FileColumns:
    taken = {column.name for column in bound.values() if isinstance(column, FileColumn)}
    chosen: FileColumns | None = bound.pop("features", None)
    if chosen is None:
        return FileColumns(source, [FileColumn(source, n) for n in source.types if n not in taken])
    if bound["y"].name in {column.name for column in chosen.columns}:
        message = f"includes the target, {show(bound['y'].name)}. Leave it out."
        raise invalid("conflicting_fields", (*loc, "features"), message)
    return chosen


@contextmanager
def bind(
    request: RequestType, source: Source, named: DatasetRef, loc: Location = ("dataset",)
) -> Iterator[RequestType]:
    """`request` with the `named` columns as its rows. Errors in them name the line and column."""
    bound = _bind_named(source, named, loc)
    outputs = []
    if isinstance(named, CompareColumns):
        places = enumerate(named.candidates)
        outputs = [_bind_named(source, each, (*loc, "candidates", i)) for i, each in places]
    if hasattr(request, "positive_label"):
        _align_labels([(bound, "y_true"), *((holder, "y_pred") for holder in [bound, *outputs])])
    if isinstance(named, CompareColumns):
        bound["candidates"] = [
            Candidate(name=each.name, threshold=each.threshold).model_copy(update=columns)
            for each, columns in zip(named.candidates, outputs, strict=True)
        ]
    if isinstance(request, FeatureRows):
        bound["X"] = _features(source, bound, loc)
        if isinstance(named, TrainingColumns) and not hasattr(request, "groups"):
            bound.pop("groups", None)
    for field in (*bound, *_INLINE):
        if getattr(request, field, None) is not None:
            message = "cannot go with `dataset`, which stands in for it. Send one of them."
            raise invalid("conflicting_fields", (field,), message)
    if declared := getattr(request, "categorical", None):
        columns = (source.column(name, ("categorical", i)) for i, name in enumerate(declared))
        bound["categorical"] = [column.name for column in columns]
    filled = request.model_copy(update={**bound, "dataset": None})
    try:
        yield filled
    except InvalidInputError as error:
        raise _relocated(error, filled, source, loc) from None


def _relocated(error: InvalidInputError, request: Any, source: Source, loc: Location) -> Exception:
    """("y_pred", 5) becomes: Line 7, column "guess"."""
    found, steps = request, list(error.loc)
    while steps and not isinstance(found, FileColumn | FileColumns):
        step = steps.pop(0)
        if isinstance(found, BaseModel):
            found = getattr(found, str(step), None)
        elif isinstance(found, dict) or (isinstance(found, list) and step in range(len(found))):
            found = found.get(step) if isinstance(found, dict) else found[int(step)]
    if not isinstance(found, FileColumn | FileColumns):
        return error
    where = [source.place(steps[0])] if steps and isinstance(steps[0], int) else []
    if isinstance(found, FileColumn):
        where.append(f"column {show(found.name)}")
    elif len(steps) > 1:
        key = steps[1]
        where.append(f"column {show(found.columns[key].name if isinstance(key, int) else key)}")
    if not where and error.loc != ("X",):
        return InvalidInputError(error.code, error.detail, loc=loc)
    place = ", ".join(where) or "the table"
    message = error.detail.removeprefix(f"{API.location(error.loc)}: ")
    message = re.sub(r"^is null\b", "is empty", message)
    return InvalidInputError(error.code, f"{place[0].upper()}{place[1:]}: {message}", loc=loc)
