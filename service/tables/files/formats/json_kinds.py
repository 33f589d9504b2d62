"""The kinds of value that each key of a JSON Lines file has, and the column that they make."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from service.deferred import pa, pc
from service.tables.files.formats.json_text import Fraction, Record, Whole

# A list's kind is "[" and then that of an item. So one list may be of several kinds.
Kinds = set[str]

STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_KINDS = {
    type(None): "null",
    bool: "boolean",
    Whole: "integer",
    Fraction: "number",
    str: "text",
    dict: "object",
    list: "list",
}
_SPACE = r"[ \t]*"
_WHOLE = "-?(?:0|[1-9][0-9]*)"
_SCALARS = {
    "null": "null|NaN",
    "boolean": "true|false",
    "integer": "-?(?:0|[1-9][0-9]{0,17}|[1-8][0-9]{18})",
    "long": _WHOLE,
    # A key that has had a fraction is of floats, whatever integers follow.
    "number": rf"{_WHOLE}(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|-?Infinity",
    "text": STRING,
}
# Past these, the pattern would be slower than Python's parser.
_MOST_KEYS = 2000
_MOST_LEVELS = 6
_SURELY_SHORT = 18


def kind_of_value(value: Any) -> str:
    kind = _KINDS[type(value)]
    if kind == "integer" and len(value) > _SURELY_SHORT:
        return kind if len(value) <= 20 and -(2**63) <= int(value) < 2**63 else "long"
    return kind


def learn(kinds: dict[str, Kinds], records: Iterable[Record]) -> None:
    for record in records:
        for key, value in record.items():
            if key not in kinds:
                kinds[key] = {"null"}
            if type(value) is list:
                kinds[key].update(f"[{kind}" for kind in {"null", *map(kind_of_value, value)})
            else:
                kinds[key].add(kind_of_value(value))


def matches(block: bytes, pattern: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(block, pa.large_binary()), pattern).as_py())


def holds_nothing_new(block: bytes, kinds: dict[str, Kinds]) -> bool:
    """Whether each line is an object of known keys and kinds. It is a native search."""
    if not 0 < len(kinds) <= _MOST_KEYS:
        return False
    keys: dict[str, list[str]] = {}
    for key, known in kinds.items():
        spellings = {json.dumps(key, ensure_ascii=escaped).encode() for escaped in (True, False)}
        for pattern in _patterns(known):
            keys.setdefault(pattern, []).extend(map(_literal, spellings))
    members = "|".join(_member("|".join(names), pattern) for pattern, names in keys.items())
    try:
        return matches(block, rf"^(?:(?:{_SPACE}{_series('{', members, '}')})?\n)*$")
    except pa.ArrowInvalid:
        # The keys are too long for one pattern.
        return False


def _literal(text: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in text)


def _member(key: str, value: str) -> str:
    return f"(?:{key}){_SPACE}:{_SPACE}(?:{value})"


def _series(opening: str, item: str, closing: str) -> str:
    return rf"\{opening}{_SPACE}(?:(?:{item}){_SPACE}(?:,{_SPACE}(?:{item}){_SPACE})*)?\{closing}"


def _contents() -> str:
    """Of a container that is passed over: its brackets must pair up, and its strings end."""
    pattern = flat = rf'{STRING}|[^"\[\]{{}}\n]'
    for _ in range(_MOST_LEVELS):
        pattern = rf"{flat}|[\[{{](?:{pattern})*[\]}}]"
    return f"(?:{pattern})*"


def _patterns(kinds: Kinds) -> list[str]:
    patterns = [_SCALARS[kind] for kind in sorted(kinds & _SCALARS.keys())]
    items = sorted(items_of(kinds))
    if is_nested(kinds):
        patterns.append(rf"\[{_contents()}\]")
    elif items:
        patterns.append(_series("[", "|".join(_SCALARS[kind] for kind in items), "]"))
    return [*patterns, rf"\{{{_contents()}\}}"] if "object" in kinds else patterns


def items_of(kinds: Kinds) -> Kinds:
    return {kind[1:] for kind in kinds if kind.startswith("[")}


def is_nested(kinds: Kinds) -> bool:
    return bool(kinds & {"[list", "[object"})


def in_words(kind: str) -> str:
    """Kinds that make one column have the same words."""
    words = {"text": "text", "boolean": "a boolean", "object": "an object", "list": "a list"}
    return "a list" if kind.startswith("[") else words.get(kind, "a number")


def is_mixed(kinds: Kinds) -> bool:
    return len(set(map(in_words, kinds - {"null"}))) > 1


def arrow_type(kinds: Kinds) -> Any:
    """None if they are mixed, or nested."""
    items = items_of(kinds)
    if is_mixed(kinds) or is_mixed(items) or is_nested(kinds):
        return None
    if items:
        return pa.list_(pa.null() if items == {"null"} else arrow_type(items))
    if "number" in kinds or kinds == {"null"}:
        return pa.float64()
    # Integers too long to keep exactly are identifiers, as in a text file.
    if kinds & {"text", "long"}:
        return pa.string()
    return pa.int64() if "integer" in kinds else pa.bool_()
