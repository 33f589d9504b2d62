"""Sections as GitHub's Markdown, short enough for a comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from urllib.parse import quote

from scorefold.escaping import markdown_text
from scorefold.render import sections, text, words
from scorefold.render.sections import Block, Cell, Column, Name, Phrase, Row, Table
from scorefold.render.words import in_words

MOST_BYTES = 60_000
# The rows a table and the items a list may have: the first of these at which the whole fits.
_MOST_ROWS = (40, 10, 3)
_LARGEST_MATRIX = 10
_LONGEST_CELL = 1000
_MARKS = {
    "passed": "\N{WHITE HEAVY CHECK MARK}",
    "failed": "\N{CROSS MARK}",
    "inconclusive": "\N{WARNING SIGN}\N{VARIATION SELECTOR-16}",
}
_CUT_SHORT = "The rest is left out for its length. The JSON answer has it all."


def as_markdown(document: sections.Document, link: str | None = None) -> str:
    """The verdict, any `link` to the whole, and then the gates and the other sections."""
    blocks = sorted(document.blocks, key=_place)
    leading = sum(isinstance(each, sections.Verdict) for each in blocks)
    # Only what could end the link early is quoted again.
    linked = [f"[See it in full]({quote(link, safe=':/?#&=%@+~[]')})"] if link else []
    for most in _MOST_ROWS:
        parts = [f"## {_text(document.title)}", *_blocks(blocks[:leading], most), *linked]
        parts += _blocks(blocks[leading:], most)
        ends = list(accumulate(len(part.encode()) + 2 for part in parts))
        if ends[-1] < MOST_BYTES:
            return "\n\n".join(parts) + "\n"
    room = MOST_BYTES - len(_CUT_SHORT) - 2
    kept = [part for part, end in zip(parts, ends, strict=True) if end < room]
    return "\n\n".join([*kept, _CUT_SHORT]) + "\n"


def _place(block: Block) -> int:
    """What a reviewer decides by comes first, and facts about the input last."""
    match block:
        case sections.Verdict():
            return 0
        case sections.Warnings(are_doubts=True):
            return 1
        case sections.Section(passed=bool()):
            return 2
        case sections.Facts():
            return 4
    return 3


def _text(phrase: Phrase) -> str:
    return markdown_text(in_words(phrase))


def _range(interval: text.Bounds | None, signed: bool = False) -> str:
    if interval is None or interval.low is None or interval.high is None:
        return ""
    return f"{text.number(interval.low, signed)} to {text.number(interval.high, signed)}"


def _written(cell: Cell) -> str:
    match cell:
        case sections.Number():
            estimate = "" if cell.estimate is None else f"estimate {text.number(cell.estimate)}"
            aside = ", ".join(filter(None, (_range(cell.interval, cell.signed), estimate)))
            return text.number(cell.value, cell.signed) + (f" ({aside})" if aside else "")
        case sections.PValue():
            is_tiny = cell.value is not None and cell.value < 0.001
            return "< 0.001" if is_tiny else text.number(cell.value)
        case sections.Range():
            return _range(cell.interval, cell.signed)
        case sections.Status():
            return f"{_MARKS.get(cell.value, '')} {cell.value}"
        case sections.Noted():
            return _written(cell.cell)
        case sections.Lines():
            return "; ".join(
                [*map(in_words, cell.lines), *[f"{cell.more:,} more"] * (cell.more > 0)]
            )
        case sections.Score():
            return words.capital(words.score_name(cell))
        case sections.Bar():
            return ""
    return in_words(cell)


def _line_of(cells: Iterable[str]) -> str:
    cut = (text.label(each, _LONGEST_CELL) if each.strip() else "" for each in cells)
    return "| " + " | ".join(markdown_text(each).replace("|", r"\|") for each in cut) + " |"


def _left_out(shown: int, total: int, what: str) -> list[str]:
    rest = total - shown
    said = f"1 more {what.removesuffix('s')} is" if rest == 1 else f"{rest:,} more {what} are"
    return [f"{said} left out."] * (rest > 0)


def _table(table: Table, most: int) -> Iterator[str]:
    if not table.rows or table.only == "report":
        return
    columns = table.columns_in("terminal")
    rows = table.cut(most * (5 if table.complete else 1)).shown
    is_left = [n == 0 or "words" in each.style for n, each in enumerate(columns.values())]
    lines = [_line_of(_written(each.title) for each in columns.values())]
    lines.append("|" + "".join("---|" if left else "--:|" for left in is_left))
    for row in rows:
        first, *rest = (_written(row.cells[place]) for place in columns)
        lines.append(_line_of([f"{first} ({row.caveat})" if row.caveat else first, *rest]))
    if table.title:
        yield f"#### {_text(table.title)}"
    yield "\n".join(lines)
    yield from _left_out(len(rows), len(table.rows), "rows")


def _matrix(matrix: sections.Matrix, most: int) -> Iterator[str]:
    if is_small := matrix.labels.total <= _LARGEST_MATRIX:
        names = [Name(each, 40) for each in matrix.labels.shown]
        counts = zip(names, matrix.counts, strict=True)
        rows = [Row([name, *map(text.amount, row)]) for name, row in counts]
        columns: list[Column | str] = ["True \\ predicted", *map(Column, names)]
        yield from _table(Table(columns, rows), _LARGEST_MATRIX)
    if not is_small or matrix.mistakes.complete:
        yield from _table(matrix.mistakes, most)


def _list(items: Sequence[Phrase]) -> list[str]:
    return ["\n".join(f"- {_text(each)}" for each in items)] if items else []


def _verdict(verdict: sections.Verdict) -> Iterator[str]:
    mark = _MARKS.get(verdict.status or "", "")
    yield f"{mark} **{_text(verdict.text)}** {_text(verdict.explanation)}".strip()
    yield from _list(verdict.findings)


def _blocks(blocks: Iterable[Block], most: int) -> Iterator[str]:
    """Notes, cards, figures and what is folded are left to the report."""
    for block in blocks:
        match block:
            case sections.Verdict():
                yield from _verdict(block)
            case sections.Section() if inner := list(_blocks(block.blocks, most)):
                yield from (f"### {_text(block.title)}", *inner)
            case Table():
                yield from _table(block, most)
            case sections.Matrix():
                yield from _matrix(block, most)
            case sections.Facts() if block.known:
                facts = "; ".join(f"{name}: {_written(v)}" for name, v in block.known.items())
                yield _text(f"{block.title} ({facts})" if block.title else facts)
            case sections.Line():
                yield _text(block.text)
            case sections.Warnings() if block.notices:
                shown = block.cut(most).shown
                yield f"### {block.title}"
                yield from _list([Name(each.message, _LONGEST_CELL) for each in shown])
                yield from _left_out(len(shown), len(block.notices), "warnings")
