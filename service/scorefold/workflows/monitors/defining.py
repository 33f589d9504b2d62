"""Creating a monitor, or changing one as far as its stored rows allow."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NoReturn
from uuid import uuid4

from scorefold.context import Context
from scorefold.errors import ConflictError, NotFoundError, invalid
from scorefold.storage.monitors.records import MonitorRecord, OvertakenError
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import DAY, micros
from scorefold.wording import show
from scorefold.workflows.monitors.copying import copy_reference, has_same_rows
from scorefold.workflows.monitors.definition import Definition, Stored, define, fill_in, parse
from scorefold.workflows.monitors.history import History
from scorefold.workflows.monitors.registry import describe
from scorefold_schemas.codes import Code
from scorefold_schemas.monitors import Monitor, MonitorRequest

if TYPE_CHECKING:
    from sqlalchemy import Connection

# Files that lie among the zones, and are none.
_MACHINE_ZONES, _ZONE_FOLDERS = ("localtime", "posixrules"), ("posix/", "right/")
_SHAPE_WINDOWS = ("window", "time_zone")
_SHAPE_ROWS = ("positive_label", "threshold", "default_y_true", "abstain", "costs")
_SHAPE_SCORES = (*_SHAPE_WINDOWS, *_SHAPE_ROWS)


def put_monitor(name: str, request: MonitorRequest, context: Context) -> Monitor:
    _check_names(request)
    definition = define(Stored(request=fill_in(request, context.limits)))
    if request.retention_days is None:
        _check_nothing_is_dropped(name, definition, context)
    while True:
        with suppress(OvertakenError):
            return _put(name, definition, context)


def _check_names(request: MonitorRequest) -> None:
    """Checks names, as the schema cannot: it must still read what earlier releases stored."""
    zone = request.time_zone
    if zone is not None and (zone in _MACHINE_ZONES or zone.startswith(_ZONE_FOLDERS)):
        cause = f"is {show(zone)}, whose meaning depends on the machine."
        remedy = "Name a zone of the IANA database, such as Europe/Berlin."
        raise invalid(Code.INVALID_FIELD, ("time_zone",), cause, remedy)
    for index, rule in enumerate(request.alerts or ()):
        if "\0" in (rule.slice or ""):
            loc = ("alerts", index, "slice")
            raise invalid(Code.INVALID_FIELD, loc, "has a NUL character.", "Leave it out.")


def _check_nothing_is_dropped(name: str, definition: Definition, context: Context) -> None:
    """A field that was merely left out must not cost rows."""
    with suppress(NotFoundError):
        monitor, now = context.monitors.get(name)
        kept, days = (
            parse(monitor.definition).retention_days,
            Inventory.parse(monitor.inventory).days,
        )
        first = micros(now) // DAY - definition.retention_days
        if kept > definition.retention_days and min(days, default=first) < first:
            remedy = f"Send it: {kept:,} to keep them, or fewer to let them go."
            _refuse("retention_days", "its default would drop rows that are kept now", remedy)


def _put(name: str, definition: Definition, context: Context) -> Monitor:
    store, seen, history, reference = context.monitors, None, None, None
    with ExitStack() as stack:
        with suppress(NotFoundError):
            history = History(stack.enter_context(store.snapshot(name)))
            seen = history.monitor
        if history is not None:
            if _is_same(definition.request, history.definition.request):
                return describe(history.monitor)
            _check_change(definition, history.monitor, context)
        if definition.request.reference is not None:
            reference, warnings = copy_reference(definition, history, context)
            kept = history is not None and has_same_rows(definition, history.definition)
            copy_id = history.definition.stored.reference_id if history and kept else uuid4().hex
            stored = Stored(request=definition.request, reference_id=copy_id, warnings=warnings)
            definition = replace(definition, stored=stored)

    def write(connection: Connection) -> str:
        found, text = store.find(connection, name), definition.stored.model_dump_json()
        if (found and (found.id, found.revision)) != (seen and (seen.id, seen.revision)):
            raise OvertakenError
        if found is None:
            context.limits.check("max_monitors", store.count(connection) + 1, "monitors")
            found = store.create(connection, name, text)
        else:
            _check_change(definition, found, context)
            if _differs(definition, parse(found.definition), _SHAPE_WINDOWS):
                store.forget_answers(connection, found)
            store.redefine(connection, found, text)
        store.set_reference(connection, found, reference)
        return describe(replace(found, definition=text, state=None)).model_dump_json()

    return Monitor.model_validate_json(context.commit(write))


def _is_same(new: MonitorRequest, old: MonitorRequest) -> bool:
    """Whether they are equal as JSON, in which 1 is not true."""
    return new.model_dump_json() == old.model_dump_json()


def _differs(new: Definition, old: Definition, fields: tuple[str, ...]) -> str | None:
    return next((f for f in fields if getattr(new.request, f) != getattr(old.request, f)), None)


def _refuse(field: str, why: str, remedy: str = "Create another monitor.") -> NoReturn:
    raise ConflictError(
        Code.MONITOR_HAS_ROWS, f"cannot change, as {why}.", remedy, (field,), (field,)
    )


def _check_change(new: Definition, monitor: MonitorRecord, context: Context) -> None:
    old, inventory = parse(monitor.definition), Inventory.parse(monitor.inventory)
    if monitor.expired_before and (field := _differs(new, old, _SHAPE_SCORES)):
        _refuse(field, "windows whose rows have expired cannot be scored again")
    holds_rows = monitor.pending_batches or monitor.waiting_rows or monitor.expired_before
    labels, before = new.classes.labels, old.classes.labels
    if (holds_rows or inventory.days) and labels != before:
        if labels[: len(before)] != before:
            remedy = "Add new labels at the end, or create another monitor."
            _refuse("labels", "the stored rows name classes by their place", remedy)
        if inventory.outputs not in ([], ["y_pred"]):
            _refuse("labels", "the stored scores cover just these classes")
    if "y_score" in inventory.outputs and new.classes.positive != old.classes.positive:
        _refuse("positive_label", "the stored scores are that class's")
    if inventory.has_non_answers and new.form.abstain is None:
        _refuse("abstain", "some stored rows have no answer", "Keep it, or create another monitor.")
    largest = max(inventory.days.values(), default=0) * inventory.row_bytes(len(labels))
    limit = context.settings.max_monitor_bytes
    if new.most_bytes_a_day(limit) < largest <= old.most_bytes_a_day(limit):
        remedy = "Keep the shorter windows, or raise SCOREFOLD_MAX_MONITOR_BYTES."
        _refuse("window", "a window of such days would be too large to score", remedy)
