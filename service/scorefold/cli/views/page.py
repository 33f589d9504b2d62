"""Sections, tables and lines for a terminal. All that they are given is shown as plain text."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Self

from rich import box, table
from rich.console import Console
from rich.text import Text

from scorefold.cli.views.streams import print_text
from scorefold.escaping import printable
from scorefold.flat.terms import CommandTerms
from scorefold.notices import in_terms
from scorefold.render import sections, text
from scorefold.render.sections import Block, Cell, Column, Name, Row, Table, plain
from scorefold_schemas.base import Notice

_MOST_ROWS = 40
_MOST_WARNINGS = 12
_MOST_INTERVALS = 3
_LONGEST_CELL = 48
_LARGEST_MATRIX = 15
_WIDEST_HEADERS = 60
_WIDEST_STORY = 70
# Wider than any table: rich would otherwise cut digits off to fit a narrow window.
_WIDTH = 10_000
_STYLES = {"failed": "bold red", "inconclusive": "bold yellow", "passed": "green"}


def number(value: float | None, signed: bool = False) -> str:
    return "-" if value is None else text.number(value, signed, digits=4)


def _written(cell: Cell, *, with_interval: bool = True) -> str:
    match cell:
        case sections.Number():
            estimate = "" if cell.estimate is None else f"(est. {number(cell.estimate)}) "
            interval = text.bracketed(cell.interval) if with_interval else ""
            return f"{estimate}{number(cell.value, cell.signed)} {interval}".strip()
        case sections.PValue():
            return number(cell.value)
        case sections.Range():
            return text.bracketed(cell.interval, cell.signed)
        case sections.Status():
            return cell.value
        case sections.Noted():
            return _written(cell.cell)
        case sections.Bar() | sections.Lines():
            return ""
    return plain(cell)


def _cell(cell: Cell, *, whole: bool = False, with_interval: bool = True) -> Text:
    if isinstance(cell, sections.Lines):
        lines = [*map(plain, cell.lines), *_left_out(cell.more)]
        return Text("\n".join(map(printable, lines)))
    written = _written(cell, with_interval=with_interval)
    if len(written) > _LONGEST_CELL and not whole:
        # Both ends stay, as long labels often differ only in their last characters.
        written = f"{written[: _LONGEST_CELL - 15]}...{written[-12:]}"
    return Text(printable(written), _STYLES[written] if isinstance(cell, sections.Status) else "")


def _header(column: Column) -> Text:
    """Our own words begin in lower case, like the names of the scores beside them."""
    first, *rest = column.title if isinstance(column.title, tuple) else (column.title,)
    if isinstance(first, str):
        first = first.lower() if first.isupper() else first[:1].lower() + first[1:]
    return _cell((first, *rest))


def _left_out(count: int) -> list[str]:
    return [f"... and {count:,} more; --json has them all."] if count > 0 else []


def _place(block: Block) -> int:
    """A reader's eye is at the end of the output, so the conclusions go there."""
    if isinstance(block, sections.Warnings):
        return 0 if block.are_doubts else 1
    if isinstance(block, sections.Section) and block.passed is not None:
        return 3
    return 2 if isinstance(block, sections.Verdict) else 0


def _as_table(matrix: sections.Matrix) -> Table:
    names = list(map(text.label, matrix.labels.shown))
    headers = names
    if sum(map(len, names)) > _WIDEST_HEADERS:
        headers = [f"#{place}" for place in range(1, len(names) + 1)]
        names = [f"{header} {name}" for header, name in zip(headers, names, strict=True)]
    rows = [Row([n, *map(text.amount, row)]) for n, row in zip(names, matrix.counts, strict=True)]
    return Table(["true \\ predicted", *(Column(Name(each)) for each in headers)], rows)


class Page:
    """Gathers output, and prints it at the end of its `with` block."""

    def __init__(self) -> None:
        self._console = Console(width=_WIDTH, markup=False, emoji=False, highlight=False)

    def __enter__(self) -> Self:
        self._console.begin_capture()
        return self

    def __exit__(self, *_error: object) -> None:
        print_text(self._console.end_capture())

    def line(self, words: str = "", style: str = "") -> None:
        self._console.print(Text(printable(words), style), soft_wrap=True)

    def show(self, document: sections.Document) -> None:
        self.line(plain(document.title), "bold")
        self._blocks(sorted(document.blocks, key=_place))

    def _blocks(self, blocks: Iterable[Block], title: str = "") -> None:
        """`title` is their section's. Notes, cards, figures and what is folded are left out."""
        for block in blocks:
            match block:
                case sections.Section():
                    self._section(block)
                case Table() if block.only != "report":
                    self._table(block, title)
                case sections.Matrix():
                    if is_small := block.labels.total <= _LARGEST_MATRIX:
                        self._table(_as_table(block), title)
                    # A list that was asked for shows even beside the whole matrix.
                    if not is_small or block.mistakes.complete:
                        self._table(block.mistakes)
                case sections.Facts() if block.known:
                    facts = "; ".join(f"{k}: {_written(v)}" for k, v in block.known.items())
                    self.line(f"{block.title} ({facts})" if block.title else facts)
                case sections.Line():
                    self.line(plain(block.text))
                case sections.Warnings():
                    self._warnings(block)
                case sections.Verdict():
                    self._verdict(block)

    def _verdict(self, verdict: sections.Verdict) -> None:
        self._title(plain(verdict.text), _STYLES.get(verdict.status or "", "bold"))
        if verdict.explanation:
            self.line(plain(verdict.explanation))
        for each in verdict.findings:
            self.line(f"- {plain(each)}")

    def _section(self, section: sections.Section) -> None:
        # A table prints its own title.
        if any(isinstance(each, sections.Facts | sections.Line) for each in section.blocks[:1]):
            self._title(plain(section.title))
        self._blocks(section.blocks, plain(section.title))

    def _title(self, title: str, style: str = "bold") -> None:
        self.line()
        self.line(title, style)

    def table(
        self,
        title: str,
        headers: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        *,
        left: int = 1,
        complete: bool = False,
    ) -> None:
        """A table that no report has. The first `left` columns are words."""
        columns = [Column(Name(each), "words" * (n < left)) for n, each in enumerate(headers)]
        self._table(Table(columns, list(map(Row, rows)), complete=complete), title)

    def _table(self, given: Table, title: str = "") -> None:
        if not (rows := list(given.rows)):
            return
        title, columns = plain(given.title) or title, given.columns_in("terminal")
        if len(rows) > _MOST_ROWS and not given.complete:
            rows = sorted(rows, key=lambda row: row.rank)[:_MOST_ROWS]
            title += f": {given.limit.which}" if given.limit else ""
        title += "".join(f" (* {each})" for each in {row.caveat for row in rows} if each)
        # Of many scores, only the first has room for its interval.
        spanned = [n for n in columns if any(getattr(r.cells[n], "interval", None) for r in rows)]
        spanned = spanned[:1] if len(spanned) > _MOST_INTERVALS else spanned
        shown = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, column in columns.items():
            shown.add_column(
                _header(column),
                justify="left" if place == 0 or "words" in column.style else "right",
                max_width=_WIDEST_STORY if "story" in column.style else None,
                overflow="fold",
            )
        write = partial(_cell, whole=given.complete)
        for row in rows:
            first, *rest = (write(row.cells[n], with_interval=n in spanned) for n in columns)
            shown.add_row(first.append(" *" * bool(row.caveat)), *rest)
        self._title(title)
        self._console.print(shown)
        for line in _left_out(len(given.rows) - len(rows)):
            self.line(line)

    def warnings(self, notices: Sequence[Notice]) -> None:
        self._warnings(sections.Warnings(list({each.message: each for each in notices}.values())))

    def _warnings(self, block: sections.Warnings) -> None:
        if block.notices:
            self._title(block.title, "bold red" if block.are_doubts else "bold yellow")
        shown = block.cut(_MOST_WARNINGS).shown
        messages = [f"- {in_terms(each, CommandTerms()).message}" for each in shown]
        for line in (*messages, *_left_out(len(block.notices) - len(shown))):
            self.line(line)
