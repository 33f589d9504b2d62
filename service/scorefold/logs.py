"""Logs as one JSON object a line, with nothing that a caller sent."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

logger = logging.getLogger("scorefold")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def log(level: int, message: str, **fields: object) -> None:
    if logger.isEnabledFor(level):
        # `logger.log` would walk the stack for a line number, on every request.
        record = logging.LogRecord(logger.name, level, "", 0, message, None, None)
        record.fields = fields
        logger.handle(record)


class WorkerFaultError(Exception):
    """A bug that was met in another process. Its argument is the `trace` from there."""


def trace(error: BaseException) -> str:
    """Where it was raised, and its type. Its message is left out, as that may quote a row."""
    if isinstance(error, WorkerFaultError):
        return str(error)
    cause = "" if error.__cause__ is None else f"{trace(error.__cause__)}\n"
    return cause + "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def _message(record: logging.LogRecord) -> str:
    if record.name == "py.warnings":
        # Its place and category, without its text, which may quote a row.
        return ": ".join(record.getMessage().split(": ")[:2])
    return record.getMessage()


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": _message(record),
        }
        if (current := request_id.get()) is not None:
            line["request_id"] = current
        if record.exc_info and record.exc_info[1] is not None:
            line["trace"] = trace(record.exc_info[1])
        return orjson.dumps(line | getattr(record, "fields", {})).decode()


def log_config(level: str) -> dict[str, Any]:
    """The argument of `logging.config.dictConfig`. Libraries log warnings only."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.JsonFormatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"]},
        "loggers": {name: {"level": level.upper()} for name in (logger.name, "uvicorn.error")},
    }
