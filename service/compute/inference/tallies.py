"""Evidence as a sum over rows, which is what lets one matrix product score many resamples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide, mean_one, renumber, weighted_counts
from service.compute.metrics import multilabel, regression
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.probability import (
    CALIBRATION_BINS,
    Losses,
    RowLosses,
    Share,
    top_k_credits,
)
from service.compute.metrics.ranking import CachedSweep, ClassRankings, Sweep, steps_of_rows
from service.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows
from service.compute.metrics.steps import TERMS, Steps, row_terms
from service.deferred import sparse

# A bootstrap cannot draw a mistake that the sample lacks, and with a rare class it often lacks one.
# So each resample gains this many imaginary rows on average, half of them right and half wrong.
IMAGINARY_LABELS = 3.0
_IMAGINARY_RANKS = 1.2


@dataclass(frozen=True)
class Tally:
    """Row i adds `table[cells[i]]` to the sums, (..., width), that `read` turns into evidence.

    `imaginary` has the right imaginary rows, then the wrong ones in the same order; a resample
    gains `imaginary_count` of them in all.
    """

    cells: Ints
    table: sparse.csr_array
    read: Callable[[Floats], Evidence]
    imaginary: sparse.csr_array | None = None
    imaginary_count: float = 0.0

    def total(self, rows: Rows) -> Floats:
        """The sums of the sample itself, on the scale of a resample's."""
        repeats = rows.repeats if isinstance(rows, Predictions) else None
        amounts = mean_one(rows.weights) if repeats is None else repeats
        sums: Floats = weighted_counts(self.cells, amounts, self.table.shape[0]) @ self.table
        return sums


def _indicators(columns: Ints, width: int, values: Floats | None = None) -> sparse.csr_array:
    """Row i holds `values[i]`, or 1, in each of `columns[i]`."""
    rows, each = columns.shape
    entries = np.ones(columns.shape) if values is None else np.broadcast_to(values, columns.shape)
    starts = np.arange(rows + 1) * each
    return sparse.csr_array((entries.ravel(), columns.ravel(), starts), shape=(rows, width))


def _typical_weights(classes: Ints, rows: Rows, n_classes: int) -> Floats:
    """The weight of each class's typical row, counting heavy rows more; 0 for an absent class."""
    sums, squares = (weighted_counts(classes, w, n_classes) for w in rows.weights_and_squares())
    return divide(squares, sums, 0.0)


def _labels(rows: Predictions, like: Evidence) -> Tally:
    k = rows.n_classes
    width = 3 * k if rows.answered is None else 4 * k

    def counted(true: Ints, answers: Ints, weights: Floats) -> sparse.csr_array:
        """Columns are tp, fp, fn, and any unanswered. A row of one of those adds half twice."""
        wrong = true != answers
        columns = np.column_stack([answers + k * wrong, true + 2 * k * wrong])
        columns[answers == k] = 3 * k + true[answers == k, None]
        halves = np.where(wrong & (answers < k), 1, 0.5)
        return _indicators(columns, width, (weights * halves)[:, None])

    def read(sums: Floats) -> Evidence:
        tp, fp, fn, *misses = np.split(sums, width // k, axis=-1)
        confusion = Confusion.of_counts(tp, fp, fn, rows.zero_division, rows.beta or 1.0)
        return replace(like, confusion=confusion.with_unanswered(*misses) if misses else confusion)

    return _of_pairs(rows, counted, read, lambda present: np.roll(present, 1))


def _steps(rows: Predictions, positions: Floats, like: Evidence) -> Tally:
    k, first = rows.n_classes, TERMS

    def counted(true: Ints, answers: Ints, weights: Floats) -> sparse.csr_array:
        terms = row_terms(positions, true, answers)
        columns = np.column_stack([np.tile(np.arange(first), (len(true), 1)), true, k + answers])
        columns[:, first:] += first
        values = np.vstack([terms, np.ones((2, len(true)))]) * weights
        return _indicators(columns, first + 2 * k + 1, values.T)

    def read(sums: Floats) -> Evidence:
        return replace(like, steps=Steps(positions, sums))

    # A mistake that the sample lacks is most likely a neighbour.
    return _of_pairs(rows, counted, read, lambda present: np.append(present[1], present[:-1]))


def _of_pairs(
    rows: Predictions,
    counted: Callable[[Ints, Ints, Floats], sparse.csr_array],
    read: Callable[[Floats], Evidence],
    rivals_of: Callable[[Ints], Ints],
) -> Tally:
    """Each pair of a true class and an answer is a cell. Imaginary mistakes go to `rivals_of`."""
    k = rows.n_classes
    pairs, cells = renumber(rows.true * (k + 1) + rows.answers())
    table = counted(pairs // (k + 1), pairs % (k + 1), np.ones(len(pairs)))
    scored = rows.among("confusion")
    typical = _typical_weights(scored.true, scored, k)
    present = typical.nonzero()[0]
    rivals = rivals_of(present) if len(present) > 1 else (present + 1) % k
    imaginary = counted(
        np.tile(present, 2), np.append(present, rivals), np.tile(typical[present], 2)
    )
    return Tally(cells, table, read, imaginary, IMAGINARY_LABELS)


def _ends(is_positive: Bools, n_steps: int, weights: Floats | None) -> tuple[Ints, Floats]:
    """Imaginary rows for a sweep with an empty step at each end: their columns and weights."""
    sides = is_positive.astype(np.intp)
    negative, positive = _typical_weights(sides, Rows(true=sides, weights=weights), 2)
    columns = np.array([0, 2 * n_steps - 1, n_steps - 1, n_steps])
    return columns, np.array([positive, negative, positive, negative])


def ordered_tally(
    is_positive: Bools,
    steps: Ints,
    n_steps: int,
    weights: Floats | None,
    read: Callable[[Sweep], Evidence],
) -> Tally:
    """For `steps` that leave the first and the last of `n_steps` to the imaginary rows."""
    columns, typical = _ends(is_positive, n_steps, weights)
    return Tally(
        steps + n_steps * ~is_positive,
        sparse.eye_array(2 * n_steps, format="csr"),
        lambda sums: read(CachedSweep(sums[..., :n_steps], sums[..., n_steps:])),
        _indicators(columns[:, None], 2 * n_steps, typical[:, None]),
        _IMAGINARY_RANKS,
    )


def _ranks(rows: Predictions, ranking: Floats, like: Evidence) -> Tally:
    is_positive = rows.true == rows.focus
    steps, n_steps = steps_of_rows(is_positive, ranking)
    return ordered_tally(
        is_positive, steps + 1, n_steps + 2, rows.weights, lambda sweep: replace(like, sweep=sweep)
    )


def _class_ranks(rows: Predictions, ranking: Floats, like: Evidence) -> Tally:
    """The sweeps of all classes side by side, since their average needs them on the same rows."""
    present = np.bincount(rows.true).nonzero()[0]
    columns = np.empty((len(rows), len(present)), dtype=np.intp)
    offsets, ends, typical = [0], [], []
    for place, index in enumerate(present):
        is_member = rows.true == index
        steps, n_steps = steps_of_rows(is_member, ranking[:, index])
        columns[:, place] = offsets[-1] + steps + 1 + (n_steps + 2) * ~is_member
        end_columns, end_weights = _ends(is_member, n_steps + 2, rows.weights)
        ends.append(offsets[-1] + end_columns)
        typical.append(end_weights)
        offsets.append(offsets[-1] + 2 * (n_steps + 2))

    def read(sums: Floats) -> Evidence:
        sweeps = (
            Sweep(sums[..., start : (start + end) // 2], sums[..., (start + end) // 2 : end])
            for start, end in pairwise(offsets)
        )
        return replace(like, rankings=ClassRankings.of_sweeps(sweeps))

    imaginary = _indicators(
        np.array(ends).T.reshape(-1, 1), offsets[-1], np.array(typical).T.reshape(-1, 1)
    )
    table = _indicators(columns, offsets[-1])
    return Tally(np.arange(len(rows)), table, read, imaginary, _IMAGINARY_RANKS)


def _losses(rows: Predictions, like: Evidence) -> Tally:
    each = RowLosses.of_predictions(rows)
    values = np.column_stack([np.ones(len(rows)), each.log, each.squared, each.gaps])
    columns = np.tile(np.arange(4), (len(rows), 1))
    columns[:, 3] += each.bins

    def read(sums: Floats) -> Evidence:
        return replace(like, losses=Losses.of_sums(sums))

    return Tally(np.arange(len(rows)), _indicators(columns, 3 + CALIBRATION_BINS, values), read)


def _share(rows: Predictions, part: str, like: Evidence) -> Tally:
    each = top_k_credits(rows) if part == "top_k" else np.asarray(rows.answered, np.float64)
    credits, cells = np.unique(each, return_inverse=True)
    typical = _typical_weights(np.zeros(len(rows), dtype=np.intp), rows, 1)

    def read(sums: Floats) -> Evidence:
        found: dict[str, Any] = {part: Share.of_sums(sums)}
        return replace(like, **found)

    table = sparse.csr_array(np.column_stack([credits, 1 - credits]))
    return Tally(cells, table, read, sparse.csr_array(typical * np.eye(2)), IMAGINARY_LABELS)


def _label_sets(rows: PredictedSets, like: Evidence) -> Tally:
    conventions = (rows.zero_division, rows.beta or 1.0)
    return Tally(
        np.arange(len(rows)),
        multilabel.row_terms(rows.true, rows.predicted, *conventions),
        lambda sums: replace(like, confusion=multilabel.LabelSets.of_sums(sums, *conventions)),
    )


def _residuals(rows: Estimates, like: Evidence) -> Tally:
    centres = regression.centres_of(rows.true, rows.predicted, rows.weights)
    terms = regression.row_terms(rows.true, rows.predicted, centres)
    return Tally(
        np.arange(len(rows)),
        _indicators(np.tile(np.arange(terms.shape[1]), (len(rows), 1)), terms.shape[1], terms),
        lambda sums: replace(like, residuals=regression.Residuals.of_sums(sums)),
    )


def _error_sizes(rows: Estimates, like: Evidence) -> Tally:
    sizes, steps = np.unique(np.abs(rows.predicted - rows.true), return_inverse=True)
    return Tally(
        steps,
        sparse.eye_array(len(sizes), format="csr"),
        lambda sums: replace(like, error_sizes=regression.ErrorSizes(sizes, sums)),
    )


def bundled(rows: Rows, part: str, worth: float) -> tuple[Rows, Tally]:
    """For a part of the evidence that was merged as sums: a row a bundle, and their tally."""
    assert rows.merged is not None
    sums = rows.merged.sums[part]
    sums, like = sums[sums.any(1)], Evidence(task=rows.task)
    kinds: dict[str, Any] = {"losses": Losses, "top_k": Share, "residuals": regression.Residuals}

    def read(drawn: Floats) -> Evidence:
        return replace(like, **{part: kinds[part].of_sums(drawn)})

    counted = Tally(np.arange(len(sums)), sparse.csr_array(sums), read)
    if part == "top_k":
        imaginary = sparse.csr_array(sums.sum() / worth * np.eye(2))
        counted = replace(counted, imaginary=imaginary, imaginary_count=IMAGINARY_LABELS)
    return Rows(true=counted.cells), counted


def tally(rows: Rows, part: str) -> Tally:
    """For the named part of `Evidence`, which `rows` must have the input for."""
    like = Evidence(getattr(rows, "positive", None), task=rows.task)
    if isinstance(rows, PredictedSets):
        return _label_sets(rows, like)
    if isinstance(rows, Estimates):
        return _residuals(rows, like) if part == "residuals" else _error_sizes(rows, like)
    assert isinstance(rows, Predictions)
    found, counted = _of_predictions(rows, part, like), rows.counted_in(part)
    if counted is None:
        return found
    # A row that is left out is still drawn, and adds nothing.
    nothing = sparse.csr_array((1, found.table.shape[1]))
    cells = np.where(counted, found.cells, found.table.shape[0])
    return replace(found, cells=cells, table=sparse.vstack([found.table, nothing], format="csr"))


def _of_predictions(rows: Predictions, part: str, like: Evidence) -> Tally:
    if part == "confusion":
        return _labels(rows, like)
    if part == "steps":
        assert rows.positions is not None
        return _steps(rows, rows.positions, like)
    if part in ("top_k", "coverage"):
        return _share(rows, part, like)
    if part == "losses":
        return _losses(rows, like)
    assert rows.ranking is not None
    return (_ranks if part == "sweep" else _class_ranks)(rows, rows.ranking, like)
