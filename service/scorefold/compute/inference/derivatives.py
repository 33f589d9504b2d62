"""Scores, and their derivatives by each row's weight."""

from collections.abc import Callable, Sequence

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide, masked, weighted_counts
from scorefold.compute.inference.samples import reader
from scorefold.compute.metrics.evidence import Evidence, talliers
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.ranking import ClassRankings, Sweep
from scorefold.compute.metrics.rows import Predictions

_STEP = 1e-6
_CHUNK_VALUES = 2**18


def is_smooth(metric: Metric) -> bool:
    """Whether its derivatives foretell how it varies, as those of a maximum or a size do not."""
    if metric.component == "sweep":
        return metric.delong or metric.name == "average_precision"
    return metric.gaps is None and metric.component != "logits"


def differentiate(
    rows: Predictions, weights: Floats, metrics: Sequence[Metric]
) -> tuple[Floats, Floats]:
    """(metrics,) and (rows, metrics), for smooth scores of one component of the evidence."""
    component = metrics[0].component
    counted = masked(np.ones(len(rows)), rows.counted_in(component))
    assert counted is not None
    weights = weights * counted
    if component == "sweep":
        assert rows.ranking is not None
        values, slopes = _areas(rows.true == rows.focus, rows.ranking, weights)
        # A score with DeLong's interval is the ROC AUC, stretched over its own range.
        chosen = [0 if metric.delong else 1 for metric in metrics]
        lows, spans = np.array([(m.low, m.high - m.low) for m in metrics]).T
        return lows + spans * values[chosen], spans * slopes[:, chosen] * counted[:, None]
    if component == "rankings":
        by_class = [
            _areas(rows.true == c, rows.scores_of(c), weights) for c in range(rows.n_classes)
        ]
        sums = np.stack([values for values, _ in by_class], -1).ravel()
        each = np.stack([slopes for _, slopes in by_class], -1).reshape(len(rows), -1)
        read, sizes = _read_rankings, np.nan_to_num(sums)
    else:
        tally = talliers(rows)[component](rows)
        each = tally.sparse_sums(None, np.arange(len(rows)), len(rows))
        read = reader(rows, component, tally)  # type: ignore[assignment]
        sums, sizes = weights @ each, weights @ abs(each)
    values, gradient = _gradient(read, sums, _STEP * sizes, metrics)
    return values, np.asarray(each @ gradient) * counted[:, None]


def _read_rankings(sums: Floats) -> Evidence:
    return Evidence(rankings=ClassRankings(*np.split(sums, 3, axis=-1)))


def _gradient(
    read: Callable[[Floats], Evidence], sums: Floats, steps: Floats, metrics: Sequence[Metric]
) -> tuple[Floats, Floats]:
    """The scores, and their derivatives by each sum that has a step: (sums, metrics)."""
    moved, found = np.flatnonzero(steps), []
    # The first row is left as it is.
    places, moves = np.append(0, moved), np.append(0, steps[moved])
    for start in range(0, len(places), size := max(_CHUNK_VALUES // len(sums), 1)):
        chunk = slice(start, start + size)
        batch = np.tile(sums, (len(places[chunk]), 1))
        batch[np.arange(len(batch)), places[chunk]] += moves[chunk]
        evidence = read(batch)
        found.append(np.stack([metric.measure(evidence) for metric in metrics], -1))
    values, gradient = np.concatenate(found), np.zeros((len(sums), len(metrics)))
    gradient[moved] = (values[1:] - values[0]) / steps[moved, None]
    return values[0], gradient


def _areas(is_positive: Bools, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """ROC AUC, average precision and the positives' weight: (3,), and derivatives (rows, 3)."""
    distinct, steps = np.unique(-scores, return_inverse=True)
    cells = steps + len(distinct) * ~is_positive
    sweep = Sweep(*weighted_counts(cells, weights, 2 * len(distinct)).reshape(2, -1))
    found, alarms = sweep.positives.cumsum(), sweep.negatives.cumsum()
    auc, precision = sweep.roc_auc(), sweep.average_precision()
    # A row changes the precision at which each positive from its own step on is found.
    pull = divide(sweep.positives, (found + alarms) ** 2, 0.0)
    raised, lowered = ((pull * each)[::-1].cumsum()[::-1] for each in (alarms, found))
    with np.errstate(divide="ignore", invalid="ignore"):
        of_positives, of_negatives = sweep.placements()
        slopes = [
            np.append((of_positives - auc) / found[-1], (of_negatives - auc) / alarms[-1]),
            np.append(found / (found + alarms) + raised - precision, -lowered) / found[-1],
            np.repeat([1.0, 0.0], len(distinct)),
        ]
    return np.array([auc, precision, found[-1]]), np.nan_to_num(np.array(slopes).T[cells])
