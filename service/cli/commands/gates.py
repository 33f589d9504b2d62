"""`--gate`: reading a rule, and turning verdicts into an exit status."""

import re
from collections.abc import Sequence

import typer

from api_schemas.assessment import Gate, GateResult
from service.cli.views.page import number, span
from service.cli.views.scores import describe_gate
from service.cli.views.streams import complain
from service.errors import invalid
from service.wording import show

_RULE = re.compile(
    r"\s*(?P<metric>\w+)\s*(?P<sign>[<>])=\s*(?P<bound>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?)"
    r"(?P<interval>\s+on interval)?(\s+in each\s+(?P<slice>.+?))?"
    r"(?P<interval_last>\s+on interval)?\s*"
)


def parse_gate(rule: str) -> Gate:
    found = _RULE.fullmatch(rule)
    if found is None:
        remedy = (
            "Write a score, >= or <=, and a number, all in quotes: 'recall>=0.8'. "
            "'on interval' and 'in each COLUMN' may follow."
        )
        raise invalid("invalid_field", ("gates",), f"cannot read {show(rule)}.", remedy)
    bound = float(found["bound"])
    return Gate(
        metric=found["metric"],
        min=bound if found["sign"] == ">" else None,
        max=bound if found["sign"] == "<" else None,
        on_interval=True if found["interval"] or found["interval_last"] else None,
        slice=found["slice"],
    )


def exit_unless_passed(gates: Sequence[GateResult]) -> None:
    """Says why on stderr too, as a CI job often sends stdout to a file."""
    not_passed = [gate for gate in gates if gate.status != "passed"]
    for gate in not_passed:
        value = "undefined" if gate.value is None else number(gate.value)
        found = f"{value} {span(gate.interval)}".strip()
        complain(f"Gate {gate.status}: {describe_gate(gate)} ({found}).")
    if not_passed:
        raise typer.Exit(1)
