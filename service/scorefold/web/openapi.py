"""What the OpenAPI document says that FastAPI cannot read from the routes."""

from collections.abc import Iterable, Iterator
from typing import Any

from scorefold.operations import JOBS, OPERATIONS, ROLES, Access
from scorefold.storage.jobs import ERASE
from scorefold.web.problems import MEDIA_TYPE

# Declared as a route's `model`, errors would be documented as application/json.
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    422: {"description": "The request cannot be answered as it is.", **_PROBLEM},
    "default": {"description": "Any other error.", **_PROBLEM},
}
_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "A key from `scorefold keys create`, or one of SCOREFOLD_API_KEYS or "
    "SCOREFOLD_READ_ONLY_API_KEYS. A service without keys ignores it.",
}
_NULL = {"type": "null"}


def one_of(names: Iterable[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} or {last}"


def complete(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"key": _KEY}
    schemas = document["components"]["schemas"]
    answered: set[str] = set()
    kind = f"The plain route whose work it does: {one_of([*JOBS, ERASE])}."
    schemas["Job"]["properties"]["kind"]["description"] = kind
    _type_job_result(document)
    for operations in document["paths"].values():
        for operation in operations.values():
            if declared := OPERATIONS.get(operation["operationId"]):
                _describe_access(operation, declared.access)
            _collect_references(operation["responses"], schemas, answered)
            # A query or a header has no null: it is left out.
            for parameter in operation.get("parameters", []):
                _drop_null(parameter["schema"])
                # Swagger UI fills a field in from this, and not from its schema's `examples`.
                if parameter["required"] and (examples := parameter["schema"].get("examples")):
                    parameter["example"] = examples[0]
    for name, schema in schemas.items():
        for field in schema["properties"].values():
            # Untyped includes null. For the union, Go and Java get a type that does not exist.
            if {} in field.get("anyOf", []):
                _drop_null(field)
        if name in answered:
            _leave_room_to_grow(schema)
    return document


def _type_job_result(document: dict[str, Any]) -> None:
    """Lists a job result's types under `then`, which validators heed and generators skip.

    Of a bare `anyOf` they would make a union, in place of the map that programs already use.
    """
    fields = document["components"]["schemas"]["JobOutcome"]["properties"]
    types = [node for node in _objects(fields) if "$ref" in node]
    content = document["paths"]["/jobs/{id}/result"]["get"]["responses"]["200"]["content"]
    content["application/json"]["schema"] |= {"if": {"type": "object"}, "then": {"anyOf": types}}


def _describe_access(operation: dict[str, Any], needed: Access) -> None:
    if needed is Access.OPEN:
        return
    operation["security"] = [{"key": []}]
    responses = operation["responses"]
    responses["401"] = {"description": "The key is missing or unknown.", **_PROBLEM}
    if refused := [f"`{role}`" for role, access in ROLES.items() if needed not in access]:
        description = f"The key has the role {' or '.join(refused)}."
        responses["403"] = {"description": description, **_PROBLEM}


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _objects(child)


def _collect_references(value: Any, schemas: dict[str, Any], found: set[str]) -> None:
    for node in _objects(value):
        name = node.get("$ref", "").rpartition("/")[2]
        if name and name not in found:
            found.add(name)
            _collect_references(schemas[name], schemas, found)


def _drop_null(schema: dict[str, Any]) -> None:
    if _NULL in schema.get("anyOf", []):
        (other,) = (option for option in schema.pop("anyOf") if option != _NULL)
        schema.update(other)


def _leave_room_to_grow(schema: dict[str, Any]) -> None:
    """Lets a client read the fields and values of later releases. Requests stay as strict.

    One type serves both ways, so that an answer's `estimator`, or an export, can be sent back.
    """
    schema.pop("additionalProperties", None)
    for field in schema["properties"].values():
        for node in _objects(field):
            if values := node.pop("enum", None):
                node["x-extensible-enum"] = values
                listed = ", ".join(f"`{value}`" for value in values)
                field["description"] += f" One of {listed}. The set may grow."
