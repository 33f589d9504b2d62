"""`--gate`: reading a rule, and turning verdicts into an exit status."""

import re
from collections.abc import Sequence

import typer

from scorefold.cli.views.comparisons import describe_paired_gate
from scorefold.cli.views.page import number, span
from scorefold.cli.views.scores import describe_gate
from scorefold.cli.views.streams import complain
from scorefold.errors import invalid
from scorefold.wording import show
from scorefold_schemas.assessment import Gate, GateResult
from scorefold_schemas.compare import PairedGate, PairedGateResult

_OPTIONS = {
    "on_interval": "on interval",
    "skip_small": "skipping small(?: slices)?",
    "only_if_significant": "(?:only )?if significant",
}
_ANY_OPTIONS = rf"(?:,?\s+(?:{'|'.join(_OPTIONS.values())}))*"
_RULE = re.compile(
    r"\s*(?P<metric>\w+)(\s+of\s+(?P<label>.+?))?\s*(?P<sign>[<>])=\s*"
    r"(?P<bound>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?)"
    rf"(?P<before>{_ANY_OPTIONS})(,?\s+in each\s+(?P<slice>.+?))?(?P<after>{_ANY_OPTIONS})\s*"
)
_PAIRED_RULE = re.compile(
    r"\s*(?P<metric>\w+)\s+of\s+(?P<candidate>.+?)\s+no worse than\s+(?P<against>.+?)"
    r"(\s+by\s+(more than\s+)?(?P<margin>(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?))?\s*"
)


def parse_paired_gate(rule: str) -> PairedGate:
    if (found := _PAIRED_RULE.fullmatch(rule)) is None:
        remedy = (
            "Write a score and two candidates, all in quotes: 'roc_auc of NEW no worse than OLD'. "
            "A margin may follow, as 'by 0.01'."
        )
        raise invalid("invalid_field", ("gates",), f"cannot read {show(rule)}.", remedy)
    margin = None if found["margin"] is None else float(found["margin"])
    return PairedGate.model_validate(found.groupdict() | {"margin": margin})


def parse_gate(rule: str, *, of_rows: bool = False, of_folds: bool = False) -> Gate:
    """A gate `of_rows` can single out a class or a slice, or be tested; one `of_folds`, a class."""
    found = _RULE.fullmatch(rule)
    if found is None:
        remedy = (
            "Write a score, >= or <=, and a number, all in quotes: 'recall>=0.8', or for one class "
            "'recall of spam>=0.8'. 'on interval', 'in each COLUMN', 'skipping small' and "
            "'if significant' may follow."
        )
        raise invalid("invalid_field", ("gates",), f"cannot read {show(rule)}.", remedy)
    bound, said = float(found["bound"]), found["before"] + found["after"]
    gate = Gate(
        metric=found["metric"],
        min=bound if found["sign"] == ">" else None,
        max=bound if found["sign"] == "<" else None,
        slice=found["slice"],
        label=found["label"],
        **{option: True for option, words in _OPTIONS.items() if re.search(words, said)},
    )
    if gate.label and not (of_rows or of_folds):
        raise invalid("invalid_field", ("gates",), "'of CLASS' does not apply here.")
    if not of_rows and (gate.skip_small or gate.only_if_significant):
        cause = "'skipping small' and 'if significant' do not apply here."
        raise invalid("invalid_field", ("gates",), cause)
    return gate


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
