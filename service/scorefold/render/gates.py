"""Gates, as a table and as one line each."""

from collections.abc import Sequence

from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.metrics.table import METRICS
from scorefold.render import bars
from scorefold.render.sections import (
    BARS,
    Bar,
    Column,
    Name,
    Note,
    Noted,
    Number,
    PValue,
    Range,
    Row,
    Section,
    Status,
    Table,
    listed,
)
from scorefold.render.text import bracketed, label, number
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.compare import PairedGateResult


def rule_of(gate: GateResult | PairedGateResult) -> str:
    """The gate as --gate spells it."""
    if isinstance(gate, PairedGateResult):
        margin = f" by {gate.margin:g}" if gate.margin else ""
        score = gate.metric + ("" if gate.label is None else f" for {label(gate.label)}")
        scope = "" if gate.slice is None else f" in each {gate.slice}"
        scope += " skipping small" if gate.skip_small else ""
        return f"{score} of {gate.candidate} no worse than {gate.against}{margin}{scope}"
    sides = ((">=", gate.min), ("<=", gate.max))
    rule = " and ".join(f"{sign}{bound}" for sign, bound in sides if bound is not None)
    rule += " on interval" if gate.on_interval else ""
    rule += "" if gate.slice is None else f" in each {gate.slice}"
    rule += " skipping small" if gate.skip_small else ""
    rule += " if significant" if gate.only_if_significant else ""
    subject = getattr(gate, "column", gate.label)
    return gate.metric + ("" if subject is None else f" of {label(subject)}") + rule


def unmet(results: Sequence[GateResult | PairedGateResult] | None) -> list[str]:
    """A sentence for each gate that did not pass."""

    def sentence(gate: GateResult | PairedGateResult) -> str:
        if isinstance(gate, GateResult):
            value, interval = gate.value, bracketed(gate.interval)
        else:
            value, interval = gate.difference, bracketed(gate)
        found = f"{'undefined' if value is None else number(value, digits=4)} {interval}"
        return f"Gate {gate.status}: {rule_of(gate)} ({found.strip()}).{would_settle(gate)}"

    return [sentence(gate) for gate in results or () if gate.status != PASSED]


def would_settle(gate: GateResult | PairedGateResult) -> str:
    return f" About {gate.rows_needed:,} rows would settle it." if gate.rows_needed else ""


def _rows_needed(gate: GateResult | PairedGateResult) -> str:
    return f"about {gate.rows_needed:,}" if gate.rows_needed else ""


def direction(metric: str) -> str:
    return f"{'higher' if METRICS[metric].higher_is_better else 'lower'} is better"


def gates(results: Sequence[GateResult] | None, parts: str = "Slices") -> Section | None:
    rows = [
        Row(
            [
                Status(gate.status),
                Name(rule_of(gate), 400),
                Number(gate.value),
                Range(gate.interval),
                "" if gate.p_adjusted is None else PValue(gate.p_adjusted),
                _rows_needed(gate),
                listed(gate.not_passed or (), 5),
                listed(gate.skipped or (), 3),
            ]
        )
        for gate in results or ()
    ]
    columns: list[Column | str] = ["Status", Column("Gate", "words prose"), "Value", "Interval"]
    columns += [
        "p (Holm)",
        "Rows needed",
        Column(f"{parts} at fault", "words"),
        Column("Not judged", "words"),
    ]
    table = Table(columns, rows, complete=True)
    return Section("gates", "Gates", [table], not unmet(results)) if rows else None


def paired_gates(results: Sequence[PairedGateResult] | None, level: str) -> Section | None:
    def row(gate: PairedGateResult) -> Row:
        mark = -gate.margin if METRICS[gate.metric].higher_is_better else gate.margin
        bar = Bar(bars.around_zero([gate], gate.margin), gate.difference, gate, mark)
        rule = Noted(Name(rule_of(gate), 400), direction(gate.metric))
        difference = Number(gate.difference, signed=True)
        slices = listed(gate.not_passed or (), 5), listed(gate.skipped or (), 3)
        return Row(
            [
                Status(gate.status),
                rule,
                difference,
                Range(gate, signed=True),
                bar,
                _rows_needed(gate),
                *slices,
            ]
        )

    if not results:
        return None
    note = Note(
        "The candidate's score minus the other's. A gate passes if the whole interval is on the "
        "better side of the orange mark, fails if it is on the worse side, and otherwise cannot "
        "tell." + " Of slices, the worst is shown." * any(each.slice for each in results)
    )
    columns: list[Column | str] = ["Status", Column("Gate", "words prose")]
    columns += [Column("Difference", "strong"), f"{level} interval", BARS, "Rows needed"]
    columns += [Column("Slices at fault", "words"), Column("Not judged", "words")]
    table = Table(columns, list(map(row, results)), complete=True)
    return Section("gates", "Gates", [note, table], not unmet(results))
