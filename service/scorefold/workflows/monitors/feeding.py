"""Appending a batch: predictions, truth, or ids to erase. It is stored whole, or not at all."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import orjson

from scorefold.compute.arrays import Ints
from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid, required
from scorefold.notices import Worded
from scorefold.run import Work, Workflow, run
from scorefold.sources import source_of
from scorefold.storage.jobs import ERASE
from scorefold.storage.monitors.records import MonitorRecord, OvertakenError
from scorefold.tables.columns import Column, Columns
from scorefold.tables.lists import ListColumn, columns_of
from scorefold.tables.monitors import batches
from scorefold.tables.monitors.batches import Batch, naming_first_fault
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import (
    DAY,
    ERASURE,
    HOUR,
    PREDICTIONS,
    TRUTH,
    micros,
    write_batch,
)
from scorefold.tables.monitors.times import EARLIEST, read_times
from scorefold.tables.numbers import refuse_where
from scorefold.wording import Words
from scorefold.workflows.jobs import queueing
from scorefold.workflows.monitors.definition import parse
from scorefold.workflows.monitors.intake import Append, Intake
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.jobs import Job
from scorefold_schemas.monitor_batches import Appended, Erasure, PredictionBatch, TruthBatch

if TYPE_CHECKING:
    from sqlalchemy import Connection

# A local time that was sent as UTC is off by up to 14 hours, and clocks by minutes.
_MOST_AHEAD, _USUALLY_AHEAD = DAY, HOUR // 4

_WITHOUT_TIMES = {
    PREDICTIONS: Words(
        "This monitor's ids are scored more than once. Without {times}, a row with the outputs of "
        "an earlier one is taken for a retry, and is not counted."
    ),
    TRUTH: Words(
        "This monitor's ids are scored more than once, and each truth goes to its id's latest "
        "prediction. For an earlier one, give that one's time in {times}."
    ),
}

Fed = TypeVar("Fed", PredictionBatch, TruthBatch)
Read = Callable[[MonitorRecord, Inventory, int, Columns], Batch]


def append_predictions(
    name: str, request: PredictionBatch, columns: Columns, context: Context
) -> Appended:
    n = batches.check_lengths(columns)
    if request.records is not None and all(each == {} for each in request.records):
        columns = replace(columns, features=None)
    if request.model_version is not None:
        columns = replace(columns, model_version=ListColumn([request.model_version] * n))
    return _append(name, PREDICTIONS, partial(_read_predictions, context), columns, context)


def append_truth(name: str, _request: TruthBatch, columns: Columns, context: Context) -> Appended:
    def read(monitor: MonitorRecord, _known: Inventory, now: int, columns: Columns) -> Batch:
        times = None if columns.times is None else _read_times(columns.times, monitor, now)
        return batches.read_truth(columns, times, parse(monitor.definition).classes)

    batches.check_lengths(columns)
    return _append(name, TRUTH, read, columns, context)


def feed(append: Workflow[Fed, Appended], request: Fed, context: Context) -> Appended:
    """Appends a batch. A key that may not read its dataset is told no value from it."""
    try:
        return run(Work(workflow=append), request, source_of(request), context)
    except InvalidInputError as error:
        if context.caller.may_read or error.loc[:1] != ("dataset",):
            raise
        cause = f"is refused as {error.code}. This key may not see what the dataset holds."
        remedy = "For the whole message, send it with a key that has the role `write`."
        raise replace(
            error, cause=cause, remedy=remedy, subject=error.subject or error.loc
        ) from None


def erase(name: str, request: Erasure, context: Context) -> Job:
    """Hides the ids at once, and queues the compaction that removes them."""
    columns = columns_of(request)
    batches.check_lengths(columns)
    batch = batches.read_erasure(columns)
    content = write_batch(batch.rows)
    about = {"project": context.caller.project, "name": name, "n": len(batch.rows)}

    def write(connection: Connection) -> str:
        intake = Intake(connection, name, context)
        intake.add(ERASURE, batch, content)
        intake.store()
        context.project.record(connection, "erase_from_monitor", name)
        return queueing(ERASE, orjson.dumps(about).decode(), context)(connection)

    return Job.model_validate_json(context.commit(write))


def _append(name: str, kind: str, read: Read, columns: Columns, context: Context) -> Appended:
    def attempt() -> Appended:
        seen, now = context.monitors.get(name)
        known = Inventory.parse(seen.inventory)
        batch = naming_first_fault(partial(read, seen, known, micros(now)), columns)
        warnings = [*batch.warnings, *columns.warnings]
        if columns.times is None and known.reuses_ids:
            warnings.append(Worded(Code.REUSED_IDS, _WITHOUT_TIMES[kind]))
        answer = Appended(n=len(batch.rows), warnings=warnings)
        content, said = write_batch(batch.rows), answer.model_dump_json()
        stored = context.commit(Append(seen, known, kind, batch, content, said, context))
        # Only a repeat's differs. This one's warnings can still be worded for the command.
        return answer if stored == said else Appended.model_validate_json(stored)

    while True:
        with suppress(OvertakenError):
            return attempt()


def _read_predictions(
    context: Context, monitor: MonitorRecord, known: Inventory, now: int, columns: Columns
) -> Batch:
    definition = parse(monitor.definition)
    times = np.full(len(required(columns.ids, "ids")), now)
    if columns.times is not None:
        times = _read_times(columns.times, monitor, now)
    warnings = _time_doubts(times, now)
    batch = batches.read_predictions(columns, times, definition.form, known, context.limits)
    has_labels = "y_pred" in batch.inventory.outputs
    if has_labels and definition.form.threshold is not None:
        words = Words("The monitor's `threshold` has no effect on rows with {y_pred}.")
        warnings.append(Worded(Code.THRESHOLD_UNUSED, words))
    if not batch.inventory.are_probabilities:
        if not has_labels and definition.form.threshold is None:
            warnings.append(_without_threshold(batch, known))
        elif known.outputs and known.are_probabilities:
            words = Words("{y_score} is not within [0, 1], as all earlier scores were.")
            warnings.append(Worded(Code.SCALE_CHANGED, words))
    return replace(batch, warnings=[*batch.warnings, *warnings])


def _without_threshold(batch: Batch, known: Inventory) -> Notice:
    """The warning that scores which are no probabilities have no cut, and so no label scores."""
    if known.outputs == ["y_score"] and known.are_probabilities:
        scores = batch.rows["y_score"].to_numpy()
        remedy = "Earlier scores were in [0, 1]. For others, give the monitor a `threshold`."
        refuse_where((scores < 0) | (scores > 1), scores, ("y_score",), Code.OUT_OF_RANGE, remedy)
    words = Words(
        "{y_score} is not within [0, 1], so windows have no label scores until the monitor has a "
        "`threshold`."
    )
    return Worded(Code.NO_THRESHOLD, words)


def _read_times(column: Column, monitor: MonitorRecord, now: int) -> Ints:
    times, check = read_times(column), "Check the clock and the date's form."
    elsewhere = "Leave it out, or replay the history in a new monitor."
    for faulty, fault, remedy in (
        (times > now + _MOST_AHEAD, "over a day ahead", check),
        (times < EARLIEST, "before 1971", check),
        (times < monitor.expired_before, "among the windows that have expired", elsewhere),
    ):
        if faulty.any():
            row = int(faulty.argmax())
            cause = f"is {column.quote(row)}, which is {fault}."
            raise invalid(Code.OUT_OF_RANGE, ("times", row), cause, remedy)
    return times


def _time_doubts(times: Ints, now: int) -> list[Notice]:
    if not (ahead := np.count_nonzero(times > now + _USUALLY_AHEAD)):
        return []
    message = f"{ahead:,} of {len(times):,} times are in the future. Check their zone."
    return [Notice(code=Code.FUTURE_TIMES, message=message)]
