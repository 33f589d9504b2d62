"""The layouts of a comparison of predictions, and of one of estimators."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from scorefold.compute.metrics.prominence import headline_scores
from scorefold.render import bars, caveats, mistakes, risk, scores
from scorefold.render.changes import what_changed
from scorefold.render.gates import direction, paired_gates
from scorefold.render.models import fold_facts, named
from scorefold.render.origin import Origin
from scorefold.render.predictions import scores_in_full
from scorefold.render.scores import Intervals, data_facts, given, level_of, score, source
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Column,
    Document,
    Facts,
    Figure,
    Folded,
    Limit,
    Name,
    Note,
    Noted,
    Number,
    PValue,
    Range,
    Row,
    Score,
    Section,
    Table,
)
from scorefold.render.text import amount, options
from scorefold.render.verdicts import comparisons as verdicts
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.cv import CvCompareResponse
from scorefold_schemas.metrics import MetricsResponse

Answer = CompareResponse | CvCompareResponse


class _Candidate(NamedTuple):
    name: str
    scores: Scores
    intervals: Intervals
    warnings: list[Notice]


def candidates(answer: CompareResponse, origin: Origin) -> Document:
    found, first = answer.candidates, answer.candidates[0]
    compared = [_Candidate(c.name, c.scores, c.intervals, c.warnings) for c in found]
    doubts, warnings = caveats.split(_warnings(answer, compared))
    # Candidates that skip rows may each have another number of them.
    least, most = min(each.n for each in found), max(each.n for each in found)
    rows = f"{most:,}" if least == most else f"{least:,} to {most:,}"
    of_sets = {"Classes": None, "Labels": amount(len(first.labels))}
    each_one = [
        Folded(
            Name(each.name),
            [
                Facts({"Model": each.model_id, "Threshold": given(each.threshold)}),
                *_own_plots(each, is_pooled=False),
                *scores_in_full(each),
            ],
        )
        for each in found
    ]
    blocks = [
        source(origin, first.labels),
        doubts,
        verdicts.candidates(answer),
        data_facts(first, {"Rows": rows}, of_sets if "hamming_loss" in first.scores else {}),
        paired_gates(answer.gates, level_of(answer)),
        warnings,
        _standings(answer, compared),
        _ranking(answer),
        _differences(answer),
        *what_changed(answer),
        _slices([each.name for each in found], found, answer.metrics[0]),
        *(block for each in found for block in _mistakes(each, each.name)),
        Figure("compared_curves", ([each.name for each in found], found)),
        Section("each", "Each candidate", each_one),
    ]
    return Document("Comparison of predictions", blocks)


def estimators(answer: CvCompareResponse, origin: Origin) -> Document:
    found, first = answer.results, answer.results[0]
    compared = [
        _Candidate(str(r.estimator.name), r.mean, r.intervals, r.warnings + r.pooled.warnings)
        for r in found
    ]
    doubts, warnings = caveats.split(_warnings(answer, compared))
    names, pooled = [each.name for each in compared], [each.pooled for each in found]
    several = len(first.folds) > 1
    each_one = [
        Folded(
            Name(each.estimator.name),
            [
                named("", options(each.estimator)),
                *_own_plots(each.pooled, is_pooled=several),
                scores.per_class(each.pooled.per_class),
                risk.fairness(each.pooled),
            ],
        )
        for each in found
    ]
    blocks = [
        source(origin, first.labels),
        doubts,
        verdicts.estimators(answer),
        fold_facts(first),
        named("", options(first.cv)),
        warnings,
        _standings(answer, compared),
        Figure("spread_by_estimator", (found, answer.metrics[0])) if several else None,
        _differences(answer),
        _slices(names, pooled, answer.metrics[0]),
        *(block for pair in zip(pooled, names, strict=True) for block in _mistakes(*pair)),
        Figure("compared_curves", (names, pooled, several)),
        Section("each", "Each estimator", each_one),
    ]
    return Document("Comparison of estimators", blocks)


def _warnings(answer: Answer, compared: Sequence[_Candidate]) -> list[Notice]:
    return caveats.of_comparison(answer.warnings, ((c.name, c.warnings) for c in compared))


def _own_plots(answer: MetricsResponse, *, is_pooled: bool) -> list[Block]:
    """With two classes, all candidates' curves share one plot instead."""
    curves = Figure("curves", (answer, is_pooled))
    return [mistakes.confusion(answer), curves if len(answer.labels) > 2 else None]


def _mistakes(answer: MetricsResponse, name: str) -> list[Block]:
    of = (" of ", Name(name))
    return [mistakes.non_answers(answer, of), mistakes.top_confusions(answer, of)]


def _standings(answer: Answer, compared: Sequence[_Candidate]) -> Section:
    columns = scores.score_columns(answer.metrics, headline_scores(compared[0].scores))
    metrics = [str(each.title) for each in columns]
    rows = [
        Row([Name(c.name), *(score(m, c.scores.get(m), c.intervals, None) for m in metrics)])
        for c in compared
    ]
    note = Note(
        f"With {level_of(answer)} intervals. These can overlap where the difference is clear, as "
        "all are scored on the same rows."
    )
    table = Table(["Name", *columns], rows)
    return Section("standings", "Scores", [note if compared[0].intervals else None, table])


def _ranking(answer: CompareResponse) -> Section | None:
    """Of two candidates, their difference says it all."""
    if len(ranking := answer.ranking or []) < 3:
        return None
    metric = answer.metrics[0]
    scale = bars.of_score(metric, [end for each in ranking for end in (each.low, each.high)])
    rows = [
        Row(
            [
                *(Name(each.name), str(each.rank or ""), Number(each.score), Range(each)),
                Bar(scale, each.score, each, ranking[0].score),
                "yes" if each.tied_with_best else "no",
                "" if each.p_adjusted is None else PValue(each.p_adjusted),
            ],
            faint=not each.tied_with_best,
        )
        for each in ranking
    ]
    columns: list[Column | str] = ["Name", "Rank", Column(Score(metric), "strong")]
    columns += [f"{level_of(answer)} interval", BARS, Column("Tied with the best", "words"), "p"]
    note = Note(
        "A candidate is tied with the best unless a paired test shows it to be worse. Its p allows "
        "for the best having been picked from many."
    )
    return Section("ranking", "Ranking", [note, Table(columns, rows, complete=True)])


def _differences(answer: Answer) -> Section:
    rows = []
    for metric in answer.metrics:
        pairs = [each for each in answer.comparisons if each.metric == metric]
        scale = bars.around_zero(pairs)
        rows += [
            Row(
                [
                    Noted(Score(metric), direction(metric)),
                    *(Name(pair.a), Name(pair.b), pair.test or "none"),
                    *(Number(pair.difference, signed=True), Range(pair, signed=True)),
                    Bar(scale, pair.difference, pair, 0),
                    *(PValue(pair.p_value), PValue(pair.p_adjusted)),
                ]
            )
            for pair in pairs
        ]
    columns: list[Column | str] = ["Score", Column("A", "words"), Column("B", "words")]
    columns += [Column("Test", "words faint"), Column("A - B", "strong")]
    columns += [f"{level_of(answer)} interval", BARS, Column("p", only="report"), "p (Holm)"]
    note = Note(
        "The orange mark is no difference. Holm's p allows for the number of comparisons; the "
        "intervals do not."
    )
    table = Table(columns, rows, limit=Limit(200, "comparisons", "those on the first scores"))
    return Section("differences", "Differences", [note, table])


def _slices(named: Sequence[str], found: Sequence[MetricsResponse], metric: str) -> Section | None:
    tables = []
    by_slice = zip(*(each.slices or () for each in found), strict=True)
    for name, members in groupby(by_slice, lambda parts: parts[0].name):
        rows = [
            scores.slice_row(
                parts[0],
                metric,
                [
                    score(metric, part.scores.get(metric), part.intervals, each.scores.get(metric))
                    for part, each in zip(parts, found, strict=True)
                ],
            )
            for parts in members
        ]
        names = (Column(Name(each, 40)) for each in named)
        title, limit = (
            (Score(metric), " by ", Name(name)),
            scores.slice_limit(f"the first's {metric}"),
        )
        tables.append(Table([Column(Name(name)), "Rows", *names], rows, title=title, limit=limit))
    note = "An orange mark is that candidate's score on all rows. Differences within a slice are "
    return scores.slicings("Slices", note + "not tested.", tables)
