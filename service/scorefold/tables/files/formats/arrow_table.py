"""The columns of an Arrow IPC file or stream."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scorefold.deferred import pa
from scorefold.tables.files.cells import Array
from scorefold.tables.files.formats import arrow_metadata
from scorefold.tables.files.formats.plain import is_list, text_lengths
from scorefold.tables.files.sizes import Budget

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


class ArrowTable:
    def __init__(self, path: Path) -> None:
        with pa.memory_map(str(path)) as file:
            self._data = file.read_buffer()
        self._is_file = self._data[:6].to_pybytes() == b"ARROW1"
        # Cut between two batches, a stream would pass for a shorter one.
        if not self._is_file and self._data[-8:].to_pybytes() != _END_OF_STREAM:
            raise pa.ArrowInvalid("The stream has no end mark.")
        self.schema = self._open().schema
        messages = list(self._messages())
        self._batches = [each for each in messages if each.type == "record batch"]
        self._dictionaries = [each for each in messages if each.type == "dictionary"]
        self.n_rows = sum(map(arrow_metadata.rows_of, self._batches))

    def _open(self, places: Sequence[int] = ()) -> Any:
        options = pa.ipc.IpcReadOptions(included_fields=list(places), use_threads=False)
        opener = pa.ipc.open_file if self._is_file else pa.ipc.open_stream
        return opener(self._data, options=options)

    def _messages(self) -> Iterator[Any]:
        if not self._is_file:
            yield from pa.ipc.MessageReader.open_stream(self._data)
            return
        footer = arrow_metadata.footer_of_file(memoryview(self._data))
        for start, *_ in (*footer.structs(2, "<qqq"), *footer.structs(3, "<qqq")):
            yield pa.ipc.read_message(self._data[start:])

    def read(self, places: Sequence[int], budget: Budget) -> list[Array]:
        """The columns at `places`, which are in ascending order."""
        # pyarrow inflates every dictionary, whichever columns it is asked for.
        size = sum(map(arrow_metadata.inflated_dictionary, self._dictionaries))
        kinds = self.schema.types
        for batch in self._batches:
            if sizes := arrow_metadata.inflated_columns(batch, kinds):
                size += sum(sizes[place] for place in places)
        budget.foresee(size, len(places))
        table = self._open(places).read_all()
        table.validate()
        # Checking the text takes as long as reading it, however few bytes the views share.
        viewed = sum(_viewed_bytes(chunk) for column in table.columns for chunk in column.chunks)
        budget.foresee(viewed, len(places))
        return list(table.columns)


def _viewed_bytes(values: Array) -> int:
    if is_list(values.type):
        return _viewed_bytes(values.values)
    return int(text_lengths(values).sum()) if pa.types.is_string_view(values.type) else 0
