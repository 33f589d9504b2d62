"""Tables and lines for a terminal. All that they are given is shown as plain text."""

import json
from collections.abc import Sequence
from typing import Any, Self

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scorefold.cli.views.failures import CommandTerms
from scorefold.cli.views.streams import print_text, printable
from scorefold.notices import in_terms
from scorefold.reports import caveats
from scorefold_schemas.base import Notice, Weighted
from scorefold_schemas.compare import PairedGateResult
from scorefold_schemas.uncertainty import Comparison, Interval

MOST_ROWS = 40
_MOST_WARNINGS = 12
_LONGEST_CELL = 48
# Wider than any table: rich would otherwise cut digits off to fit a narrow window.
_WIDTH = 10_000


def label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if value == 0 or 1e-4 <= abs(value) < 1e6 else f"{value:.1e}"


def amount(value: float) -> str:
    """A count, which is whole unless rows are weighted."""
    return f"{value:,.0f}" if value == round(value) and value < 1e15 else f"{value:,.6g}"


def span(interval: Interval | Comparison | PairedGateResult | None) -> str:
    if interval is None or interval.low is None or interval.high is None:
        return ""
    return f"[{number(interval.low)}, {number(interval.high)}]"


def _cell(text: str, *, whole: bool = False) -> Text:
    if len(text) > _LONGEST_CELL and not whole:
        # Both ends stay, as long labels often differ only in their last characters.
        text = f"{text[: _LONGEST_CELL - 15]}...{text[-12:]}"
    return Text(printable(text))


class Page:
    """Gathers output, and prints it at the end of its `with` block."""

    def __init__(self) -> None:
        self._console = Console(width=_WIDTH, markup=False, emoji=False, highlight=False)
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        self._console.begin_capture()
        return self

    def __exit__(self, *_error: object) -> None:
        print_text(self._console.end_capture())

    def line(self, text: str = "", style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def table(
        self,
        title: str,
        headers: Sequence[str],
        rows: Sequence[Sequence[str]],
        *,
        left: int = 1,
        complete: bool = False,
        most: int = MOST_ROWS,
    ) -> None:
        """The first `left` columns are words. Empty columns are left out.

        Unless the table is to be `complete`, rows and long cells are cut short.
        """
        if not rows:
            return
        shown = rows if complete else rows[:most]
        used = [index for index in range(len(headers)) if any(row[index] for row in shown)]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index in used:
            table.add_column(_cell(headers[index]), justify="left" if index < left else "right")
        for row in shown:
            table.add_row(*(_cell(row[index], whole=complete) for index in used))
        self.line()
        self.line(title, "bold")
        self._console.print(table)
        self._left_out(len(rows) - len(shown))

    def weighting(self, answer: Weighted) -> None:
        if answer.weighted:
            self.line("The figures are weighted: each mean and share is by weight, not by row.")

    def doubts(self, notices: Sequence[Notice]) -> None:
        """For above the figures."""
        self._list(caveats.doubts(notices), "Check this before you trust the figures", "bold red")

    def warnings(self, notices: Sequence[Notice]) -> None:
        """All that `doubts` has not shown."""
        self._list(notices, "Warnings", "bold yellow")

    def _list(self, notices: Sequence[Notice], title: str, style: str) -> None:
        worded = (in_terms(notice, CommandTerms()).message for notice in notices)
        messages = [each for each in dict.fromkeys(worded) if each not in self._warned]
        self._warned.update(messages)
        if messages:
            self.line()
            self.line(title, style)
        for message in messages[:_MOST_WARNINGS]:
            self.line(f"- {message}")
        self._left_out(len(messages) - _MOST_WARNINGS)

    def _left_out(self, count: int) -> None:
        if count > 0:
            self.line(f"... and {count:,} more; --json has them all.")
