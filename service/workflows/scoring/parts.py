"""Scoring the parts of a set of rows, such as slices or windows, each as if it were sent alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor

import numpy as np

from api_schemas.assessment import Assessment
from api_schemas.base import Notice, Scores
from api_schemas.uncertainty import Interval
from service.compute.arrays import Ints
from service.compute.inference.bootstrap import Confidence, effective_size
from service.compute.inference.results import Bounds
from service.compute.metrics.confusion import count_matrix
from service.compute.metrics.evidence import gather
from service.compute.metrics.rows import Predictions, Rows
from service.compute.metrics.table import METRICS, score
from service.tables.labels import Classes
from service.workflows.answers import amounts, with_nulls
from service.workflows.scoring.confidence import add_intervals
from service.workflows.scoring.metric_warnings import explain_scores

_ENOUGH_ROWS = 30
_ENOUGH_OF_A_CLASS = 5


@dataclass
class Part:
    """`values` has NaN where a score is null, or only holds by convention."""

    n: int
    too_small: bool
    confusion_matrix: list[list[float]] | None
    scores: Scores
    values: dict[str, float]
    warnings: list[Notice]
    intervals: dict[str, Interval] | None = None
    bounds: dict[str, Bounds] = field(default_factory=dict)


def score_parts(
    rows: Predictions,
    classes: Classes,
    members: Sequence[Ints],
    confidence: Confidence | None,
    *,
    matrices: bool = True,
) -> list[Part]:
    """Each of `members` holds the indices of one part's rows, and at least one."""
    parts = []
    for own in map(rows.take, members):
        matrix = None
        if matrices and own.predicted is not None:
            matrix = count_matrix(own.true, own.predicted, own.amounts, own.n_classes)
        evidence, small = gather(own, matrix), size_warnings(own)
        scores, found = score(evidence), Assessment(warnings=small)
        bounds = {} if confidence is None else add_intervals(found, own, evidence, confidence)
        parts.append(
            Part(
                n=len(own),
                too_small=bool(small),
                confusion_matrix=None if matrix is None else amounts(matrix),
                scores=with_nulls(scores),
                values={name: float(METRICS[name].measure(evidence)) for name in scores},
                warnings=found.warnings + explain_scores(scores, evidence, classes),
                intervals=found.intervals,
                bounds=bounds,
            )
        )
    return parts


def size_warnings(rows: Rows) -> list[Notice]:
    if (size := floor(round(effective_size(rows), 6))) < _ENOUGH_ROWS:
        message = f"It is worth {size} independent rows, and judging takes {_ENOUGH_ROWS}."
        return [Notice(code="small_slice", message=message)]
    if isinstance(rows, Predictions) and rows.positive is not None:
        positives = np.count_nonzero(rows.true == rows.positive)
        if min(positives, len(rows) - positives) < _ENOUGH_OF_A_CLASS:
            message = (
                f"It has {positives:,} positives in {len(rows):,} rows, and judging takes "
                f"{_ENOUGH_OF_A_CLASS} rows on each side."
            )
            return [Notice(code="small_slice", message=message)]
    return []
