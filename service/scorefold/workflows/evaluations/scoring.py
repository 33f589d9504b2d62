"""A run's own answer: that of `/metrics`, and the intervals that its history shows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import orjson

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.samples import as_sample
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import ON_REQUEST
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, applicable
from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid, moved, no_effect
from scorefold.run import complete, work_on
from scorefold.tables.columns import Columns
from scorefold.tables.lists import columns_of
from scorefold.tables.numbers import check_length
from scorefold.tables.predictions import read_request
from scorefold.wording import Words
from scorefold.workflows.answers import to_interval
from scorefold.workflows.evaluations.entries import Entry, joint_request
from scorefold.workflows.scoring.confidence import check_resampling
from scorefold.workflows.scoring.detailed import with_details
from scorefold.workflows.scoring.metric_names import check_directed, find_metric
from scorefold.workflows.scoring.metrics import answer_for
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import Run, RunRequest
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse
from scorefold_schemas.uncertainty import Interval


class Scores(NamedTuple):
    result: MetricsResponse
    intervals: dict[str, Interval]


def gate_places(request: RunRequest, *, paired: bool) -> list[int]:
    return [i for i, gate in enumerate(request.gates or ()) if (gate.margin is not None) == paired]


@contextmanager
def among_gates(places: Sequence[int]) -> Iterator[None]:
    """Puts an error in one of some of the gates at its place among them all."""
    try:
        yield
    except InvalidInputError as error:
        if error.loc[:1] != ("gates",) or len(error.loc) < 2:
            raise
        raise moved(error, ("gates", places[int(error.loc[1])], *error.loc[2:])) from None


def score_run(request: RunRequest, columns: Columns, context: Context) -> Scores:
    gates, plain = request.gates or [], gate_places(request, paired=False)
    paired = {i: gates[i].metric for i in gate_places(request, paired=True)}
    if request.against is None and paired:
        cause = Words("is needed, as a gate is paired.")
        raise invalid(Code.MISSING_FIELD, ("against",), cause, "Name a version, or `previous`.")
    for option in request.comparison_options() if request.against is None else ():
        raise no_effect((option,), Words("without {against}"))
    compared = [*(request.metrics or ()), *paired.values()]
    own = request.model_copy(
        update={"gates": [gates[i] for i in plain] or None, "metrics": compared or None}
    )
    with among_gates(plain):
        result, rows, evidence = _score(own, columns, context)
    complete(result, request, columns)
    # Even a first run, which has nothing to be compared with, is told of a slip.
    for index, name in enumerate(request.metrics or ()):
        find_metric(name, result.scores, ("metrics", index))
    for index, name in paired.items():
        if gates[index].label is None:
            loc = ("gates", index, "metric")
            check_directed(find_metric(name, result.scores, loc), loc)
    return Scores(result, result.intervals or _intervals(rows, evidence, context))


def _score(
    request: MetricsRequest, columns: Columns, context: Context
) -> tuple[MetricsResponse, Predictions, Evidence]:
    """Ids pair runs and groups bear on their tests, so both have an effect without any option."""
    table = read_request(request, columns, context.limits)
    if columns.ids is not None:
        check_length(("ids",), columns.ids, len(columns.truth or ()), "y_true")
    answer, evidence = answer_for(table, request, replace(columns, groups=None), context.limits)
    return answer, table.predictions, evidence


def _intervals(rows: Predictions, evidence: Evidence, context: Context) -> dict[str, Interval]:
    """Nobody asked for these, so they give way to a limit."""
    if rows.repeats is not None and (rows.repeats != rows.repeats.round()).any():
        return {}
    with suppress(InvalidInputError):
        check_resampling(rows, confidence := Confidence(), context.limits)
        metrics = applicable(evidence)
        found = find_intervals(as_sample(rows), evidence, metrics, confidence, per_class=False)
        return {name: to_interval(bounds) for name, bounds in found.scores.items()}
    return {}


def result_in_detail(name: str, version: str, context: Context) -> MetricsResponse:
    """A stored run's answer, with all that a report can show."""
    with context.project.snapshot() as connection:
        run = context.evaluations.resolve(connection, name, version)
        stored = Run.model_validate_json(context.evaluations.answer(connection, name, run))
    sent = orjson.loads(run.options)["sent"]
    gates = [gate for gate in sent.get("gates", ()) if "margin" not in gate]
    # A paired gate, too, asks for its score.
    extra = [each for each in stored.result.scores if METRICS[each].option == ON_REQUEST]
    asked = {"gates": gates or None, "extra_scores": extra or None}
    if run.file is None:
        own = {k: v for k, v in sent.items() if k in MetricsRequest.model_fields}
        request = MetricsRequest.model_validate(own | asked)
        columns = columns_of(request)
    else:
        entry = Entry.load(name, run, context)
        columns = entry.columns(entry.rows.labels)
        request = joint_request(MetricsRequest, [entry], columns, asked)

    # Those about its file, or about rows that were left out, cannot be found again.
    columns = replace(columns, warnings=stored.result.warnings)
    score = with_details(lambda *given: _score(*given)[0])
    return work_on(lambda kept: score(request, kept, context), request, columns)
