"""The scores that a window will have once all its truth is in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from scorefold.compute.arrays import Bools, Floats, weighted_counts
from scorefold.compute.inference.bootstrap import quantiles
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import applicable, label_scores
from scorefold.compute.monitoring.calibration import (
    DRAWS,
    Calibration,
    WindowCounts,
    count_cells,
    scores_of,
    seeded_by,
)
from scorefold.compute.monitoring.misclassifications import Misclassifications
from scorefold.compute.monitoring.shifts import ENOUGH_LABELS, ENOUGH_WINDOWS, draw_chances

# For an interval to hold, the windows up to this many before must have this many labels in all.
LONGEST_LAG, RECENT_LABELS = 4, 20
# With this many fair labels, an interval also spans what they say under a vague prior.
_LABELS_TO_STAND_ALONE = 10
# Draws times classes that are scored at once.
_CHUNK_VALUES = 2**14


@dataclass(frozen=True)
class Estimate:
    """A window's estimated scores: a median and a 95% interval each, NaN where there is none.

    `assumed` lists the predicted classes whose unlabelled rows rest on earlier windows alone, and
    `changed` those whose labels contradict these.
    """

    scores: dict[str, tuple[float, float, float]]
    assumed: list[int]
    changed: list[int]
    has_intervals: bool


def estimate(
    past: Sequence[WindowCounts],
    rows: Predictions,
    edges: Floats | None,
    place: int = 0,
    *,
    is_sample: bool = True,
) -> Estimate:
    """Estimates a window's scores by multiple imputation of its unknown labels, which are -1.

    The window is at `place`. Unless its labels are a sample of rows that are predicted alike, they
    say nothing of the other rows, and only limit the totals.
    """
    assert rows.predicted is not None
    known = count_cells(rows, edges)
    told = rows if is_sample else replace(rows, true=np.full(len(rows), -1))
    unlabelled, wrong, right = counts = known if is_sample else count_cells(told, edges)
    # The first side's count tells apart windows of one size that have no labels.
    random = seeded_by(unlabelled[0], unlabelled, wrong, right)
    calibration = Calibration.of(past, rows.focus)
    lacking, known_wrong, _ = known.sum(2)
    checked, mistakes = (right + wrong).sum(1) >= ENOUGH_LABELS, Misclassifications.of(rows)
    usual = Misclassifications.together(
        [Misclassifications.of(told), calibration.mistakes.among(~checked)]
    )

    def posterior(*, is_vague: bool) -> tuple[dict[str, Floats], Bools]:
        chances, changed = draw_chances(
            calibration, past, counts, place, rows.focus, random, is_vague=is_vague
        )
        drawn_wrong = random.binomial(unlabelled.astype(np.intp), 1 - chances)
        all_right, all_wrong = right + unlabelled - drawn_wrong, wrong + drawn_wrong
        more_wrong = np.clip(all_wrong.sum(2) - known_wrong, 0, lacking)
        missed = usual.draw_true_classes(more_wrong.astype(np.intp), random)
        fp = known_wrong + more_wrong
        fn = missed + weighted_counts(mistakes.true, mistakes.counts, rows.n_classes)
        drawn = _label_scores(rows, known.sum((0, 2)) - fp, fp, fn)
        if edges is not None and rows.focus is not None and not is_vague:
            sweeps = _sweep(all_right, all_wrong, rows.focus), _sweep(right, wrong, rows.focus)
            drawn["roc_auc"] = _roc_auc(told, *sweeps)
        points = np.array(quantiles(np.array(list(drawn.values())).T, 0.5, 0.025, 0.975))
        return dict(zip(drawn, points.T, strict=True)), changed

    points, changed = posterior(is_vague=False)
    # After a long calm, dozens of labels cannot outweigh the prior, though they show a change.
    is_checked = (right + wrong).sum() >= _LABELS_TO_STAND_ALONE
    vague = posterior(is_vague=True)[0] if is_checked else points
    assumed = (~checked & (lacking > 0)).nonzero()[0]
    has_intervals = _is_foreseeable(past, place) or lacking[assumed].sum() <= 0.05 * len(rows)
    scores = {}
    for name, (median, low, high) in points.items():
        scores[name] = float(median), nan, nan
        # Shifting a side cannot tell how the order within it has changed.
        if has_intervals and name != "roc_auc":
            ends = np.fmin(low, vague[name][1]), np.fmax(high, vague[name][2])
            scores[name] = float(median), float(ends[0]), float(ends[1])
    return Estimate(scores, assumed.tolist(), changed.nonzero()[0].tolist(), has_intervals)


def _is_foreseeable(past: Sequence[WindowCounts], place: int) -> bool:
    """Whether enough windows tell how calibration varies, and enough labels are recent."""
    lags = [(abs(place - each.place), each.size) for each in past if each.place is not None]
    recent = sum(size for lag, size in lags if lag <= LONGEST_LAG)
    return len(lags) >= ENOUGH_WINDOWS and recent >= RECENT_LABELS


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
    """The threshold sweep of counts by cell, (..., 2, levels)."""
    positives = right[..., focus, :] + wrong[..., 1 - focus, :]
    negatives = wrong[..., focus, :] + right[..., 1 - focus, :]
    return Sweep(positives[..., ::-1], negatives[..., ::-1])


def _roc_auc(rows: Predictions, drawn: Sweep, known: Sweep) -> Floats:
    """Each draw's ROC AUC. Rows of one level tie, but labelled ones keep their exact order."""

    def pairs(sweep: Sweep) -> Floats:
        return np.asarray(sweep.positives.sum(-1) * sweep.negatives.sum(-1))

    if not pairs(known):
        return drawn.roc_auc()
    labelled, scores = rows.true >= 0, scores_of(rows)
    assert scores is not None
    exact = Sweep.of_scores(rows.true[labelled] == rows.focus, scores[labelled], None)
    untied = (exact.roc_auc() - known.roc_auc()) * pairs(known) / pairs(drawn)
    return np.clip(drawn.roc_auc() + untied, 0, 1)
