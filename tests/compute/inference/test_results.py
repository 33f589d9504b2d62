import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from scorefold.compute.inference.results import holm


@pytest.mark.parametrize("seed", range(5))
def test_holm_matches_statsmodels_over_the_tests_that_were_made(seed):
    random = np.random.default_rng(seed)
    p_values = (random.random(12) ** 4).round(2)
    p_values[random.integers(12, size=seed)] = np.nan
    made = ~np.isnan(p_values)
    adjusted = holm(p_values)
    assert adjusted[made] == pytest.approx(multipletests(p_values[made], method="holm")[1])
    assert np.isnan(adjusted[~made]).all()
