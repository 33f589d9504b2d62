"""How far estimates are from the scores that windows end up with, and if their intervals hold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.simulation.monitors.streams import DEFINITION, FIRST_DAY, SCORES, Stream
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.table import METRICS
from scorefold.compute.monitoring.truth import SelectionTests, bias_of, is_partial, is_unfair
from scorefold.tables.monitors.rows import DAY
from scorefold.workflows.monitors.estimating import MOST_WINDOWS, Estimator
from scorefold.workflows.monitors.history import Span


class Case(NamedTuple):
    """The last window with its truth is `lag` before, and this one has a `share` of its labels."""

    lag: int
    share: float = 0.0
    has_times: bool = True


_NEVER = 10**6
CASES = {
    "**2 windows late**": Case(2),
    "2 windows late, 1% of labels": Case(2, 0.01),
    "2 windows late, 10% of labels": Case(2, 0.1),
    "2 windows late, reference without `times`": Case(2, has_times=False),
    "8 windows late": Case(8),
    "never": Case(_NEVER),
}


def outcomes(stream: Stream, case: Case, seed: int) -> dict[str, list[tuple[float, float]]]:
    """By score, each window's error, and whether its interval held: NaN if none was given."""
    rows = {
        Span((FIRST_DAY + day) * DAY, 0, 0, 0, 0): stream.sample(each).everything
        for day, each in enumerate(stream.windows)
    }
    reference = stream.reference(range(len(rows)), has_times=case.has_times)
    estimator, spans = Estimator(DEFINITION, reference, rows.get), list(rows)[stream.n_reference :]
    random, found = np.random.default_rng(seed), defaultdict(list)
    for at, span in enumerate(spans):
        whole, earlier = rows[span], spans[: max(at + 1 - case.lag, 0)][-MOST_WINDOWS:]
        seen = replace(whole, true=np.where(random.random(len(whole)) < case.share, whole.true, -1))
        is_biased = is_partial(seen) and is_unfair(SelectionTests.of(seen))
        is_sample = not is_biased or bias_of(seen).by_prediction
        scores, _ = estimator.estimate(span, seen, earlier, is_sample=is_sample)
        evidence = gather(whole)
        for name, each in (scores or {}).items():
            final = float(METRICS[name].measure(evidence))
            if each.value is not None and np.isfinite(final):
                held = np.nan
                if each.low is not None and each.high is not None:
                    held = each.low - 1e-12 <= final <= each.high + 1e-12
                    found["width of " + name].append((each.high - each.low, np.nan))
                found[name].append((abs(each.value - final), held))
    return found


def estimate_table(streams: Sequence[Stream], seed: int) -> Iterator[list[str]]:
    errors = [f"error: `{name}`" for name in SCORES]
    yield ["truth", *errors, "coverage, %: `accuracy`", "lowest coverage", "width: `accuracy`"]
    for title, case in CASES.items():
        found = [outcomes(stream, case, seed) for stream in streams]
        cells = [[100 * np.mean(each[name], 0)[0] for each in found] for name in SCORES]
        held = {
            name: [[h for _, h in each[name] if not np.isnan(h)] for each in found]
            for name in found[0]
        }
        pooled = {name: np.hstack(each).mean() for name, each in held.items() if any(each)}
        worst = min(pooled, key=pooled.__getitem__)
        yield [
            title,
            *(f"{np.mean(c):.1f} ({' / '.join(f'{e:.1f}' for e in c)})" for c in cells),
            " / ".join(f"{100 * np.mean(each):.0f}" for each in held["accuracy"]),
            f"{pooled[worst]:.1%} (`{worst}`)",
            f"{100 * np.mean([w for each in found for w, _ in each['width of accuracy']]):.0f}",
        ]
