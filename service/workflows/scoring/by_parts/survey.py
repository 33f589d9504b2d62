"""The first pass over a folder, which finds its witnesses.

How a row is read depends on the others: they settle the classes, the slices, and whether scores are
probabilities. Witnesses are a few rows that show all of that. Read alone, they get the verdicts and
warnings of the whole table; and any rows that are read behind them mean what they would in it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, TypeVar

import numpy as np

from api_schemas.metrics import MetricsRequest
from api_schemas.regression import RegressionRequest
from service.compute.arrays import Ints
from service.deferred import pa
from service.limits import Limits
from service.tables.columns import Columns
from service.tables.files.binding import Roles, column_names
from service.tables.files.folder import Stretch
from service.tables.files.source import Source
from service.tables.incomplete import rows_left_out
from service.tables.labels import Label, read_labels
from service.tables.sampling import Sampling
from service.tables.slices import read_slicings
from service.workflows.datasets.rows import bind, work_on

Found = TypeVar("Found")

_NAMING_ROLES = ("y_true", "y_pred", "slices", "ids")


@dataclass(frozen=True)
class Excerpt:
    """Some rows as the parts hold them, and their numbers in the folder."""

    rows: Any
    numbers: Ints

    def take(self, rows: Ints) -> Excerpt:
        return Excerpt(self.rows.take(rows), self.numbers[rows])

    @classmethod
    def joined(cls, excerpts: Sequence[Excerpt]) -> Excerpt:
        rows = pa.concat_tables([each.rows for each in excerpts])
        return cls(rows, np.concatenate([each.numbers for each in excerpts]))

    def source(self, stretch: Stretch) -> Source:
        """An error can be placed only in a row of the `stretch`."""
        return stretch.source_of(
            self.rows, lambda row: stretch.where(int(self.numbers[row]) - stretch.first_row)
        )


@dataclass(frozen=True)
class Question:
    """What is asked of a folder. `names` are the columns that the `roles` stand for."""

    request: MetricsRequest | RegressionRequest
    roles: Roles
    names: Sequence[str]
    limits: Limits

    def read(self, stretch: Stretch) -> Excerpt:
        numbers = np.arange(stretch.first_row, stretch.first_row + len(stretch))
        return Excerpt(stretch.read(self.names), numbers)

    def columns(self, source: Source) -> Columns:
        return bind(self.request, source, self.roles).columns(vars(self.request))

    def ask(self, work: Callable[[Columns], Found], source: Source) -> Found:
        return work_on(work, self.request, self.columns(source))


@dataclass(frozen=True)
class Survey:
    """`predicted` counts the rows of each predicted label. The `sample` is random."""

    witnesses: Excerpt
    sample: Excerpt
    dropped: int
    predicted: Counter[Label]


def survey(question: Question, stretch: Stretch, sampled: float) -> Survey:
    rows = question.read(stretch)
    random = np.random.default_rng(stretch.first_row)
    sample = np.unique(random.integers(len(stretch), size=ceil(sampled * len(stretch))))
    witnesses, dropped, predicted = _witnesses(question, rows, stretch)
    return Survey(witnesses, rows.take(sample), dropped, predicted)


def merge_surveys(question: Question, surveys: Iterator[Survey], whole: Stretch) -> Survey:
    first = next(surveys)
    witnesses, samples = first.witnesses, [first.sample]
    dropped, predicted = first.dropped, first.predicted
    for each in surveys:
        witnesses = _witnesses(question, Excerpt.joined([witnesses, each.witnesses]), whole)[0]
        samples.append(each.sample)
        dropped, predicted = dropped + each.dropped, predicted + each.predicted
    return Survey(witnesses, Excerpt.joined(samples), dropped, predicted)


def _witnesses(
    question: Question, rows: Excerpt, stretch: Stretch
) -> tuple[Excerpt, int, Counter[Label]]:
    source = rows.source(stretch)
    columns, chosen = question.columns(source), [np.zeros(1, np.intp)]
    gaps, ignored, _ = rows_left_out(columns, question.request)
    dropped, predicted = int(gaps.sum()), Counter[Label]()
    if not (gaps | ignored).all():
        telling = partial(_telling_rows, question, predicted)
        chosen.append(work_on(telling, question.request, columns))
    for name in column_names({role: question.roles.get(role) for role in _NAMING_ROLES}):
        chosen += _typing_rows(rows.rows[source.find(name)])
    return rows.take(np.unique(np.concatenate(chosen))), dropped, predicted


def _typing_rows(values: Any) -> list[Ints]:
    """One fraction or huge number makes text of a column of names, even in a row left out."""
    kind, types = values.type, pa.types
    if not (types.is_floating(kind) or types.is_decimal(kind) or types.is_uint64(kind)):
        return []
    numbers = values.cast(pa.float64(), safe=False).to_numpy()
    sizes = np.where(np.isnan(numbers), 0, np.abs(numbers))
    return [np.array([sizes.argmax(), (sizes != np.floor(sizes)).argmax()])]


def _first_of_each(codes: Any) -> Ints:
    # numpy sorts narrow integers in linear time.
    narrow = codes.astype(np.min_scalar_type(codes.max(initial=0)), copy=False)
    return np.unique(narrow, return_index=True)[1]


def _telling_rows(question: Question, predicted: Counter[Label], columns: Columns) -> Ints:
    """The first with each label and each slice, and those with the most extreme numbers."""
    assert columns.truth is not None
    request, given, n = question.request, columns.outputs, len(columns.truth)
    sampling = Sampling(n)
    if columns.sample_weight is not None:
        weights = columns.sample_weight.numbers(("sample_weight",))
        sampling = Sampling(n, weights > 0)
    # Among all rows, and among those of a weight above 0.
    counted = sampling.keep(np.arange(n))
    of_all, of_counted = [np.zeros(1, np.intp)], [np.arange(min(len(counted), 1))]
    labelled = {"y_true": columns.truth, "y_pred": given.y_pred}
    for field, column in labelled.items() if isinstance(request, MetricsRequest) else ():
        if column is None:
            continue
        labels = read_labels(field, column)
        question.limits.check("max_classes", len(labels.distinct), "classes", (field,))
        of_all.append(_first_of_each(labels.codes))
        if sampling.counted is not None:
            of_counted.append(_first_of_each(sampling.keep(labels.codes)))
        if field == "y_pred":
            counts = np.bincount(labels.codes).tolist()
            predicted.update(dict(zip(labels.distinct, counts, strict=True)))
    if given.y_proba is not None:
        sums = given.y_proba.numbers(("y_proba",)).sum(1)
        of_all.append(np.abs(sums - 1).argmax(keepdims=True))
    if columns.sample_weight is not None and len(counted):
        of_counted.append(np.array([weights[counted].argmin(), weights[counted].argmax()]))
    if given.y_score is not None and len(counted):
        scores = sampling.keep(given.y_score.numbers(("y_score",)))
        of_counted.append(np.array([scores.argmin(), scores.argmax()]))
    if len(counted):
        crosses = request.cross_slices or []
        slicings = read_slicings(columns.slices, crosses, sampling, question.limits)
        of_counted += [_first_of_each(slicing.codes) for slicing in slicings.values()]
    return columns.as_sent(np.concatenate([*of_all, counted[np.concatenate(of_counted)]]))
