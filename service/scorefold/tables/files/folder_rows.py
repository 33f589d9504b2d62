"""A folder's rows in batches, as those of a stored dataset are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scorefold.deferred import pa
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.folder import Folder, Stretch
from scorefold.tables.files.source import Source

# A batch is within both.
_BATCH_ROWS, _BATCH_CELLS = 2**19, 2**22


def batch_of(stretch: Stretch, names: Sequence[str]) -> Source:
    # Without any column, a batch would not know its length.
    rows = stretch.read(names or stretch.schema.names[:1])
    return replace(stretch.source_of(rows), first_row=stretch.first_row)


class FolderRows:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        described = folder.whole.described()
        self.whole = replace(folder.whole.source(None), names=described.usable(described.names)[0])

    def stretches(self, names: Sequence[str], width: int = 0) -> list[Stretch]:
        """Stretches in which `names` have one type. The caller adds `width` cells to a row."""
        most = min(_BATCH_ROWS, _BATCH_CELLS // max(len(names) + width, 1))
        stretches, schema = self._folder.stretches(max(most, 1)), self._folder.whole.schema
        for field in map(schema.field, names):
            # One integer that is too long makes text of its whole column.
            if pa.types.is_uint64(field.type) or getattr(field.type, "scale", None) == 0:
                read = (batch_of(each, [field.name]).values(field.name) for each in stretches)
                if "text" in map(kind_of, read):
                    place = schema.get_field_index(field.name)
                    schema = schema.set(place, field.with_type(pa.large_string()))
        return [replace(each, schema=schema) for each in stretches]

    def batches(self, names: Sequence[str], width: int = 0) -> Iterator[Source]:
        """All rows in order. Only `names` can be read."""
        return (batch_of(each, names) for each in self.stretches(names, width))
