"""The sections that an answer is laid out as. A renderer needs to know nothing else.

Cells hold values, and tables hold all their rows: each renderer formats and cuts for its medium.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import count
from typing import Generic, Literal, TypeVar

from scorefold.render.bars import Scale
from scorefold.render.text import LONGEST_LABEL, Bounds, label
from scorefold_schemas.base import Label, Notice

T = TypeVar("T")
Medium = Literal["report", "terminal"]


@dataclass(frozen=True)
class Some(Generic[T]):
    """The items to show, of `total`."""

    shown: list[T]
    total: int


def some(items: Sequence[T], most: int, rank: Callable[[T], float] = lambda _: 0) -> Some[T]:
    """The `most` items of lowest rank, in their own order."""
    kept = sorted(range(len(items)), key=lambda index: rank(items[index]))[:most]
    return Some([items[index] for index in sorted(kept)], len(items))


@dataclass(frozen=True)
class Name:
    """A user's text or label, which a renderer keeps apart from our own words."""

    value: object
    longest: int = LONGEST_LABEL


class Score(str):
    """A score's name. A page shows its plain name, and the terminal this one, which flags take."""

    __slots__ = ()


Phrase = str | Name | tuple["Phrase", ...]


def plain(phrase: Phrase) -> str:
    if isinstance(phrase, Name):
        return label(phrase.value, phrase.longest)
    return phrase if isinstance(phrase, str) else "".join(map(plain, phrase))


def listed(values: Sequence[object], most: int) -> Phrase:
    """The first `most` values, and a count of the rest."""
    names = [each for value in values[:most] for each in (", ", Name(value, 60))][1:]
    return (*names, f" and {len(values) - most:,} more") if values[most:] else tuple(names)


@dataclass(frozen=True)
class Bar:
    """A value as a dot within its interval, or `filled` from 0. `mark` is a value to compare."""

    scale: Scale
    value: float | None
    interval: Bounds | None = None
    mark: float | None = None
    filled: bool = False


@dataclass(frozen=True)
class Number:
    value: float | None
    interval: Bounds | None = None
    bar: Bar | None = None
    signed: bool = False
    estimate: float | None = None


@dataclass(frozen=True)
class PValue:
    value: float | None


@dataclass(frozen=True)
class Range:
    interval: Bounds | None
    signed: bool = False


@dataclass(frozen=True)
class Status:
    value: str


@dataclass(frozen=True)
class Noted:
    """A cell with small print, for a medium that has room for it."""

    cell: "Cell"
    note: Phrase


@dataclass(frozen=True)
class Lines:
    """A cell of several lines. `more` follow them, of which a report offers those `folded`."""

    lines: Sequence[Phrase]
    folded: Sequence[Phrase]
    more: int


Cell = Phrase | Number | PValue | Range | Bar | Status | Noted | Lines


@dataclass(frozen=True)
class Column:
    """A `style` with "words" is aligned to the left, as the first column always is."""

    title: Phrase
    style: str = ""
    only: Medium | None = None


BARS = Column("", "of-bars", "report")


@dataclass(frozen=True)
class Row:
    """Where rows must be cut, those of lowest `rank` stay. A `caveat` qualifies the figures."""

    cells: Sequence[Cell]
    rank: float = 0
    caveat: str = ""
    faint: bool = False


@dataclass(frozen=True)
class Limit:
    """The `most` rows that a report shows, `what` they are, and `which` of them stay."""

    most: int
    what: str
    which: str


@dataclass(frozen=True)
class Table:
    """Without a `title` it goes by its section's. The terminal cuts none that is `complete`."""

    columns: Sequence[Column | str]
    rows: Sequence[Row]
    _: KW_ONLY
    title: Phrase = ""
    footer: Sequence[Cell] = ()
    limit: Limit | None = None
    complete: bool = False
    style: str = ""
    only: Medium | None = None

    def columns_in(self, medium: Medium) -> dict[int, Column]:
        """By their places. A column that is empty throughout is left out."""
        columns = (each if isinstance(each, Column) else Column(each) for each in self.columns)
        return {
            place: column
            for place, column in enumerate(columns)
            if column.only in (None, medium)
            and any(row.cells[place] not in ("", (), Range(None)) for row in self.rows)
        }

    def cut(self, most: int) -> Some[Row]:
        return some(self.rows, most, lambda row: row.rank)


@dataclass(frozen=True)
class Facts:
    """Named values. One that is None is left out."""

    values: Mapping[str, Cell | None]
    title: str = ""
    style: str = ""

    @property
    def known(self) -> dict[str, Cell]:
        return {name: value for name, value in self.values.items() if value is not None}


@dataclass(frozen=True)
class Note:
    """How to read a section. The terminal leaves it to the manual."""

    text: Phrase


@dataclass(frozen=True)
class Line:
    """A finding, in words."""

    text: Phrase


@dataclass(frozen=True)
class Card:
    metric: str
    score: Number
    reference: tuple[str, float] | None


@dataclass(frozen=True)
class Cards:
    """The headline scores, which a table has too."""

    cards: Sequence[Card]


@dataclass(frozen=True)
class Warnings:
    notices: Sequence[Notice]
    are_doubts: bool = False

    @property
    def title(self) -> str:
        return "Check this before you trust the figures" if self.are_doubts else "Warnings"

    def cut(self, most: int) -> Some[Notice]:
        """Every kind gets a place before any kind gets a second."""
        counters: dict[str, Iterator[int]] = defaultdict(count)
        places = {each.message: next(counters[each.code]) for each in self.notices}
        return some(self.notices, most, lambda each: places[each.message])


@dataclass(frozen=True)
class Verdict:
    """What an answer comes to, for a reader outside the field: a headline, and what bears it out.

    `status` is passed, failed or inconclusive, if anything was asked of the answer.
    """

    text: Phrase
    explanation: Phrase = ""
    findings: Sequence[Phrase] = ()
    status: str | None = None


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix of `labels`, and its `mistakes` as a list.

    `shares` are of the true class's rows, so that a rare class shows as clearly as a common one.
    """

    labels: Some[Label]
    counts: list[list[float]]
    shares: list[list[float]]
    mistakes: Table


@dataclass(frozen=True)
class Explorer:
    """Each cut's figures by name, for a slider that begins at `start`. The positive class leads.

    A page that runs no script shows the `table` of a few.
    """

    classes: tuple[Phrase, Phrase]
    cuts: Sequence[Mapping[str, str]]
    start: int
    table: Table


@dataclass(frozen=True)
class Figure:
    """A plot, which only a report draws: the macro `kind` of figures.html, and its arguments."""

    kind: str
    data: tuple[object, ...]


@dataclass(frozen=True)
class Folded:
    """Detail that a reader opens. The terminal leaves it to --json."""

    summary: Phrase
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    """`name` is for styles and ordering. `passed` is the outcome of its gates."""

    name: str
    title: Phrase
    blocks: Sequence["Block"]
    passed: bool | None = None


# None stands for a block that an answer does not have.
Block = (
    Section
    | Table
    | Facts
    | Note
    | Line
    | Cards
    | Warnings
    | Verdict
    | Matrix
    | Explorer
    | Figure
    | Folded
) | None


@dataclass(frozen=True)
class Document:
    title: Phrase
    blocks: Sequence[Block]

    @property
    def verdict(self) -> Verdict | None:
        return next((each for each in self.blocks if isinstance(each, Verdict)), None)
