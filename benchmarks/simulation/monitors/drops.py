"""How soon a drop of known size is caught. Real streams have no such drops, so these are drawn."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from benchmarks.simulation.monitors.streams import Stream
from scorefold.compute.arrays import Bools
from scorefold.compute.inference.proportions import wilson
from scorefold.compute.monitoring.alerts import Series, bound_of_windows, cusum

_RUNS, _REFERENCE, _HEALTHY, _AFTER = 400, 30, 120, 30
# How much the accuracy varies between windows, besides sampling.
_VARIATION = 0.01


def _in_alert(random: np.random.Generator, size: int, drop: float) -> Bools:
    """(our rule and NannyML's, windows after the reference)."""
    levels = np.repeat([0.9, 0.9 - drop], [_REFERENCE + _HEALTHY, _AFTER])
    hits = random.binomial(size, random.normal(levels, _VARIATION)).astype(np.float64)
    sizes = np.full(len(hits), float(size))
    usual, later = np.split(
        np.array([hits / size, *wilson(hits, sizes, 0.95), sizes]), [_REFERENCE], 1
    )
    low, _ = wilson(hits[:_REFERENCE].sum(), sizes[:_REFERENCE].sum(), 0.95)
    bound = bound_of_windows(usual[[0, 3]], usual[0].mean() - float(low), ceiling=False)
    three_deviations = usual[0].mean() - 3 * usual[0].std()
    return np.array([cusum(Series(*later), bound).is_open, later[0] < three_deviations])


def drop_table(_streams: Sequence[Stream], seed: int) -> Iterator[list[str]]:
    yield [
        "rows a window",
        "drop",
        "false alerts a year",
        "caught",
        "windows until then",
        "still open",
    ]
    random = np.random.default_rng(seed)
    for size, drop in product((200, 5000), (0.02, 0.05, 0.2)):
        runs = np.array([_in_alert(random, size, drop) for _ in range(_RUNS)])
        before, after = np.split(runs, [_HEALTHY], -1)
        openings = (np.diff(before.astype(int), prepend=0) > 0).mean((0, 2)) * 365
        delays = np.where(after.any(-1), after.argmax(-1) + 1, np.inf)
        medians = np.quantile(delays, 0.5, 0, method="higher")
        cells = (
            [f"{each:.2f}" for each in openings],
            [f"{each:.0%}" for each in after.any(-1).mean(0)],
            [f"{each:.0f}" if each <= _AFTER else f"over {_AFTER}" for each in medians],
            [f"{each:.0%}" for each in after[..., -1].mean(0)],
        )
        yield [f"{size:,}", f"{drop:g}", *map(" / ".join, cells)]
