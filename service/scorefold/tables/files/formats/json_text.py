"""JSON as text: whether a file is any, and its records, one a line, with numbers as written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.deferred import pa, pc
from scorefold.errors import InvalidInputError
from scorefold.tables.files.source import unreadable
from scorefold.wording import show, show_some

Record = dict[str, Any]

AS_ROWS = (
    "Send an object for each row, one a line or all in an array, as pandas' "
    'to_json(orient="records") does.'
)
_FIRST_BLOCK = 2**14
_BLOCK = 2**22
_LARGEST_LOOKED_AT = 2**24
# No row of a CSV file passes for JSON for this many characters.
_CONVINCING = 1000
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_SCALAR = rf"{_STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|NaN|-?Infinity"
# A pattern grows fivefold with each level.
_DEEPEST_MATCHED = 3


class Whole(str):
    __slots__ = ()


class Fraction(str):
    __slots__ = ()


_CONSTANTS = {"NaN": None, "Infinity": Fraction("Infinity"), "-Infinity": Fraction("-Infinity")}
_DECODER = json.JSONDecoder(parse_float=Fraction, parse_int=Whole, parse_constant=_CONSTANTS.get)


def is_json(head: str) -> bool:
    """Whether the first lines are JSON. A CSV file may start with [id] or [0.2 0.8]."""
    head = head.strip()
    if not head.startswith("[") or head.startswith(("[{", "[\n")):
        return head.startswith(("{", "["))
    try:
        first, end = _DECODER.raw_decode(head)
    except json.JSONDecodeError as error:
        return error.pos >= min(len(head), _CONVINCING) or bool(re.match(r'\[\s*\{\s*"', head))
    except RecursionError:
        return True
    return end == len(head) or (head[end] == "\n" and len(first) > 1)


def blocks(path: Path) -> Iterator[bytes]:
    """Blocks of whole lines. The first is small: it shows what the others are like."""
    with path.open("rb") as file:
        size = _FIRST_BLOCK
        while block := file.read(size) + file.readline():
            yield block if block.endswith(b"\n") else block + b"\n"
            size = _BLOCK


def _without_escapes(text: bytes) -> bytes:
    """The text with escapes masked, so that every quotation mark opens or closes a string."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text


def _among(text: bytes, chosen: bytes) -> Bools:
    return np.frombuffer(text.translate(bytes(byte in chosen for byte in range(256))), np.bool_)


def with_quoted_numbers(block: bytes) -> bytes:
    """The block with its numbers in quotes, so that a native reader gives them as written."""
    plain = _without_escapes(block).replace(b"true", b"____").replace(b"false", b"_____")
    is_digit = _among(plain.replace(b"Infinity", b"0" * 8), b"0123456789+-.eE")
    in_number = is_digit & ~np.logical_xor.accumulate(_among(plain, b'"'))
    edges = np.flatnonzero(np.diff(in_number, prepend=False))
    return np.insert(np.frombuffer(block, np.uint8), edges, ord('"')).tobytes()


def _value_pattern(depth: int, *, with_objects: bool) -> str:
    if not depth:
        return f"(?:{_SCALAR})"
    item = rf"[ \t]*{_value_pattern(depth - 1, with_objects=with_objects)}[ \t]*"
    pair = rf"[ \t]*{_STRING}[ \t]*:{item}"
    objects = rf"|\{{(?:{pair}(?:,{pair})*|[ \t]*)\}}" if with_objects else ""
    return rf"(?:{_SCALAR}|\[(?:{item}(?:,{item})*|[ \t]*)\]{objects})"


def with_nulls(block: bytes, keys: Mapping[str, bool]) -> bytes:
    """Null for these keys' valid, shallow values. Each key says whether objects are among those."""
    for key, with_objects in keys.items():
        # What follows a string's closing mark is no letter, so this can only match as a key.
        if re.fullmatch(r"\w[\w -]*", key):
            value = _value_pattern(_DEEPEST_MATCHED, with_objects=with_objects)
            pattern, text = rf'"{key}"[ \t]*:[ \t]*{value}', pa.scalar(block, pa.large_binary())
            block = pc.replace_substring_regex(text, pattern, f'"{key}":null').as_py()
    return block


def last_bytes(block: bytes) -> Any:
    """Of each line, before its end. numpy finds them several times sooner than `bytes.count`."""
    text = np.frombuffer(block, np.uint8)
    return text[np.flatnonzero(text == ord("\n")) - 1]


class _Nesting:
    """Follows brackets and strings through the consecutive pieces of a text."""

    def __init__(self) -> None:
        self._depth, self._quoted, self._escape = 0, False, b""

    def marks(self, piece: bytes) -> tuple[Ints, Any, Ints]:
        """The brackets and commas outside strings: their places, bytes, and the depth after."""
        plain = _without_escapes(self._escape + piece)
        plain, self._escape = plain[len(self._escape) :], b"\\" * plain.endswith(b"\\")
        places = np.flatnonzero(_among(plain, b'"[]{},'))
        marks = np.frombuffer(plain, np.uint8)[places]
        is_quote = marks == ord('"')
        outside = (np.logical_xor.accumulate(is_quote) == self._quoted) & ~is_quote
        places, marks = places[outside], marks[outside]
        steps = np.zeros(256, np.int8)
        steps[list(b"[{")], steps[list(b"]}")] = 1, -1
        depths = self._depth + np.cumsum(steps[marks], dtype=np.int64)
        self._quoted ^= bool(is_quote.sum() % 2)
        self._depth = int(depths[-1]) if len(depths) else self._depth
        return places, marks, depths


def array_to_lines(path: Path, lines: Path) -> None:
    """Writes each item of the file's array on a line."""
    nesting = _Nesting()
    with path.open("rb") as source, lines.open("wb") as target:
        while piece := source.read(_BLOCK):
            places, marks, depths = nesting.marks(piece)
            # Like a line's end, a tab is a space between values and a fault inside a string.
            text = np.frombuffer(piece.replace(b"\n", b"\t"), np.uint8).copy()
            text[places[(depths == 1) & ((marks == ord(",")) | (marks == ord("[")))]] = ord("\n")
            if not len(ends := places[depths == 0]):
                target.write(text.data)
                continue
            target.write(text[: ends[0]].tobytes().rstrip())
            if (piece[ends[0] :] + source.read()).strip() != b"]":
                cause = "The file is not one JSON array: it has several, or a stray bracket."
                raise unreadable(cause, AS_ROWS)
            return
    cause = "The JSON array is never closed."
    raise unreadable(cause, "Send the whole file, and check its brackets and quotation marks.")


def parse(block: bytes, unit: str = "Line", first: int = 1) -> list[Record]:
    """The block's records. A fault is named by `unit`, with lines counted from `first`."""
    records = []
    for number, text in enumerate(block.decode().split("\n"), first):
        if not text or text.isspace():
            continue
        try:
            record = _DECODER.decode(text)
        except RecursionError:
            raise unreadable(f"{unit} {number} is nested too deeply.", AS_ROWS) from None
        except json.JSONDecodeError as error:
            place = f"Line {number}, column {error.colno}" if unit == "Line" else f"Row {number}"
            cause = f"{place} is not valid JSON ({error.msg.removesuffix(' at')})."
            where = "on each line" if unit == "Line" else "between commas"
            remedy = f"Put one whole object {where}, with null for a missing value."
            raise unreadable(cause, remedy) from None
        if not isinstance(record, dict):
            raise _no_object(record, unit, number)
        records.append(record)
    return records


def _no_object(value: Any, unit: str, number: int) -> InvalidInputError:
    if unit == "Row" and number == 1:
        items = "arrays" if isinstance(value, list) else "plain values"
        return unreadable(f"The file is a JSON array of {items}, which names no columns.", AS_ROWS)
    shown = str(value) if isinstance(value, Whole | Fraction) else "an array"
    if not isinstance(value, Whole | Fraction | list):
        shown = show(value)
    return unreadable(f"{unit} {number} is {shown}, and no JSON object.", AS_ROWS)


def refuse_one_object(path: Path) -> None:
    """Refuses a whole table in one object, or an object that is spread over several lines."""
    with path.open(encoding="utf-8") as file:
        lines = (line for line in file if not line.isspace())
        text, second = next(lines), next(lines, "")
        is_spread = bool(second) and (text.strip() == "{" or second.lstrip().startswith('"'))
        if second and not is_spread:
            return
        text += second + file.read(_LARGEST_LOOKED_AT)
    with suppress(json.JSONDecodeError, RecursionError):
        if shape := _table_shape(_DECODER.decode(text)):
            remedy = f"{AS_ROWS} If it is a single row, put it between [ and ]."
            raise unreadable(f"The file is one JSON object {shape}.", remedy)
    if is_spread and not text.partition("\n")[0].rstrip().endswith("}"):
        raise unreadable("The file starts with a JSON object that spans several lines.", AS_ROWS)


def _table_shape(record: Record) -> str | None:
    if not all(isinstance(value, list | dict) for value in record.values()):
        return None
    for key, value in record.items():
        if isinstance(value, list) and value and isinstance(value[0], list | dict):
            return f"that has its rows under {show(key)}"
    lengths = set(map(len, record.values()))
    is_table = len(record) > 1 and len(lengths) == 1 and min(lengths) > 1
    return f"of columns: {show_some(list(record))}" if is_table else None
