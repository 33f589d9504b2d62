"""Parquet and Arrow files, which carry their own types and keep each column apart."""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from scorefold.deferred import pa
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array, Cells, UnsupportedCells
from scorefold.tables.files.formats.arrow_table import ArrowTable
from scorefold.tables.files.formats.levels import dictionary_of, levels_of, ordered_by_pandas
from scorefold.tables.files.formats.parquet_table import ParquetBatch, ParquetTable
from scorefold.tables.files.formats.plain import UnsupportedError, to_plain, why_unsupported
from scorefold.tables.files.sizes import Budget, check_cells
from scorefold.tables.files.source import Source, unreadable
from scorefold.wording import Words
from scorefold_schemas.codes import Code

_FORMATS = {b"PAR1": "Parquet", b"ARROW1": "Arrow IPC", b"\xff\xff\xff\xff": "Arrow IPC"}
# Known by both ends, since text too may begin with these letters.
_UNSUPPORTED = {
    b"PARE": ("encrypted Parquet", "Write it without encryption."),
    b"FEA1": ("Feather version 1", "Write it as version 2, which is Arrow IPC."),
}
_LACKS_FEATURE = re.compile(r"not (yet )?implemented|not supported|not built|(en|de)crypt", re.I)
UNNAMED_INDEX = re.compile(r"__index_level_\d+__")

Table = ParquetTable | ParquetBatch | ArrowTable


def columnar_format(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(6)
        file.seek(max(path.stat().st_size - 4, 0))
        if start[:4] in _UNSUPPORTED and file.read() == start[:4]:
            what, remedy = _UNSUPPORTED[start[:4]]
            raise unreadable(f"The file is {what}, which is not supported.", remedy)
    return next((kind for magic, kind in _FORMATS.items() if start.startswith(magic)), None)


def read_columnar(path: Path, kind: str, settings: Settings) -> Source:
    what = f"The {kind} file"
    with refusing_damage(what):
        table = ParquetTable(pa.OSFile(str(path))) if kind == "Parquet" else ArrowTable(path)
        source = to_source(table, what, settings, is_whole=True)
    if not source.n_rows or not source.names:
        raise unreadable("The file holds no rows of plain values.", code=Code.EMPTY_INPUT)
    check_cells(source.n_rows, settings)
    return source


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    try:
        with _naming_features():
            yield
    except UnsupportedError as error:
        remedy = "Write it with the usual options, and cast any 128-bit integers to Int64 or text."
        raise unreadable(f"{what} cannot be read: {error}.", remedy) from None
    except MemoryError:
        raise
    except (
        *(pa.ArrowException, OSError, EOFError, struct.error),
        *(ValueError, LookupError, OverflowError, RecursionError),
    ) as error:
        # With a number, it is the system that failed; and with this name, an object store.
        if isinstance(error, OSError) and (error.errno or "AWS Error" in str(error)):
            raise
        raise unreadable(f"{what} is damaged or cut short.", Words("{send_binary}")) from None


@contextmanager
def _naming_features() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowNotImplementedError, OSError) as error:
        # The Parquet library reports all its faults as OSError.
        if isinstance(error, OSError) and not _LACKS_FEATURE.search(str(error)):
            raise
        feature = str(error).partition("\n")[0][:200].rstrip(".")
        raise UnsupportedError(f"it uses a feature that is not supported ({feature})") from None


def to_source(
    table: Table, what: str, settings: Settings | None, *, is_whole: bool = False
) -> Source:
    """Without `settings`, no limit applies. Only a table that `is_whole` shows all its levels."""
    if table.n_rows < 0:
        raise pa.ArrowInvalid("The number of rows is negative.")
    places = {name: place for place, name in enumerate(table.schema.names)}
    counts, budget = Counter(table.schema.names), Budget(settings, table.n_rows)
    ordered = ordered_by_pandas(table.schema) if is_whole else {}

    def reason(name: str) -> str | None:
        if counts[name] > 1:
            return f"{counts[name]:,} columns have that name"
        return why_unsupported(table.schema.field(places[name]))

    def read(names: Sequence[str]) -> list[Cells]:
        with refusing_damage(what):
            reasons = {name: reason(name) for name in names}
            wanted = sorted(places[name] for name in names if reasons[name] is None)
            budget.add_columns(len(wanted))
            found = dict(zip(wanted, _read(table, wanted, budget), strict=True))
            for place, cells in found.items():
                name = table.schema.field(place).name
                cells.levels = levels_of(name, cells, ordered) if is_whole else None
        return [UnsupportedCells(r) if (r := reasons[n]) else found[places[n]] for n in names]

    declared = _pandas_index(table.schema)
    index = tuple(name for name in places if name in declared or UNNAMED_INDEX.fullmatch(name))
    return Source(list(places), table.n_rows, read, index=index)


def _read(table: Table, places: list[int], budget: Budget) -> list[Cells]:
    if not places:
        return []
    try:
        with _naming_features():
            columns = table.read(places, budget)
    except UnsupportedError as error:
        if len(places) == 1:
            return [UnsupportedCells(str(error))]
        half = len(places) // 2
        return _read(table, places[:half], budget) + _read(table, places[half:], budget)
    # Each is let go as soon as it has been converted.
    columns.reverse()
    return [_to_cells(columns.pop(), budget) for _ in places]


def _to_cells(values: Array, budget: Budget) -> Cells:
    if pa.types.is_date64(values.type):
        # Writers put times of day in these, which the check below would call damage.
        values = pa.chunked_array([chunk.view(pa.timestamp("ms")) for chunk in values.chunks])
    # The readers trust the offsets, indices and text in a file. So does all that follows.
    values.validate(full=True)
    if len(values) != budget.rows:
        raise pa.ArrowInvalid("A column is not as long as the table.")
    try:
        cells = Cells(to_plain(values, budget))
    except UnsupportedError as error:
        return UnsupportedCells(str(error))
    cells.levels = dictionary_of(values)
    return cells


def _pandas_index(schema: Any) -> set[str]:
    """The columns of pandas' index. A range is described there too, but is no column."""
    with suppress(ValueError, LookupError, TypeError):
        described = orjson.loads(schema.metadata[b"pandas"])["index_columns"]
        return {name for name in described if isinstance(name, str)}
    return set()
