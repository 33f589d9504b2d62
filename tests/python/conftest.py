import warnings

import numpy as np
import pandas as pd
import pytest

from scorefold import Client, ScorefoldWarning


@pytest.fixture(autouse=True)
def _results_may_warn():
    warnings.simplefilter("ignore", ScorefoldWarning)


@pytest.fixture(scope="session")
def remote(server):
    with Client(server.url, trust_env=False) as opened:
        yield opened


@pytest.fixture
def frame():
    """Synthetic payments, under an index that is not the rows' positions."""
    random, n = np.random.default_rng(0), 240
    fraud, region = random.random(n) < 0.3, random.choice(["north", "south", "west"], n)
    noise = np.where(region == "south", 0.6, 0.1)
    columns = {
        "truth": np.where(fraud, "fraud", "ok"),
        "p": np.clip(0.3 + 0.4 * fraud + random.normal(0, noise), 0.01, 0.99),
        "old": random.random(n),
        "amount": random.normal(1.5 * fraud),
        "region": region,
        "shop": random.integers(12, size=n),
    }
    return pd.DataFrame(columns, index=random.permutation(n))
