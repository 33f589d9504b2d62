"""Telling that a request repeats another, so that it stores nothing twice."""

from collections.abc import Callable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import invalid
from scorefold_schemas.codes import Code

Answer = TypeVar("Answer", bound=BaseModel)


def _given_fields(part: BaseModel) -> dict[str, Any]:
    return {name: value for name, value in part if value is not None}


def _fields_as_sent(part: BaseModel) -> dict[str, Any]:
    fields = type(part).model_fields
    return {fields[name].alias or name: value for name, value in _given_fields(part).items()}


def _dump(request: BaseModel, *options: Any) -> bytes:
    try:
        return orjson.dumps(request, *options)
    except orjson.JSONEncodeError:
        remedy = "Send labels and cells as plain values."
        raise invalid(Code.INVALID_FIELD, (), "is nested too deeply.", remedy) from None


def fingerprint(request: BaseModel, route: str = "") -> str:
    """The same whatever the spacing, the order of keys, and the options left out or null."""
    return sha256(route.encode() + _dump(request, _given_fields, orjson.OPT_SORT_KEYS)).hexdigest()


def as_sent(request: BaseModel) -> str:
    """JSON that validates to the same request. The order of keys is kept: it orders features."""
    return _dump(request, _fields_as_sent).decode()


def file_fingerprint(path: Path, options: BaseModel, *request: BaseModel) -> str:
    with path.open("rb") as file:
        digest = file_digest(file, "sha256")
    digest.update(b"dataset" + options.model_dump_json().encode())
    digest.update("".join(map(fingerprint, request)).encode())
    return digest.hexdigest()


def store_once(
    work: Callable[[Context], Answer],
    schema: type[Answer],
    key: str | None,
    identify: Callable[[], str],
    context: Context,
) -> Answer:
    """Does `work`, whose commit then holds the key too, unless the key has been answered.

    No lock is held while working, so a crash leaves no key stuck. Repeats that overlap may each
    work; the first to commit is stored, and all get its answer.
    """
    from scorefold.storage.idempotency import Attempt

    if key is None:
        return work(context)
    attempt = Attempt(key, identify())
    if (first := context.recall(attempt)) is not None:
        return schema.model_validate_json(first)
    return work(context.but(attempt=attempt))
