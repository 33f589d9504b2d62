"""Judging gates, on all rows or on each slice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isnan, nan
from typing import Any

import numpy as np

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.proportions import is_proportion
from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED, Requirement
from scorefold.compute.inference.results import Bounds, holm
from scorefold.compute.inference.samples import Sample
from scorefold.compute.inference.shortfalls import p_beyond
from scorefold.compute.labelling.needed import reach_past, rows_at, times_needed
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.risk_table import OF_GROUPS
from scorefold.compute.metrics.rows import PredictedSets, Predictions, Rows
from scorefold.compute.metrics.table import applicable, is_of_one_class
from scorefold.errors import invalid, no_effect
from scorefold.tables.labels import Label
from scorefold.tables.slices import Slicing
from scorefold.wording import Words, show, show_some
from scorefold.workflows.answers import or_null, to_interval
from scorefold.workflows.scoring.confidence import read_requirement
from scorefold.workflows.scoring.scopes import Scopes
from scorefold.workflows.scoring.subsets import ENOUGH_ROWS, Subset
from scorefold_schemas.assessment import Constraint, Gate, GateResult
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import PairedGate
from scorefold_schemas.cv import FoldGate

WORST_FIRST = (FAILED, INCONCLUSIVE, PASSED)


@dataclass(frozen=True)
class _Verdict:
    """Of the whole, or of the slice with that `value`. A `status` of None leaves it out."""

    value: Any
    score: float
    bounds: Bounds | None
    status: str | None
    p_adjusted: float = nan


class Gates:
    """A request's gates, checked at once against the scores that are `available`."""

    def __init__(
        self,
        gates: Sequence[Gate],
        rows: Rows,
        labels: Sequence[Label],
        slicings: Mapping[str, Slicing],
        available: Sequence[str],
    ) -> None:
        self._gates, self._rows, self._slicings = gates, rows, slicings
        self._classes = [class_of(gate, labels, index) for index, gate in enumerate(gates)]
        self._requirements = []
        for index, (gate, place) in enumerate(zip(gates, self._classes, strict=True)):
            _check_options(gate, list(slicings), index)
            names = available if place is None else of_one_class(gate, self._view(place), index)
            self._requirements.append(read_requirement(gate, names, ("gates", index)))

    def _view(self, place: int) -> Predictions:
        assert isinstance(self._rows, Predictions | PredictedSets)
        return self._rows.against_the_rest(place)

    @property
    def extra_scorings(self) -> int:
        """How often all rows are scored again: once for each gated class and slicing."""
        pairs = zip(self._classes, self._gates, strict=True)
        return len({(place, gate.slice) for place, gate in pairs if place is not None})

    @property
    def extra_resamplings(self) -> int:
        """Gates whose tests or intervals are their own, and have no formula."""
        return sum(
            bool(gate.only_if_significant or (gate.on_interval and gate.label is not None))
            and not (self._rows.are_counts and is_proportion(gate.metric, self._rows))
            for gate in self._gates
        )

    def judge(
        self, scopes: Scopes, subsets: Mapping[str | None, Sequence[Subset]], confidence: Confidence
    ) -> list[GateResult]:
        """`subsets` has each slicing's, and the whole under None."""
        of_class = cache(scopes.subsets)
        results = []
        for gate, place, wanted in zip(self._gates, self._classes, self._requirements, strict=True):
            scored = subsets[gate.slice] if place is None else of_class(gate.slice, place, None)
            values = [None] if gate.slice is None else self._slicings[gate.slice].values
            trial = _Trial(gate, wanted, partial(scopes.sample, gate.slice, place), confidence)
            results.append(trial.result(values, scored))
        return results


@dataclass(frozen=True)
class _Trial:
    gate: Gate
    wanted: Requirement
    sample_of: Callable[[int], Sample]
    confidence: Confidence

    def _verdict(self, index: int, value: Any, subset: Subset) -> _Verdict:
        metric, bounds = self.wanted.metric, subset.bounds.get(self.gate.metric)
        score = subset.values[metric.name]
        if self.gate.skip_small and self._is_small(index, subset):
            return _Verdict(value, score, None, None)
        if self.gate.on_interval and bounds is None:
            own = self.sample_of(index)
            found = find_intervals(own, own.evidence(), [metric], self.confidence, per_class=False)
            bounds = found.scores[metric.name]
        return _Verdict(value, score, bounds, self.wanted.judge(score, bounds))

    def _is_small(self, index: int, subset: Subset) -> bool:
        # Few answers make a slice small for other scores, and are just what coverage looks for.
        if self.gate.metric == "coverage":
            return self.sample_of(index).sizes.count() < ENOUGH_ROWS
        return subset.too_small

    def _tested(self, verdicts: list[_Verdict]) -> list[_Verdict]:
        """Holm's adjustment, over the slices that have a score and can be tested."""

        def p_value(index: int, verdict: _Verdict) -> float:
            if verdict.status != FAILED:
                return 1.0 if verdict.status == PASSED else nan
            return p_beyond(self.sample_of(index), self.wanted, self.confidence)

        adjusted = holm(np.array([p_value(*each) for each in enumerate(verdicts)])).tolist()
        alpha = 1 - self.confidence.level
        statuses = (None if isnan(p) else FAILED if p < alpha else PASSED for p in adjusted)
        return [
            replace(verdict, status=status, p_adjusted=p)
            for verdict, status, p in zip(verdicts, statuses, adjusted, strict=True)
        ]

    def _rows_needed(self, verdicts: list[_Verdict], subsets: Sequence[Subset]) -> int | None:
        """Of all slices together, for the one whose interval reaches furthest past a bound."""
        wanted, reaches = self.wanted, {}
        if wanted.metric.name in OF_GROUPS:
            return None
        for index, each in enumerate(verdicts):
            if each.status == INCONCLUSIVE:
                if each.bounds is None:
                    return None
                reaches[index] = each.bounds, reach_past(each.score, wanted.least, wanted.most)
        furthest = list(reaches)[np.argmax([reach(b.low, b.high) for b, reach in reaches.values()])]
        sample = self.sample_of(furthest)
        times = times_needed(sample, wanted.metric, self.confidence, *reaches[furthest])
        # Rows that label scores skip are rows all the same.
        n = sum(each.n for each in subsets) * sample.sizes.count() / max(subsets[furthest].n, 1)
        return rows_at(sample.like, round(n), times)

    def result(self, values: Sequence[Any], subsets: Sequence[Subset]) -> GateResult:
        gate, pairs = self.gate, enumerate(zip(values, subsets, strict=True))
        verdicts = [self._verdict(index, *pair) for index, pair in pairs]
        if gate.only_if_significant:
            verdicts = self._tested(verdicts)

        def standing(verdict: _Verdict) -> tuple[int, float]:
            rank = (*WORST_FIRST, None).index(verdict.status)
            return rank, self.wanted.margin(verdict.score)

        ranked = sorted(verdicts, key=standing)
        worst, is_sliced = ranked[0], gate.slice is not None
        at_fault = [each.value for each in ranked if each.status in (FAILED, INCONCLUSIVE)]
        may_skip = is_sliced and (gate.skip_small or gate.only_if_significant)
        return GateResult(
            **gate.model_dump(),
            value=or_null(worst.score),
            interval=to_interval(worst.bounds) if gate.on_interval and worst.bounds else None,
            p_adjusted=or_null(worst.p_adjusted),
            # With every slice left out, nothing has been shown to pass.
            status=worst.status or INCONCLUSIVE,
            rows_needed=self._rows_needed(verdicts, subsets)
            if worst.status == INCONCLUSIVE
            else None,
            not_passed=at_fault if is_sliced else None,
            skipped=[each.value for each in verdicts if each.status is None] if may_skip else None,
        )


def of_one_class(gate: Constraint | PairedGate, view: Predictions, index: int) -> list[str]:
    """The scores that `view`, a class against the rest, has. The gate's must be among them."""
    listed = applicable(gather(view.take(slice(1))))
    names = [metric.name for metric in listed if is_of_one_class(metric)]
    if gate.metric not in names:
        cause = Words(
            "is {given}, but with {gate_label} it must be one class's score: {names}.",
            given=show(gate.metric),
            names=", ".join(names),
        )
        raise invalid(Code.UNKNOWN_METRIC, ("gates", index, "metric"), cause)
    return names


def class_of(gate: Gate | FoldGate | PairedGate, labels: Sequence[Label], index: int) -> int | None:
    if gate.label is None:
        return None
    if not labels:
        raise no_effect(("gates", index, "label"), "where there are no classes")
    if gate.label not in labels:
        cause = f"is {show(gate.label)}, but the classes are {show_some(labels)}."
        raise invalid(Code.UNKNOWN_LABEL, ("gates", index, "label"), cause, "Name one of them.")
    return labels.index(gate.label)


def check_slice(gate: Gate | PairedGate, slicings: list[str], index: int) -> None:
    if gate.slice is not None and gate.slice not in slicings:
        cause = (
            f"is {show(gate.slice)}, but the slicings sent are: {show_some(slicings) or 'none'}."
        )
        raise invalid(Code.UNKNOWN_SLICE, ("gates", index, "slice"), cause)
    if gate.skip_small and gate.slice is None:
        raise no_effect(("gates", index, "skip_small"), Words("without {gate_slice}"))


def _check_options(gate: Gate, slicings: list[str], index: int) -> None:
    check_slice(gate, slicings, index)
    for option in ("slice", "only_if_significant") if gate.metric in OF_GROUPS else ():
        if getattr(gate, option):
            why = f"on {gate.metric}, which is one figure for all the groups"
            raise no_effect(("gates", index, option), why)
    if gate.only_if_significant and gate.on_interval:
        clash = Words(
            "cannot go with {gate_on_interval}: one fails only on proof, the other passes only "
            "on it."
        )
        raise invalid(Code.CONFLICTING_FIELDS, ("gates", index, "only_if_significant"), clash)
