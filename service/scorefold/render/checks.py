"""What an answer was held to, as checks that a CI system can follow from one run to the next."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from scorefold.compute.inference.requirements import FAILED, PASSED
from scorefold.render.gates import rule_of, unmet
from scorefold.render.sections import plain
from scorefold.render.text import label
from scorefold.render.windows import bound, subject
from scorefold_schemas.assessment import GateResult, SliceScores
from scorefold_schemas.compare import PairedGateResult
from scorefold_schemas.evaluations import Run
from scorefold_schemas.monitor_results import Alerts
from scorefold_schemas.thresholds import ThresholdResponse

SKIPPED = "skipped"
_INFEASIBLE = "No threshold keeps the constraints."
_NOT_JUDGED = "The slice is too small, or could not be tested."


class Check(NamedTuple):
    """`name` holds no measured value. `reason` is empty if it passed."""

    name: str
    status: str
    reason: str = ""


def failures_of(answer: BaseModel) -> list[str]:
    """A sentence for each thing that was asked of the answer, and that it did not show."""
    if isinstance(answer, Run):
        compared = [] if answer.comparison is None else failures_of(answer.comparison)
        return failures_of(answer.result) + compared
    if isinstance(answer, ThresholdResponse):
        return [] if answer.feasible else [_INFEASIBLE]
    return unmet(getattr(answer, "gates", None))


def checks_of(answer: BaseModel) -> list[Check]:
    """One for each gate, and one for each slice that a gate covers."""
    if isinstance(answer, ThresholdResponse):
        status = PASSED if answer.feasible else FAILED
        return [Check("a threshold keeps the constraints", status, *failures_of(answer))]
    if not isinstance(answer, Run):
        scored = getattr(answer, "candidates", [getattr(answer, "pooled", answer)])[0]
        return _of_gates(answer, getattr(scored, "slices", None), rule_of)
    slices = answer.result.slices
    compared = _of_gates(answer.comparison, slices, _without_versions)
    return _of_gates(answer.result, slices, rule_of) + compared


def alert_checks(alerts: Alerts, failing: Sequence[str]) -> list[Check]:
    """An alert whose status is neither passed nor among those `failing` is skipped."""
    return [
        Check(
            plain(subject(each)),
            each.status if each.status in (PASSED, *failing) else SKIPPED,
            ""
            if each.status == PASSED
            else f"Alert {each.status}: it must be {bound(each)}. {each.reason or ''}".strip(),
        )
        for each in alerts.alerts
    ]


def _of_gates(
    answer: object, slices: Sequence[SliceScores] | None, name_of: Callable[[Any], str]
) -> list[Check]:
    checks = []
    for gate in getattr(answer, "gates", None) or ():
        name = name_of(gate)
        checks.append(Check(name, gate.status, *unmet([gate])))
        checks += _of_slices(name, gate, slices or ())
    return checks


def _without_versions(gate: PairedGateResult) -> str:
    """As --gate spells it for a run, whose versions differ each time."""
    rule = gate.metric + ("" if gate.label is None else f" of {label(gate.label)}") + " no worse"
    rule += f" by {gate.margin:g}" if gate.margin else ""
    return rule + ("" if gate.slice is None else f" in each {gate.slice}")


def _of_slices(
    name: str, gate: GateResult | PairedGateResult, slices: Sequence[SliceScores]
) -> Iterator[Check]:
    for each in slices:
        if each.name != gate.slice:
            continue
        value = label(each.value)
        if each.value in (gate.not_passed or ()):
            reason = f"{each.name} = {value}, of {each.n:,} rows, did not pass. {unmet([gate])[0]}"
            yield Check(f"{name}: {value}", gate.status, reason)
        elif each.value in (gate.skipped or ()):
            yield Check(f"{name}: {value}", SKIPPED, _NOT_JUDGED)
        else:
            yield Check(f"{name}: {value}", PASSED)
