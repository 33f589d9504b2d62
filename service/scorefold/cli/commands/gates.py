"""Gates' verdicts as an exit status."""

from collections.abc import Sequence

import typer

from scorefold.cli.views.comparisons import describe_paired_gate
from scorefold.cli.views.page import number, span
from scorefold.cli.views.scores import describe_gate
from scorefold.cli.views.streams import complain
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.compare import PairedGateResult


def exit_unless_passed(gates: Sequence[GateResult | PairedGateResult]) -> None:
    """Says why on stderr too, as a CI job often sends stdout to a file."""
    not_passed = [gate for gate in gates if gate.status != "passed"]
    for gate in not_passed:
        if isinstance(gate, GateResult):
            rule, value, interval = describe_gate(gate), gate.value, span(gate.interval)
        else:
            rule, value, interval = describe_paired_gate(gate), gate.difference, span(gate)
        found = f"{'undefined' if value is None else number(value)} {interval}".strip()
        complain(f"Gate {gate.status}: {rule} ({found}).")
    if not_passed:
        raise typer.Exit(1)
