"""`max_work` charges folds that share their statistics for what they cost."""

import numpy as np
import pytest

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.operations import CROSS_VALIDATE
from scorefold.settings import Settings
from scorefold_schemas.cv import CvRequest


def leave_one_out(**estimator):
    X = np.random.default_rng(0).normal(size=(1_000, 50)).tolist()
    request = CvRequest(X=X, y=[0, 1] * 500, cv={"strategy": "leave_one_out"}, estimator=estimator)
    return CROSS_VALIDATE(request, Context(Settings(max_work=50_000_000)))


def test_leave_one_out_of_plain_naive_bayes_is_admitted_where_refits_are_not():
    assert leave_one_out(algorithm="nb").pooled.n == 1_000
    with pytest.raises(InvalidInputError, match="MAX_WORK"):
        leave_one_out(algorithm="nb", resampling="under")
