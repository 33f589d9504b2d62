"""A request whose rows are a file, and whose options are the query."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field, ValidationError, create_model

from scorefold.errors import InvalidInputError, field_error
from scorefold.flat.options import flat_options, unflatten
from scorefold.operations import OnRows
from scorefold.run import Request
from scorefold.sources import Files, RowSource
from scorefold.web.upload import EXAMPLE_QUERIES
from scorefold.workflows.repeats import file_fingerprint
from scorefold_schemas.base import optional
from scorefold_schemas.files import ReadOptions

_ALIASES = ("alias", "validation_alias", "serialization_alias")
_FILE_NAME = optional("What the report calls the file.", max_length=1000)


def query_of(operation: OnRows[Any, Any], for_report: bool) -> type[ReadOptions]:
    """The reading options, and the request's flat options."""
    fields: dict[str, Any] = {}
    for name, option in flat_options(operation.request).items():
        field = option.field.asdict()
        # The one is `slice` in a query, and pydantic has a method named as the other.
        alias = {"slices": "slice", "validate": "validate"}.get(name)
        changed: dict[str, Any] = dict.fromkeys(_ALIASES, alias)
        changed["default"] = ... if option.is_needed else None
        if name in (examples := EXAMPLE_QUERIES[operation.path]):
            changed["examples"] = [examples[name]]
        described = Field(**field["attributes"] | changed)
        described.metadata = field["metadata"]
        fields[f"{name}_" if alias else name] = option.field.annotation, described
    if for_report:
        fields["file_name"] = str | None, _FILE_NAME
    return create_model("FileQuery", __base__=ReadOptions, **fields)


def query_values(query: BaseModel) -> dict[str, Any]:
    return {name.removesuffix("_"): value for name, value in query}


def read_file(
    schema: type[Request],
    path: Path,
    query: dict[str, Any],
    respond: Callable[[Request, RowSource, Callable[[], str]], Response],
) -> Response:
    """`respond` is given the request, its rows, and a way to tell a repeat of both."""
    options = ReadOptions(**{name: query[name] for name in ReadOptions.model_fields})
    name = query.get("file_name") or "(sent without a name)"
    try:
        try:
            request, roles = unflatten(schema, query)
        except ValidationError as error:
            raise field_error(error.errors()[0]) from None
        source = Files(path, options, name=name, roles=roles, labels_are_text=True)
        return respond(request, source, partial(file_fingerprint, path, options, request, roles))
    except InvalidInputError as error:
        # Its place is in the query or in the file, and not in a body.
        raise replace(error, loc=()) from None
