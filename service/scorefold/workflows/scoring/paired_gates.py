"""Gates that hold one candidate to another, by the interval of their difference."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import inf, isnan
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.inference.bootstrap import effective_size, steps_a_resample
from scorefold.compute.inference.paired import Side, compare_sides, resampled_rows
from scorefold.compute.inference.requirements import INCONCLUSIVE, PASSED, judge_no_worse
from scorefold.compute.inference.results import Difference
from scorefold.compute.labelling.needed import reach_past, rows_at, times_to_tell_apart
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Classified, Predictions
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.labels import Classes
from scorefold.tables.predicted_sets import SetTable
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.slices import Slicing
from scorefold.wording import Location, Words, show, show_some
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.gates import WORST_FIRST, check_slice, class_of, of_one_class
from scorefold.workflows.scoring.metric_names import check_directed, find_metric
from scorefold.workflows.scoring.ranking import Contest
from scorefold.workflows.scoring.scopes import AGAINST_THE_REST
from scorefold.workflows.scoring.subsets import ENOUGH_ROWS, score_subsets
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import PairedGate, PairedGateResult

# Scoring both sides of a test sorts their rows, and takes a while however few they are.
_STEPS_A_ROW, _STEPS_A_TEST = 100, 500_000


@dataclass(frozen=True)
class Duel:
    """A checked gate for one pair, with the places of both and of any class that it is about."""

    gate: PairedGate
    metric: Metric
    candidate: int
    against: int
    label: int | None

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.candidate, self.against), max(self.candidate, self.against)

    @property
    def is_whole(self) -> bool:
        """Whether its test is one that `comparisons` could list."""
        return self.gate.slice is None and self.label is None


def place_of(name: str, names: Sequence[str], loc: Location) -> int:
    if name not in names:
        cause = f"is {show(name)}, but the candidates are {show_some(names, 10)}."
        raise invalid(Code.UNKNOWN_CANDIDATE, loc, cause, "Name one of them.")
    return names.index(name)


def read_duels(
    gates: Sequence[PairedGate],
    against: str | None,
    tables: Mapping[str, PredictionTable | SetTable],
    slicings: Collection[str],
    available: Collection[str],
) -> list[Duel]:
    """A gate that names no candidate stands for one gate for each."""
    duels, names, given = [], list(tables), list(tables.values())
    for index, gate in enumerate(gates):
        check_slice(gate, list(slicings), index)
        loc, label = ("gates", index), class_of(gate, given[0].classes.labels, index)
        for pair in _pairs(gate, against, names, loc):
            own = available
            for place in pair if label is not None else ():
                first = given[place].predictions.take(slice(1))
                own = of_one_class(gate, first.against_the_rest(label or 0), index)
            metric = find_metric(gate.metric, own, (*loc, "metric"))
            check_directed(metric, (*loc, "metric"))
            _check_margin(gate.margin, metric, (*loc, "margin"))
            named = gate.model_copy(update={"candidate": names[pair[0]], "against": names[pair[1]]})
            duels.append(Duel(named, metric, *pair, label))
    return duels


def _pairs(
    gate: PairedGate, default: str | None, names: Sequence[str], loc: Location
) -> list[tuple[int, int]]:
    if (name := default if gate.against is None else gate.against) is None:
        remedy = Words("Name it in the gate, or set {against} for all gates.")
        raise invalid(Code.MISSING_FIELD, loc, "does not say which candidate to hold to.", remedy)
    own = None if gate.candidate is None else place_of(gate.candidate, names, (*loc, "candidate"))
    against = place_of(name, names, (*loc, "against"))
    if own == against:
        cause = f"holds {show(name)} against itself."
        raise invalid(Code.CONFLICTING_FIELDS, (*loc, "against"), cause, "Name another candidate.")
    return [(i, against) for i in range(len(names)) if i != against and own in (None, i)]


def _check_margin(margin: float | None, metric: Metric, loc: Location) -> None:
    if margin is not None and margin >= metric.high - metric.low:
        cause = f"is {margin:g}, but {metric.name} lies in {metric.low:g}..{metric.high:g}."
        remedy = "Give it in the score's own units: 0.01 is one point in a hundred."
        raise invalid(Code.OUT_OF_RANGE, loc, cause, remedy)


def check_duels(
    duels: Sequence[Duel], contest: Contest, slicings: Mapping[str, Slicing], limits: Limits
) -> None:
    """Limits the gates that need tests of their own, and the values that they may list."""
    steps, values = 0.0, list[Any]()
    for duel in (duel for duel in duels if not duel.is_whole):
        own = [None] if duel.gate.slice is None else slicings[duel.gate.slice].values
        rows, values = contest.sides[duel.candidate].rows, values + own
        steps += _STEPS_A_ROW * len(rows) + _STEPS_A_TEST * len(own)
        if (tested := resampled_rows(rows, [duel.metric])) is not None:
            steps += 2 * contest.confidence.resamples * steps_a_resample(tested, len(own))
        limits.check("max_work", steps, "steps of testing gates in each slice", ("gates",))
    size = sum(len(str(value)) for value in values)
    limits.check("max_answer_bytes", size, "bytes of slices' values in the answer", ("gates",))


def judge_duels(
    duels: Sequence[Duel], contest: Contest, classes: Classes, slicings: Mapping[str, Slicing]
) -> list[PairedGateResult]:
    """Every slice must pass by its own interval. To pass them all needs no adjustment."""

    @lru_cache(maxsize=1)
    def members(name: str | None) -> list[Ints]:
        whole = [np.arange(len(contest.sides[0].rows))]
        return whole if name is None else slicings[name].rows_by_value()

    def differences(duel: Duel) -> Iterator[Difference | None]:
        """None for a slice that is skipped."""
        metric, scopes = duel.metric, members(duel.gate.slice)
        if duel.is_whole:
            yield contest.test(duel.candidate, duel.against, [metric])[metric.name]
            return
        views = _views(duel, contest)
        skipped = _skipped(duel, views[0], classes, scopes)
        for rows, skip in zip(scopes, skipped, strict=True):
            if skip:
                yield None
                continue
            ours, theirs = (Side.of(view.take(rows), metric) for view in views)
            yield compare_sides(ours, theirs, [metric], contest.confidence)[metric.name]

    results = []
    for duel in duels:
        values = [None] if duel.gate.slice is None else slicings[duel.gate.slice].values
        found = list(differences(duel))
        results.append(result := _result(duel, list(zip(values, found, strict=True))))
        if result.status == INCONCLUSIVE:
            result.rows_needed = _rows_needed(duel, contest, members(duel.gate.slice), found)
    return results


def _views(duel: Duel, contest: Contest) -> list[Classified]:
    views = [contest.sides[place].rows for place in (duel.candidate, duel.against)]
    return views if duel.label is None else [rows.against_the_rest(duel.label) for rows in views]


def _rows_needed(
    duel: Duel, contest: Contest, scopes: list[Ints], found: list[Difference | None]
) -> int | None:
    """The first slice to fail settles a gate, and else the last one to pass."""
    metric, margin = duel.metric, duel.gate.margin or 0.0
    bound = -margin if metric.higher_is_better else margin
    tested = {index: each for index, each in enumerate(found) if each is not None}
    reaches = {i: reach_past(d.value, bound, bound)(d.low, d.high) for i, d in tested.items()}
    if failing := [i for i, d in tested.items() if metric.goodness(d.value - bound) < 0]:
        index = min(failing, key=lambda i: inf if isnan(reaches[i]) else reaches[i])
    elif tested:
        index = list(tested)[np.argmax(list(reaches.values()))]
    else:
        return None
    a, b = whole = _views(duel, contest)
    if duel.gate.slice is not None:
        a, b = (rows.take(scopes[index]) for rows in whole)
    if not (isinstance(a, Predictions) and isinstance(b, Predictions)):
        return None
    times = times_to_tell_apart(a, b, metric, contest.confidence, tested[index], bound)
    return rows_at(a, len(whole[0]), times)


def _skipped(duel: Duel, rows: Classified, classes: Classes, scopes: list[Ints]) -> list[bool]:
    if not duel.gate.skip_small:
        return [False] * len(scopes)
    if not isinstance(rows, Predictions):
        return [round(effective_size(rows.take(each)), 6) < ENOUGH_ROWS for each in scopes]
    classes = classes if duel.label is None else AGAINST_THE_REST
    return [each.too_small for each in score_subsets(rows, classes, scopes, None, matrices=False)]


def _result(duel: Duel, found: list[tuple[Any, Difference | None]]) -> PairedGateResult:
    gate, metric, margin = duel.gate, duel.metric, duel.gate.margin or 0.0
    judged = [(v, d, judge_no_worse(d, metric, margin)) for v, d in found if d is not None]

    def standing(each: tuple[Any, Difference, str]) -> tuple[int, float]:
        lead = each[1] if metric.higher_is_better else each[1].reversed()
        return WORST_FIRST.index(each[2]), -inf if isnan(lead.low) else lead.low

    judged.sort(key=standing)
    # With every slice left out, nothing has been shown to pass.
    _, worst, status = judged[0] if judged else (None, Difference(np.nan), INCONCLUSIVE)
    return PairedGateResult(
        **gate.model_dump(exclude={"margin"}),
        margin=margin,
        difference=or_null(worst.value),
        low=or_null(worst.low),
        high=or_null(worst.high),
        test=worst.test,
        status=status,
        not_passed=None if gate.slice is None else [v for v, _, s in judged if s != PASSED],
        skipped=[value for value, each in found if each is None] if gate.skip_small else None,
    )


def tie_warnings(results: Sequence[PairedGateResult]) -> list[Notice]:
    """A few easy rows can show no difference where there is one."""
    tied = (each.metric for each in results if each.status == PASSED and each.low == each.high)
    message = (
        "A gate on {} passed because the two do exactly as well on these rows. An interval of no "
        "width understates the uncertainty."
    )
    return [
        Notice(code=Code.ZERO_WIDTH_INTERVAL, message=message.format(name), metric=name)
        for name in dict.fromkeys(tied)
    ]
