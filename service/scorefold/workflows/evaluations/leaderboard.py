"""Ranking an evaluation's runs on one test set, with ties to the best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.evidence import gather
from scorefold.context import Context
from scorefold.errors import InvalidInputError, moved
from scorefold.tables.columns import Columns
from scorefold.tables.runs.stored import RunRows
from scorefold.wording import show, show_some
from scorefold.workflows.evaluations.entries import Entry, classes_of, joint_request, positive_of
from scorefold.workflows.evaluations.remembering import remembered, stamp_of
from scorefold.workflows.scoring.ranking import rank_candidates, read_candidates, shared_scores
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.evaluations import Leaderboard, LeaderboardQuery, Standing

if TYPE_CHECKING:
    from scorefold.storage.evaluations import RunRecord

_MOST_RANKED = 100


class _Field(NamedTuple):
    """The runs to rank, newest first, and why any others are not."""

    test_set: str | None
    runs: list["RunRecord"]
    total: int
    warnings: list[Notice]

    def stamp(self, query: LeaderboardQuery) -> str:
        return stamp_of([each.file for each in self.runs], self.total, query.metric, self.warnings)


def _left_out(versions: Sequence[str], why: str) -> list[Notice]:
    message = f"{len(versions):,} not ranked, as {why}: {show_some(list(versions))}."
    return [Notice(code=Code.RUNS_LEFT_OUT, message=message)] if versions else []


def _choose(name: str, query: LeaderboardQuery, context: Context) -> _Field:
    store = context.evaluations
    runs, baseline = store.records(name), store.get(name).baseline
    test_set = query.test_set or next((each.test_set for each in runs if each.test_set), None)
    alike = [each for each in runs if each.test_set and each.test_set == test_set]
    most = query.limit or _MOST_RANKED
    older = [each.version for each in alike[most:] if each.version != baseline]
    others = [each.version for each in runs if each.test_set not in (None, test_set)]
    warnings = [
        *_left_out(others, "they are of another test set"),
        *_left_out([each.version for each in runs if not each.test_set], "they have no rows"),
        *_left_out(older, f"they are older than the newest {most:,}, which is the `limit`"),
    ]
    ranked = alike[:most] + [each for each in alike[most:] if each.version == baseline]
    return _Field(test_set, ranked, len(runs), warnings)


def cached_leaderboard(name: str, query: LeaderboardQuery, context: Context) -> str | None:
    """The answer as JSON, if it has been found since the runs last changed."""
    return context.evaluations.cached(name, _choose(name, query, context).stamp(query))


def leaderboard(name: str, query: LeaderboardQuery, context: Context) -> Leaderboard:
    field = _choose(name, query, context)
    work_out = partial(_board, name, field, query, context)
    return remembered(name, field.stamp(query), Leaderboard, work_out, context)


def _board(name: str, field: _Field, query: LeaderboardQuery, context: Context) -> Leaderboard:
    metric, items, warnings = query.metric or "accuracy", list[Standing](), list[Notice]()
    if field.runs:
        metric, items, warnings = _rank(name, field.runs, query.metric, context)
    return Leaderboard(
        metric=metric,
        test_set=field.test_set,
        items=items,
        left_out=field.total - len(items),
        warnings=[*field.warnings, *warnings],
    )


def _rank(
    name: str, runs: Sequence["RunRecord"], metric: str | None, context: Context
) -> tuple[str, list[Standing], list[Notice]]:
    entries, cells, order = list[Entry](), 0, _Orders()
    for run in runs:
        entry = Entry.load(name, run, context, with_slices=False)
        cells += entry.rows.table.num_rows * entry.rows.table.num_columns
        context.limits.check("max_cells", cells, "cells (runs x rows x columns)", ("limit",))
        entries.append(replace(entry, rows=order.sort(entry.rows)))
    newest, positive = entries[0], positive_of(entries)
    unlike = {
        f"their scores are not of the class {show(positive)}": [
            each.version for each in entries if not each.is_of_class(positive)
        ],
        f"their rows have other weights than in {show(newest.version)}": [
            each.version for each in entries if not each.rows.is_weighted_as(newest.rows)
        ],
    }
    entries = [e for e in entries if not any(e.version in each for each in unlike.values())]
    try:
        ranked_by, ranking = rank_candidates(*_contest(entries, metric), context)
    except InvalidInputError as error:
        if error.loc[:1] != ("metrics",):
            raise
        name = metric or "accuracy"
        if not (able := [each for each in entries if _gives(each, name, context)]):
            raise moved(error, ("metric",)) from None
        versions = {each.version for each in able}
        lacking = [each.version for each in entries if each.version not in versions]
        unlike[f"their outputs do not give {name}"] = lacking
        try:
            ranked_by, ranking = rank_candidates(*_contest(able, name), context)
        except InvalidInputError as again:
            raise moved(again, ("metric",)) from None
    items = [Standing(version=each.name, **dict(each)) for each in ranking]
    warnings = [each for why, versions in unlike.items() for each in _left_out(versions, why)]
    return ranked_by.name, items, warnings


def _gives(entry: Entry, metric: str, context: Context) -> bool:
    request, columns = _contest([entry], metric)
    table = read_candidates(request, columns, context.limits)[entry.version]
    return metric in shared_scores([gather(table.predictions.take(slice(1)))])


def _contest(entries: Sequence[Entry], metric: str | None) -> tuple[CompareRequest, Columns]:
    """The newest run's rows, with the outputs of all. Equal scores are listed oldest first."""
    labels = classes_of(entries)
    sides = [each.columns(labels, entries) for each in entries]
    outputs = [replace(c.outputs, name=e.version) for c, e in zip(sides, entries, strict=True)]
    groups = next((each.groups for each in sides if each.groups is not None), None)
    columns = replace(sides[0], candidates=outputs[::-1], groups=groups, ids=None, sent=None)
    asked = {} if metric is None else {"metrics": [metric]}
    return joint_request(CompareRequest, entries, columns, asked), columns


class _Orders:
    """Runs mostly come in the order of the one before, whose ids need not be sorted again."""

    def __init__(self) -> None:
        self._last: tuple[RunRows, Ints] | None = None

    def sort(self, rows: RunRows) -> RunRows:
        if self._last is None or not self._last[0].keys.equals(rows.keys):
            self._last = rows, rows.order()
        order = self._last[1]
        return rows if (np.diff(order) > 0).all() else replace(rows, table=rows.table.take(order))
