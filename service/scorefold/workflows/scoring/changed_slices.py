"""Finding the slices in which one candidate differs most from another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

import numpy as np

from scorefold.compute.features import MISSING
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.table import METRICS
from scorefold.compute.weak_slices.bins import LEAST_ROWS, bin_categories
from scorefold.compute.weak_slices.change import search_changes
from scorefold.compute.weak_slices.scorer import ROC_AUC, is_searchable, scorer_of
from scorefold.errors import InvalidInputError
from scorefold.limits import Limits
from scorefold.notices import Worded
from scorefold.tables.columns import Columns
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.incomplete import locate
from scorefold.tables.numbers import check_length
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.search_features import SearchFeature, read_search_features
from scorefold.tables.slices import Slicing
from scorefold.wording import Words
from scorefold.workflows.answers import or_null, warn_of_each
from scorefold.workflows.scoring.changes import covered_by_both
from scorefold.workflows.scoring.slice_conditions import describe, to_condition
from scorefold.workflows.scoring.weak_slices import check_search
from scorefold_schemas.base import Notice
from scorefold_schemas.changes import ChangedSlice
from scorefold_schemas.codes import Code


def search_metric(metrics: Sequence[Metric], available: set[str]) -> Metric | None:
    """The first of those compared that slices can be searched by, or else accuracy.

    ROC AUC stands in for the other scores of order.
    """
    for metric in metrics:
        if metric.component == METRICS[ROC_AUC].component and ROC_AUC in available:
            return METRICS[ROC_AUC]
        if is_searchable(metric) and metric.ideal is None:
            return metric
    return METRICS["accuracy"] if "accuracy" in available else None


class ChangeSearch:
    """Reads the features once, for as many `searches` as candidates are held to another.

    Features that were not sent for the search, such as a file's other columns or a stored model's,
    are searched only if it `is_asked` for, and never cost the caller the comparison.
    """

    def __init__(
        self,
        columns: Columns,
        table: PredictionTable,
        slicings: Mapping[str, Slicing],
        metric: Metric | None,
        limits: Limits,
        searches: int,
        *,
        is_asked: bool,
    ) -> None:
        self._metric, self._searches = metric, searches
        self._features: list[SearchFeature] = []
        self.warnings: list[Notice] = []
        columns = _without_roles(columns)
        has_models = any(each.model is not None for each in columns.candidates or ())
        is_meant = columns.has_features and not has_models and are_chosen(columns)
        is_asked |= is_meant
        sliced = [_as_feature(name, slicings[name]) for name in columns.slices]
        if not searches or not (sliced or (columns.has_features and is_asked)):
            return
        if metric is None or len(table.predictions) < 4 * LEAST_ROWS:
            lacks = "predicted labels" if metric is None else f"{4 * LEAST_ROWS} rows"
            message = f"No slices were searched for changes, as that takes {lacks}."
            self.warnings += [Notice(code=Code.TOO_LITTLE_TO_SEARCH, message=message)] * is_asked
            return
        try:
            check_search(list(columns.slices), table, metric, limits, "slices", 2 * searches)
            self._features = sliced
            if is_asked and columns.has_features:
                self._features = [*sliced, *self._read(columns, table, metric, limits)]
        except InvalidInputError as error:
            if is_meant:
                raise
            which = "Only the slices were" if self._features else "Nothing was"
            words = Words(
                "{which} searched for changes. Name the columns to search in {features}. {fault}",
                which=which,
                fault=locate(error, columns, may_drop=False).detail,
            )
            self.warnings.append(Worded(Code.FEATURE_NOT_SEARCHED, words))

    def _read(
        self, columns: Columns, scored: PredictionTable, metric: Metric, limits: Limits
    ) -> list[SearchFeature]:
        table = columns.read_features(limits)
        check_length((table.field,), range(table.n_rows), scored.sampling.n_sent, "y_true")
        names = [*columns.slices, *table.columns]
        check_search(names, scored, metric, limits, table.field, 2 * self._searches)
        places = scored.sampling.keep(np.arange(table.n_rows))
        features, warnings = read_search_features(table, columns, scored, places)
        by_code = attrgetter("code")
        self.warnings += table.warnings
        for _, alike in groupby(sorted(warnings, key=by_code), by_code):
            self.warnings += warn_of_each(list(alike), lambda warning: warning)
        return [feature for feature in features if feature.name not in columns.slices]

    def find(
        self, new: PredictionTable, old: PredictionTable, confidence: Confidence
    ) -> list[ChangedSlice] | None:
        """None if nothing is searched. The level holds for all the searches together."""
        if (metric := self._metric) is None or not self._features:
            return None
        sides = [new.predictions, old.predictions]
        rows = np.flatnonzero(covered_by_both(sides[0], sides[1], metric.component))
        if len(rows) < 4 * LEAST_ROWS:
            return None
        bins = [feature.bins for feature in self._features]
        if len(rows) < len(sides[0]):
            bins, sides = [each.take(rows) for each in bins], [each.take(rows) for each in sides]
        ours, theirs = (scorer_of(metric, side) for side in sides)
        level, slices = 1 - (1 - confidence.level) / self._searches, []
        for each in search_changes(bins, ours, theirs, level, confidence.seed):
            conditions = [to_condition(self._features, c) for c in each.found.conditions]
            figures = each.found.contrast
            slices.append(
                ChangedSlice(
                    conditions=conditions,
                    description=describe(conditions),
                    change="worse" if each.is_worse else "better",
                    metric=metric.name,
                    n=figures.n,
                    against_score=each.old,
                    candidate_score=each.new,
                    difference=figures.score,
                    low=or_null(figures.bounds.low),
                    high=or_null(figures.bounds.high),
                    rest=figures.rest,
                    p_adjusted=each.found.p_adjusted * self._searches,
                )
            )
        return slices


def are_chosen(columns: Columns) -> bool:
    return not isinstance(columns.features, FileFeatures) or columns.features.chosen


def _without_roles(columns: Columns) -> Columns:
    """A comparison's file offers every column to its stored models, but only some are features."""
    if not isinstance(features := columns.features, FileFeatures) or features.chosen:
        return columns
    in_roles = [each for each in columns.by_location().values() if each is not features]
    taken = {c.name for each in in_roles for c in getattr(each, "columns", [each])}
    others = [column for column in features.columns if column.name not in taken]
    return replace(columns, features=replace(features, columns=others))


def _as_feature(name: str, slicing: Slicing) -> SearchFeature:
    # A missing value comes last.
    known = [value for value in slicing.values if value is not None]
    codes = np.where(slicing.codes < len(known), slicing.codes, MISSING)
    return SearchFeature(name, bin_categories(codes, len(known)), categories=known)
