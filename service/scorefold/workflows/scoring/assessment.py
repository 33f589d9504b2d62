"""Intervals, slices and gates, for the rows of any task."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from scorefold.compute.inference.bootstrap import Confidence, steps_a_resample
from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.metrics.risk_table import OF_GROUPS
from scorefold.compute.metrics.rows import PredictedSets, Predictions, Rows
from scorefold.compute.metrics.table import METRICS
from scorefold.errors import no_effect, required
from scorefold.limits import Limits
from scorefold.tables.columns import Column, Columns
from scorefold.tables.doubts import differing_forms
from scorefold.tables.labels import Label
from scorefold.tables.numbers import check_length, check_not_empty
from scorefold.tables.sampling import Sampling
from scorefold.tables.slices import Slicing, read_slicings
from scorefold.wording import Words, show, show_some
from scorefold.workflows.answer_size import check_assessment
from scorefold.workflows.scoring.confidence import (
    add_intervals,
    check_resampling,
    echo,
    resolve_confidence,
    wants_intervals,
    wants_tests,
)
from scorefold.workflows.scoring.fairness import GroupComparison
from scorefold.workflows.scoring.gates import Gates
from scorefold.workflows.scoring.scopes import RowScopes, Scopes, ScoreSubsets
from scorefold.workflows.scoring.scored import Scored
from scorefold.workflows.scoring.subsets import Subset, score_each
from scorefold_schemas.assessment import AssessedRows, Assessment, SliceGap, SliceScores
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import ClassScores, MetricsResponse

# What each resample of each slice costs whatever its size, and an answer's warnings about it.
_STEPS_A_CLASS = 60
_VALUES_A_SLICE = 500
# Scoring sorts, so each value read costs many steps.
_STEPS_A_VALUE = 50

R = TypeVar("R", bound=Rows)


def read_pair(columns: Columns) -> tuple[Column, Column]:
    """`y_true` and `y_pred`, for a task that takes no other output."""
    y_true, y_pred = required(columns.truth, "y_true"), required(columns.outputs.y_pred, "y_pred")
    check_not_empty("y_true", y_true)
    check_length(("y_pred",), y_pred, len(y_true), "y_true")
    return y_true, y_pred


def wants_assessment(request: AssessedRows, columns: Columns) -> bool:
    """Whether an `Assessor` would have anything to check or to add."""
    asked = (
        request.confidence,
        columns.groups,
        columns.strata,
        request.cross_slices,
        request.gates,
    )
    return bool(columns.slices or getattr(request, "fairness", None)) or any(
        each is not None for each in asked
    )


class Assessor(Generic[R]):
    """Checks all that a request asks for when it is made, and does the work in `fill`.

    Without `score_subsets`, slices go through `score` singly. The limits are shared among as many
    `results` as the answer has.
    """

    def __init__(
        self,
        request: AssessedRows,
        columns: Columns,
        rows: R,
        sampling: Sampling,
        score: Callable[[R], Scored],
        limits: Limits,
        labels: Sequence[Label] = (),
        score_subsets: ScoreSubsets | None = None,
        results: int = 1,
    ) -> None:
        self._rows, self._gates = rows, request.gates or []
        self.whole = score(rows)
        self.slicings = read_slicings(columns.slices, request.cross_slices or [], sampling, limits)
        score_subsets = score_subsets or partial(score_each, rows, score)
        self._scopes: Scopes = RowScopes(rows, self.slicings, score_subsets)
        self.fairness, available = None, list(self.whole.scores)
        if (asked := getattr(request, "fairness", None)) and isinstance(rows, Predictions):
            self.fairness = GroupComparison(asked, rows, labels, self.slicings, limits)
            available += OF_GROUPS
        self._judge = Gates(self._gates, rows, labels, self.slicings, available)
        self._confidence, self._for_gates = None, Confidence()
        if wants_intervals(request) or columns.strata is not None:
            self._confidence = self._for_gates = resolve_confidence(request.confidence, limits)
        elif columns.groups is not None and not wants_tests(request):
            raise no_effect(
                ("groups",), Words("without {confidence}, as it changes only intervals")
            )
        self._check_size(limits, results)
        gated = [gate.slice for gate in self._gates]
        check_assessment(limits, labels, self.slicings, gated, len(self.whole.scores), results)

    def _check_size(self, limits: Limits, results: int) -> None:
        slices = results * sum(len(slicing.values) for slicing in self.slicings.values())
        confusion, matrix = self.whole.evidence.confusion, self.whole.matrix
        values = slices * (_VALUES_A_SLICE + (0 if matrix is None else matrix.size))
        what = Words("values (slices x classes x classes; {without_matrices})")
        limits.check("max_answer_values", values, what, ("slices",))
        scorings = len(self.slicings) + self._judge.extra_scorings
        steps = _STEPS_A_VALUE * results * scorings * _values_read(self._rows)
        limits.check("max_work", steps, "steps of scoring every slicing", ("slices",))
        if times := (self._confidence is not None) + self._judge.extra_resamplings:
            classes = 1 if confusion is None else confusion.tp.shape[-1]
            sizes = [len(slicing.values) for slicing in self.slicings.values()]
            more = results * times * sum(steps_a_resample(self._rows, size) for size in sizes)
            more += slices * classes * _STEPS_A_CLASS
            check_resampling(self._rows, self._for_gates, limits, times=results * times, more=more)

    def use(self, scopes: Scopes, whole: Scored) -> None:
        """Assesses those in place of the rows, which only show the classes and slices."""
        self._scopes, self.whole = scopes, whole

    def fill(self, answer: Assessment, per_class: Sequence[ClassScores] = ()) -> None:
        bounds = {}
        if self._confidence is not None:
            answer.confidence, evidence = echo(self._confidence), self.whole.evidence
            sample = self._scopes.sample(None, None, 0)
            bounds = add_intervals(answer, sample, evidence, self._confidence, per_class)
        subsets: dict[str | None, list[Subset]] = {}
        for name, slicing in self.slicings.items():
            subsets[name] = self._slice(answer, name, slicing)
            answer.slice_gaps = [*(answer.slice_gaps or ()), *_gaps(name, slicing, subsets[name])]
        parity: dict[str, float] = {}
        if self.fairness is not None and isinstance(answer, MetricsResponse):
            groups = subsets[self.fairness.slice]
            parity, own = self.fairness.fill(answer, self._scopes, groups, self._confidence)
            bounds |= own
        if self._gates:
            values = self.whole.measured() | parity
            subsets[None] = [Subset(len(self._rows), False, None, {}, values, [], bounds=bounds)]
            answer.gates = self._judge.judge(self._scopes, subsets, self._for_gates)
            answer.passed = all(gate.status == PASSED for gate in answer.gates)

    def _slice(self, answer: Assessment, name: str, slicing: Slicing) -> list[Subset]:
        answer.slices = answer.slices or []
        subsets = self._scopes.subsets(name, None, self._confidence)
        for value, subset in zip(slicing.values, subsets, strict=True):
            scores = SliceScores(
                name=name,
                value=value,
                n=subset.n,
                too_small=subset.too_small,
                confusion_matrix=None,
                scores=subset.scores,
                intervals=subset.intervals,
                warnings=subset.warnings,
            )
            # Set afterwards, or pydantic would check and copy every cell.
            scores.confusion_matrix = subset.confusion_matrix
            answer.slices.append(scores)
        forms = differing_forms(slicing.values, f"Values of {show(name)}", "different slices")
        answer.warnings += forms
        if small := [
            v for v, subset in zip(slicing.values, subsets, strict=True) if subset.too_small
        ]:
            shown = show_some(
                [" x ".join(map(str, v)) if isinstance(v, list) else v for v in small]
            )
            message = f"Slices of {show(name)} that are too small to judge: {shown}."
            answer.warnings.append(Notice(code=Code.SMALL_SLICE, message=message))
        return subsets


def _values_read(rows: Rows) -> int:
    if isinstance(rows, PredictedSets):
        scores = 0 if rows.ranking is None else rows.ranking.size
        return int(len(rows) + rows.true.nnz + rows.predicted.nnz + 2 * scores)
    if isinstance(rows, Predictions) and rows.ranking is not None:
        return len(rows) + rows.ranking.size
    return len(rows)


def _gaps(name: str, slicing: Slicing, subsets: list[Subset]) -> list[SliceGap]:
    judged = [place for place, subset in enumerate(subsets) if not subset.too_small]
    table = np.array([list(subsets[place].values.values()) for place in judged])
    gaps = []
    for metric, values in zip(subsets[0].values, table.T, strict=False):
        defined = np.flatnonzero(~np.isnan(values))
        if len(defined) > 1:
            ranked = defined[METRICS[metric].goodness(values[defined]).argsort(kind="stable")]
            worst, best = (slicing.values[judged[ranked[end]]] for end in (0, -1))
            gap = abs(values[ranked[-1]] - values[ranked[0]])
            gaps.append(SliceGap(name=name, metric=metric, gap=gap, best=best, worst=worst))
    return gaps
