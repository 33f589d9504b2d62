"""Scoring numeric estimates."""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.rows import Estimates
from scorefold.compute.metrics.table import score
from scorefold.compute.metrics.worst_errors import largest
from scorefold.context import Context
from scorefold.tables.columns import Column, Columns
from scorefold.tables.numbers import LARGEST_MAGNITUDE, refuse_where
from scorefold.tables.sampling import Sampling, read_sampling
from scorefold.workflows.answers import with_nulls
from scorefold.workflows.scoring.assessment import Assessor, read_pair
from scorefold.workflows.scoring.error_analysis import check_ids, describe_rows
from scorefold.workflows.scoring.metric_warnings import explain_undefined
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.mistakes import WorstRow
from scorefold_schemas.regression import RegressionRequest, RegressionResponse

# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW = 12


def score_estimates(
    request: RegressionRequest, columns: Columns, context: Context
) -> RegressionResponse:
    y_true, _ = read_pair(columns)
    check_ids(columns, request.worst_rows)
    context.limits.check_rows(len(y_true), _CELLS_A_ROW)
    rows, sampling = read_estimates(columns)
    answer = assess(
        Assessor(request, columns, rows, sampling, score_rows, context.limits), len(rows)
    )
    if request.worst_rows is not None:
        answer.worst_rows = largest_errors(rows, sampling, columns, request.worst_rows)
    return answer


def read_estimates(columns: Columns) -> tuple[Estimates, Sampling]:
    y_true, y_pred = read_pair(columns)
    sampling = read_sampling(columns, len(y_true))
    rows = Estimates(
        true=sampling.keep(_read_values("y_true", y_true)),
        predicted=sampling.keep(_read_values("y_pred", y_pred)),
        weights=sampling.weights,
        groups=sampling.groups,
    )
    return rows, sampling


def assess(assessor: Assessor[Estimates], n: int) -> RegressionResponse:
    scores, warnings = with_nulls(assessor.whole.scores), assessor.whole.warnings
    answer = RegressionResponse(n=n, scores=scores, warnings=warnings)
    assessor.fill(answer)
    return answer


def largest_errors(
    rows: Estimates, sampling: Sampling, columns: Columns, count: int
) -> list[WorstRow]:
    errors = np.abs(rows.predicted - rows.true)
    places = largest(errors, count)
    places = places[errors[places] > 0]
    values = rows.true[places].tolist(), rows.predicted[places].tolist(), errors[places]
    return describe_rows(places, values, columns, sampling)


def _read_values(field: str, values: Column) -> Floats:
    numbers = values.numbers((field,))
    # The root of the usual bound, since intervals take the spread of squared errors.
    extreme = np.abs(numbers) > LARGEST_MAGNITUDE**0.5
    refuse_where(extreme, numbers, (field,), Code.OUT_OF_RANGE, "Rescale to within ±1e50.")
    return numbers


def score_rows(rows: Estimates) -> Scored:
    return score_evidence(gather(rows))


def score_evidence(evidence: Evidence) -> Scored:
    scores = score(evidence)
    warnings = explain_undefined(scores)
    if evidence.residuals is not None and not evidence.residuals.off_centre:
        message = (
            "y_true is constant, so r2 and explained_variance divide by 0. They count as 1 if "
            "nothing is left unexplained, and otherwise as 0."
        )
        warnings.append(Notice(code=Code.CONSTANT_TARGET, message=message, metric="r2"))
    return Scored(evidence, scores, warnings)
