"""Rows of text cells, from a delimited file or a sheet, to a table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from math import isclose

from scorefold.deferred import pc
from scorefold.errors import InvalidInputError
from scorefold.notices import Worded
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array, Cells, first_row, kind_of
from scorefold.tables.files.formats.grid import Grid
from scorefold.tables.files.formats.layout import Layout, Record, find_layout, is_value
from scorefold.tables.files.sizes import check_columns
from scorefold.tables.files.source import Source, ambiguous, plain_name, unreadable
from scorefold.tables.files.text_cells import TextCells
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions

# Takes the first row of data, the table's width, and places. See `grid.Native`.
NativeReader = Callable[[Record, int, Sequence[int]], list[Array] | None]

_HEAD = 200
_TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计")
# These may well be classes or names, so their row must also hold a column's sum or mean.
_SUMMARIES = (
    "mean",
    "average",
    "avg",
    "overall",
    "all",
    "summe",
    "gesamt",
    "итого",
    "平均",
    "合計",
)
# What pandas calls its own index, once that has been saved without a name and read again.
_SAVED_INDEX = "Unnamed: 0"


def read_records(
    records: Callable[[], Iterator[Record]],
    options: ReadOptions,
    settings: Settings,
    wanted: Sequence[str],
    *,
    point_is_likely: bool,
    pads_rows: bool = False,
    native: NativeReader | None = None,
    cells_type: type[TextCells] = TextCells,
    check: Callable[[int, int], None] = lambda place, first_line: None,
) -> Source:
    """A table of text records as a source.

    `pads_rows` for a sheet, whose rows end at their last value, and are read only once. The
    `wanted` columns help to find the header. They are split at once, or else all are. `check` may
    refuse a column when it is used, given its place and the table's first line.
    """

    def filled(first: int = 0) -> Iterator[Record]:
        skipped = options.skip_rows or 0
        kept = (
            record for record in records() if record[0] > skipped and "".join(record[1]).strip()
        )
        yield from islice(kept, first, None)

    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(filled(), _HEAD)]
    if not head:
        raise unreadable("The file holds no rows.", code=Code.EMPTY_INPUT)
    widest = max(len(cells) for _, cells in head)
    check_columns(widest, settings)
    if pads_rows:
        head = [(line, cells + [""] * (widest - len(cells))) for line, cells in head]
    layout = find_layout(head, options, wanted)
    if not (body := head[layout.first :]):
        remedy = Words("If its one line is data, {without_header}.")
        raise unreadable("The file has a header but no rows.", remedy, Code.EMPTY_INPUT)
    quick = native and partial(native, body[0], layout.width)
    grid = Grid(partial(filled, layout.first), layout.width, settings, quick, pads_rows=pads_rows)
    first_line = head[len(layout.titles)][0]
    table = _Table(
        grid, layout, options, point_is_likely, cells_type, lambda place: check(place, first_line)
    )
    table.load_first(body, () if pads_rows else wanted)
    return table.source()


class _Table:
    def __init__(
        self,
        grid: Grid,
        layout: Layout,
        options: ReadOptions,
        point_is_likely: bool,
        cells_type: type[TextCells],
        check: Callable[[int], None],
    ) -> None:
        self._grid, self._layout, self._options = grid, layout, options
        self._point_is_likely, self._cells_type, self._check = point_is_likely, cells_type, check
        self._given = layout.header or [""] * layout.width
        self._places: dict[str, int] = {}
        self._repeated: set[str] = set()
        self._first: list[str] = []
        self._kept: list[int] = []
        self._shown_marks = cache(self._find_shown_marks)

    def load_first(self, body: list[Record], wanted: Sequence[str]) -> None:
        """Names the columns. One with neither a name nor a value is a stray delimiter's trace."""
        given, nulls = self._given, {"", *(self._options.null_values or ())}
        used = {p for _, cells in body for p, cell in enumerate(cells) if cell not in nulls}
        doubtful = [p for p, name in enumerate(given) if not name and p not in used]
        plain, sure = set(map(plain_name, wanted)), sorted(set(range(len(given))) - set(doubtful))
        first = [
            place
            for order, place in enumerate(sure)
            if not order or not plain or plain_name(given[place] or f"c{order}") in plain
        ]
        columns = self._grid.columns([*doubtful, *first])
        empty = {p for p, raw in zip(doubtful, columns, strict=False) if self._is_empty(raw)}
        kept = [place for place in range(len(given)) if place not in empty]
        if not kept:
            raise unreadable("The file holds no values.", code=Code.EMPTY_INPUT)
        names = [given[place] or f"c{order}" for order, place in enumerate(kept)]
        self._places = dict(zip(names, kept, strict=True))
        self._repeated = {name for name, count in Counter(names).items() if count > 1}
        split = set(first)
        self._first = [name for name, place in self._places.items() if place in split]
        self._kept = kept

    def _is_empty(self, raw: Array) -> bool:
        return bool(self._cells(raw).written.null_count == len(raw))

    def _cells(self, raw: Array) -> TextCells:
        return self._cells_type(
            raw,
            self._shown_marks,
            decimal=self._options.decimal,
            point_is_likely=self._point_is_likely,
            null_values=self._options.null_values or (),
        )

    def _find_shown_marks(self) -> set[str]:
        marks = (self._cells(raw).marks() for raw in self._grid.columns(self._kept))
        return {each[0] for each in marks if len(each) == 1}

    def _raw(self, names: Sequence[str]) -> list[Array]:
        return self._grid.columns([self._places[name] for name in names])

    def _read(self, names: Sequence[str]) -> list[Cells]:
        if repeated := self._repeated.intersection(names):
            remedy = Words("Rename one, or {without_header} if that line is data.")
            raise ambiguous(f"The header names two columns {show(min(repeated))}.", remedy)
        for name in names:
            self._check(self._places[name])
        return list(map(self._cells, self._raw(names)))

    def source(self) -> Source:
        names, titles = list(self._places), self._layout.titles
        (leading,) = self._grid.columns(self._kept[:1])
        self._refuse_a_last_row_that_is_not_data(leading)
        warnings, index = [], []
        if self._layout.header:
            self._refuse_a_repeated_header()
            unnamed = [name for name, place in self._places.items() if not self._given[place]]
            index = [name for name in names[:1] if name in unnamed or name == _SAVED_INDEX]
            warnings = [_unnamed(name, names.index(name)) for name in unnamed]
        if titles:
            words = Words(
                "Lines above the table were skipped as a title: {listed}. Set {skip_rows} if that "
                "is wrong.",
                listed=show_some([line for line, _ in titles]),
            )
            warnings.append(Worded(Code.SKIPPED_LINES, words))
        line_of = self._grid.line_of
        return Source(names, len(leading), self._read, line_of, tuple(warnings), tuple(index))

    def _refuse_a_last_row_that_is_not_data(self, leading: Array) -> None:
        word = leading[-1].as_py().strip()
        says_total = plain_name(word).rstrip(":") in (*_TOTALS, *_SUMMARIES)
        loaded = (raw[-1].as_py().strip() for raw in self._raw(self._first) if raw is not leading)
        if not (says_total or (any(map(str.isalpha, word)) and not any(loaded))):
            return
        if first_row(pc.equal(pc.utf8_trim_whitespace(leading), word)) != len(leading) - 1:
            return
        others = [self._cells(raw) for raw in self._grid.columns(self._kept)[1:]]
        last = [cells.written[-1].as_py() for cells in others]
        is_total = says_total and _are_totals(word, last, others)
        is_note = len(last) > 1 and not any(last) and not _is_next_id(word, leading)
        if is_total or is_note:
            what = "a row of totals" if is_total else "a note"
            cause = (
                f"Line {self._grid.line_of(len(leading) - 1)} looks like {what} below the table."
            )
            raise ambiguous(cause, "Remove it; or if it is data, move it up.")

    def _refuse_a_repeated_header(self) -> None:
        def repeats(names: Sequence[str]) -> int | None:
            """The first row that repeats the header.

            Stops at a column that never holds its name.
            """
            found = None
            for name in names:
                (raw,) = self._raw([name])
                alike = pc.equal(pc.utf8_trim_whitespace(raw), name)
                found = alike if found is None else pc.and_(found, alike)
                if first_row(found) is None:
                    return None
            return None if found is None else first_row(found)

        named = [name for name, place in self._places.items() if self._given[place]]
        loaded = set(self._first)
        if (row := repeats(sorted(named, key=lambda name: name not in loaded)[:10])) is not None:
            remedy = Words("Remove it, or {without_header} if both are data.")
            raise ambiguous(f"Line {self._grid.line_of(row)} repeats the header.", remedy)


def _is_next_id(word: str, leading: Array) -> bool:
    """Whether it follows the id above, as img_10.png does img_9.png. Its bare row is then data."""
    if len(leading) < 2 or not re.fullmatch(r"\S*\d\S*", word):
        return False
    above: str = leading[-2].as_py().strip()
    return len(word) == len(above) or re.split(r"\d+", word) == re.split(r"\d+", above)


def _are_totals(word: str, last: list[str | None], columns: list[TextCells]) -> bool:
    """Whether the last row holds totals, and is not of a class that happens to be called so."""
    for cells in columns:
        try:
            values = cells.values
        except InvalidInputError:
            continue
        if kind_of(values) in ("integer", "number") and len(values) > 2 and values[-1].is_valid:
            total, above = values[-1].as_py(), values[:-1].cast("double", safe=False)
            if total != pc.max(above).as_py() and isclose(
                total, pc.sum(above).as_py() or 0, rel_tol=1e-3
            ):
                return True
            # A mean is rounded to the digits that it shows, and a whole one is too likely by luck.
            digits = len(str(total).partition(".")[2])
            is_mean = isclose(
                total, pc.mean(above).as_py() or 0, abs_tol=0.5 / 10 ** max(digits, 2)
            )
            if is_mean and total % 1 and pc.count_distinct(above).as_py() > 1:
                return True
    if plain_name(word).rstrip(":") in _SUMMARIES:
        return False
    if any(cell and not is_value(cell) for cell in last):
        return False
    return word != "sum" or not all(last)


def _unnamed(name: str, place: int) -> Notice:
    use = "If it only numbers the rows, leave it out of the features."
    if place == 0:
        use = "It is taken for the rows' names, and so is no feature unless it is named as one."
    message = f"Column {place + 1} has no name, and is called {show(name)}. {use}"
    return Notice(code=Code.UNNAMED_COLUMN, message=message, feature=name)
