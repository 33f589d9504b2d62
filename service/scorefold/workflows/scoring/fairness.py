"""Comparing how the groups of one slicing are decided."""

from collections.abc import Mapping, Sequence
from itertools import compress
from math import isfinite, isnan, nan
from typing import Any

import numpy as np

from scorefold.compute.inference import disparities
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.disparities import Rates
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.results import Bounds
from scorefold.compute.inference.samples import Sample
from scorefold.compute.metrics.risk_table import GROUP_RATES, OF_GROUPS
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.labels import Label, as_text
from scorefold.tables.slices import Slicing
from scorefold.wording import Location, Words, show, show_some
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.metric_warnings import explain_undefined
from scorefold.workflows.scoring.scopes import Scopes
from scorefold.workflows.scoring.subsets import Subset
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.fairness import Fairness, FairnessOptions, GroupRate, GroupRates
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.uncertainty import Interval

# In the order of GROUP_RATES. The false positive rate is 1 less the third.
_SCORES = [METRICS[name] for name in ("selection_rate", "recall", "specificity", "precision")]
_FALSE_POSITIVES = GROUP_RATES.index("false_positive_rate")
_CELLS_A_PAIR = 30


def _place_of(given: Any, values: Sequence[Any], what: str, loc: Location) -> int:
    """A query or a command gives any value as text, and a crossed one as "a x b"."""

    def key(value: Any) -> str:
        if isinstance(value, list):
            return " x ".join(map(key, value))
        return {"true": "1", "false": "0"}.get(str(value).lower(), as_text(value))

    for found in ([v == given for v in values], [key(v) == key(given) for v in values]):
        if any(found):
            return found.index(True)
    cause = f"is {show(given)}, but the {what} are {show_some(values)}."
    raise invalid(Code.UNKNOWN_LABEL, loc, cause, "Name one of them.")


class GroupComparison:
    """Checks the options when it is made. `favourable` is that class's index."""

    def __init__(
        self,
        options: FairnessOptions,
        rows: Predictions,
        labels: Sequence[Label],
        slicings: Mapping[str, Slicing],
        limits: Limits,
    ) -> None:
        if options.slice not in slicings:
            sent = show_some(list(slicings)) or "none"
            cause = f"is {show(options.slice)}, but the slicings sent are: {sent}."
            remedy = Words("Add it to {slices}.")
            raise invalid(Code.UNKNOWN_SLICE, ("fairness", "slice"), cause, remedy)
        if rows.predicted is None:
            needed = Words("is needed, or else {y_pred}, as {fairness} compares decisions.")
            raise invalid(Code.MISSING_FIELD, ("threshold",), needed)
        self.slice, self._rows, self._slicing = options.slice, rows, slicings[options.slice]
        cells = _CELLS_A_PAIR * len(self._slicing.values) ** 2
        limits.check("max_cells", cells, "cells (for each pair of groups)", ("fairness",))
        favourable, loc = rows.positive, ("fairness", "favourable")
        if options.favourable is not None:
            favourable = _place_of(options.favourable, labels, "classes", loc)
        if favourable is None:
            choice = f"Name the decision that a person would want: {show_some(labels)}."
            raise invalid(Code.MISSING_FIELD, loc, "is needed.", choice)
        self.favourable, self._label, self._reference = favourable, labels[favourable], None
        if options.reference is not None:
            loc = ("fairness", "reference")
            self._reference = _place_of(options.reference, self._slicing.values, "groups", loc)

    def fill(
        self,
        answer: MetricsResponse,
        scopes: Scopes,
        subsets: Sequence[Subset],
        confidence: Confidence | None,
    ) -> tuple[dict[str, float], dict[str, Bounds]]:
        """`subsets` are the groups' as slices. Gives the scores `OF_GROUPS`, and their bounds."""
        groups, reference = self._slicing.values, self._reference
        if reference is None:
            sizes = [-1 if g is None else each.n for g, each in zip(groups, subsets, strict=True)]
            reference = int(np.argmax(sizes))
        samples = (scopes.sample(self.slice, self.favourable, i) for i in range(len(groups)))
        found = [_own_rates(sample, confidence) for sample in samples]
        rates = Rates(*np.stack([table for table, _ in found], -1))
        scores = {name: float(metric.formula(rates.value)) for name, metric in OF_GROUPS.items()}
        rows = self._rows.against_the_rest(self.favourable)
        linked = disparities.correlations_of(rows, self._slicing.codes, rates.value)
        beside = rates, rates[:, reference, None], linked[..., reference]
        figures = {
            "value": rates,
            "ratio": disparities.ratios(*beside),
            "difference": disparities.differences(*beside),
        }
        for each in (figures["ratio"], figures["difference"]):
            # The reference is beyond doubt the same as itself.
            each.low[:, reference] = each.high[:, reference] = each.value[:, reference]
        bounds = {}
        if confidence is not None:
            bounds = dict.fromkeys(scores, Bounds(nan, nan, "none"))
        if confidence is not None and len(groups) > 1:
            ends = zip(scores, disparities.extremes(rates, linked, confidence.level), strict=True)
            # A group without an interval could be anywhere.
            is_known = (np.isnan(rates.low) == np.isnan(rates.value)).all()
            bounds |= {name: each for name, each in ends if is_known and not isnan(scores[name])}
        listed = [
            GroupRates(
                group=group,
                n=subset.n,
                too_small=subset.too_small,
                **{
                    name: _rate(figures, (row, place), methods[row] if methods else None)
                    for row, name in enumerate(GROUP_RATES)
                },
            )
            for place, (group, subset, (_, methods)) in enumerate(
                zip(groups, subsets, found, strict=True)
            )
        ]
        answer.fairness = Fairness(
            slice=self.slice,
            reference=groups[reference],
            favourable=self._label,
            groups=listed,
            intervals={n: _interval(b.low, b.high, b.method) for n, b in bounds.items()} or None,
            **{name: or_null(value) for name, value in scores.items()},
        )
        answer.warnings += [*explain_undefined(scores), *_gaps(groups, rates)]
        return scores, bounds


def _own_rates(sample: Sample, confidence: Confidence | None) -> tuple[Any, list[str] | None]:
    """(value, low and high; GROUP_RATES), and the method of each interval."""
    evidence, methods = sample.evidence(), None
    table = np.full((3, len(_SCORES)), nan)
    table[0] = [metric.measure(evidence) for metric in _SCORES]
    if confidence is not None:
        found = find_intervals(sample, evidence, _SCORES, confidence, per_class=False).scores
        table[1:] = np.transpose([(each.low, each.high) for each in found.values()])
        methods = [each.method for each in found.values()]
    table[:, _FALSE_POSITIVES] = 1 - table[[0, 2, 1], _FALSE_POSITIVES]
    return table, methods


def _interval(low: float, high: float, method: str) -> Interval:
    if isnan(low):
        return Interval(low=None, high=None, method="none")
    return Interval(low=low, high=high if isfinite(high) else None, method=method)


def _rate(figures: Mapping[str, Rates], place: tuple[int, int], method: str | None) -> GroupRate:
    own = {name: each[place] for name, each in figures.items()}
    rate = GroupRate(**{name: or_null(float(each.value)) for name, each in own.items()})
    if method is not None:
        rate.intervals = {
            name: _interval(
                nan if np.isnan(each.value) else float(each.low),
                float(each.high),
                method if name == "value" else disparities.METHOD,
            )
            for name, each in own.items()
        }
    return rate


def _gaps(groups: Sequence[Any], rates: Rates) -> list[Notice]:
    return [
        Notice(
            code=Code.UNDEFINED_SCORE,
            message=f"{name} is 0/0, and so is not compared, for the groups "
            f"{show_some(list(compress(groups, lacking)))}.",
        )
        for name, lacking in zip(GROUP_RATES, np.isnan(rates.value), strict=True)
        if lacking.any()
    ]
