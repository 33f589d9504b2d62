"""The scores that a window will have once all its truth is in."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Bools, Floats, divide, weighted_counts
from service.compute.inference.bootstrap import quantiles
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.ranking import Sweep
from service.compute.metrics.rows import Predictions
from service.compute.metrics.table import applicable, label_scores
from service.compute.monitoring.calibration import (
    DRAWS,
    Calibration,
    count_cells,
    prior_right,
    scores_of,
    seeded_by,
)
from service.compute.monitoring.mistakes import Mistakes
from service.compute.monitoring.shares import differ

__all__ = ["ENOUGH_LABELS", "Calibration", "Estimate", "estimate"]

ENOUGH_LABELS = 5
_CHANGED_ALPHA = 0.01
# Wide enough to take any chance to any other, and halved down to a ten-thousandth.
_WIDEST_SHIFT, _HALVINGS = 48.0, 19
# Draws times classes that are scored at once.
_CHUNK_VALUES = 2**14


@dataclass(frozen=True)
class Estimate:
    """`scores` has a median and a 95% interval for each name; NaN where undefined.

    `assumed` lists the predicted classes whose unlabelled rows rest on the reference alone, and
    `changed` those whose labels contradict it.
    """

    scores: dict[str, tuple[float, float, float]]
    assumed: list[int]
    changed: list[int]


def estimate(calibration: Calibration, rows: Predictions) -> Estimate:
    """Keeps the known labels, draws the others, and scores each draw. Unknown truth is -1."""
    scores = None if calibration.edges is None else scores_of(rows)
    chances = calibration.overall if scores is None else calibration.by_level
    unlabelled, wrong, right = count_cells(rows, scores, calibration.edges)
    # The first side's count tells apart windows of one size that have no labels.
    random = seeded_by(unlabelled[0], unlabelled, wrong, right)

    checked = (right + wrong).sum(1) >= ENOUGH_LABELS
    changed = checked.nonzero()[0][_contradict(chances[:, checked], right[checked], wrong[checked])]
    prior, chances = prior_right(right.sum(1), wrong.sum(1)), chances.copy()
    hits, misses = right[checked].sum(1), wrong[checked].sum(1)
    rates = random.beta(hits + prior, misses + 1 - prior, (DRAWS, len(hits)))
    chances[:, checked] = _shifted(chances[:, checked], (right + wrong)[checked], rates)

    drawn_wrong = random.binomial(unlabelled.astype(np.intp), 1 - chances)
    mistakes = Mistakes.of(rows)
    missed = mistakes.joined(calibration.mistakes, ~checked).share_out(drawn_wrong.sum(2), random)
    all_right, all_wrong = right + unlabelled - drawn_wrong, wrong + drawn_wrong
    all_missed = missed + weighted_counts(mistakes.true, mistakes.counts, rows.n_classes)
    drawn = _label_scores(rows, all_right.sum(2), all_wrong.sum(2), all_missed)
    if scores is not None and rows.focus is not None:
        known = _sweep(right, wrong, rows.focus)
        drawn["roc_auc"] = _roc_auc(rows, scores, _sweep(all_right, all_wrong, rows.focus), known)

    points = np.array(quantiles(np.array(list(drawn.values())).T, 0.5, 0.025, 0.975)).T.tolist()
    assumed = (~checked & unlabelled.any(1)).nonzero()[0]
    return Estimate(
        dict(zip(drawn, map(tuple, points), strict=True)), assumed.tolist(), changed.tolist()
    )


def _contradict(chances: Floats, right: Floats, wrong: Floats) -> Bools:
    """For each side, whether its labelled rows are right more or less often than foretold."""
    labelled = right + wrong
    foretold = np.vecdot(chances, labelled) / labelled.sum(1)
    mean = foretold.mean(0)
    # The number of rows that would measure a rate as well as the reference knows this one.
    worth = np.maximum(divide(mean * (1 - mean), foretold.var(0), 0.0) - 1, 0)
    seen = np.array([right.sum(1), wrong.sum(1)])
    return differ(seen, worth * np.array([mean, 1 - mean]), _CHANGED_ALPHA)


def _shifted(chances: Floats, labelled: Floats, rates: Floats) -> Floats:
    """Moves each side's log-odds by one amount, so that its labelled rows average `rates`."""
    if chances.shape[-1] == 1:
        return rates[..., None]
    against, shares = 1 / chances - 1, labelled / labelled.sum(1, keepdims=True)
    shifts, step = np.zeros(rates.shape), _WIDEST_SHIFT
    for _ in range(_HALVINGS + 1):
        chances = 1 / (1 + against * np.exp(-shifts)[..., None])
        step /= 2
        shifts += np.where(np.vecdot(chances, shares) < rates, step, -step)
    return chances


def _label_scores(rows: Predictions, tp: Floats, fp: Floats, fn: Floats) -> dict[str, Floats]:
    options = () if rows.beta is None else ("beta",)
    metrics = applicable(Evidence(rows.positive, options=options), label_scores(with_beta=True))
    size, values = max(_CHUNK_VALUES // rows.n_classes, 1), []
    for chunk in (slice(start, start + size) for start in range(0, DRAWS, size)):
        confusion = Confusion.of_counts(
            tp[chunk], fp[chunk], fn[chunk], rows.zero_division, rows.beta or 1.0
        )
        evidence = Evidence(rows.positive, confusion)
        values.append([metric.measure(evidence) for metric in metrics])
    return dict(zip([m.name for m in metrics], np.concatenate(values, axis=1), strict=True))


def _sweep(right: Floats, wrong: Floats, focus: int) -> Sweep:
    """From counts by cell, (..., 2, levels)."""
    positives = right[..., focus, :] + wrong[..., 1 - focus, :]
    negatives = wrong[..., focus, :] + right[..., 1 - focus, :]
    return Sweep(positives[..., ::-1], negatives[..., ::-1])


def _roc_auc(rows: Predictions, scores: Floats, drawn: Sweep, known: Sweep) -> Floats:
    """Rows of one level tie, but labelled ones keep their order: a full window's is then exact."""

    def pairs(sweep: Sweep) -> Floats:
        return np.asarray(sweep.positives.sum(-1) * sweep.negatives.sum(-1))

    if not pairs(known):
        return drawn.roc_auc()
    labelled = rows.true >= 0
    exact = Sweep.of_scores(rows.true[labelled] == rows.focus, scores[labelled], None)
    untied = (exact.roc_auc() - known.roc_auc()) * pairs(known) / pairs(drawn)
    return np.clip(drawn.roc_auc() + untied, 0, 1)
