"""How often a column is said to have drifted."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from benchmarks.simulation.monitors.alerts import WINDOWS
from service.compute.monitoring.drift import of_categories, of_numbers

SHIFTS = (0, 0.05, 0.25, 0.5, 1)
_REFERENCE_ROWS = 50_000
_DECILES = ndtri(np.arange(1, 10) / 10)


def drift_table(seed: int, runs: int = 200) -> Iterator[list[str]]:
    random = np.random.default_rng([seed, 4])
    flagged = np.zeros((len(SHIFTS), len(WINDOWS), 3))
    for _ in range(runs):
        reference = np.sort(random.normal(size=_REFERENCE_ROWS))
        codes = _DECILES.searchsorted(reference)
        for shift, window in np.ndindex(flagged.shape[:2]):
            values = random.normal(SHIFTS[shift], size=WINDOWS[window])
            numbers = of_numbers(reference, values)
            categories = of_categories(codes, _DECILES.searchsorted(values))
            is_significant = numbers.distance > numbers.margin
            flagged[shift, window] += numbers.drifted, categories.drifted, is_significant
    tests = ("numbers", "10 categories", "KS test at 5%")
    yield ["shift in deviations", *(f"{test}: {rows:,} rows" for test in tests for rows in WINDOWS)]
    for size, counts in zip(SHIFTS, flagged, strict=True):
        yield [f"{size:g}", *(f"{count / runs:.0%}" for count in counts.T.ravel())]
