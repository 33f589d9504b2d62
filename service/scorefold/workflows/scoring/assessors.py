"""The assessor of one classifier among several results of an answer."""

from dataclasses import replace
from functools import partial

from scorefold.compute.metrics.rows import Predictions
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import PredictionTable
from scorefold.workflows.scoring.assessment import Assessor
from scorefold.workflows.scoring.metrics import score_rows
from scorefold.workflows.scoring.subsets import score_subsets
from scorefold_schemas.assessment import AssessedRows


def assessor_of(
    wanted: AssessedRows,
    columns: Columns,
    table: PredictionTable,
    limits: Limits,
    results: int,
    *,
    matrices: bool,
) -> Assessor[Predictions]:
    rows, classes = table.predictions, table.classes
    return Assessor(
        wanted,
        # Groups bear on the tests or the folds, and so have an effect without intervals too.
        replace(columns, groups=None),
        rows,
        table.sampling,
        partial(score_rows, classes=classes, matrices=matrices),
        limits,
        classes.labels,
        partial(score_subsets, rows, classes, matrices=matrices),
        results,
    )
