"""What pyarrow does not tell of Arrow's metadata, which is in FlatBuffers.

The slots are those of Message.fbs and File.fbs in Arrow's specification.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from scorefold.deferred import pa


@dataclass(frozen=True)
class Node:
    """A FlatBuffers table. One that points outside `data` raises `struct.error`."""

    data: Any
    start: int

    @classmethod
    def root(cls, data: Any, start: int = 0) -> Node:
        return cls(data, start + struct.unpack_from("<I", data, start)[0])

    def _number(self, form: str, at: int) -> int:
        return int(struct.unpack_from(form, self.data, at)[0])

    def place(self, slot: int) -> int:
        """Where a slot's value is, or 0 if it is empty."""
        slots, entry = self.start - self._number("<i", self.start), 4 + 2 * slot
        offset = self._number("<H", slots + entry) if entry < self._number("<H", slots) else 0
        return offset and self.start + offset

    def number(self, slot: int, form: str) -> int:
        return self._number(form, at) if (at := self.place(slot)) else 0

    def child(self, slot: int) -> Node:
        return Node.root(self.data, self.place(slot))

    def _items(self, slot: int, size: int) -> range:
        if not self.place(slot):
            return range(0)
        start = self.child(slot).start + 4
        return range(start, start + size * self._number("<I", start - 4), size)

    def structs(self, slot: int, form: str) -> Iterator[tuple[int, ...]]:
        places = self._items(slot, struct.calcsize(form))
        return (struct.unpack_from(form, self.data, at) for at in places)


def footer_of_file(data: Any) -> Node:
    end = len(data) - len(b"sizeARROW1")
    return Node.root(data, end - struct.unpack_from("<i", data, end)[0])


def rows_of(message: Any) -> int:
    return Node.root(memoryview(message.metadata)).child(2).number(0, "<q")


def inflated_columns(message: Any, kinds: Sequence[Any]) -> list[int]:
    """The bytes that each column of a batch says it inflates to. Empty if none is compressed."""
    batch = Node.root(memoryview(message.metadata)).child(2)
    if not batch.place(3):
        return []
    sizes, variadic = _inflated(batch, message.body), batch.structs(4, "<q")
    return [sum(islice(sizes, _count_buffers(kind, variadic))) for kind in kinds]


def inflated_dictionary(message: Any) -> int:
    batch = Node.root(memoryview(message.metadata)).child(2).child(1)
    return sum(_inflated(batch, message.body)) if batch.place(3) else 0


def _inflated(batch: Node, body: Any) -> Iterator[int]:
    for start, length in batch.structs(2, "<qq"):
        yield max(struct.unpack_from("<q", body, start)[0], 0) if length else 0


def _count_buffers(kind: Any, variadic: Iterator[tuple[int, ...]]) -> int:
    kind = getattr(kind, "storage_type", kind)
    # These have no bitmap for nulls, though Arrow counts a place for one.
    bare = pa.types.is_null(kind) or pa.types.is_union(kind) or pa.types.is_run_end_encoded(kind)
    own: int = (
        kind.num_buffers - bare + (next(variadic, (0,))[0] if kind.has_variadic_buffers else 0)
    )
    return own + sum(_count_buffers(kind.field(i).type, variadic) for i in range(kind.num_fields))
