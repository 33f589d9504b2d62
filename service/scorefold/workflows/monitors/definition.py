"""A monitor's definition, checked, and with its defaults filled in."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
from pydantic import BaseModel

from scorefold.compute.metrics.table import available_from_model
from scorefold.errors import InvalidInputError, invalid, moved, no_effect
from scorefold.limits import Limits
from scorefold.tables.costs import read_costs
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.labels import Classes, find_classes
from scorefold.tables.lists import ListColumn
from scorefold.tables.monitors.cells import read_classes
from scorefold.tables.monitors.rows import DAY, HOUR
from scorefold.tables.monitors.scoring import Form
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words
from scorefold.workflows.monitors.calendar import Calendar
from scorefold.workflows.scoring.confidence import check_bounds
from scorefold.workflows.scoring.metric_names import check_extra_scores, find_metric
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitors import AlertRule, MonitorRequest

_OPEN_DAYS, _RETENTION_DAYS = 90, 400
_LONGEST_LABEL = 500


class Stored(BaseModel):
    """A stored definition. `reference_id` and `warnings` are new with each copy of a reference."""

    request: MonitorRequest
    reference_id: str | None = None
    warnings: list[Notice] = []


@dataclass(frozen=True)
class Definition:
    """A resolved definition. Classes are indices here, and `delay` is in microseconds."""

    stored: Stored
    form: Form
    calendar: Calendar
    alerts: list[AlertRule]
    delay: int
    default_truth: int | None
    open_days: int
    retention_days: int

    @property
    def request(self) -> MonitorRequest:
        return self.stored.request

    @property
    def classes(self) -> Classes:
        return self.form.classes

    def open_from(self, now: int) -> int:
        """The first day whose truths still wait, and whose rows a retry is recognised by."""
        return now // DAY - self.open_days

    def expires_before(self, now: int) -> int:
        """The end of the windows that expire: none reaches into a day that is still kept."""
        return self.calendar.around((now // DAY - self.retention_days) * DAY)[0]

    def most_bytes_a_day(self, limit: int) -> int:
        return limit // self.calendar.most_days


def define(stored: Stored) -> Definition:
    given = stored.request
    assert given.window and given.time_zone and given.open_days and given.retention_days
    positive, default = (
        None if label is None else given.labels.index(label)
        for label in (given.positive_label, given.default_y_true)
    )
    return Definition(
        stored,
        Form(
            Classes(given.labels, positive),
            given.threshold,
            given.abstain,
            bool(given.ordinal),
            extra_scores_of(given),
            given.costs,
        ),
        Calendar(given.window, given.time_zone),
        given.alerts or [],
        round((given.truth_delay_hours or 0) * HOUR),
        default,
        given.open_days,
        given.retention_days,
    )


@lru_cache(maxsize=256)
def parse(stored: str) -> Definition:
    return define(Stored.model_validate(orjson.loads(stored)))


def fill_in(given: MonitorRequest, limits: Limits) -> MonitorRequest:
    classes = _read_classes(given, limits)
    retention = given.retention_days or max(_RETENTION_DAYS, given.open_days or 0)
    open_days, delay = given.open_days or min(_OPEN_DAYS, retention), given.truth_delay_hours or 0.0
    if open_days > retention:
        cause = Words("is {n:,}, but rows are kept for {m:,} days.", n=open_days, m=retention)
        raise invalid(Code.OUT_OF_RANGE, ("open_days",), cause, Words("Raise {retention_days}."))
    if delay > 24 * open_days:
        cause = Words("is {n:g}, but truth is matched for {m:,} days.", n=delay, m=open_days)
        raise invalid(Code.OUT_OF_RANGE, ("truth_delay_hours",), cause, Words("Raise {open_days}."))
    filled: dict[str, Any] = {
        "labels": classes.labels,
        "positive_label": classes.positive_label,
        "window": given.window or "day",
        "time_zone": given.time_zone or "UTC",
        "alerts": _read_alerts(given, classes),
        "truth_delay_hours": delay,
        "default_y_true": _read_default(given, classes),
        "open_days": open_days,
        "retention_days": retention,
    }
    return given.model_copy(update=filled)


def _read_classes(given: MonitorRequest, limits: Limits) -> Classes:
    classes = find_classes([], given.labels, given.positive_label, limits)
    if len(classes) < 2:
        raise invalid(Code.OUT_OF_RANGE, ("labels",), "has one class.", "List two at least.")
    for index, label in enumerate(classes.labels):
        if len(str(label)) > _LONGEST_LABEL:
            cause = f"is over {_LONGEST_LABEL} characters long."
            raise invalid(Code.INVALID_LABEL, ("labels", index), cause, "Send a shorter label.")
    if given.threshold is not None and len(classes) > 2:
        raise no_effect(("threshold",), "with more than two classes")
    if given.threshold is not None and classes.positive is None:
        needed = Words("is needed to tell which class's score {threshold} cuts.")
        raise invalid(Code.MISSING_FIELD, ("positive_label",), needed)
    if given.costs is not None:
        read_costs(given.costs, classes, None, Sampling(0))
    return classes


def _read_default(given: MonitorRequest, classes: Classes) -> Any:
    if given.default_y_true is None:
        return None
    try:
        codes = read_classes("", ListColumn([given.default_y_true]), classes, may_lack=False)
    except InvalidInputError as error:
        raise moved(error, ("default_y_true",)) from None
    return classes.decode(codes)[0]


def _read_alerts(given: MonitorRequest, classes: Classes) -> list[AlertRule]:
    alerts = given.alerts or []
    options = [name for name in ("abstain", "ordinal", "costs") if getattr(given, name)]
    available = available_from_model(
        len(classes), classes.positive, options, extra_scores_of(given)
    )
    check_extra_scores(given.extra_scores, available)
    filled = []
    for index, alert in enumerate(alerts):
        loc, has_bound = ("alerts", index), alert.min is not None or alert.max is not None
        metric = find_metric(alert.metric, available, (*loc, "metric"))
        check_bounds(metric, alert.min, alert.max, loc)
        if not has_bound and not metric.is_directed:
            cause = Words("has no bound, and {name} may go wrong either way.", name=metric.name)
            raise invalid(Code.MISSING_FIELD, loc, cause, "Give it `min`, `max` or both.")
        if not has_bound and metric.name == "total_cost":
            cause = Words("has no bound, and a total follows the number of rows.")
            raise invalid(Code.MISSING_FIELD, loc, cause, "Give it `max`, or watch `mean_cost`.")
        if has_bound and alert.tolerance:
            raise no_effect((*loc, "tolerance"), "beside `min` or `max`")
        if not has_bound and given.reference is None:
            cause = Words("has no bound. Give it `min` or `max`, or the monitor a {reference}.")
            raise invalid(Code.MISSING_FIELD, loc, cause)
        tolerance = None if has_bound else alert.tolerance or 0.0
        filled.append(alert.model_copy(update={"tolerance": tolerance}))
    return filled
