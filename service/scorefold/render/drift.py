"""The layout of the drift between two tables, and its verdict."""

from scorefold.render import bars, caveats
from scorefold.render.gates import gates
from scorefold.render.origin import Origin
from scorefold.render.scores import source
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Limit,
    Name,
    Note,
    Number,
    Phrase,
    Row,
    Section,
    Table,
    Verdict,
)
from scorefold.render.text import amount, number
from scorefold.render.verdicts.requirements import gated
from scorefold.render.words import at_most, beside, counted, joined, percent, quoted
from scorefold_schemas.drift import ColumnShift, DriftGateResult, DriftResponse

_NAMES = {"psi": "the population stability index", "distance": "the distance"}
_NOTE = Note(
    "A distance is the largest gap in a share of the rows, and the orange mark is how much of it "
    "chance explains. A population stability index (PSI) is by custom small under 0.1, and large "
    "over 0.25."
)


def drift(answer: DriftResponse, origin: Origin) -> Document:
    sizes = {"Reference rows": answer.n_reference, "Current rows": answer.n_current}
    columns: list[Column | str] = ["Column", Column("Drifted", "words"), Column("Of", "words")]
    columns += [Column("Distance", "strong"), "By chance", Column("PSI", "strong"), "By chance"]
    rows = [_row(each, place) for place, each in enumerate(answer.columns)]
    limit = Limit(200, "columns", "that moved most")
    table = Table([*columns, "Missing", BARS], rows, limit=limit, style="scores")
    blocks: list[Block] = [
        source(origin, ()),
        gated(_verdict(answer), [(gate.status, _sentence(gate)) for gate in answer.gates or ()]),
        Facts({name: amount(size) for name, size in sizes.items()}),
        gates(answer.gates, "Columns"),
        caveats.split(answer.warnings)[1],
        Section("drift", "Columns", [_NOTE, table]),
    ]
    return Document("Drift", blocks)


def _missing(each: ColumnShift) -> str:
    shares = (each.missing_reference, each.missing_current)
    return " to ".join(map(percent, shares)) if any(shares) else ""


def _moved(distance: float) -> str:
    return "all" if distance >= 1 else f"at least {percent(distance)}"


def _row(each: ColumnShift, place: int) -> Row:
    figures = map(Number, (each.distance, each.margin, each.psi, each.psi_margin))
    bar = Bar(bars.UNIT, each.distance, mark=each.margin, filled=True)
    named: list[Cell] = [Name(each.column), "yes" if each.drifted else "no", each.kind]
    return Row([*named, *figures, _missing(each), bar], rank=place)


def _verdict(answer: DriftResponse) -> Verdict:
    moved, total = [c for c in answer.columns if c.drifted], counted(len(answer.columns), "column")
    why = "A column has drifted if over 10% of its rows have moved, besides what chance explains."
    if not moved:
        top = answer.columns[0]
        highest = ("The highest stability index is ", number(top.psi), ", of ", quoted(top.column))
        return Verdict(f"No drift was found in {total}.", why, [(*highest, ".")])
    findings: list[Phrase] = [
        (quoted(each.column), f": the share of missing values went from {_missing(each)}.")
        if each.kind == "missing"
        else (quoted(each.column), f": {_moved(each.distance)} of the rows have moved.")
        for each in moved
    ]
    headline = f"{len(moved):,} of {total} {'has' if len(moved) == 1 else 'have'} drifted."
    return Verdict(headline, why, at_most(findings, 5, "columns"))


def _sentence(gate: DriftGateResult) -> Phrase:
    assert gate.value is not None
    found = beside(gate.value, gate.max) + " at worst" * (gate.column is None)
    at_fault = joined(list(map(quoted, gate.not_passed or ())))
    return (
        *(
            f"{_NAMES[gate.metric]} of ",
            "each column" if gate.column is None else quoted(gate.column),
        ),
        f" must be at most {gate.max:g}. It is {found}.",
        *((" Not passed for ", at_fault, ".") if at_fault else ()),
    )
