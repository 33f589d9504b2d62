"""Where the table starts in a sheet of text cells, and whether it has a header."""

import re
from collections import Counter
from dataclasses import dataclass

from api_schemas.files import ReadOptions
from service.errors import show
from service.tables.files.cells import NO_VALUE, NUMBER
from service.tables.files.source import ambiguous, plain_name

Record = tuple[int, list[str]]

_NUMBER = re.compile("|".join(NUMBER.values()) + r"|^[0-9]+$")


@dataclass(frozen=True)
class Layout:
    """Records before `first` are the `header`, if any, and above it the `titles`."""

    first: int
    header: list[str] | None
    titles: list[Record]
    width: int


def _is_value(cell: str) -> bool:
    return cell.lower() in ("true", "false") or bool(_NUMBER.match(cell))


def _is_blank(cell: str) -> bool:
    return not cell or cell.lower() in NO_VALUE


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def find_layout(head: list[Record], options: ReadOptions) -> Layout:
    """`head` has the first records that are not blank, each with its line, cells stripped."""
    body = [cells for _, cells in head[len(head) // 2 :]]
    width = max(Counter(map(len, body)).items(), key=lambda pair: pair[::-1])[0]
    used = sum(any(_cell(cells, column) for cells in body) for column in range(width))
    typed = [
        column
        for column in range(width)
        if (found := sum(_is_value(_cell(cells, column)) for cells in body))
        and 2 * found >= sum(not _is_blank(_cell(cells, column)) for cells in body)
    ]

    def is_data(cells: list[str]) -> bool:
        values = [_cell(cells, column) for column in typed]
        return any(map(_is_value, values)) and all(_is_value(v) or _is_blank(v) for v in values)

    def is_title(cells: list[str]) -> bool:
        """Much narrower than the table; a row of data only if it is also cut short."""
        narrow = 2 * _filled(cells) <= used or len(cells) < min(used, 3)
        return narrow and not (is_data(cells) and len(cells) >= width)

    start = 0
    if options.skip_rows is None:
        start = next((i for i in range(len(head) - 1) if not is_title(head[i][1])), len(head) - 1)
        if typed and options.header is not False:
            start = _after_last_gap(head, start, [is_data(cells) for _, cells in head])
    line, first = head[start]
    has_header = options.header
    if has_header is None and typed:
        has_header = not is_data(first)
        if has_header and any(_is_value(_cell(first, column)) for column in typed):
            _check_unlike_data(line, first, typed)
        if (
            not has_header
            and len(typed) > 1
            and _counts_up([first[c] for c in typed if c < len(first)])
        ):
            _check_unlike_data(line, first, [])
    elif has_header is None:
        has_header = _is_text_header(line, first, [cells for _, cells in head[start + 1 :]])
    if not has_header:
        return Layout(start, None, head[:start], width)

    if options.skip_rows is None and options.header is None and start + 1 < len(head):
        below_line, below = head[start + 1]
        values = [_cell(below, column) for column in typed]
        if len(typed) > 1 and not any(map(_is_value, values)) and not all(map(_is_blank, values)):
            raise ambiguous(
                f"Lines {line} and {below_line} both look like headers. Keep one row of names, or "
                f"set `skip_rows` to {below_line - 1} to use the second."
            )
    named = max((column + 1 for column, name in enumerate(first) if name), default=1)
    return Layout(start + 1, first[:named], head[:start], named)


def _after_last_gap(head: list[Record], start: int, is_data: list[bool]) -> int:
    """Notes as wide as the table still end at a blank line, if a header follows that."""
    for index in range(start + 1, min(len(head) - 1, start + 10)):
        if is_data[index] and is_data[index - 1]:
            break
        if head[index][0] > head[index - 1][0] + 1 and not is_data[index] and is_data[index + 1]:
            return index if not any(map(_is_value, head[index][1])) else start
    return start


def _counts_up(cells: list[str]) -> bool:
    """0, 1, 2 ... is how pandas names columns, and classes name columns of probabilities."""
    return len(cells) > 2 and cells == [str(number) for number in range(len(cells))]


def _check_unlike_data(line: int, first: list[str], typed: list[int]) -> None:
    """A row of both numbers and words above numeric columns is a header, or a spoilt first row."""
    words = sum(not _is_value(_cell(first, column)) for column in typed)
    if 2 * words <= len(typed):
        raise ambiguous(
            f"Line {line} could be a header or data: it has numbers where names would be. "
            "Set `header` to true or false."
        )


def _is_text_header(line: int, first: list[str], rest: list[list[str]]) -> bool:
    """With no numbers to go by, a header is a row whose values no other row has."""
    seen = {plain_name(cell) for cells in rest if cells != first for cell in cells}
    names = [name for name in first if name]
    recurring = [name for name in names if plain_name(name) in seen]
    if recurring and len(recurring) < len(names):
        raise ambiguous(
            f"Line {line} could be a header or data: {show(recurring[0])} occurs below it too. "
            "Set `header` to true or false."
        )
    return not recurring and (len(set(names)) == len(names) or first not in rest)
