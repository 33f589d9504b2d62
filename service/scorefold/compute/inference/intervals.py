"""An interval for every score, each by the best method that its rows allow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import isnan, nan

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.compute.inference import delong, proportions, stratified
from scorefold.compute.inference.bias import BiasGauge, is_biased
from scorefold.compute.inference.bootstrap import (
    Confidence,
    quantiles,
    resample,
    resampled_size,
    tail_share,
)
from scorefold.compute.inference.money_tables import at_own_size, with_costly_mistakes
from scorefold.compute.inference.results import Bounds
from scorefold.compute.inference.samples import Sample, Table, as_sample
from scorefold.compute.inference.small_classes import ClassSizes
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rates import ROW
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.compute.metrics.table import METRICS

CLASS_RATES = ("precision", "recall", "f1")
_CLASS_ROWS = [ROW[rate] for rate in CLASS_RATES]
BOOTSTRAP = "bootstrap"
# These components of the evidence are resampled in bins.
_BINNED = ("sweep", "rankings", "logits")
_HIDDEN_MISTAKES = 2
_G_MEAN, _MEAN_RECALL = METRICS["g_mean"], METRICS["balanced_accuracy"]
_SLOPE = METRICS["calibration_slope"]


@dataclass
class Intervals:
    """`per_class` is (low and high, CLASS_RATES, classes). `undefined` counts resamples."""

    scores: dict[str, Bounds] = field(default_factory=dict)
    per_class: Floats | None = None
    per_class_method: str = BOOTSTRAP
    undefined: dict[str, int] = field(default_factory=dict)


def find_intervals(
    rows: Rows | Sample,
    evidence: Evidence,
    metrics: Sequence[Metric],
    confidence: Confidence,
    *,
    per_class: bool,
) -> Intervals:
    found = Intervals({metric.name: Bounds(nan, nan, "none") for metric in metrics})
    resampled: dict[str, list[Metric]] = defaultdict(list)
    sample = as_sample(rows)
    rows, wilson = sample.like, proportions.Proportions(evidence, confidence.level)
    by_design: dict[Metric, float] = {}
    for metric in metrics:
        if isnan(value := float(metric.measure(evidence))) or not metric.has_interval:
            continue
        if stratified.serves(rows, metric):
            by_design[metric] = value
        elif rows.are_counts and proportions.is_proportion(metric.name, rows):
            low, high = wilson.of_score(metric.name).tolist()
            found.scores[metric.name] = Bounds(low, high, proportions.METHOD)
        elif rows.are_counts and metric.delong and evidence.sweep is not None:
            auc = delong.auc_bounds(evidence.sweep, confidence.level)
            low, high = metric.of_auc(auc.low), metric.of_auc(auc.high)
            found.scores[metric.name] = Bounds(low, high, auc.method)
        elif sample.can_resample and not stratified.has_no_interval(rows, metric):
            resampled[metric.component].append(metric)

    if by_design and isinstance(rows, Predictions):
        found.scores |= stratified.find_bounds(rows, by_design, confidence.level)
        if per_class and evidence.confusion is not None:
            rates, values = [METRICS[rate] for rate in CLASS_RATES], _class_rates(evidence)
            found.per_class = stratified.class_bounds(rows, rates, values, confidence.level)
            found.per_class_method = stratified.METHOD
    if per_class and rows.are_counts and evidence.confusion is not None:
        bounds = [wilson.of_classes(rate) for rate in CLASS_RATES]
        found.per_class, found.per_class_method = np.stack(bounds, axis=1), proportions.METHOD
    for component, of_component in resampled.items():
        with_classes = per_class and component == "confusion" and not rows.are_counts
        if component == "error_sizes" and not sample.has_few_rows:
            found.scores[of_component[0].name] = _median_bounds(sample, evidence, confidence)
            continue
        for each in _tables(sample, evidence, component, confidence.seed):
            _bootstrap(
                sample, each, evidence, of_component, confidence, found, per_class=with_classes
            )
    if isinstance(rows, Predictions) and rows.design is not None:
        for metric in resampled.get("sweep", ()):
            value, bounds_of = float(metric.measure(evidence)), found.scores
            bounds_of[metric.name] = stratified.widened(rows, metric, value, bounds_of[metric.name])
    return found


def _tables(sample: Sample, evidence: Evidence, component: str, seed: int) -> list[Table]:
    """An interval spans the resamples of each."""
    table, is_weighted = sample.table(component, seed), sample.like.weights is not None
    if component == "money":
        table = with_costly_mistakes(at_own_size(table, evidence), sample)
    elif not is_weighted or table.pseudo_rows is None or component in _BINNED:
        return [table]
    # Heavy pseudo-rows can push both bounds one way, past a truth that has no such rows.
    return [replace(table, pseudo_rows=None, pseudo_count=0.0), table]


def _median_bounds(sample: Sample, evidence: Evidence, confidence: Confidence) -> Bounds:
    """Woodruff's: the share of errors up to the median is resampled, and read as quantiles."""
    table, median = sample.table("error_sizes", confidence.seed), evidence.error_sizes
    assert median is not None
    batches = [each.error_sizes for (each,) in resample([table], confidence)]
    drawn = np.vstack([table.total, *(each.weights for each in batches if each is not None)])
    shares = divide(drawn.cumsum(1)[:, :2], drawn.sum(1, keepdims=True))
    tail = tail_share(confidence.level, resampled_size(sample.sizes, table))
    least, most = quantiles(shares[1:] - shares[0], tail, 1 - tail)
    # Errors that tie with the median may count on either side of it.
    low, high = median.quantiles(0.5 - np.array([most.max(), least.min()])).tolist()
    value = float(median.median_absolute_error())
    return Bounds(min(low, value), max(high, value), BOOTSTRAP)


def _class_rates(evidence: Evidence) -> Floats:
    confusion = evidence.unfilled.confusion
    assert confusion is not None
    return np.moveaxis(confusion.per_class[_CLASS_ROWS], 0, -2)


def _bootstrap(
    sample: Sample,
    table: Table,
    evidence: Evidence,
    metrics: list[Metric],
    confidence: Confidence,
    found: Intervals,
    *,
    per_class: bool,
) -> None:
    """Widens `found` to the intervals of `metrics`, which all read `table`'s component."""
    rows, component, asked = sample.like, metrics[0].component, len(metrics)
    has_g_mean = _G_MEAN in metrics and is_biased(rows, _G_MEAN)
    if has_g_mean and _MEAN_RECALL not in metrics:
        metrics = [*metrics, _MEAN_RECALL]
    gauge = BiasGauge(rows, [table], metrics)
    distances: dict[str, list[Floats]] = defaultdict(list)
    values, by_class = [], []
    own = cache(lambda: table.read(table.total))
    for (batch,) in resample([table], confidence):
        values.append(np.array([metric.measure(batch) for metric in metrics]))
        gauge.watch([batch])
        for metric in metrics:
            if metric.gaps is not None:
                distances[metric.name].append(metric.distance(batch, own()))
        if per_class:
            by_class.append(_class_rates(batch).astype(np.float32))

    tail = tail_share(confidence.level, resampled_size(sample.sizes, table))
    drawn = np.concatenate(values, axis=1).T
    lows, highs = quantiles(drawn, tail, 1 - tail)
    observed = np.array([metric.measure(evidence) for metric in metrics])
    fell_to_zero = has_g_mean and lows[metrics.index(_G_MEAN)] == 0
    for place, metric in enumerate(metrics):
        # Less their drift, the percentiles lie around the score; less its bias, around the truth.
        bias = gauge.bias(metric, drawn[:, place])
        # Bins move the sample's score as they move its resamples', so that error cancels.
        shift = observed[place] - metric.measure(own()) if component in _BINNED else 0
        lows[place] += shift - (bias.drift + bias.most)
        highs[place] += shift - (bias.drift + bias.least)
        if metric is _SLOPE and lows[place] > 0:
            # Classes that overlap little by luck steepen the fit, and its resamples steepen it
            # again. So the truth may lie as many times below it as they reach above.
            lows[place] = min(lows[place], observed[place] ** 2 / highs[place])
        if metric.gaps is not None:
            # Noise only ever adds to a size, so the percentile would sit too high. A size can be
            # off by no more than the distance between the sample's gaps and the true ones.
            (reach,) = quantiles(np.concatenate(distances[metric.name]), 1 - tail)
            lows[place] = observed[place] - reach
    if fell_to_zero:
        # One class with no row found takes a resample to 0, which hides how high the score may
        # be. But a geometric mean is never above the arithmetic one.
        assert evidence.confusion is not None
        highest = ClassSizes(sample).highest_g_mean(evidence.confusion, confidence.level)
        place = metrics.index(_G_MEAN)
        lows[place], highs[place] = 0, min(highest, highs[metrics.index(_MEAN_RECALL)])
    lows, highs = np.minimum(lows, observed), np.maximum(highs, observed)
    left_out = np.isnan(drawn).sum(0).tolist()
    for metric, low, high, undefined in zip(metrics[:asked], lows, highs, left_out, strict=False):
        before = found.scores[metric.name]
        bounds = Bounds(np.fmin(low, before.low), np.fmax(high, before.high), BOOTSTRAP)
        found.scores[metric.name] = bounds.within(metric.low, metric.high)
        if undefined:
            found.undefined[metric.name] = undefined
    if per_class:
        low, high = quantiles(np.concatenate(by_class), tail, 1 - tail)
        rates = _class_rates(evidence)
        if rows.weights is not None:
            # Among many classes, each seldom gains a pseudo-mistake. Yet any may lack two.
            low = np.fmin(low, _class_rates(table.read(table.with_each(0, _HIDDEN_MISTAKES))))
        if found.per_class is not None:
            low, high = np.fmin(low, found.per_class[0]), np.fmax(high, found.per_class[1])
        found.per_class = np.array([np.minimum(low, rates), np.maximum(high, rates)])
