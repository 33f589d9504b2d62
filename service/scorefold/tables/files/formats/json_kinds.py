"""The kinds of value that each place in a JSON file has, and the Arrow type that holds them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from scorefold.deferred import pa
from scorefold.tables.files.formats.json_text import Fraction, Whole

# The keys that lead from a record to a value.
Keys = tuple[str, ...]

_KINDS = {
    type(None): "null",
    bool: "boolean",
    Whole: "integer",
    Fraction: "number",
    str: "text",
    dict: "object",
    list: "list",
}
_WORDS = {"text": "text", "boolean": "a boolean", "object": "an object", "list": "a list"}
_DEEPEST = 16
# An inner object with more keys is a mapping, such as one of tokens, and not a set of columns.
_MOST_INNER_KEYS = 100
_SURELY_SHORT = 18


def kind_of_value(value: Any) -> str:
    kind = _KINDS[type(value)]
    if kind == "integer" and len(value) > _SURELY_SHORT:
        return kind if len(value) <= 20 and -(2**63) <= int(value) < 2**63 else "long"
    return kind


def in_words(kind: str) -> str:
    """A kind's name in messages. Kinds that make one column have the same."""
    return _WORDS.get(kind, "a number")


@dataclass
class Shape:
    """What the values at one place are, with the `items` of lists and the `fields` of objects."""

    kinds: set[str] = field(default_factory=set)
    items: Shape | None = None
    fields: dict[str, Shape] = field(default_factory=dict)
    is_irregular: bool = False

    def learn(self, values: list[Any], depth: int = 0) -> None:
        self.kinds |= set(map(kind_of_value, values)) - {"null"}
        self.is_irregular |= depth > _DEEPEST
        if "list" in self.kinds and not self.is_irregular:
            self.items = self.items or Shape()
            lists = (value for value in values if type(value) is list)
            self.items.learn([item for each in lists for item in each], depth + 1)
        if "object" in self.kinds and not self.is_irregular:
            by_key = defaultdict(list)
            for key, item in (p for value in values if type(value) is dict for p in value.items()):
                by_key[key].append(item)
            self.is_irregular = depth > 0 and len(self.fields | by_key) > _MOST_INNER_KEYS
            for key, items in () if self.is_irregular else by_key.items():
                self.fields.setdefault(key, Shape()).learn(items, depth + 1)

    @property
    def is_mixed(self) -> bool:
        return len(set(map(in_words, self.kinds))) > 1

    def within(self) -> Iterator[Shape]:
        """This shape and all that it holds."""
        yield self
        for inner in filter(None, (self.items, *self.fields.values())):
            yield from inner.within()

    @property
    def _has_fields(self) -> bool:
        """Whether it holds regular objects, or lists of them."""
        if self.is_mixed or self.is_irregular:
            return False
        return bool(self.fields) if self.items is None else self.items._has_fields

    def untyped_keys(self) -> dict[str, bool]:
        """The keys that have no type wherever they occur, and whether all of those hold objects."""
        by_key = defaultdict(list)
        for key, shape in self._places():
            # To a pattern, a key starts at its last quotation mark.
            by_key[key.rpartition('"')[2]].append(shape)
        return {
            key: all(any("object" in inner.kinds for inner in each.within()) for each in shapes)
            for key, shapes in by_key.items()
            if not any(each._has_fields or each.arrow_type() is not None for each in shapes)
        }

    def _places(self) -> Iterator[tuple[str, Shape]]:
        if self._has_fields:
            yield from self.fields.items()
            for inner in filter(None, (self.items, *self.fields.values())):
                yield from inner._places()

    def arrow_type(self, nulled: Collection[str] = ()) -> Any:
        """None if no type holds them all. The `nulled` keys are taken to hold only null."""
        if self.is_mixed or self.is_irregular:
            return None
        if self.items is not None:
            item = self.items.arrow_type(nulled)
            return None if item is None else pa.list_(item)
        if "object" in self.kinds:
            types = {
                key: pa.null() if key in nulled else shape.arrow_type(nulled)
                for key, shape in self.fields.items()
            }
            return None if None in types.values() else pa.struct(types)
        if "number" in self.kinds:
            return pa.float64()
        # Integers too long to keep exactly are identifiers, as in a text file.
        if self.kinds & {"text", "long"}:
            return pa.string()
        return pa.int64() if "integer" in self.kinds else pa.bool_() if self.kinds else pa.null()

    def leaves(self, keys: Keys = ()) -> Iterator[tuple[Keys, Shape]]:
        """The fields of objects within objects, down to what is no regular object."""
        for key, shape in self.fields.items():
            if shape.fields and not (shape.is_mixed or shape.is_irregular):
                yield from shape.leaves((*keys, key))
            else:
                yield (*keys, key), shape
