"""Copying a reference, from a dataset or from the monitor's own rows, and scoring it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from scorefold.compute.monitoring.truth import SelectionTests, is_partial, is_unfair
from scorefold.context import Context
from scorefold.deferred import pl
from scorefold.errors import InvalidInputError, invalid
from scorefold.run import Work, run
from scorefold.sources import Stored
from scorefold.storage.monitors.records import StoredReference
from scorefold.tables.columns import Columns
from scorefold.tables.monitors import rows as frames
from scorefold.tables.monitors.batches import read_reference
from scorefold.tables.monitors.inventory import Inventory
from scorefold.wording import show, show_some
from scorefold.workflows.monitors.bounds import bounds_of, score_windows
from scorefold.workflows.monitors.definition import Definition
from scorefold.workflows.monitors.history import History
from scorefold.workflows.monitors.reference import Summary
from scorefold.workflows.monitors.scores import Scorer
from scorefold.workflows.monitors.window import Sample
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitors import Reference

# With fewer rows of a class, its recall is known only to within about a tenth.
_ENOUGH_OF_A_CLASS = 100
_LOC = ("reference",)


def copy_reference(
    definition: Definition, history: History | None, context: Context
) -> tuple[StoredReference, list[Notice]]:
    """Copies a reference. `history` is the monitor's as defined so far, unless it is new."""
    sample, warnings = _rows(definition, history, context)
    if not sample.n_labelled:
        remedy = "Name labelled rows. For a period, append them first and then set the reference."
        raise invalid(Code.EMPTY_INPUT, _LOC, "has no row with a truth.", remedy)
    if is_partial(sample.everything) and is_unfair(SelectionTests.of(sample.everything)):
        cause = "would give false bounds, as its labelled rows are no fair sample of its rows."
        raise invalid(
            Code.UNEVEN_TRUTH, _LOC, cause, "Name rows that are all labelled, or at random."
        )
    scorer = Scorer(definition.classes, context.settings)
    whole = sample.whole(scorer)
    watched = {rule.slice for rule in definition.alerts if rule.slice is not None}
    summary = Summary(
        inventory=sample.inventory.dump(),
        intervals=whole.intervals,
        slices=[each for name in sorted(watched) for each in sample.slices(name, scorer)],
        windows=list(score_windows(sample)),
    )
    for index, rule in enumerate(definition.alerts):
        if not bounds_of(rule, summary):
            cause = f"has no bound, as the reference gives no interval for {rule.metric}."
            remedy = "Give it `min` or `max`, or name a reference with the rows and scores for it."
            raise invalid(Code.MISSING_FIELD, ("alerts", index), cause, remedy)
    warnings += [each for each in whole.warnings if each.code.startswith("scores_")]
    stored = StoredReference(summary.model_dump_json(), frames.write_rows(sample.rows))
    return stored, warnings + _size_doubts(sample) + _gap_doubts(sample)


def has_same_rows(new: Definition, old: Definition) -> bool:
    """Whether the copy that `old` has will do, so that its dataset or period may be gone."""
    source = new.request.reference
    if source is not None and source.id is None and new.default_truth != old.default_truth:
        return False
    return all(
        getattr(new.request, field) == getattr(old.request, field)
        for field in ("reference", "labels", "positive_label", "abstain")
    )


def _rows(
    definition: Definition, history: History | None, context: Context
) -> tuple[Sample, list[Notice]]:
    source = definition.request.reference
    assert source is not None
    if history is not None and has_same_rows(definition, history.definition):
        summary = Summary.model_validate_json(history.snapshot.reference_summary() or "")
        rows = frames.read_rows(history.snapshot.reference_content())
        return Sample(rows, definition, Inventory.parse(summary.inventory)), []
    if source.id is None:
        return _period(source, definition, history, context), []
    known = Inventory() if history is None else history.inventory
    try:
        copied = run(
            Work(workflow=partial(_read, definition, known)), source, Stored.of(source), context
        )
    except InvalidInputError as error:
        loc = (*_LOC, *(step for step in error.loc if step != "dataset"))
        # A place in the table, such as a row and a column, is kept.
        subject = error.subject if isinstance(error.subject, str) else loc
        raise replace(error, loc=loc, subject=subject) from None
    return copied.sample, copied.warnings


@dataclass(frozen=True)
class _Copied:
    sample: Sample
    warnings: list[Notice]


def _read(
    definition: Definition, known: Inventory, _source: Reference, columns: Columns, context: Context
) -> _Copied:
    batch = read_reference(columns, definition.form, known, context.limits)
    _check_size(len(batch.rows), batch.inventory, definition, context)
    return _Copied(sample=Sample(batch.rows, definition, batch.inventory), warnings=batch.warnings)


def _period(
    source: Reference, definition: Definition, history: History | None, context: Context
) -> Sample:
    assert source.start is not None and source.end is not None
    if history is None:
        return Sample(pl.DataFrame({"truth": []}), definition, Inventory())
    start, end = frames.micros(source.start), frames.micros(source.end)
    if end > history.now + frames.DAY:
        cause = "is over a day ahead, but the period's rows are copied now, and only once."
        raise invalid(Code.OUT_OF_RANGE, (*_LOC, "end"), cause, "Name a period that has ended.")
    spans = history.spans(start - start % frames.QUARTER, end)
    _check_size(sum(span.n for span in spans), history.inventory, definition, context)
    rows = history.rows(max(start, history.monitor.expired_before), end)
    if definition.default_truth is not None:
        waited = pl.col("time") < definition.calendar.around(history.now - definition.delay)[0]
        rows = rows.filter(waited).with_columns(pl.col("truth").fill_null(definition.default_truth))
    # Without what identifies them, so that an erasure need not rewrite the copy.
    unnamed = rows.drop("id", "hash", "number", "truth_number", "truth_of", "untimed")
    unnamed = unnamed.with_columns(pl.col("time") // frames.QUARTER * frames.QUARTER)
    return Sample(unnamed, definition, history.inventory_of(start, end))


def _check_size(rows: int, inventory: Inventory, definition: Definition, context: Context) -> None:
    size = rows * inventory.row_bytes(len(definition.classes))
    context.limits.check("max_monitor_bytes", size, "bytes of the reference's rows", ())


def _size_doubts(sample: Sample) -> list[Notice]:
    support, labels = sample.labelled.predictions.support(), sample.definition.classes.labels
    if not (few := [labels[c] for c in np.flatnonzero(support < _ENOUGH_OF_A_CLASS)]):
        return []
    message = (
        f"The reference has under {_ENOUGH_OF_A_CLASS} rows of {show_some(few)}, and only "
        f"{support.min():.0f} of {show(labels[support.argmin()])}. Bounds from it are loose, and "
        "hide small drops. Name a larger one, or give alerts a `min` or `max`."
    )
    return [Notice(code=Code.SMALL_REFERENCE, message=message)]


def _gap_doubts(sample: Sample) -> list[Notice]:
    if not (lacking := len(sample.rows) - sample.n_labelled):
        return []
    message = (
        f"{lacking:,} of the reference's {len(sample.rows):,} rows had no truth when they were "
        "copied. If they differ from the rest, its bounds are biased. Later truth does not reach "
        "the copy."
    )
    return [Notice(code=Code.PARTIAL_TRUTH, message=message)]
