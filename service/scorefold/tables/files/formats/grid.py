"""The rows below a header, split into columns of text as those are needed."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from scorefold.deferred import pa
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array
from scorefold.tables.files.formats.layout import Record
from scorefold.tables.files.sizes import check_bytes, check_cells
from scorefold.tables.files.source import unreadable
from scorefold.wording import Words
from scorefold_schemas.codes import Code

# Gives the columns at some places, or None if the file is too irregular for it.
Native = Callable[[Sequence[int]], list[Array] | None]

_BATCH_CELLS = 200_000


class Grid:
    """A file's cells by column. `rows` rereads them slowly, with each line, naming any fault."""

    def __init__(
        self,
        rows: Callable[[], Iterator[Record]],
        width: int,
        settings: Settings,
        native: Native | None,
        *,
        pads_rows: bool,
    ) -> None:
        self._rows, self._width, self._settings = rows, width, settings
        self._native, self._pads_rows = native, pads_rows
        self._columns: dict[int, Array] = {}
        self._lines, self._unnumbered = array("q"), rows()

    def columns(self, places: Sequence[int]) -> list[Array]:
        if new := sorted(set(places) - self._columns.keys()):
            found = None if self._native is None else self._native(new)
            if found is None:
                self._native, found = None, self._split(new)
            self._columns.update(zip(new, found, strict=True))
            check_cells(len(found[0]) * len(self._columns), self._settings)
        return [self._columns[place] for place in places]

    def line_of(self, row: int) -> int:
        more = max(row + 1 - len(self._lines), 0)
        self._lines.extend(line for line, _ in islice(self._unnumbered, more))
        return self._lines[row]

    def _split(self, places: list[int]) -> list[Array]:
        rows, width, size = self._rows(), self._width, 0
        parts: list[list[Array]] = [[] for _ in places]
        lines = array("q")
        while True:
            # One flat list: a list kept for each row would keep the garbage collector busy.
            batch: list[str] = []
            for line, row in islice(rows, max(_BATCH_CELLS // width, 1)):
                batch += row if len(row) == width else self._fit(line, row)
                lines.append(line)
            if not batch:
                self._lines = lines
                return [pa.chunked_array(chunks, pa.large_string()) for chunks in parts]
            check_cells(len(lines) * len(places), self._settings)
            # A workbook stores a repeated text once, so its size says little about its cells'.
            size += sum(map(len, batch)) if self._pads_rows else 0
            check_bytes(size, self._settings, "The table's text")
            for chunks, place in zip(parts, places, strict=True):
                chunks.append(pa.array(batch[place::width], pa.large_string()))

    def _fit(self, line: int, cells: list[str]) -> list[str]:
        width = self._width
        if len(cells) < width and self._pads_rows:
            return cells + [""] * (width - len(cells))
        if len(cells) < width or "".join(cells[width:]).strip():
            raise unreadable(
                f"Line {line} has {len(cells)} values, but the table has {width} columns: it goes "
                f"wrong at column {min(len(cells), width) + 1}.",
                Words(
                    "Mend the line, or set {delimiter} or {skip_rows} if the table was misjudged."
                ),
                Code.RAGGED_ROWS,
            )
        return cells[:width]
