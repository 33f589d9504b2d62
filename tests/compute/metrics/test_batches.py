"""One formula serves a single report and a stack of them."""

import numpy as np
import pytest

from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.table import applicable


@pytest.mark.parametrize("zero_division", [0.0, 1.0, np.nan])
def test_a_stack_of_counts_scores_as_each_one_alone(zero_division):
    random = np.random.default_rng(0)
    # Sparse counts, so that many members lack a class or are empty.
    matrices = random.poisson(0.3, (4, 10, 3, 3)).astype(float)
    positives, negatives = random.poisson(0.3, (2, 4, 10, 5)).astype(float)

    def evidence(at):
        confusion = Confusion.of_matrix(matrices[at], zero_division, beta=2)
        return Evidence(1, confusion, Sweep(positives[at], negatives[at]), options=("beta",))

    stack = evidence(...)
    members = [evidence(at) for at in np.ndindex(4, 10)]
    for metric in applicable(stack):
        alone = np.reshape([metric.compute(member) for member in members], (4, 10))
        np.testing.assert_allclose(metric.compute(stack), alone, atol=1e-12, err_msg=metric.name)
