"""What changed between two candidates: the slices, and the rows that were broken and fixed."""

from collections.abc import Sequence

from scorefold.render import bars
from scorefold.render.scores import level_of
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Cell,
    Column,
    Folded,
    Limit,
    Line,
    Name,
    Note,
    Number,
    Phrase,
    PValue,
    Range,
    Row,
    Score,
    Section,
    Table,
)
from scorefold_schemas.changes import ChangedRow, ChangedSlice, Changes, RowOutput
from scorefold_schemas.compare import CompareResponse

_MOST_ROWS = 200


def what_changed(answer: CompareResponse) -> list[Block]:
    level = level_of(answer)
    if answer.changes is not None:
        changes = answer.changes
        row = Row([Name(changes.against), Name(changes.candidate), *_counts(changes)])
        counts = Table(["From", Column("To", "words"), "Broken", "Fixed"], [row])
        said = "A broken row went from right to wrong, and a fixed one from wrong to right."
        of_true = " A score is the probability of the true class."
        has_scores = any(each.candidate.y_score is not None for each in changes.rows)
        note = Note(said + of_true * (has_scores and len(answer.candidates[0].labels) > 2))
        slices = _slices(answer.changed_slices, changes, level)
        return [Section("changes", "What changed", [note, counts, *slices, *_rows(changes)])]
    held = [(c.changes, c.changed_slices) for c in answer.candidates if c.changes is not None]
    if not held:
        return []
    rows = [Row([Name(c.candidate), *_counts(c), _worst(slices)], -c.broken) for c, slices in held]
    table = Table(["Name", "Broken", "Fixed", Column("Got worse where", "words prose")], rows)
    details = (
        Folded(Name(changes.candidate), [*_slices(slices, changes, level), *_rows(changes)])
        for changes, slices in held
        if changes.rows or slices
    )
    return [Section("changes", ("What changed from ", Name(answer.against)), [table, *details])]


def _counts(changes: Changes) -> tuple[str, str]:
    return f"{changes.broken:,}", f"{changes.fixed:,}"


def _worst(slices: Sequence[ChangedSlice] | None) -> Phrase:
    return next((Name(s.description, 200) for s in slices or () if s.change == "worse"), "")


def _slices(slices: Sequence[ChangedSlice] | None, changes: Changes, level: str) -> list[Block]:
    if not slices:
        return [] if slices is None else [Line("No slice was shown to change more than the rest.")]
    scale = bars.around_zero(slices)
    rows = [
        Row(
            [
                *(Name(each.description, 200), each.change, f"{each.n:,}"),
                *(Number(each.against_score), Number(each.candidate_score)),
                *(Number(each.difference, signed=True), Range(each, signed=True)),
                Bar(scale, each.difference, each, 0),
                *(Number(each.rest, signed=True), PValue(each.p_adjusted)),
            ]
        )
        for each in slices
    ]
    columns: list[Column | str] = [Column("Slice", "prose"), Column("Got", "words"), "Rows"]
    columns += [Column(Name(name, 40)) for name in (changes.against, changes.candidate)]
    columns += [Column("Change", "strong"), f"{level} interval", BARS, "Elsewhere", "p (Holm)"]
    note = Note("Half of the rows found these slices. The figures are of the other half alone.")
    title = ("Slices where ", Score(slices[0].metric), " changed")
    return [Table(columns, rows, title=title, complete=True), note]


def _rows(changes: Changes) -> list[Block]:
    def said(output: RowOutput) -> list[Cell]:
        label = "(no answer)" if output.y_pred is None else Name(output.y_pred, 40)
        return [label, "" if output.y_score is None else Number(output.y_score)]

    def row(each: ChangedRow) -> Row:
        name = str(each.row) if each.id is None else Name(each.id, 200)
        return Row([name, Name(each.y_true, 40), *said(each.against), *said(each.candidate)])

    tables: list[Block] = []
    for change in ("broken", "fixed"):
        if listed := [each for each in changes.rows if each.change == change]:
            first = "Row, from 0" if listed[0].id is None else "Id"
            columns: list[Column | str] = [Column(first, "prose"), Column("True", "words")]
            for name in (changes.against, changes.candidate):
                columns += [Column(Name(name, 40), "words"), "Score"]
            title, count = f"{change.title()} rows", getattr(changes, change)
            title += f", {len(listed):,} of {count:,}" if len(listed) < count else ""
            limit = Limit(_MOST_ROWS, "rows", "the worst")
            tables.append(
                Table(columns, [*map(row, listed)], title=title, limit=limit, complete=True)
            )
    return tables
