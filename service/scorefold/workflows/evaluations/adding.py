"""Adding a run: it is scored, compared, and stored once."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

import orjson

from scorefold.context import Context
from scorefold.errors import ConflictError, UnavailableError
from scorefold.links import run_link
from scorefold.notices import Worded
from scorefold.render.gates import unmet
from scorefold.tables.columns import Columns
from scorefold.tables.runs.held import held
from scorefold.tables.runs.identity import label_key
from scorefold.tables.runs.stored import RunRows
from scorefold.wording import Words, show
from scorefold.workflows.evaluations.comparing import compare_entries, without_rows
from scorefold.workflows.evaluations.entries import Entry, no_rows, options_of
from scorefold.workflows.evaluations.registry import read_stored
from scorefold.workflows.evaluations.scoring import Scores, among_gates, gate_places, score_run
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import (
    BASELINE,
    PREVIOUS,
    Run,
    RunComparison,
    RunRequest,
    RunSummary,
)
from scorefold_schemas.events import RunEvent
from scorefold_schemas.metrics import MetricsResponse

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scorefold.storage.evaluations import RunRecord

# Of the runs that race, one is stored in each round.
_ROUNDS = 50
_MOST_COMPARED = 50
# How its outputs are read, and so a part of its predictions.
_READING = ("y_score_of", "y_proba_are")


class Repeated(Run):
    """The answer for a version that was stored before."""


class _OvertakenError(Exception):
    """Another run has taken the version, or is now the one to be compared with."""


class _Place(NamedTuple):
    """The run's version, any run that has it already, and the one that `against` stands for.

    `after_failure` tells that the run before it did not pass its gates.
    """

    version: str
    taken_by: "RunRecord | None"
    against: "RunRecord | None"
    after_failure: bool = False


def add_run(name: str, request: RunRequest, columns: Columns, context: Context) -> Run:
    # A slip in `against` is told before the long work.
    with context.project.snapshot() as connection:
        _find_place(name, request, context, connection)
    columns = held(columns)
    scores = score_run(request, columns, context)
    rows = test_set = None
    if columns.truth is not None:
        rows = RunRows.of(columns, scores.result.labels, are_declared=request.labels is not None)
        test_set = rows.test_set(columns.ids)
    with ExitStack() as stack:
        new = _NewRun(name, request, scores, rows, test_set, context, stack)
        for _ in range(_ROUNDS):
            with context.project.snapshot() as connection:
                place = _find_place(name, request, context, connection)
            try:
                return new.store(place) if place.taken_by is None else new.repeat(place)
            except _OvertakenError:
                continue
    cause = f"Other runs of {show(name)} kept coming in while this one was compared."
    raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Send it again.")


def _find_place(
    name: str, request: RunRequest, context: Context, connection: "Connection"
) -> _Place:
    store, ref = context.evaluations, request.against
    version = request.version or store.next_version(connection, name)
    taken_by = store.find(connection, name, version)
    before = None if taken_by is None else taken_by.sequence
    last = store.newest(connection, name, before) if ref in (PREVIOUS, BASELINE) else None
    if ref is None or (ref in (PREVIOUS, BASELINE) and last is None):
        return _Place(version, taken_by, None)
    after_failure = ref == PREVIOUS and last is not None and last.passed is False
    return _Place(version, taken_by, store.resolve(connection, name, ref, before), after_failure)


@dataclass
class _NewRun:
    """A run that has been scored. `stack` removes its file, unless the run is stored."""

    name: str
    request: RunRequest
    scores: Scores
    rows: RunRows | None
    test_set: str | None
    context: Context
    stack: ExitStack

    @cached_property
    def _options(self) -> bytes:
        return orjson.dumps(options_of(self.request, self.scores.result))

    @cached_property
    def _file(self) -> str | None:
        if self.rows is None:
            return None
        file = uuid4().hex
        self.stack.enter_context(self.context.loose_files.adding(file, self.rows.to_parquet()))
        return file

    def _entry(self, version: str) -> Entry:
        if self.rows is None:
            raise no_rows(version)
        return Entry(version, self.test_set, orjson.loads(self._options), self.rows)

    def _compare(self, place: _Place) -> tuple[RunComparison | None, list[Notice]]:
        request, against = self.request, place.against
        if request.against is None:
            return None, []
        if against is None or against.version == place.version:
            why = "has no earlier run" if against is None else "has this run as that one"
            words = Words(
                "{name} {why}, so nothing was compared and no paired gate was judged.",
                name=show(self.name),
                why=why,
            )
            return None, [Worded(Code.NOTHING_TO_COMPARE, words)]
        places, asked = gate_places(request, paired=True), request.comparison_options()
        if metrics := request.metrics or _gated_scores(request, self.scores.result):
            asked["metrics"] = metrics
        entries = self._entry(place.version), Entry.load(self.name, against, self.context)
        with among_gates(places):
            comparison = compare_entries(*entries, asked, self.context)
        if not place.after_failure:
            return comparison, []
        held_to = show(against.version)
        message = (
            f"No earlier run passed its gates, so this one is held to the first, {held_to}."
            if against.passed is False
            else f"This run is held to {held_to}, as none since passed its gates."
        )
        return comparison, [Notice(code=Code.PREVIOUS_FAILED, message=message)]

    def _judge(self, place: _Place) -> dict[str, object]:
        """The fields of a `Run` that depend on what is asked of it."""
        (comparison, warnings), result = self._compare(place), self.scores.result
        verdicts = (result.passed, comparison and comparison.passed)
        return {
            "passed": False not in verdicts if self.request.gates else None,
            "result": result,
            "comparison": comparison,
            "warnings": warnings,
        }

    def _commit(self, make: Callable[["Connection"], Run], schema: type[Run]) -> Run:
        made: dict[str, Run] = {}

        def write(connection: "Connection") -> str:
            run = make(connection)
            if run.comparison is not None and not self.context.caller.may_read:
                run = run.model_copy(update={"comparison": without_rows(run.comparison)})
            made[document := run.model_dump_json()] = run
            return document

        document = self.context.commit(write)
        # Unless a repeat came first, the run itself: its warnings can be put in other terms.
        return made.get(document) or schema.model_validate_json(document)

    def store(self, place: _Place) -> Run:
        name, request, context = self.name, self.request, self.context
        judged, file = self._judge(place), self._file

        def insert(connection: "Connection") -> Run:
            now = _find_place(name, request, context, connection)
            # A comparison names both versions. Without one, any free number will do.
            if now.taken_by is not None or (request.against is not None and now != place):
                raise _OvertakenError
            header = {
                "evaluation": name,
                "version": now.version,
                "created_at": context.project.now(connection),
                "url": run_link(context.settings, name, now.version),
                "tags": request.tags or {},
                "test_set": self.test_set,
            }
            run = Run.model_validate(header | judged)
            summary = _summarise(run, self.scores)
            context.evaluations.insert(
                connection,
                name,
                run.version,
                file=file,
                test_set=run.test_set,
                passed=run.passed,
                summary=summary.model_dump_json(),
                options=self._options.decode(),
                answer=run.model_dump_json(),
            )
            _announce(run, summary, context, connection)
            return run

        return self._commit(insert, Run)

    def repeat(self, place: _Place) -> Run:
        """The stored answer. If other things are asked of the same rows, the answer to those."""
        context, stored = self.context, place.taken_by
        assert stored is not None
        if not self._has_rows_of(stored):
            cause = f"The run {show(stored.version)} is stored with other rows or predictions."
            remedy = "A version never changes: give this one another, or delete that run."
            raise ConflictError(Code.RUN_EXISTS, cause, remedy)
        with context.project.snapshot() as connection:
            if context.evaluations.find(connection, self.name, stored.version) != stored:
                raise _OvertakenError
            document = context.evaluations.answer(connection, self.name, stored)
        run = read_stored(Repeated, document, context)
        compared = {run.version, run.comparison and run.comparison.against}
        has_moved = place.against is not None and place.against.version not in compared
        if has_moved or orjson.loads(stored.options)["sent"] != orjson.loads(self._options)["sent"]:
            run = run.model_copy(update=self._judge(place))
            message = (
                "These rows were stored before, when other things were asked of them. This answer "
                "is to what was asked now, and the stored one is as it was."
            )
            run.warnings.append(Notice(code=Code.RUN_EXISTS, message=message))
        return self._commit(lambda _connection: run, Repeated)

    def _has_rows_of(self, stored: "RunRecord") -> bool:
        ours, theirs = orjson.loads(self._options), orjson.loads(stored.options)
        fields = ("confusion_matrix", "labels") if self.rows is None else _READING
        if stored.test_set != self.test_set or ours["threshold"] != theirs["threshold"]:
            return False
        if any(ours["sent"].get(field) != theirs["sent"].get(field) for field in fields):
            return False
        if self.rows is None:
            return True
        new, old = self._entry(stored.version), Entry.load(self.name, stored, self.context)
        return new.is_of_class(old.options["positive"]) and new.rows.equals(old.rows)


def _gated_scores(request: RunRequest, result: MetricsResponse) -> list[str]:
    """Those of the paired gates. For a class other than the positive one, the classes' mean."""
    positive, names = label_key(result.positive_label), []
    for gate in (gate for gate in request.gates or () if gate.margin is not None):
        is_own = gate.label is None or label_key(gate.label) == positive
        names.append(gate.metric if is_own else f"{gate.metric}_macro")
    return [name for name in dict.fromkeys(names) if name in result.scores][:_MOST_COMPARED]


def _summarise(run: Run, scores: Scores) -> RunSummary:
    result = run.result
    return RunSummary(
        **{field: getattr(run, field) for field in RunSummary.model_fields.keys() & dict(run)},
        against=run.comparison and run.comparison.against,
        n=result.n,
        positive_label=result.positive_label,
        scores=result.scores,
        intervals=scores.intervals,
    )


def _announce(run: Run, summary: RunSummary, context: Context, connection: "Connection") -> None:
    event = RunEvent(
        **summary.model_dump(include={"evaluation", "version", "n", "scores", "passed", "against"}),
        gates=[*unmet(run.result.gates), *unmet(run.comparison.gates if run.comparison else None)],
        url=run.url,
    )
    context.project.announce(connection, "run.created", event)
    if run.passed is False:
        context.project.announce(connection, "run.failed", event)
