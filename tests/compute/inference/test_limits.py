"""What would take too much memory is refused, and a million scored rows are not."""

import numpy as np
import pytest

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.metrics.rows import Predictions
from scorefold.errors import InvalidInputError
from scorefold.limits import Limits
from scorefold.operations import COMPARE, FIND_THRESHOLD
from scorefold.settings import Settings
from scorefold.workflows.scoring.confidence import check_resampling
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.thresholds import ThresholdRequest


def is_admitted(n, n_classes, *, scored, resamples):
    true = np.arange(n) % n_classes
    ranking = np.zeros(n) if scored else None
    rows = Predictions(n_classes=n_classes, true=true, predicted=true, ranking=ranking)
    try:
        check_resampling(rows, Confidence(resamples=resamples), Limits(Settings()))
    except InvalidInputError:
        return False
    return True


def test_intervals_are_limited_by_rows_and_classes():
    assert is_admitted(1_000_000, 2, scored=True, resamples=1000)
    assert is_admitted(9_000_000, 2, scored=True, resamples=10_000)
    assert is_admitted(4_000_000, 2, scored=False, resamples=10_000)
    assert not is_admitted(4_000_000, 2000, scored=False, resamples=100)


def test_too_many_rows_are_refused_before_they_are_read(context):
    y_true, candidates = [0] * 3_200_000, [{"name": name, "y_pred": []} for name in "ab"]
    for workflow, request in (
        (FIND_THRESHOLD, ThresholdRequest(y_true=y_true, y_score=[])),
        (COMPARE, CompareRequest(y_true=y_true, candidates=candidates)),
    ):
        with pytest.raises(InvalidInputError) as refusal:
            workflow(request, context)
        assert (refusal.value.code, refusal.value.loc) == ("limit_exceeded", ("y_true",))
