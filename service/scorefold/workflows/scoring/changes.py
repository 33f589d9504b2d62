"""The rows that one candidate broke and fixed, against another."""

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.worst_errors import worst_rows
from scorefold.errors import no_effect
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import PredictionTable
from scorefold.wording import Words
from scorefold.workflows.answer_size import check_listed
from scorefold_schemas.changes import ChangedRow, Changes, RowOutput

_DEFAULT_ROWS = 10
_VALUES_A_ROW = 8


def rows_wanted(asked: int | None, tables: list[PredictionTable], held: int, limits: Limits) -> int:
    """How many rows of each kind to list, for each of the `held` candidates."""
    if asked is None:
        count = _DEFAULT_ROWS
    elif not held:
        raise no_effect(("changed_rows",), Words("among more than two, without {against}"))
    elif (count := asked) and sum(t.predictions.predicted is not None for t in tables) < 2:
        reason = Words("without predicted labels, which take {y_pred} or a {threshold}")
        raise no_effect(("changed_rows",), reason)
    listed = held * min(2 * count, len(tables[0].predictions))
    limits.check("max_answer_values", _VALUES_A_ROW * listed, "values of rows", ("changed_rows",))
    # It allows for two labels a row, and these have three.
    check_listed(limits, tables[0].classes.labels, 3 * listed // 2, "changed_rows")
    return count


def covered_by_both(a: Predictions, b: Predictions, component: str) -> Bools:
    covered = np.ones(len(a), dtype=bool)
    for counted in (a.counted_in(component), b.counted_in(component)):
        if counted is not None:
            covered &= counted
    return covered


def find_changes(
    names: tuple[str, str], new: PredictionTable, old: PredictionTable, columns: Columns, count: int
) -> Changes | None:
    """None unless both have predicted labels."""
    ours, theirs = new.predictions, old.predictions
    if ours.predicted is None or theirs.predicted is None:
        return None
    covered, is_right = covered_by_both(ours, theirs, "confusion"), ours.is_right()
    differs = covered & (is_right != theirs.is_right())
    broken, fixed = np.flatnonzero(differs & ~is_right), np.flatnonzero(differs & is_right)
    rows = []
    for change, places, wrong in (("broken", broken, new), ("fixed", fixed, old)):
        if count and len(places):
            rows += _describe(change, _worst(wrong, places, count), new, old, columns)
    return Changes(
        candidate=names[0],
        against=names[1],
        n=int(covered.sum()),
        broken=len(broken),
        fixed=len(fixed),
        rows=rows,
    )


def _worst(table: PredictionTable, wrong: Ints, count: int) -> Ints:
    """The most confident of the `wrong` rows, and then any without an answer."""
    rows = table.predictions.take(wrong)
    ranked = worst_rows(rows, count, table.threshold)[0]
    unanswered = np.flatnonzero(rows.answers() == rows.n_classes)
    return wrong.take(np.concatenate([ranked, unanswered])[:count])


def _describe(
    change: str, places: Ints, new: PredictionTable, old: PredictionTable, columns: Columns
) -> list[ChangedRow]:
    counted, nothing = new.sampling.counted, [None] * len(places)
    rows = places if counted is None else np.flatnonzero(counted)[places]
    # Where a row was sent would make the answer depend on the order, so an id stands alone.
    ids = nothing if columns.ids is None else columns.ids.take(rows).cells()
    sent = columns.as_sent(rows).tolist() if columns.ids is None else nothing
    true = new.classes.decode(new.predictions.true[places])
    listed = zip(ids, sent, true, _outputs(old, places), _outputs(new, places), strict=True)
    return [
        ChangedRow(id=name, row=row, change=change, y_true=label, against=before, candidate=after)
        for name, row, label, before, after in listed
    ]


def _outputs(table: PredictionTable, places: Ints) -> list[RowOutput]:
    rows, labels = table.predictions.take(places), [*table.classes.labels, None]
    scores, column = np.full(len(rows), np.nan), rows.true if rows.focus is None else rows.focus
    if rows.probabilities is not None:
        scores = rows.probabilities[np.arange(len(rows)), column]
    elif rows.ranking is not None and rows.focus is not None:
        scores = rows.ranking
    if (ranked := rows.counted_in("sweep")) is not None:
        scores = np.where(ranked, scores, np.nan)
    return [
        RowOutput(y_pred=labels[answer], y_score=score if np.isfinite(score) else None)
        for answer, score in zip(rows.answers().tolist(), scores.tolist(), strict=True)
    ]
