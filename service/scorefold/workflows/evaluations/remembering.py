"""Answers that were worked out from runs' rows are kept, until the evaluation's runs change."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from typing import TypeVar

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.release import fingerprint

Answer = TypeVar("Answer", bound=BaseModel)


def stamp_of(*inputs: object) -> str:
    """`inputs` are all that an answer depends on, besides the code."""
    return blake2b(repr((inputs, fingerprint())).encode(), digest_size=16).hexdigest()


def remembered(
    name: str, stamp: str, schema: type[Answer], work_out: Callable[[], Answer], context: Context
) -> Answer:
    if (known := context.evaluations.cached(name, stamp)) is not None:
        return schema.model_validate_json(known)
    answer = work_out()
    # A full disk should not stop anyone from reading.
    with suppress(UnavailableError):
        context.evaluations.cache(name, stamp, answer.model_dump_json())
    return answer
