"""Scoring subsets of rows, such as slices or windows, each as if it were sent alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import floor
from typing import TypeVar

from scorefold.compute.arrays import Ints
from scorefold.compute.inference.bootstrap import Confidence, effective_size
from scorefold.compute.inference.results import Bounds
from scorefold.compute.inference.samples import RowSample, Sample
from scorefold.compute.inference.sizes import COUNT
from scorefold.compute.metrics.batches import gather_batch, plan_batches
from scorefold.compute.metrics.evidence import has_nothing_to_score
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.compute.metrics.table import tabulate
from scorefold.tables.labels import Classes
from scorefold.workflows.answers import amounts, with_nulls
from scorefold.workflows.scoring.confidence import add_intervals
from scorefold.workflows.scoring.metric_warnings import explain_batch
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.assessment import Assessment
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.uncertainty import Interval

ENOUGH_ROWS = 30
_ENOUGH_OF_A_CLASS = 5

R = TypeVar("R", bound=Rows)


@dataclass
class Subset:
    """A subset's scores. `values` has NaN where one is null, or only holds by convention."""

    n: int
    too_small: bool
    confusion_matrix: list[list[float]] | None
    scores: Scores
    values: dict[str, float]
    warnings: list[Notice]
    intervals: dict[str, Interval] | None = None
    bounds: dict[str, Bounds] = field(default_factory=dict)


def score_subsets(
    rows: Predictions,
    classes: Classes,
    members: Sequence[Ints],
    confidence: Confidence | None,
    *,
    matrices: bool = True,
) -> list[Subset]:
    """Scores each of `members`, which holds the indices of at least one row."""
    alone = partial(Scored.of_predictions, classes=classes, with_matrix=matrices)
    if confidence is not None:
        # Intervals need each subset's own evidence, and cost far more than its scores.
        return score_each(rows, alone, members, confidence)
    subsets: dict[int, Subset] = {}
    for batch in plan_batches(rows, list(map(len, members)), matrices=matrices):
        chosen = [members[index] for index in batch]
        if len(batch) == 1 or any(has_nothing_to_score(rows, each) for each in chosen):
            scored = score_each(rows, alone, chosen, None)
        else:
            scored = _score_batch(rows, classes, chosen, matrices=matrices)
        subsets.update(zip(batch, scored, strict=True))
    return [subsets[index] for index in range(len(members))]


def score_each(
    rows: R, score: Callable[[R], Scored], members: Sequence[Ints], confidence: Confidence | None
) -> list[Subset]:
    """As `score_subsets`, but one by one, and so for any task."""
    own = map(rows.take, members)
    return [score_subset(RowSample(each), score(each), confidence) for each in own]


def score_subset(sample: Sample, scored: Scored, confidence: Confidence | None) -> Subset:
    sizes, positive = sample.sizes, scored.evidence.positive
    n, counts = sizes.count(scored=True), sizes.of_classes(COUNT, scored=True)
    size = n if sample.like.are_counts else sizes.effective(scored=True)
    small = _size_warnings(n, size, None if positive is None else round(counts[positive]))
    found, bounds = Assessment(warnings=[]), {}
    if confidence is not None:
        bounds = add_intervals(found, sample, scored.evidence, confidence)
    return Subset(
        n=n,
        too_small=bool(small),
        confusion_matrix=None if scored.matrix is None else amounts(scored.matrix),
        scores=with_nulls(scored.scores),
        values=scored.measured(),
        warnings=small + found.warnings + scored.warnings,
        intervals=found.intervals,
        bounds=bounds,
    )


def _score_batch(
    rows: Predictions, classes: Classes, members: Sequence[Ints], *, matrices: bool
) -> list[Subset]:
    evidence, matrix = gather_batch(rows, members, matrices=matrices)
    scores = tabulate(evidence, len(members))
    values = tabulate(evidence, len(members), measured=True)
    warnings = explain_batch(scores, evidence, classes)
    counted, covered = rows.amounts is None, rows.counted_in("confusion")
    subsets = []
    for index, indices in enumerate(members):
        own = indices if covered is None else indices[covered[indices]]
        size = len(own) if rows.are_counts else effective_size(rows.take(own))
        positives = None if rows.positive is None else int((rows.true[own] == rows.positive).sum())
        small = _size_warnings(len(own), size, positives)
        subsets.append(
            Subset(
                n=len(own),
                too_small=bool(small),
                confusion_matrix=None
                if matrix is None
                else amounts(matrix[index], counted=counted),
                scores=with_nulls(scores[index]),
                values=values[index],
                warnings=small + warnings[index],
            )
        )
    return subsets


def _size_warnings(n: int, effective: float, positives: int | None) -> list[Notice]:
    if (size := floor(round(effective, 6))) < ENOUGH_ROWS:
        message = f"It is worth {size} independent rows, and judging takes {ENOUGH_ROWS}."
    elif positives is not None and min(positives, n - positives) < _ENOUGH_OF_A_CLASS:
        message = (
            f"It has {positives:,} positives in {n:,} rows, and judging takes "
            f"{_ENOUGH_OF_A_CLASS} rows on each side."
        )
    else:
        return []
    return [Notice(code=Code.SMALL_SLICE, message=message)]
