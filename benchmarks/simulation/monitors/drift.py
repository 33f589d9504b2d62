"""The share of windows in which some column is said to have drifted."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.simulation.monitors.streams import Stream
from scorefold.workflows.monitors.drifting import DriftMeter

_SHUFFLES = 5


def _flagged(stream: Stream, order: Sequence[int], *, has_times: bool) -> float:
    meter = DriftMeter(stream.reference(order, has_times=has_times))
    samples = (stream.sample(stream.windows[index]) for index in order[stream.n_reference :])
    found = (meter.measure(each.rows, each.everything, each.inventory) for each in samples)
    return 100 * float(np.mean([any(column.drifted for column in each) for each in found]))


def drift_table(streams: Sequence[Stream], seed: int) -> Iterator[list[str]]:
    yield ["reference", "% of windows, shuffled", "% of windows, in real order"]
    for title, has_times in (("with `times`", True), ("without `times`, in order of time", False)):
        shuffled, in_order = [], []
        for stream in streams:
            random = np.random.default_rng(seed)
            orders = [stream.shuffled(random) for _ in range(_SHUFFLES)]
            shuffled.append(np.mean([_flagged(stream, o, has_times=has_times) for o in orders]))
            in_order.append(_flagged(stream, range(len(stream.windows)), has_times=has_times))
        yield [title, *(" / ".join(f"{e:.0f}" for e in each) for each in (shuffled, in_order))]
