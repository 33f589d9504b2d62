from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

import scorefold


@pytest.fixture(scope="session")
def rows():
    """4% are positive. `old` is a worse model, and `judge` is right for 95% of the rows."""
    random, n = np.random.default_rng(0), 10_000
    truth = (random.random(n) < 0.04).astype(int)
    return SimpleNamespace(
        truth=truth,
        score=expit(3 * truth - 3 + 1.3 * random.normal(size=n)),
        old=expit(2 * truth - 3 + 1.5 * random.normal(size=n)),
        judge=truth ^ (random.random(n) < 0.05),
        region=random.choice(["north", "south"], n),
    )


@pytest.fixture
def labelled(rows):
    """Draws a plan, and gives its rows' places and the keywords that score them."""

    def draw(n=300, **options):
        items = scorefold.plan_labels(y_score=rows.score, n=n, **options).items
        drawn = np.array([each.row for each in items])
        return drawn, {
            "y_true": rows.truth[drawn].tolist(),
            "y_score": rows.score[drawn].tolist(),
            "strata": [each.stratum for each in items],
            "sample_weight": [each.sample_weight for each in items],
        }

    return draw
