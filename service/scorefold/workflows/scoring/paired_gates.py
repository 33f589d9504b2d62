"""Gates that hold one candidate to another, by the interval of their difference."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from scorefold.compute.inference.requirements import PASSED, judge_no_worse
from scorefold.compute.inference.results import Difference
from scorefold.compute.metrics.metric import Metric
from scorefold.errors import invalid
from scorefold.wording import Location, show, show_some
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.metric_names import find_metric
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import PairedGate, PairedGateResult

# By two candidates' places, the lower first, and then by score.
Differences = Mapping[tuple[int, int], Mapping[str, Difference]]


@dataclass(frozen=True)
class Duel:
    """A gate that has been checked, with the places of its `candidate` and of the one `against`."""

    gate: PairedGate
    metric: Metric
    candidate: int
    against: int

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.candidate, self.against), max(self.candidate, self.against)

    def judge(self, differences: Differences) -> PairedGateResult:
        found, margin = differences[self.pair][self.metric.name], self.gate.margin or 0.0
        if self.candidate > self.against:
            found = found.reversed()
        return PairedGateResult(
            **self.gate.model_dump(exclude={"margin"}),
            margin=margin,
            difference=or_null(found.value),
            low=or_null(found.low),
            high=or_null(found.high),
            test=found.test,
            status=judge_no_worse(found, self.metric, margin),
        )


def read_duels(
    gates: Sequence[PairedGate], names: Sequence[str], available: Collection[str]
) -> list[Duel]:
    return [_read(gate, names, available, ("gates", index)) for index, gate in enumerate(gates)]


def _read(
    gate: PairedGate, names: Sequence[str], available: Collection[str], loc: Location
) -> Duel:
    metric = find_metric(gate.metric, available, (*loc, "metric"))
    for field, name in (("candidate", gate.candidate), ("against", gate.against)):
        if name not in names:
            cause = f"is {show(name)}, but the candidates are {show_some(names, 10)}."
            raise invalid(Code.UNKNOWN_CANDIDATE, (*loc, field), cause, "Name one of them.")
    if gate.candidate == gate.against:
        cause = f"holds {show(gate.candidate)} against itself."
        raise invalid(Code.CONFLICTING_FIELDS, (*loc, "against"), cause, "Name another candidate.")
    if gate.margin is not None and gate.margin >= metric.high - metric.low:
        cause = f"is {gate.margin:g}, but {metric.name} lies in {metric.low:g}..{metric.high:g}."
        remedy = "Give it in the score's own units: 0.01 is one point in a hundred."
        raise invalid(Code.OUT_OF_RANGE, (*loc, "margin"), cause, remedy)
    return Duel(gate, metric, names.index(gate.candidate), names.index(gate.against))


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
