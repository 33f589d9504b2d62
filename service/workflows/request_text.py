"""A request as text: to store it, and to tell whether another repeats it."""

from hashlib import sha256
from typing import Any

import orjson
from pydantic import BaseModel

from service.errors import invalid


def _given_fields(part: BaseModel) -> dict[str, Any]:
    return {name: value for name, value in part if value is not None}


def _fields_as_sent(part: BaseModel) -> dict[str, Any]:
    fields = type(part).model_fields
    return {fields[name].alias or name: value for name, value in _given_fields(part).items()}


def _dump(request: BaseModel, *options: Any) -> bytes:
    try:
        return orjson.dumps(request, *options)
    except orjson.JSONEncodeError:
        message = "is nested too deeply. Send labels and cells as plain values."
        raise invalid("invalid_field", (), message) from None


def fingerprint(request: BaseModel, route: str = "") -> str:
    """The same whatever the spacing, the order of keys, and the options left out or null."""
    return sha256(route.encode() + _dump(request, _given_fields, orjson.OPT_SORT_KEYS)).hexdigest()


def as_sent(request: BaseModel) -> str:
    """JSON that validates to the same request. The order of keys is kept: it orders features."""
    return _dump(request, _fields_as_sent).decode()
