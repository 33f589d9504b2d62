"""Listing, showing, defining and deleting monitors."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import orjson
import typer
from pydantic import ValidationError

from scorefold.api.errors import RefusedError
from scorefold.cli.commands.options import Output
from scorefold.cli.commands.paths import check_input, check_outputs, refuse
from scorefold.cli.commands.running import (
    Names,
    opened_context,
    opened_store,
    present,
    remote,
    say,
    write_for_ci,
)
from scorefold.cli.views import monitors as views
from scorefold.cli.views.streams import complain
from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE
from scorefold.errors import ConflictError, InvalidInputError, NotFoundError, field_error, invalid
from scorefold.render.checks import alert_checks
from scorefold.render.monitors import overview
from scorefold.render.sections import plain
from scorefold.render.windows import bound, subject, worst_first
from scorefold.reports import monitor_report
from scorefold.settings import load_settings
from scorefold.wording import show
from scorefold.workflows.monitors import defining, reading, registry
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Alerts, PeriodQuery
from scorefold_schemas.monitors import Monitor, MonitorQuery, MonitorRequest

# A page that ended sooner could leave an open alert out of the exit status.
_MOST_MONITORS = 1000


def _status(alerts: Alerts) -> str | None:
    return next((each.status for each in worst_first(alerts.alerts)), None)


def _failing(strict: bool) -> tuple[str, ...]:
    return (FAILED, INCONCLUSIVE) if strict else (FAILED,)


def _exit_if_open(judged: Mapping[str, Alerts], strict: bool) -> None:
    """Says why on stderr too, as a scheduled job often sends stdout to a file."""
    bad = _failing(strict)
    found = [(name, a) for name, each in judged.items() for a in each.alerts if a.status in bad]
    for name, alert in found:
        complain(f"Alert {alert.status} in {name}: {plain(subject(alert))} must be {bound(alert)}.")
    if found:
        raise typer.Exit(1)


@contextmanager
def _unless_deleted() -> Iterator[None]:
    try:
        yield
    except (NotFoundError, RefusedError) as error:
        if error.status != NotFoundError.status:
            raise


def list_monitors(project: str | None, query: dict[str, Any], as_json: bool, strict: bool) -> None:
    wanted, judged = MonitorQuery.model_validate(query), {}
    wanted.limit = wanted.limit or _MOST_MONITORS
    with opened_store(project) as store:
        found = store.do(registry.list_monitors, wanted)
        # Afresh, as only a running server keeps the stored status current.
        for monitor in found.items:
            with _unless_deleted():
                judged[monitor.name] = store.do(reading.list_alerts, monitor.name, PeriodQuery())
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


def _overview(
    project: str | None, monitor: Monitor, period: PeriodQuery, most: int, html: Path | None
) -> reading.Overview:
    """With the `most` recent windows. The report is written to any `html`."""
    if (server := remote(project)) is not None:
        with server:
            served, edges = server.monitor(monitor.name), period.model_dump(mode="json")
            if html is not None:
                served.to_html(html, **edges)
            windows, alerts = served.windows(**edges), served.alerts(**edges)
        return reading.Overview(monitor, windows[-most:], alerts, max(len(windows) - most, 0))
    with opened_context(project) as context:
        if html is not None:
            report = monitor_report(*reading.overview(monitor.name, period, context), period)
            html.write_text(report, encoding="utf-8")
        return reading.overview(monitor.name, period, context, most=most)


def show_monitor(
    project: str | None,
    name: str,
    edges: dict[str, str | None],
    most: int,
    output: Output,
    strict: bool,
) -> None:
    check_outputs(output.files)
    with opened_store(project) as store:
        monitor = store.do(registry.get_monitor, name)
    period = _read_period(edges, ZoneInfo(monitor.time_zone or "UTC"))
    found = _overview(project, monitor, period, most, output.html)
    found.monitor.status = _status(found.alerts)
    document = overview(*found, period, latest=most)
    write_for_ci(output, document, alert_checks(found.alerts, _failing(strict)))
    present(views.Shown(**found._asdict()), output, lambda page, _: page.show(document))
    _exit_if_open({name: found.alerts}, strict)


def put_monitor(project: str | None, name: str, path: Path, as_json: bool) -> None:
    Names(monitor=name)
    check_input(path)
    with opened_store(project) as store:
        load_settings().check("max_file_bytes", path.stat().st_size, "bytes")
        try:
            parsed = orjson.loads(path.read_bytes().removeprefix(BOM_UTF8))
            monitor = store.do(defining.put_monitor, name, MonitorRequest.model_validate(parsed))
        except orjson.JSONDecodeError as error:
            cause = f"Is not JSON in UTF-8, at line {error.lineno}."
            raise refuse(path, cause, 'The least is {"labels": [0, 1]}.') from None
        except (ValidationError, InvalidInputError, ConflictError) as error:
            # The fault is in the file, whose fields have the API's names and not those of options.
            fault = field_error(error.errors()[0]) if isinstance(error, ValidationError) else error
            raise refuse(path, replace(fault, subject=fault.subject or None).detail) from None
    present(monitor, Output(as_json), views.definition)


def delete_monitor(project: str | None, name: str) -> None:
    with opened_store(project) as store:
        store.do(registry.delete_monitor, name)
    say(f"Deleted the monitor {name}.")
