"""The default `max_work` admits ordinary jobs, and refuses very long ones."""

import numpy as np
import pytest

from scorefold.compute.estimators.algorithms import ALGORITHMS
from scorefold.settings import Settings
from scorefold.workflows.experiments.fitting import fit_steps
from scorefold_schemas.estimators import Estimator

LIMIT = Settings.model_fields["max_work"].default


def steps(algorithm, sizes=(10_000, 90_000), width=20, fits=5, **options):
    estimator = Estimator(algorithm=algorithm, **(ALGORITHMS[algorithm].options | options))
    return fits * fit_steps(estimator, np.array(sizes), width)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_five_folds_of_100_000_rows_by_20_features_are_admitted(algorithm):
    assert steps(algorithm) <= LIMIT
    assert steps(algorithm, sizes=[20_000] * 5, fits=1 if algorithm == "auto" else 5) <= LIMIT


def test_other_ordinary_jobs_are_admitted():
    assert steps("auto", fits=6) <= LIMIT
    assert steps("random_forest") + steps("balanced_random_forest") + steps("learned_wnb") <= LIMIT
    assert steps("learned_wnb", calibrate=True, resampling="smote") <= LIMIT
    assert steps("random_forest", sizes=[50, 50], width=10_000) <= LIMIT
    assert steps("nb", sizes=[5000, 5000], fits=10_000) <= LIMIT


def test_very_long_jobs_are_refused():
    assert steps("random_forest", n_estimators=1000) > LIMIT
    assert steps("random_forest", calibrate=True) > LIMIT
    assert steps("knn", sizes=[500_000] * 2) > LIMIT
    assert steps("nb", sizes=[400_000, 600_000], resampling="smote") > LIMIT
    assert steps("hist_gradient_boosting", sizes=[20] * 50, width=2, max_iter=5000) > LIMIT
    assert steps("auto", sizes=[10, 10], width=1, fits=10_000) > LIMIT
