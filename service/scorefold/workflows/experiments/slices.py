"""A cross-validation's pooled predictions, broken down by slices."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorefold.compute.folds.outcomes import Fold
from scorefold.compute.metrics.rows import Predictions
from scorefold.errors import required
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.numbers import check_length
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.sampling import Sampling
from scorefold.tables.slices import read_slicings
from scorefold.tables.training import TrainingTable
from scorefold.workflows.scoring.assessors import assessor_of
from scorefold.workflows.scoring.fairness import GroupComparison
from scorefold_schemas.cv import FoldedRows
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse


class FoldSlices:
    """Checks the slices when it is made, before anything is fitted."""

    def __init__(
        self, request: FoldedRows, columns: Columns, table: TrainingTable, limits: Limits
    ) -> None:
        self._request, self._columns, self._limits = request, columns, limits
        n_rows = len(required(columns.truth, "y"))
        for name, column in columns.slices.items():
            check_length(("slices", name), column, n_rows, "y")
        crossed = request.cross_slices or []
        slicings = read_slicings(columns.slices, crossed, Sampling(n_rows), limits)
        if request.fairness is not None:
            data, labels = table.data, table.classes.labels
            # The truth stands in for the predictions that are to come.
            like = Predictions(
                n_classes=data.n_classes, positive=data.positive, true=data.y, predicted=data.y
            )
            GroupComparison(request.fairness, like, labels, slicings, limits)
        # The table numbers its rows as they were sent, before any were left out.
        self._rows = columns.as_sent(np.arange(n_rows)).searchsorted(table.rows)

    def add(
        self, pooled: MetricsResponse, scored: PredictionTable, folds: Sequence[Fold], results: int
    ) -> None:
        """`scored` has the test rows of the `folds`, one fold's after another's."""
        if not self._columns.slices:
            return
        rows = self._rows[np.concatenate([fold.test for fold in folds])]
        slices = {name: column.take(rows) for name, column in self._columns.slices.items()}
        assessor_of(
            MetricsRequest(
                cross_slices=self._request.cross_slices, fairness=self._request.fairness
            ),
            replace(self._columns, slices=slices),
            replace(scored, sampling=Sampling(len(rows))),
            self._limits,
            results,
            matrices=self._request.matrices is not False,
        ).fill(pooled)
