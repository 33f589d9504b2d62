"""The first pass over a folder, which finds its exemplars.

How a row is read depends on the others: they settle the classes, the slices, and whether scores are
probabilities. Exemplars are a few rows that show all of that. Read alone, they get the verdicts and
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

from scorefold.compute.arrays import Ints
from scorefold.compute.merging.strata import priorities_of, sample_strata
from scorefold.deferred import pa
from scorefold.limits import Limits
from scorefold.run import work_on
from scorefold.tables.abstentions import distinct_predictions, numbers_of
from scorefold.tables.columns import Columns, Outputs
from scorefold.tables.files.binding import Binding, column_names
from scorefold.tables.files.folder import Stretch
from scorefold.tables.files.source import Source
from scorefold.tables.incomplete import rows_left_out
from scorefold.tables.labels import Label, read_labels
from scorefold.tables.sampling import Sampling
from scorefold.tables.slices import read_slicings
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.regression import RegressionRequest
from scorefold_schemas.roles import Roles

Found = TypeVar("Found")

_NAMING_ROLES = ("y_true", "y_pred", "slices", "ids")
_MOST_FREE_TEXTS = 4000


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

    def in_order(self) -> Excerpt:
        """With each row once."""
        return self.take(np.unique(self.numbers, return_index=True)[1])

    def source(self, stretch: Stretch) -> Source:
        """An error can be placed only in a row of the `stretch`."""
        return stretch.source_of(
            self.rows, lambda row: stretch.where(int(self.numbers[row]) - stretch.first_row)
        )


@dataclass(frozen=True)
class Question:
    """What is asked of a folder. `names` are the columns that the `roles` stand for.

    A sample of each class in each slice takes about `budget` rows for each slicing.
    """

    request: MetricsRequest | RegressionRequest
    roles: Roles
    names: Sequence[str]
    limits: Limits
    budget: int = 0
    resamples: bool = False

    def read(self, stretch: Stretch) -> Excerpt:
        numbers = np.arange(stretch.first_row, stretch.first_row + len(stretch))
        return Excerpt(stretch.read(self.names), numbers)

    def columns(self, source: Source) -> Columns:
        return Binding(self.request, self.roles, source).columns(vars(self.request))

    def ask(self, work: Callable[[Columns], Found], source: Source) -> Found:
        return work_on(work, self.request, self.columns(source))


@dataclass(frozen=True)
class Survey:
    """`predicted` counts the rows of each predicted label. The `sample` is random.

    `strata` has a sample of each class in each slice, if bins of rank or centres are to be placed.
    """

    exemplars: Excerpt
    strata: Excerpt
    sample: Excerpt
    dropped: int
    predicted: Counter[Label]


def survey(question: Question, stretch: Stretch, sampled: float) -> Survey:
    rows = question.read(stretch)
    random = np.random.default_rng(stretch.first_row)
    sample = np.sort(random.choice(len(stretch), ceil(sampled * len(stretch)), replace=False))
    return _survey_rows(question, rows, stretch, rows.take(sample))


def merge_surveys(question: Question, surveys: Iterator[Survey], whole: Stretch) -> Survey:
    merged = next(surveys)
    samples, dropped, predicted = [merged.sample], merged.dropped, merged.predicted
    for each in surveys:
        rows = Excerpt.joined([merged.exemplars, merged.strata, each.exemplars, each.strata])
        merged = _survey_rows(question, rows.in_order(), whole, each.sample)
        samples.append(each.sample)
        dropped, predicted = dropped + each.dropped, predicted + each.predicted
    return Survey(merged.exemplars, merged.strata, Excerpt.joined(samples), dropped, predicted)


def _survey_rows(question: Question, rows: Excerpt, stretch: Stretch, sample: Excerpt) -> Survey:
    source = rows.source(stretch)
    columns, chosen, strata = question.columns(source), [np.zeros(1, np.intp)], None
    gaps, ignored, _ = rows_left_out(columns, question.request)
    predicted = Counter[Label]()
    if not (gaps | ignored).all():
        telling = partial(_telling_rows, question, predicted, rows.numbers)
        own, strata = work_on(telling, question.request, columns)
        chosen.append(own)
    for name in column_names(question.roles.only(*_NAMING_ROLES)):
        chosen += _typing_rows(rows.rows[source.find(name)])
    exemplars = rows.take(np.unique(np.concatenate(chosen)))
    sampled = exemplars if strata is None else rows.take(strata)
    return Survey(exemplars, sampled, sample, int(gaps.sum()), predicted)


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


def _telling_rows(
    question: Question, predicted: Counter[Label], numbers: Ints, columns: Columns
) -> tuple[Ints, Ints | None]:
    """The first with each label and slice, and those with the most extreme numbers; any strata."""
    assert columns.truth is not None
    request, given, n = question.request, columns.outputs, len(columns.truth)
    sampling = Sampling(n)
    if columns.sample_weight is not None:
        weights = columns.sample_weight.numbers(("sample_weight",))
        sampling = Sampling(n, weights > 0, weights[weights > 0])
    # Among all rows, and among those of a weight above 0.
    counted = sampling.keep(np.arange(n))
    of_all, of_counted = [np.zeros(1, np.intp)], [np.arange(min(len(counted), 1))]
    labelled = _labels(question, predicted, columns) if isinstance(request, MetricsRequest) else []
    for codes in labelled:
        of_all.append(_first_of_each(codes))
        if sampling.counted is not None:
            of_counted.append(_first_of_each(sampling.keep(codes)))
    of_all += _extreme_scores(given, sampling, may_lack=vars(request).get("abstain") is not None)
    if not len(counted):
        return columns.as_sent(np.concatenate(of_all)), None
    if sampling.weights is not None:
        of_counted.append(np.array([sampling.weights.argmin(), sampling.weights.argmax()]))
    crosses = request.cross_slices or []
    slicings = read_slicings(columns.slices, crosses, sampling, question.limits).values()
    of_counted += [_first_of_each(slicing.codes) for slicing in slicings]
    exemplars = columns.as_sent(np.concatenate([*of_all, counted[np.concatenate(of_counted)]]))
    if labelled and not (question.resamples and (given.y_score, given.y_proba) != (None, None)):
        return exemplars, None
    sent = columns.as_sent(counted)
    priorities = priorities_of(numbers[sent], sampling.weights)
    classes = sampling.keep(labelled[0]).astype(np.intp) if labelled else np.zeros_like(sent)
    strata = [
        rows
        for slices in (None, *(slicing.codes for slicing in slicings))
        for rows in sample_strata(priorities, classes, slices, question.budget)
    ]
    return exemplars, sent[np.unique(np.concatenate(strata))]


def _labels(question: Question, predicted: Counter[Label], columns: Columns) -> list[Any]:
    """The codes of the true labels, and of any predicted ones, which are added to `predicted`."""
    assert columns.truth is not None
    truth, y_pred = read_labels("y_true", columns.truth), columns.outputs.y_pred
    question.limits.check("max_classes", len(truth.distinct), "classes", ("y_true",))
    if y_pred is None:
        return [truth.codes]
    if (abstain := vars(question.request)["abstain"]) is None:
        labels = read_labels("y_pred", y_pred)
        distinct, codes = labels.distinct, labels.codes
    else:
        distinct, codes = distinct_predictions(y_pred, truth.distinct)
    if abstain is not None and abstain.undeclared:
        # Free text names no new class, so the first values are enough to show what it is like.
        codes = np.minimum(codes, len(distinct := distinct[: _MOST_FREE_TEXTS + 1]) - 1)
    else:
        classes = len(distinct) - (0 if abstain is None else 1 + len(abstain.values or ()))
        question.limits.check("max_classes", classes, "classes", ("y_pred",))
    predicted.update(dict(zip(distinct, np.bincount(codes).tolist(), strict=True)))
    return [truth.codes, codes]


def _extreme_scores(given: Outputs, sampling: Sampling, *, may_lack: bool) -> list[Ints]:
    """The least and greatest score, the probabilities that sum worst, and a row that lacks them."""
    found: list[Ints] = []
    scores = given.scores
    has_numbers = ~scores.lacking() if may_lack and scores is not None else None
    if has_numbers is not None:
        found.append(has_numbers.argmin(0, keepdims=True))
        if not has_numbers.any():
            return found
    if given.y_proba is not None:
        sums = numbers_of(given.y_proba, ("y_proba",), has_numbers, 1).sum(1)
        found.append(np.abs(sums - 1).argmax(keepdims=True))
    if given.y_score is not None:
        values = numbers_of(given.y_score, ("y_score",), has_numbers)
        rows = sampling.keep(np.arange(len(values)))
        rows = rows if has_numbers is None else rows[has_numbers[rows]]
        values = values if len(rows) == len(values) else values[rows]
        found += [rows[[values.argmin(), values.argmax()]]] if len(rows) else []
    return found
