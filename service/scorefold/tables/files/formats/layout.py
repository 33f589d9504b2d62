"""Where the table starts in a sheet of text cells, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from scorefold.tables.files.source import ambiguous, plain_name
from scorefold.tables.files.text_cells import NO_VALUE, NUMBER
from scorefold.wording import Words, show
from scorefold_schemas.files import ReadOptions

Record = tuple[int, list[str]]

_VALUE = re.compile("|".join([*NUMBER.values(), r"^([0-9]+|(?i:true|false))$"]))
_RULE = re.compile(r"-{3,}|={3,}|:-+:?|-+:")
_WHOLE = re.compile(r"-?[0-9]+")
_ROUNDING_ERROR = 0.05
_MOST_NOTES = 20


@dataclass(frozen=True)
class Layout:
    """Where the data starts. Before `first` are the `header`, if any, and above it the `titles`."""

    first: int
    header: list[str] | None
    titles: list[Record]
    width: int


class _Sign(Enum):
    """What a cell is, next to the cells below it."""

    NUMBER = auto()
    RECURRING = auto()
    WORD_AMONG_NUMBERS = auto()
    # The only value of its column that does not recur.
    ODD_ONE_OUT = auto()
    UNSEEN = auto()


def is_value(cell: str) -> bool:
    """Whether it is a number or a boolean."""
    return bool(_VALUE.match(cell))


def _is_blank(cell: str) -> bool:
    return not cell or cell.lower() in NO_VALUE


class _Sheet:
    """The first records. Their later half is taken to be data, and shows what a row is like."""

    def __init__(self, head: list[Record]) -> None:
        self.lines = [line for line, _ in head]
        self.lengths = [len(cells) for _, cells in head]
        half = len(head) // 2
        self.width = max(Counter(self.lengths[half:]).items(), key=lambda pair: pair[::-1])[0]
        if len(head) > 2 and self.lengths.count(self.lengths[0]) == len(head) - 1:
            self.width = self.lengths[0]
        self.rows = [cells + [""] * (self.width - len(cells)) for _, cells in head]
        columns = list(zip(*self.rows[half:], strict=False))[: self.width]
        self.used = sum(map(any, columns))
        self.numeric = [self._is_numeric(column) for column in columns]

    @staticmethod
    def _is_numeric(column: tuple[str, ...]) -> bool:
        values = sum(is_value(cell) for cell in column)
        return values > 0 and 2 * values >= sum(not _is_blank(cell) for cell in column)

    def signs(self, index: int) -> list[tuple[_Sign, str]]:
        row = self.rows[index]
        # A copy of the row may be a header repeated, unless its cells cannot be names.
        names = list(filter(None, row))
        may_name = len(set(names)) == len(names)
        below = [other for other in self.rows[index + 1 :] if other != row or not may_name]
        seen = {cell for other in below for cell in other}
        signs = []
        for column, (cell, is_numeric) in enumerate(zip(row, self.numeric, strict=False)):
            if not cell or (is_numeric and _is_blank(cell)):
                continue
            if is_numeric and is_value(cell):
                sign = _Sign.NUMBER
            elif cell in seen:
                sign = _Sign.RECURRING
            elif is_numeric:
                sign = _Sign.WORD_AMONG_NUMBERS
            else:
                counts = Counter(other[column] for other in below if other[column]).values()
                sign = _Sign.ODD_ONE_OUT if min(counts, default=0) > 1 else _Sign.UNSEEN
            signs.append((sign, cell))
        return signs

    def count(self, index: int) -> Counter[_Sign]:
        return Counter(sign for sign, _ in self.signs(index))

    def is_title(self, index: int) -> bool:
        """Whether it is much narrower than the table, and not a row that lacks most values."""
        filled = sum(map(bool, self.rows[index]))
        if 2 * filled > self.used and self.lengths[index] >= min(self.used, 3):
            return False
        return self.lengths[index] < self.width or not self.is_data(index)

    def is_data(self, index: int) -> bool:
        count = self.count(index)
        if count[_Sign.WORD_AMONG_NUMBERS] or count[_Sign.ODD_ONE_OUT]:
            return False
        return bool(count[_Sign.NUMBER] or not count[_Sign.UNSEEN])

    def is_names(self, index: int) -> bool:
        """Whether it has words above numbers, or new above recurring ones, and no data."""
        count = self.count(index)
        if count[_Sign.NUMBER] or count[_Sign.RECURRING]:
            return False
        odd = {cell for sign, cell in self.signs(index) if sign is _Sign.ODD_ONE_OUT}
        recurs = self.rows[index] in self.rows[index + 1 :]
        return count[_Sign.WORD_AMONG_NUMBERS] > 0 or (len(odd) > 1 and not recurs)

    def above_numbers(self, index: int) -> set[str]:
        """The row's words that have nothing but numbers below them."""
        below = self.rows[index + 1 :]
        return {
            cell
            for column, cell in enumerate(self.rows[index][: self.width])
            if self.numeric[column]
            and not is_value(cell)
            and all(is_value(row[column]) or _is_blank(row[column]) for row in below)
        }

    def names_probabilities(self, index: int) -> bool:
        """Whether it has whole numbers above shares that sum to 1, as of `predict_proba`."""
        row = self.rows[index][: self.width]
        columns = [column for column, cell in enumerate(row) if _WHOLE.fullmatch(cell)]
        below = [[other[column] for column in columns] for other in self.rows[index + 1 :]]
        if len({row[column] for column in columns}) < max(len(columns), 2) or not below:
            return False
        try:
            sums = [sum(float(cell.replace(",", ".")) for cell in cells) for cells in below]
        except ValueError:
            return False
        # Rows of data are written so too, if a later one is.
        is_alone = not any(all(map(_WHOLE.fullmatch, cells)) for cells in below)
        return is_alone and all(abs(total - 1) <= _ROUNDING_ERROR for total in sums)

    def counts_up(self, index: int) -> bool:
        """Whether it is pandas' 0, 1, 2 ... for names. 0, 1 is also a common row of labels."""
        filled = [(column, cell) for column, cell in enumerate(self.rows[index]) if cell]
        if len(filled) < 2 or any(cell != str(n) for n, (_, cell) in enumerate(filled)):
            return False
        below = [row[column] for row in self.rows[index + 1 :] for column, _ in filled]
        return len(filled) > 2 or not all(cell.isdigit() or _is_blank(cell) for cell in below)


def find_layout(head: list[Record], options: ReadOptions, wanted: Sequence[str]) -> Layout:
    """Finds the header in `head`: the first filled records, with their lines, cells stripped.

    A row that holds all the `wanted` names is the header, whatever it looks like.
    """
    if options.header is not False and _lacks_a_name_for_row_names(head):
        return Layout(1, ["", *head[0][1]], [], len(head[1][1]))
    sheet = _Sheet(head)
    start = _find_start(sheet) if options.skip_rows is None else 0
    is_named = bool(wanted) and {*map(plain_name, wanted)} <= {*map(plain_name, sheet.rows[start])}
    has_header = is_named or _is_header(sheet, start) if options.header is None else options.header
    if start and (not has_header or (sheet.is_data(start) and not is_named)):
        cause = f"Line {sheet.lines[0]} is unlike the rows below it, and no header follows it."
        line = sheet.lines[start]
        remedy = Words(
            "Set {skip_rows} to {n} if the table starts on line {line}, or to 0.",
            n=line - 1,
            line=line,
        )
        raise ambiguous(cause, remedy)
    if not has_header:
        return Layout(0, None, [], sheet.width)

    is_ruled = start + 1 < len(head) and _is_rule(head[start + 1][1])
    is_detected = options.skip_rows is None and options.header is None
    if is_detected and not is_ruled and start + 1 < len(head) and sheet.is_names(start + 1):
        line, below = sheet.lines[start : start + 2]
        remedy = Words(
            "Keep one row of names, set {skip_rows} to {n} to use the second, or {header} to true "
            "if that is data.",
            n=below - 1,
        )
        raise ambiguous(f"Lines {line} and {below} both look like headers.", remedy)
    # A last column may have values under an empty name; or be the trace of a stray delimiter.
    names = head[start][1]
    width = max(
        column + 1
        for _, cells in head[start:]
        for column, cell in enumerate(cells[: len(names)])
        if cell or column == 0
    )
    return Layout(start + 1 + is_ruled, names[:width], head[:start], width)


def _is_rule(cells: list[str]) -> bool:
    """Whether these are the dashes that Markdown, tabulate and sqlite draw below a header."""
    return all(_RULE.fullmatch(cell) for cell in cells if cell)


def _lacks_a_name_for_row_names(head: list[Record]) -> bool:
    """Whether each row starts with a name that the header lacks, as from R's `write.table`."""
    (_, names), rows = head[0], [cells for _, cells in head[1:]]
    if len(names) < 2 or not rows or not all(names) or {*map(len, rows)} != {len(names) + 1}:
        return False
    first = {cells[0] for cells in rows}
    has_fractions = any(is_value(cell) and not cell.isdigit() for cell in first)
    if len(first) < len(rows) or has_fractions or not any(cells[-1] for cells in rows):
        return False
    sheet = _Sheet([head[0], *((line, cells[1:]) for line, cells in head[1:])])
    return not sheet.is_data(0) and not (len(rows) > 1 and sheet.is_names(1))


def _find_start(sheet: _Sheet) -> int:
    last = len(sheet.rows) - 1
    start = next((index for index in range(last) if not sheet.is_title(index)), last)
    # Notes as wide as the table end at a blank line, if a header follows that.
    for index in range(start + 1, min(last, start + _MOST_NOTES)):
        if sheet.is_data(index - 1):
            break
        if sheet.lines[index] > sheet.lines[index - 1] + 1 and sheet.is_names(index):
            return index
    return start


def _is_header(sheet: _Sheet, index: int) -> bool:
    count = sheet.count(index)
    names_classes = not count[_Sign.RECURRING] and sheet.names_probabilities(index)
    if names_classes and (count[_Sign.WORD_AMONG_NUMBERS] or count[_Sign.ODD_ONE_OUT]):
        return True
    if sheet.is_data(index) and not (sheet.counts_up(index) or names_classes):
        return False
    # Columns of probabilities are often called like the classes, which recur in another column.
    names = sheet.above_numbers(index)
    like_data = [
        cell
        for sign, cell in sheet.signs(index)
        if sign in (_Sign.NUMBER, _Sign.RECURRING) and cell not in names
    ]
    if not like_data or len(like_data) < count[_Sign.WORD_AMONG_NUMBERS]:
        return True
    raise ambiguous(
        f"Line {sheet.lines[index]} could be a header or data: {show(like_data[0])} is like the "
        "values below it, but the row as a whole is not.",
        Words("{choose_header}."),
    )
