"""Feeding a monitor from files, and erasing ids. No server may run, so these compact it too."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from scorefold.cli.commands.batch_columns import lacking, plainly_named, refuse_unused_times
from scorefold.cli.commands.options import BatchColumns, InputFile, Output, given
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import opened_context, opened_store, present, remote, say
from scorefold.cli.views import monitors as views
from scorefold.cli.views.streams import complain
from scorefold.context import Context
from scorefold.errors import InvalidInputError, UnavailableError, no_effect
from scorefold.run import Request, Workflow
from scorefold.tables.columns import Columns
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.binding import column_names
from scorefold.tables.files.source import Source
from scorefold.tables.lists import ListColumn
from scorefold.tables.monitors.rows import MODEL_VERSION
from scorefold.tables.monitors.times import parse_time
from scorefold.workflows.monitors import feeding, registry, upkeep
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_batches import Appended, Erasure, PredictionBatch, TruthBatch
from scorefold_schemas.monitors import Monitor, MonitorRequest
from scorefold_schemas.roles import Roles


@dataclass(frozen=True)
class Timing:
    """`zone` is that of times which have none. With `now`, the file's times are not read."""

    zone: str | None
    now: bool


class _FileBatch(PredictionBatch):
    """JSON can send a code as text, but a file's reader has to be told."""

    categorical: list[str] | None = None


def _find(project: str | None, name: str) -> Monitor:
    """Before the file is read, which may take long."""
    with opened_store(project) as store:
        return store.do(registry.get_monitor, name)


def _feed(
    name: str, part: str, request: PredictionBatch | TruthBatch, columns: Columns, context: Context
) -> Appended:
    """Append to the monitor's `predictions` or its `truth`, here or on the server."""
    if (server := remote()) is not None:
        with server:
            return server.append(name, part, request, columns)
    append: Any = feeding.append_truth if part == "truth" else feeding.append_predictions
    return _compacting(name, partial(append, name), request, columns, context)


def _compacting(
    name: str,
    append: Workflow[Request, Appended],
    request: Request,
    columns: Columns,
    context: Context,
) -> Appended:
    try:
        answer = append(request, columns, context)
    except UnavailableError as error:
        if error.code != Code.OVERLOADED:
            raise
        # The batch has no room beside those that wait, and no job may come to make some.
        upkeep.compact(name, context, now=True)
        answer = append(request, columns, context)
    upkeep.compact(name, context)
    return answer


def _with_ids(source: Source, file: InputFile, roles: dict[str, Any]) -> dict[str, Any]:
    ids = roles.get("ids") or plainly_named(source, ["ids"]).get("ids") or file.on
    if ids is None:
        raise lacking(source, "--ids", "the id")
    return {"ids": ids} | roles


def _with_defaults(
    source: Source, named: dict[str, Any], monitor: Monitor, unwanted: set[str]
) -> dict[str, Any]:
    """Outputs have defaults only if none is named: the file's may be another model's."""
    others = [role for role in ("times", "y_true", "model_version") if role not in unwanted]
    taken = set(map(source.find, column_names(Roles.model_validate(named))))
    found = {
        role: name for role, name in plainly_named(source, others).items() if name not in taken
    }
    if named.keys().isdisjoint(OUTPUTS):
        if not (outputs := plainly_named(source, OUTPUTS)):
            raise lacking(source, "--y-pred, --y-score or --y-proba", "a prediction")
        if "y_score" in outputs:
            outputs.pop("y_proba", None)
        if monitor.threshold is not None and len(outputs) > 1:
            # The labels are to come from the cut, and not from the file.
            del outputs["y_pred"]
        found |= outputs
    # Without its column, an alert on a slicing could not judge these rows.
    watched = [
        each.slice for each in monitor.alerts or () if each.slice not in (None, MODEL_VERSION)
    ]
    slices = [*named.get("slices", ())]
    slices += [
        name
        for name in dict.fromkeys(watched)
        if name and source.find(name) not in (None, *map(source.find, slices))
    ]
    return found | named | ({"slices": slices} if slices else {})


def _in_zone(zone: ZoneInfo, cell: Any) -> Any:
    """What is no time is left for the workflow to refuse."""
    moment = parse_time(cell)
    return cell if moment is None or moment.tzinfo else moment.replace(tzinfo=zone).isoformat()


def _zoned(
    zone: str | None,
    append: Workflow[Request, Appended],
    request: Request,
    columns: Columns,
    context: Context,
) -> Appended:
    if zone is not None and columns.times is not None:
        times = list(map(partial(_in_zone, ZoneInfo(zone)), columns.times.cells()))
        columns = replace(columns, times=ListColumn(times))
    try:
        return append(request, columns, context)
    except InvalidInputError as error:
        if error.code != Code.INVALID_TIME or columns.times is None:
            raise
        moment = parse_time(columns.times.cells()[int(error.loc[-1])])
        if moment is None or moment.tzinfo:
            raise
        raise replace(error, remedy="Add --time-zone, such as UTC or Europe/Berlin.") from None


def append_predictions(
    project: str | None,
    name: str,
    file: InputFile,
    columns: BatchColumns,
    timing: Timing,
    version: str | None,
    as_json: bool,
) -> None:
    named = given(columns)
    request = _FileBatch(model_version=version, categorical=named.pop("categorical", None))
    if request.categorical:
        named["records"] = [*dict.fromkeys([*named.get("records", ()), *request.categorical])]
    MonitorRequest(labels=[], time_zone=timing.zone)
    if "versions" in named:
        named["model_version"] = named.pop("versions")
        if version is not None:
            raise no_effect(("model_version",), "with --model-version-column")
    if timing.now and "times" in named:
        raise no_effect(("times",), "with --now")
    reader, monitor = Reader(file, [], project), _find(project, name)
    unwanted = {"times"} if timing.now else set()
    unwanted |= set() if version is None else {"model_version"}
    with reader.opened(column_names(Roles.model_validate(named))) as source:
        roles = _with_ids(source, file, _with_defaults(source, named, monitor, unwanted))
        if "times" not in roles and not timing.now:
            refuse_unused_times(source, roles)
    if file.join is not None and "y_true" not in named:
        with Reader(
            replace(file, path=file.join, join=None, on=None, by_position=False), []
        ).opened([]) as source:
            roles |= plainly_named(source, ["y_true"])
    if "times" not in roles and timing.zone is not None:
        raise no_effect(("time_zone",), "without --times")
    workflow = partial(_zoned, timing.zone, partial(_feed, name, "predictions"))
    try:
        answer = reader.run(workflow, request, Roles(**roles))
    except InvalidInputError as error:
        raise InvalidInputError(error.code, error.worded(views.BatchTerms())) from None
    present(answer, Output(as_json), partial(views.appended, what="prediction", roles=roles))


def _append_truth(name: str, request: TruthBatch, columns: Columns, context: Context) -> Appended:
    """A null in JSON is meant, but an empty cell may be an accident of an export."""
    answer = _feed(name, "truth", request, columns, context)
    if columns.truth is not None and (empty := int(columns.truth.lacking().sum())):
        complain(f"{empty:,} of {answer.n:,} rows have no label, and withdraw any earlier truth.")
    return answer


def append_truth(
    project: str | None,
    name: str,
    file: InputFile,
    columns: dict[str, str | None],
    zone: str | None,
    as_json: bool,
) -> None:
    """Times have no default column: one in a file of truth may well be when the truth came."""
    reader = Reader(file, [], project)
    named = {role: column for role, column in columns.items() if column}
    MonitorRequest(labels=[], time_zone=zone)
    if "times" not in named and zone is not None:
        raise no_effect(("time_zone",), "without --times")
    _find(project, name)
    with reader.opened(column_names(Roles.model_validate(named))) as source:
        roles = _with_ids(source, file, named)
    append = partial(_zoned, zone, partial(_append_truth, name))
    answer = reader.run(append, TruthBatch(), Roles(**roles))
    present(answer, Output(as_json), partial(views.appended, what="truth", roles=roles))


def erase(project: str | None, name: str, ids: list[str]) -> None:
    if (server := remote(project)) is None:
        _erase_here(project, name, ids)
    else:
        with server:
            server.monitor(name).erase(ids)
    say(f"Erased whatever {name} held of {views.count(len(set(ids)), 'id')}.")


def _erase_here(project: str | None, name: str, ids: list[str]) -> None:
    with opened_context(project) as context:
        try:
            job = feeding.erase(name, Erasure(ids=list(ids)), context)
        except InvalidInputError as error:
            raise replace(error, subject="ID") from None
        upkeep.compact(name, context, after_erasure=True)
        # Its work is done. Without a server such jobs would pile up, until the queue was full.
        context.jobs.cancel(job.id)
