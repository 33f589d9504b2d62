"""All that reaches stdout and stderr passes here."""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable
from typing import TextIO

# Controls, invisible marks such as right-to-left overrides, surrogates and line separators.
_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
# Invisible too, but Persian words and emoji are spelled with them.
_JOINERS = "\u200c\u200d"


def _escape(text: str, spell: Callable[[str], str]) -> str:
    def replace(found: re.Match[str]) -> str:
        unsafe = unicodedata.category(found[0]) in _UNSAFE and found[0] not in _JOINERS
        return spell(found[0])[1:-1] if unsafe else found[0]

    return re.sub(r"[^ -~]", replace, text)


def printable(text: str) -> str:
    """On one line, with whatever a terminal would obey spelled out, as `\\x1b`."""
    return _escape(text, ascii)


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
        document = _escape(document, json.dumps)
    _write(sys.stdout, f"{document}\n", "utf-8")


def complain(message: str) -> None:
    _write(sys.stderr, f"scorefold: {printable(message)}\n")
