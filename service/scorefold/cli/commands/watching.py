"""Listing, showing, defining and deleting monitors."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import orjson
import typer
from pydantic import ValidationError

from scorefold.cli.commands.options import Output
from scorefold.cli.commands.paths import check_input, check_output, refuse
from scorefold.cli.commands.running import Names, opened_context, present, say
from scorefold.cli.views import monitors as views
from scorefold.cli.views.streams import complain
from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE
from scorefold.errors import ConflictError, InvalidInputError, NotFoundError, field_error, invalid
from scorefold.render.monitors import overview
from scorefold.render.sections import plain
from scorefold.render.windows import bound, subject, worst_first
from scorefold.reports import monitor_report
from scorefold.wording import show
from scorefold.workflows.monitors import defining, reading, registry
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Alerts, PeriodQuery
from scorefold_schemas.monitors import MonitorQuery, MonitorRequest

# A page that ended sooner could leave an open alert out of the exit status.
_MOST_MONITORS = 1000


def _status(alerts: Alerts) -> str | None:
    return next((each.status for each in worst_first(alerts.alerts)), None)


def _exit_if_open(judged: Mapping[str, Alerts], strict: bool) -> None:
    """Says why on stderr too, as a scheduled job often sends stdout to a file."""
    bad = (FAILED, INCONCLUSIVE) if strict else (FAILED,)
    found = [(name, a) for name, each in judged.items() for a in each.alerts if a.status in bad]
    for name, alert in found:
        complain(f"Alert {alert.status} in {name}: {plain(subject(alert))} must be {bound(alert)}.")
    if found:
        raise typer.Exit(1)


def list_monitors(project: str | None, query: dict[str, Any], as_json: bool, strict: bool) -> None:
    wanted, judged = MonitorQuery.model_validate(query), {}
    wanted.limit = wanted.limit or _MOST_MONITORS
    with opened_context(project) as context:
        found = registry.list_monitors(wanted, context)
        # Afresh, as only a running server keeps the stored status current.
        for monitor in found.items:
            with suppress(NotFoundError):
                judged[monitor.name] = reading.list_alerts(monitor.name, PeriodQuery(), context)
                monitor.status = _status(judged[monitor.name])
    found.items = [each for each in found.items if each.name in judged]
    present(found, Output(as_json), partial(views.listing, judged=judged))
    _exit_if_open(judged, strict)


def _read_time(field: str, text: str, zone: ZoneInfo) -> str:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.upper())
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            moment = moment.replace(tzinfo=zone)
        if moment.tzinfo is not None:
            return moment.isoformat()
    remedy = "Write a date, such as 2026-03-01, or a time with a zone: 2026-03-01T09:30:00Z."
    raise invalid(Code.INVALID_TIME, (field,), f"is {show(text)}.", remedy)


def _read_period(edges: dict[str, str | None], zone: ZoneInfo) -> PeriodQuery:
    start, end = (
        getattr(PeriodQuery.model_validate({field: _read_time(field, text, zone)}), field)
        if (text := edges[field]) is not None
        else None
        for field in ("start", "end")
    )
    if start and end and end <= start:
        raise invalid(Code.OUT_OF_RANGE, ("end",), "must be after --start.")
    return PeriodQuery(start=start, end=end)


def show_monitor(
    project: str | None,
    name: str,
    edges: dict[str, str | None],
    most: int,
    output: Output,
    strict: bool,
) -> None:
    check_output(output.html)
    with opened_context(project) as context:
        zone = ZoneInfo(registry.get_monitor(name, context).time_zone or "UTC")
        period = _read_period(edges, zone)
        found = reading.overview(name, period, context, most=most)
        if output.html is not None:
            report = monitor_report(*reading.overview(name, period, context), period)
            output.html.write_text(report, encoding="utf-8")
    found.monitor.status = _status(found.alerts)
    document = overview(*found, period, latest=most)
    present(views.Shown(**found._asdict()), output, lambda page, _: page.show(document))
    _exit_if_open({name: found.alerts}, strict)


def put_monitor(project: str | None, name: str, path: Path, as_json: bool) -> None:
    Names(monitor=name)
    check_input(path)
    with opened_context(project) as context:
        context.settings.check("max_file_bytes", path.stat().st_size, "bytes")
        try:
            parsed = orjson.loads(path.read_bytes().removeprefix(BOM_UTF8))
            monitor = defining.put_monitor(name, MonitorRequest.model_validate(parsed), context)
        except orjson.JSONDecodeError as error:
            cause = f"Is not JSON in UTF-8, at line {error.lineno}."
            raise refuse(path, cause, 'The least is {"labels": [0, 1]}.') from None
        except (ValidationError, InvalidInputError, ConflictError) as error:
            # The fault is in the file, whose fields have the API's names and not those of options.
            fault = field_error(error.errors()[0]) if isinstance(error, ValidationError) else error
            raise refuse(path, replace(fault, subject=fault.subject or None).detail) from None
    present(monitor, Output(as_json), views.definition)


def delete_monitor(project: str | None, name: str) -> None:
    with opened_context(project) as context:
        registry.delete_monitor(name, context)
    say(f"Deleted the monitor {name}.")
