"""Windows in false alert when streams are shuffled, and real drops in alert when they are not."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.simulation.monitors.streams import DEFINITION, SCORES, Stream
from scorefold.compute.arrays import Bools, Floats
from scorefold.compute.monitoring.alerts import Series, cusum
from scorefold.settings import Settings
from scorefold.workflows.monitors.bounds import bounds_of, score_windows
from scorefold.workflows.monitors.reference import Summary
from scorefold.workflows.monitors.scores import Scorer

SHUFFLES = 40
RULES = (
    "**Scorefold**, reference with `times`",
    "without `times`, rows in order",
    "without `times`, rows shuffled",
    "NannyML's rule",
)
# A window is down if the mean of the five around it is this far under the reference's windows.
_DROP = 0.05
_SCORER = Scorer(DEFINITION.classes, Settings(), only=SCORES)


def _readings(stream: Stream) -> Floats:
    """(score, low, high and size; scores; windows)."""
    found = []
    for rows in stream.windows:
        scored = stream.sample(rows).whole(_SCORER)
        ends = scored.intervals
        found.append([(scored.scores[n], ends[n].low, ends[n].high, len(rows)) for n in SCORES])
    return np.array(found, np.float64).T


def _in_alert(stream: Stream, readings: Floats, order: Sequence[int]) -> Bools:
    """(rules, scores, windows after the reference)."""
    usual, later = np.split(readings[..., order], [stream.n_reference], -1)
    timed, untimed = (stream.reference_rows(order, has_times=each) for each in (True, False))
    intervals, found = stream.sample(timed).whole(_SCORER).intervals, []
    every = [Series(*each[:, np.isfinite(each).all(0)]) for each in later.swapaxes(0, 1)]
    for rows in (timed, untimed, untimed.sample(fraction=1, shuffle=True, seed=0)):
        windows = list(score_windows(stream.sample(rows)))
        summary = Summary(inventory="", intervals=intervals, slices=[], windows=windows)
        bounds = (
            bounds_of(r, summary, None, s) for r, s in zip(DEFINITION.alerts, every, strict=True)
        )
        found.append([cusum(Series(*later[:, i]), b).is_open for i, (b,) in enumerate(bounds)])
    three_deviations = np.nanmean(usual[0], 1) - 3 * np.nanstd(usual[0], 1)
    return np.array([*found, later[0] < three_deviations[:, None]])


def _are_down(stream: Stream, scores: Floats) -> Bools:
    usual, later = np.split(scores, [stream.n_reference], -1)
    around = [np.nanmean(later[:, max(at - 2, 0) : at + 3], 1) for at in range(later.shape[1])]
    return np.asarray(np.transpose(around) < np.nanmean(usual, 1)[:, None] - _DROP)


def alert_table(streams: Sequence[Stream], seed: int) -> Iterator[list[str]]:
    false, caught = [], []
    for stream in streams:
        readings, random = _readings(stream), np.random.default_rng(seed)
        shuffled = [_in_alert(stream, readings, stream.shuffled(random)) for _ in range(SHUFFLES)]
        false.append(np.mean(shuffled, (0, 2, 3)))
        in_order = _in_alert(stream, readings, range(len(stream.windows)))
        caught.append(in_order[:, _are_down(stream, readings[0])])
    yield ["rule", "% of windows in false alert", "% of down windows in alert", "all down windows"]
    for index, rule in enumerate(RULES):
        yield [
            rule,
            " / ".join(f"{100 * each[index]:.1f}" for each in false),
            " / ".join(f"{100 * each[index].mean():.0f}" for each in caught),
            f"{np.hstack(caught)[index].mean():.1%}",
        ]
