"""All that reaches stdout and stderr passes here."""

import json
import os
import sys
from typing import TextIO

from scorefold.escaping import printable


def _write(stream: TextIO | None, text: str, encoding: str | None = None) -> None:
    if stream is None:
        return
    try:
        stream.buffer.write(text.encode(encoding or stream.encoding, "backslashreplace"))
        stream.buffer.flush()
    except OSError as error:
        # Or Python would try again, and complain, as it exits.
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), stream.fileno())
        # A reader that has seen enough, like `head`, must not change a gate's verdict.
        if not isinstance(error, BrokenPipeError):
            raise


def print_text(text: str) -> None:
    _write(sys.stdout, text)


def print_json(document: str) -> None:
    """Byte for byte, except that a terminal gets JSON's own escapes for what it would obey."""
    if sys.stdout is not None and sys.stdout.isatty():
        document = printable(document, json.dumps)
    _write(sys.stdout, f"{document}\n", "utf-8")


def complain(message: str) -> None:
    _write(sys.stderr, f"scorefold: {printable(message)}\n")
