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


def parse_gate(rule: str, *, of_rows: bool = False) -> Gate:
    """Only a gate `of_rows` can single out a class or a slice, or be tested."""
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
    if not of_rows and (gate.label or gate.skip_small or gate.only_if_significant):
        cause = "'of CLASS', 'skipping small' and 'if significant' do not apply here."
        raise invalid("invalid_field", ("gates",), cause)
    return gate


def exit_unless_passed(gates: Sequence[GateResult]) -> None:
    """Says why on stderr too, as a CI job often sends stdout to a file."""
    not_passed = [gate for gate in gates if gate.status != "passed"]
    for gate in not_passed:
        value = "undefined" if gate.value is None else number(gate.value)
        found = f"{value} {span(gate.interval)}".strip()
        complain(f"Gate {gate.status}: {describe_gate(gate)} ({found}).")
    if not_passed:
        raise typer.Exit(1)
