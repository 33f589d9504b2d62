"""Gates in words. Where there are any, whether they passed is the headline."""

from collections.abc import Sequence
from dataclasses import replace

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.render.gates import would_settle
from scorefold.render.sections import Name, Phrase, Verdict
from scorefold.render.text import number
from scorefold.render.words import at_most, beside, ends, glossed, joined, quoted, required
from scorefold_schemas.assessment import GateResult

_OPENINGS = {FAILED: "Not met: ", INCONCLUSIVE: "Cannot tell: ", PASSED: "Met: "}
_MOST_GATES = 6


def gated(verdict: Verdict, outcomes: Sequence[tuple[str, Phrase]]) -> Verdict:
    """`outcomes` are each gate's status and sentence. The former headline follows the new one."""
    if not outcomes:
        return verdict
    worst_first = sorted(outcomes, key=lambda each: list(_OPENINGS).index(each[0]))
    status, total = worst_first[0][0], len(outcomes)
    count = sum(each == status for each, _ in outcomes)
    which = f"{count} of {total} requirements" if count < total else f"all {total} requirements"
    which = {(1, 1): "the requirement", (2, 2): "both requirements"}.get((count, total), which)
    are = "is" if count == 1 else "are"
    headline = {
        PASSED: f"Passed: {which} {are} met.",
        FAILED: f"Failed: {which} {are} unmet.",
        INCONCLUSIVE: f"Not passed: these rows cannot settle {which}.",
    }[status]
    told = [(_OPENINGS[each], sentence) for each, sentence in worst_first]
    # Among the gates, its explanation would seem to be of the one before it.
    former = (verdict.text, " ", verdict.explanation) if verdict.explanation else verdict.text
    findings = [*at_most(told, _MOST_GATES, "requirements"), *verdict.findings]
    return replace(verdict, text=headline, explanation=former, findings=findings, status=status)


def outcomes(gates: Sequence[GateResult] | None) -> list[tuple[str, Phrase]]:
    return [(gate.status, _sentence(gate)) for gate in gates or ()]


def _sentence(gate: GateResult) -> Phrase:
    of = () if gate.label is None else (" of ", quoted(gate.label))
    each = () if gate.slice is None else (" for each ", Name(gate.slice, 60))
    rule = (glossed(gate.metric), *of, f" must be {required(gate.min, gate.max)}", *each)
    rule += (", beyond doubt",) * bool(gate.on_interval)
    at_fault = joined(list(map(quoted, gate.not_passed or ())))
    where = (" Not passed for ", at_fault, ".") if at_fault else ()
    if gate.value is None:
        return (*rule, ", and cannot be computed from these rows.", *where)
    found = beside(gate.value, gate.min, gate.max) + " at worst" * (gate.slice is not None)
    if span := ends(gate.interval):
        found += f", but could be from {number(span[0])} to {number(span[1])}"
    is_past = (gate.min is not None and gate.value < gate.min) or (
        gate.max is not None and gate.value > gate.max
    )
    if is_past and gate.only_if_significant and gate.status == PASSED:
        found += ", which chance could explain"
    return (*rule, f". It is {found}.", *where, would_settle(gate))
