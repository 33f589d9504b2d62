"""The columns of a Parquet file."""

from __future__ import annotations

import io
import os
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from scorefold.deferred import pa, pc
from scorefold.tables.files.cells import Array
from scorefold.tables.files.formats.plain import times_as_text
from scorefold.tables.files.sizes import BYTES_A_CELL, Budget

_ARROW_SCHEMA = b"ARROW:schema"
_DICTIONARIES = {"PLAIN_DICTIONARY", "RLE_DICTIONARY"}
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_ROWS_OF_DELTAS = 1024
_BUFFER_BYTES = 2**16


class _WouldReadError(Exception):
    pass


class _NoData(io.RawIOBase):
    """A file of some size that cannot be read."""

    def __init__(self, size: int) -> None:
        self._size = size

    def readable(self) -> bool:
        return True

    def seek(self, *_: int) -> int:
        return self._size

    def read(self, *_: int) -> bytes:
        raise _WouldReadError


@dataclass(frozen=True)
class ParquetBatch:
    """Some rows of some columns, of a file that is trusted. `schema` has all its columns."""

    schema: Any
    rows: Any

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    def read_trusted(self, names: Sequence[str]) -> list[Array]:
        return [self.rows[name] for name in names]

    def read(self, places: Sequence[int], _budget: Budget) -> list[Array]:
        return self.read_trusted([self.schema.field(place).name for place in places])


class ParquetTable:
    def __init__(self, file: Any, metadata: Any = None) -> None:
        """`file` is pyarrow's or Python's, and stays open. `metadata` is its footer, if read."""
        self._file = file
        self._metadata = metadata
        reader = self._open()
        self._metadata, self.schema = reader.metadata, reader.schema_arrow
        self._groups = list(map(reader.metadata.row_group, range(reader.num_row_groups)))
        self.n_rows = sum(group.num_rows for group in self._groups)
        # Parquet numbers the leaves of nested columns, and not the columns.
        self._leaves: dict[str, list[int]] = {}
        for leaf, path in enumerate(reader.column_paths):
            self._leaves.setdefault(path[0], []).append(leaf)
        self._reader = reader

    @cached_property
    def _declared(self) -> dict[str, Any]:
        if declared := (self._metadata.metadata or {}).get(_ARROW_SCHEMA):
            schema = pa.ipc.read_schema(pa.py_buffer(b64decode(declared)))
            return dict(zip(schema.names, schema.types, strict=True))
        return {}

    def _open(self, int96: str = "us", dictionaries: Sequence[int] = (), buffer: int = 0) -> Any:
        from pyarrow.parquet import ParquetReader

        reader = ParquetReader()
        reader.open(
            self._file,
            metadata=self._metadata,
            buffer_size=buffer,
            pre_buffer=not buffer,
            read_dictionary=dictionaries,
            coerce_int96_timestamp_unit=int96,
            arrow_extensions_enabled=True,
        )
        return reader

    def read_trusted(self, names: Sequence[str]) -> list[Array]:
        """The named columns, neither measured nor converted."""
        leaves = [leaf for name in names for leaf in self._leaves[name]]
        return list(self._reader.read_all(leaves, use_threads=False).columns)

    def unpacked_bytes(self, names: Sequence[str]) -> int:
        """The columns' size unpacked, in a trusted file. Text that repeats counts once."""
        leaves = [leaf for name in names for leaf in self._leaves[name]]
        return sum(g.column(leaf).total_uncompressed_size for g in self._groups for leaf in leaves)

    def trusted_batches(self, names: Sequence[str], rows: int) -> Iterator[ParquetBatch]:
        """Batches, through a buffer that holds a page of each column and not its row group."""
        leaves = [leaf for name in names for leaf in self._leaves[name]]
        reader, groups = self._open(buffer=_BUFFER_BYTES), range(len(self._groups))
        for batch in reader.iter_batches(rows, groups, leaves, use_threads=False):
            # `pa.table` would cut a column's name at a NUL.
            yield ParquetBatch(self.schema, pa.Table.from_batches([batch]))

    def read(self, places: Sequence[int], budget: Budget) -> list[Array]:
        """The columns at `places`, which are in ascending order."""
        names = [self.schema.field(place).name for place in places]
        leaves = [leaf for name in names for leaf in self._leaves[name]]
        size, dictionaries, deltas = 0, set(), set()
        for leaf, chunk in self._chunks(leaves):
            size += max(chunk.total_uncompressed_size, chunk.num_values * BYTES_A_CELL, 0)
            if chunk.physical_type == "BYTE_ARRAY":
                dictionaries |= {leaf} if _DICTIONARIES & set(chunk.encodings) else set()
                deltas |= {leaf} if _DELTAS & set(chunk.encodings) else set()
        budget.foresee(size, len(leaves))
        # Repeated text stays a dictionary until it has been measured. Deltas cannot.
        dictionaries -= deltas
        reader = self._open(dictionaries=sorted(dictionaries))
        parts, size = [], 0
        for part in self._parts(reader, leaves, in_batches=bool(deltas)):
            parts.append(part)
            if deltas:
                budget.foresee(size := size + part.get_total_buffer_size(), 2 * len(leaves))
        columns = map(self._as_declared, names, pa.concat_tables(parts).columns)
        kept = (self._leaves[name][0] in dictionaries for name in names)
        return list(map(self._with_order, places, columns, kept))

    def _with_order(self, place: int, values: Array, has_dictionary: bool) -> Array:
        """Where the file has no dictionary, pyarrow makes one in the order of the rows."""
        if not getattr(self.schema.field(place).type, "ordered", False) or not values.chunks:
            return values
        rebuilt = partial(pa.DictionaryArray.from_arrays, ordered=has_dictionary, safe=False)
        return pa.chunked_array([rebuilt(each.indices, each.dictionary) for each in values.chunks])

    def null_counts(self) -> dict[str, int]:
        """The nulls of each column of single values for which every row group has a count."""
        plain = {self._leaves[f.name][0]: f.name for f in self.schema if not f.type.num_fields}
        counts = dict.fromkeys(plain, 0)
        for leaf, chunk in self._chunks(list(plain)):
            if leaf in counts and chunk.is_stats_set and chunk.statistics.has_null_count:
                counts[leaf] += chunk.statistics.null_count
            else:
                counts.pop(leaf, None)
        return {plain[leaf]: count for leaf, count in counts.items()}

    def _chunks(self, leaves: list[int]) -> Iterator[tuple[int, Any]]:
        """Each leaf's metadata in each row group.

        Asked for one that is damaged or encrypted, pyarrow aborts the process. Planning a read
        parses them all too, and raises. So a read is planned first, and stopped at its first byte.
        """
        from pyarrow.parquet import ParquetReader

        self._file.seek(0, os.SEEK_END)
        planner, no_data = ParquetReader(), pa.PythonFile(_NoData(self._file.tell()), "r")
        planner.open(no_data, metadata=self._metadata, pre_buffer=True)
        try:
            with suppress(_WouldReadError):
                planner.read_all(leaves, use_threads=False)
        finally:
            # It holds the error, which holds this frame: a cycle that the collector cannot see.
            del planner
        return ((leaf, group.column(leaf)) for group in self._groups for leaf in leaves)

    def _parts(self, reader: Any, leaves: list[int], *, in_batches: bool) -> Iterator[Any]:
        """Batches within row groups: across two, a list's items could not share a dictionary."""
        for group in range(len(self._groups)):
            if in_batches:
                batches = reader.iter_batches(_ROWS_OF_DELTAS, [group], leaves, use_threads=False)
                yield from map(pa.table, batches)
            else:
                yield reader.read_row_group(group, leaves, use_threads=False)

    def _as_declared(self, name: str, values: Array) -> Array:
        """The values in the type that the writer had, which pyarrow does not always give back."""
        if not pa.types.is_temporal(values.type):
            return values
        if self._declared.get(name) == pa.date64():
            return values.cast(pa.date64())
        leaf = self._leaves[name][0]
        if self._metadata.schema.column(leaf).physical_type == "INT96":
            declared = self._declared.get(name, pa.null())
            kind = declared if pa.types.is_timestamp(declared) else pa.timestamp("ns")
            return self._int96(values, leaf, kind)
        return values

    def _int96(self, microseconds: Array, leaf: int, kind: Any) -> Array:
        if kind.unit != "ns":
            return microseconds.cast(kind, safe=False)
        try:
            microseconds.cast(kind)
        except pa.ArrowInvalid:
            # Nanoseconds end in 2262. The other dates are written as in a file without such.
            text = times_as_text(microseconds.cast(pa.timestamp("us", kind.tz)))
            return pc.replace_substring_regex(text, r"\.\d{6}", r"\0000")
        return self._open("ns").read_all([leaf], use_threads=False).column(0).cast(kind)
