"""Testing two sets of predictions for the same rows against each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, lazy
from scorefold.compute.inference.bias import Bias, BiasGauge
from scorefold.compute.inference.bootstrap import (
    Confidence,
    degrees_of_freedom,
    resample,
    resampled_size,
    student_margin,
)
from scorefold.compute.inference.delong import Placements, compare_aucs, placements
from scorefold.compute.inference.money_tables import at_own_size
from scorefold.compute.inference.proportions import mcnemar
from scorefold.compute.inference.results import ROUNDING, Difference
from scorefold.compute.inference.samples import RowSample, paired_tables
from scorefold.compute.inference.stratified import compare_stratified, serves
from scorefold.compute.metrics.evidence import Evidence, gather, input_of
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Classified, Predictions
from scorefold.deferred import special

METHOD = "paired_bootstrap"


@dataclass(frozen=True)
class Side:
    """One set of predictions. It keeps what its tests against any number of others share."""

    rows: Classified
    evidence: Evidence

    @classmethod
    def of(cls, rows: Classified, *metrics: Metric) -> "Side":
        """With only the evidence for those scores, which saves a sort where none needs it."""
        kept = _only(rows, {input_of(metric.component) for metric in metrics})
        return cls(rows, gather(kept))

    @lazy
    def sample(self) -> RowSample:
        return RowSample(self.rows)

    @lazy
    def placements(self) -> Placements | None:
        rows = self.rows
        if rows.ranking is None or not isinstance(rows, Predictions):
            return None
        return placements(rows.true == rows.focus, rows.ranking)


def compare(
    a: Predictions,
    b: Predictions,
    metrics: Sequence[Metric],
    confidence: Confidence,
    evidence: tuple[Evidence, Evidence] | None = None,
) -> dict[str, Difference]:
    """Each metric's paired difference. Pass the `evidence` of `a` and `b` if it is gathered."""
    of_a, of_b = evidence or (gather(a), gather(b))
    return compare_sides(Side(a, of_a), Side(b, of_b), metrics, confidence)


def compare_sides(
    ours: Side, theirs: Side, metrics: Sequence[Metric], confidence: Confidence
) -> dict[str, Difference]:
    a, b, of_a, of_b = ours.rows, theirs.rows, ours.evidence, theirs.evidence
    samples, found = (ours.sample, theirs.sample), dict[str, Difference]()
    resampled: dict[str, list[Metric]] = defaultdict(list)
    by_design: dict[Metric, float] = {}
    for metric in metrics:
        value = float(metric.measure(of_a) - metric.measure(of_b))
        found[metric.name] = Difference(value)
        if isnan(value):
            continue
        columns = (input_of(metric.component), "answered")
        if serves(a, metric):
            by_design[metric] = value
        elif a.are_counts and (exact := _exact(ours, theirs, metric, confidence.level)):
            found[metric.name] = exact
        elif a.design is not None:
            # Resamples of a stratified sample gauge the difference of two such scores poorly.
            continue
        elif all(_are_equal(getattr(a, name), getattr(b, name)) for name in columns):
            found[metric.name] = Difference(0.0, 0.0, 0.0, METHOD, 1.0)
        elif samples[0].can_resample:
            resampled[metric.component].append(metric)

    if by_design and isinstance(a, Predictions) and isinstance(b, Predictions):
        found |= compare_stratified(a, b, by_design, confidence.level)
    for component, of_component in resampled.items():
        tables = paired_tables(*samples, component, confidence.seed)
        if component == "money":
            tables = list(map(at_own_size, tables, (of_a, of_b)))
        size = resampled_size(samples[0].sizes, tables[0])
        gauge, chunks = BiasGauge(a, tables, of_component), []
        for first, second in resample(tables, confidence):
            chunks.append(
                [metric.measure(first) - metric.measure(second) for metric in of_component]
            )
            gauge.watch([first, second])
        for metric, drawn in zip(of_component, np.concatenate(chunks, axis=1), strict=True):
            value, bias = found[metric.name].value, gauge.bias(metric, drawn)
            found[metric.name] = _test(value, bias, drawn, metric, size, confidence.level)
    return found


def resampled_rows(rows: Classified, metrics: Sequence[Metric]) -> Classified | None:
    """`rows` with only the columns that `compare` expects to resample; None if there are none."""
    is_exact = rows.are_counts and not rows.unranked
    columns = {input_of(m.component) for m in metrics if not (is_exact and (m.mcnemar or m.delong))}
    return _only(rows, columns) if columns else None


def _only(rows: Classified, columns: set[str]) -> Classified:
    unused: dict[str, Any] = dict.fromkeys({"ranking", "probabilities"} & {*rows.by_row} - columns)
    return replace(rows, **unused)


def _are_equal(a: Any, b: Any) -> bool:
    return bool((a != b).nnz == 0 if hasattr(a, "nnz") else np.array_equal(a, b))


def _exact(ours: Side, theirs: Side, metric: Metric, level: float) -> Difference | None:
    a, b = ours.rows, theirs.rows
    # Where each leaves out its own rows, the two scores are no longer of the same ones.
    if a.counted_in(metric.component) is not None or b.counted_in(metric.component) is not None:
        return None
    if metric.mcnemar is not None:
        first, second = metric.mcnemar(a), metric.mcnemar(b)
        return None if first is None or second is None else mcnemar(first, second, level)
    if metric.delong and ours.placements is not None and theirs.placements is not None:
        found = compare_aucs(ours.placements, theirs.placements, level)
        span = metric.high - metric.low
        return found and replace(
            found, value=span * found.value, low=span * found.low, high=span * found.high
        )
    return None


def _test(
    value: float, bias: Bias, drawn: Floats, metric: Metric, size: float, level: float
) -> Difference:
    """Student's t on the resamples' spread, around all that `value` may be without its `bias`.

    Counting resamples beyond 0 could give no p below 2 / resamples, which Holm's adjustment
    would soon push past any level.
    """
    undefined, drawn = int(np.isnan(drawn).sum()), drawn[~np.isnan(drawn)]
    if len(drawn) < 2:
        return Difference(value)
    # A spread of rounding error alone would make any difference look certain. Scores are of
    # order 1, and so is the size that their rounding is a share of.
    if np.ptp(drawn) < ROUNDING:
        is_tie = abs(value) < ROUNDING
        return Difference(value, value, value, METHOD, 1.0) if is_tie else Difference(value)
    freedom = degrees_of_freedom(size)
    margin = student_margin(level, size) * float(drawn.std(ddof=1))
    error = margin / special.stdtrit(freedom, (1 + level) / 2)
    reach = metric.high - metric.low
    least, most = value - bias.most, value - bias.least
    low, high = max(least - margin, -reach), min(most + margin, reach)
    # From the end nearer to 0, so that p is below the level just when the interval leaves 0 out.
    p_value = float(2 * special.stdtr(freedom, -max(least, -most, 0) / error))
    return Difference(value, low, high, METHOD, p_value, undefined)
