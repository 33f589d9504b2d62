"""The sections that answers share: facts, and scores overall, by class and by slice."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from math import atan, inf
from typing import Any

from scorefold.compute.inference.intervals import CLASS_RATES
from scorefold.compute.metrics.prominence import headline_scores, main_scores
from scorefold.compute.metrics.table import METRICS
from scorefold.render import bars
from scorefold.render.origin import Origin
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Card,
    Cards,
    Cell,
    Column,
    Facts,
    Folded,
    Limit,
    Line,
    Name,
    Note,
    Noted,
    Number,
    Phrase,
    Range,
    Row,
    Score,
    Section,
    Table,
)
from scorefold.render.text import amount
from scorefold.render.words import counted
from scorefold_schemas.assessment import Assessment, SliceGap, SliceScores
from scorefold_schemas.base import Scores
from scorefold_schemas.metrics import ClassScores
from scorefold_schemas.uncertainty import Interval

Intervals = Mapping[str, Interval] | None
_MOST_SLICINGS = 20
_MOST_SCORES = 5
# Accuracy comes last, as it flatters a model that misses a rare class.
_CARD_PLACES = {"recall": -2, "precision": -1, "accuracy": 1}


def source(origin: Origin, labels: Sequence[Any], noun: str = "class") -> Facts:
    named = origin.facts(labels, noun)
    return Facts({title: Name(names, 8000) for title, names in named.items()}, style="origin")


def given(value: object) -> Name | None:
    """A fact that an answer may lack. A number is in full: a rounded threshold cuts elsewhere."""
    return None if value is None else Name(value)


def data_facts(answer: Any, rows: Mapping[str, str], more: Mapping[str, Cell | None]) -> Facts:
    """The `rows` and classes of any answer, and then `more`."""
    labels = getattr(answer, "labels", None)
    common = {
        "Classes": None if labels is None else amount(len(labels)),
        "Positive class": given(getattr(answer, "positive_label", None)),
        "Figures": "weighted, not by row" if getattr(answer, "weighted", None) else None,
    }
    return Facts({**rows, **common, **more})


def level_of(answer: Any) -> str:
    """The confidence level. Cross-validation has no option for it."""
    return f"{100 * getattr(getattr(answer, 'confidence', None), 'level', 0.95):g}%"


def score(metric: str, value: float | None, intervals: Intervals, mark: float | None) -> Number:
    """With its interval, and a bar if the score lies between 0 and 1."""
    interval, traits = (intervals or {}).get(metric), METRICS[metric]
    is_share = (traits.low, traits.high) == (0, 1)
    return Number(value, interval, Bar(bars.UNIT, value, interval, mark) if is_share else None)


def cards(
    scores: Scores,
    intervals: Intervals,
    references: Mapping[str, Scores | None],
    metrics: Sequence[str] = (),
) -> Cards:
    """Of `metrics`, or else the headline scores, each beside the first of its `references`."""

    def card(metric: str) -> Card:
        found = ((name, (each or {}).get(metric)) for name, each in references.items())
        reference = next(((name, value) for name, value in found if value is not None), None)
        return Card(metric, Number(scores[metric], (intervals or {}).get(metric)), reference)

    ordered = sorted(headline_scores(scores), key=lambda metric: _CARD_PLACES.get(metric, 0))
    if "recall" in ordered:
        ordered = [each for each in ordered if each != "balanced_accuracy"]
    return Cards(list(map(card, metrics or ordered)))


def _described(metric: str) -> Cell:
    # An imported model may have a score that this release does not.
    if (traits := METRICS.get(metric)) is None:
        return Name(metric)
    meaning = traits.meaning.replace("`", "").replace("y_true", "the truth")
    is_loss = not traits.higher_is_better and traits.ideal is None
    return Noted(Score(metric), f"{metric}: {meaning}" + " Lower is better." * is_loss)


def score_tables(
    scores: Scores,
    intervals: Intervals,
    level: str,
    references: Mapping[Phrase, Scores | None],
    *,
    title: str = "Value",
    std: Scores | None = None,
    main: Collection[str] | None = None,
) -> list[Block]:
    """The main scores, and the rest folded away. The bars mark the first of the `references`."""
    others = [each or {} for each in references.values()]

    def row(metric: str) -> Row:
        value, interval = scores[metric], (intervals or {}).get(metric)
        mark = others[0].get(metric) if others else None
        ends = (interval.low, interval.high) if interval else ()
        bar: Cell = ""
        if metric in METRICS:
            bar = Bar(bars.of_score(metric, (value, mark, *ends)), value, interval, mark)
        spread = Number(std.get(metric)) if std else ""
        beside = (Number(each[metric]) if metric in each else "" for each in others)
        return Row([_described(metric), Number(value), spread, Range(interval), *beside, bar])

    columns: list[Column | str] = ["Score", Column(title, "strong"), "Std", f"{level} interval"]
    columns += [*map(Column, references), BARS]
    main = main_scores(scores) if main is None else main
    rest = [row(metric) for metric in scores if metric not in main]
    more = Folded(counted(len(rest), "more score"), [Table(columns, rest, style="scores")])
    return [Table(columns, list(map(row, main)), style="scores"), more if rest else None]


def per_class(classes: Sequence[ClassScores], noun: str = "class") -> Section | None:
    ranked = any(each.average_precision is not None for each in classes)
    rates = [*CLASS_RATES, *("roc_auc", "average_precision") * ranked]
    # Beside five rates, the counts would push the last one off the page.
    counted = {} if ranked else {"Found": "tp", "Missed": "fn", "False alarms": "fp"}
    counts = (Column(title, only="report") for title in counted)
    rows = [
        Row(
            [
                Name(each.label),
                *(amount(getattr(each, name)) for name in ("support", *counted.values())),
                *(score(rate, getattr(each, rate), each.intervals, None) for rate in rates),
            ],
            rank=inf if each.f1 is None else each.f1,
        )
        for each in classes
    ]
    limit = Limit(100, "classes" if noun == "class" else f"{noun}s", "those with the lowest f1")
    table = Table([noun.capitalize(), "Support", *counts, *map(Score, rates)], rows, limit=limit)
    return Section("classes", f"Per {noun}", [table]) if rows else None


def score_columns(asked: Sequence[str], headlines: Sequence[str]) -> list[Column]:
    """A report's cells are wider, with their bars, so there f1 stands for precision and recall."""
    brief = (each for each in headlines if each not in ("precision", "recall"))
    fitting = [*dict.fromkeys([*asked, *brief])][: max(_MOST_SCORES, len(set(asked)))]
    metrics = dict.fromkeys([*asked, *headlines])
    return [Column(Score(each), only=None if each in fitting else "terminal") for each in metrics]


def slice_row(part: SliceScores, metric: str | None, cells: Sequence[Cell]) -> Row:
    """Those that are large enough to judge, and are worst by `metric`, rank first."""
    rank = inf
    if metric is not None and (value := part.scores.get(metric)) is not None:
        # Squeezed to within 2 of 0, so that no score outweighs being too small.
        rank = atan(METRICS[metric].goodness(value)) + 4 * part.too_small
    caveat = "too small to judge" * part.too_small
    return Row([Name(part.value), amount(part.n), *cells], rank, caveat)


def slice_limit(metric: str | None) -> Limit:
    return Limit(50, "slices", f"the worst by {metric}, small ones last" if metric else "the first")


def slicings(title: str, note: str, tables: Sequence[Table]) -> Section | None:
    blocks: list[Block] = [Note(note), *tables[:_MOST_SLICINGS]]
    if len(tables) > _MOST_SLICINGS:
        blocks.append(Line(f"Showing {_MOST_SLICINGS} of {len(tables):,} slicings: the first."))
    return Section("slices", title, blocks) if tables else None


def slices(answer: Assessment, scores: Scores, metrics: Sequence[str] = ()) -> Section | None:
    """By the scores that gates watch, and then `metrics` or else the headline scores."""
    gaps = {(each.name, each.metric): each for each in answer.slice_gaps or ()}
    shown = metrics or headline_scores(scores)

    def table(name: str, parts: Sequence[SliceScores]) -> Table:
        # A slice's scores are not those of a gate's own class.
        gated = [g.metric for g in answer.gates or () if g.slice == name and g.label is None]
        names = list(dict.fromkeys([*gated, *shown]))
        first = next(iter(names), None)
        rows = [
            slice_row(
                part,
                first,
                [score(n, part.scores.get(n), part.intervals, scores.get(n)) for n in names],
            )
            for part in parts
        ]
        found = [gaps.get((name, metric)) for metric in names]
        return Table(
            [Column(Name(name)), "Rows", *score_columns(gated, shown)],
            rows,
            title=("By ", Name(name)),
            footer=["Gap", "", *map(_gap, found)] if any(found) else (),
            limit=slice_limit(first),
        )

    by_name = groupby(answer.slices or (), lambda part: part.name)
    note = "An orange mark is the score of all rows. A gap lies between the best and the worst "
    note += "slice that are large enough to judge; it is no test."
    return slicings("Slices", note, [table(name, list(parts)) for name, parts in by_name])


def _gap(gap: SliceGap | None) -> Cell:
    if gap is None or not gap.gap:
        return Number(None if gap is None else gap.gap)
    return Noted(Number(gap.gap), ("worst: ", Name(gap.worst, 30)))
