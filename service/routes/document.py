"""What the OpenAPI document says that FastAPI cannot read from the routes."""

from typing import Any

from service.routes.access import Access, access_needed
from service.routes.problems import MEDIA_TYPE

# Declared as a route's `model`, errors would be documented as application/json.
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    422: {"description": "The request cannot be answered as it is.", **_PROBLEM},
    "default": {"description": "Any other error.", **_PROBLEM},
}
_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "One of SCOREFOLD_API_KEYS or SCOREFOLD_READ_ONLY_API_KEYS. "
    "A service without keys ignores it.",
}


def complete(document: dict[str, Any]) -> dict[str, Any]:
    document["components"]["securitySchemes"] = {"key": _KEY}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            _describe_access(operation, access_needed(method.upper(), path))
    return document


def _describe_access(operation: dict[str, Any], needed: Access) -> None:
    if needed is Access.OPEN:
        return
    operation["security"] = [{"key": []}]
    responses = operation["responses"]
    responses["401"] = {"description": "The key is missing or unknown.", **_PROBLEM}
    if needed is Access.WRITE:
        responses["403"] = {"description": "The key is read-only.", **_PROBLEM}
