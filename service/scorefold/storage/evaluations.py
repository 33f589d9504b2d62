"""Evaluations and their runs. A run's rows are a file, which counts once the database lists it."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import BinaryIO, NamedTuple

import sqlalchemy as sa

from scorefold.errors import NotFoundError
from scorefold.storage.columns import AnySelect
from scorefold.storage.loose_files import LooseFiles
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project
from scorefold.storage.schema import evaluations, leaderboards, runs
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import BASELINE, PREVIOUS

# Past so many digits it is a time or a hash, which the next number should not follow.
_NUMBER = re.compile(r"[1-9][0-9]{0,5}")
_MOST_LEADERBOARDS = 100


class RunRecord(NamedTuple):
    """`options` is the request as JSON, without its rows."""

    sequence: int
    version: str
    file: str | None
    test_set: str | None
    passed: bool | None
    options: str


class EvaluationRecord(NamedTuple):
    """`latest` is the newest run's summary, as JSON."""

    sequence: int
    name: str
    created_at: datetime
    baseline: str | None
    runs: int
    latest: str | None


class EvaluationStore:
    def __init__(self, project: Project, loose: LooseFiles, patience: float) -> None:
        """`open` waits out an outage for `patience` seconds."""
        self._project, self._loose, self._patience = project, loose, patience

    def _runs(self, name: object, *columns: object) -> AnySelect:
        columns = columns or [runs.c[field] for field in RunRecord._fields]  # type: ignore[assignment]
        return self._project.select(runs, *columns).where(runs.c.evaluation == name)

    def _of_latest(self, column: object) -> sa.ScalarSelect[object]:
        found = self._runs(evaluations.c.name, column).order_by(runs.c.sequence.desc())
        return found.limit(1).scalar_subquery()

    def _evaluations(self) -> AnySelect:
        own = (evaluations.c[field] for field in EvaluationRecord._fields[:4])
        count = self._runs(evaluations.c.name, sa.func.count()).scalar_subquery()
        return self._project.select(evaluations, *own, count, self._of_latest(runs.c.summary))

    def _own(self, connection: sa.Connection, name: str) -> sa.Row[tuple[object, ...]] | None:
        return connection.execute(self._project.select(evaluations).filter_by(name=name)).first()

    def _check_exists(self, connection: sa.Connection, name: str) -> None:
        if self._own(connection, name) is None:
            cause = f"There is no evaluation {show(name)}."
            remedy = Words("{list_evaluations} lists them.")
            raise NotFoundError(Code.EVALUATION_NOT_FOUND, cause, remedy)

    def get(self, name: str) -> EvaluationRecord:
        with self._project.snapshot() as connection:
            self._check_exists(connection, name)
            query = self._evaluations().where(evaluations.c.name == name)
            return EvaluationRecord(*connection.execute(query).one())

    def page(
        self, before: int | None, limit: int, *, only_failing: bool = False
    ) -> tuple[list[EvaluationRecord], int | None]:
        """A page of evaluations, newest first, and the `before` of any next page."""
        query = self._evaluations()
        if only_failing:
            query = query.where(self._of_latest(runs.c.passed).is_(False))
        with self._project.reading() as connection:
            rows, last = newest_first(connection, query, evaluations, before, limit)
        return [EvaluationRecord(*row) for row in rows], last

    def count_failing(self) -> int:
        query = self._project.select(evaluations, sa.func.count())
        with self._project.reading() as connection:
            return connection.scalar(query.where(self._of_latest(runs.c.passed).is_(False))) or 0

    def latest_summaries(self, limit: int) -> list[str]:
        """Of the project's newest runs, whatever their evaluation."""
        newest = self._project.select(runs, runs.c.sequence).order_by(runs.c.sequence.desc())
        # Apart, so that only the index is sorted.
        query = sa.select(runs.c.summary).where(runs.c.sequence.in_(newest.limit(limit)))
        with self._project.reading() as connection:
            return list(connection.scalars(query.order_by(runs.c.sequence.desc())))

    def summaries(self, name: str, before: int | None, limit: int) -> tuple[list[str], int | None]:
        """A page of its runs' summaries, newest first, and the `before` of any next page."""
        query = self._runs(name, runs.c.sequence, runs.c.summary)
        with self._project.reading() as connection:
            self._check_exists(connection, name)
            rows, last = newest_first(connection, query, runs, before, limit)
        return [row.summary for row in rows], last

    def records(self, name: str) -> list[RunRecord]:
        """All its runs, newest first."""
        with self._project.reading() as connection:
            self._check_exists(connection, name)
            rows = connection.execute(self._runs(name).order_by(runs.c.sequence.desc()))
            return [RunRecord(*row) for row in rows]

    def find(self, connection: sa.Connection, name: str, version: str) -> RunRecord | None:
        row = connection.execute(self._runs(name).where(runs.c.version == version)).first()
        return None if row is None else RunRecord(*row)

    def _earlier(self, name: str, before: int | None) -> AnySelect:
        every = self._runs(name)
        return every if before is None else every.where(runs.c.sequence < before)

    def newest(self, connection: sa.Connection, name: str, before: int | None) -> RunRecord | None:
        query = self._earlier(name, before).order_by(runs.c.sequence.desc()).limit(1)
        row = connection.execute(query).first()
        return None if row is None else RunRecord(*row)

    def _previous(
        self, connection: sa.Connection, name: str, before: int | None
    ) -> RunRecord | None:
        """The newest that failed no gate, or else the first: a regression must not pass by being
        sent twice, and so held to itself."""
        earlier = self._earlier(name, before)
        sound = earlier.where(runs.c.passed.is_not(False)).order_by(runs.c.sequence.desc())
        row = connection.execute(sound.limit(1)).first()
        row = row or connection.execute(earlier.order_by(runs.c.sequence).limit(1)).first()
        return None if row is None else RunRecord(*row)

    def resolve(
        self, connection: sa.Connection, name: str, ref: str, before: int | None = None
    ) -> RunRecord:
        """The run that `ref` stands for. `previous` looks back from the sequence `before`."""
        self._check_exists(connection, name)
        remedy = Words("{list_runs} lists them.")
        if ref == PREVIOUS:
            found, lack = self._previous(connection, name, before), "no earlier run"
        elif ref == BASELINE:
            query = self._project.select(evaluations, evaluations.c.baseline).filter_by(name=name)
            found, lack = self.find(connection, name, connection.scalar(query) or ""), "no baseline"
            remedy = Words("Choose one with {set_baseline}.")
        else:
            found, lack = self.find(connection, name, ref), f"no run {show(ref)}"
        if found is None:
            raise NotFoundError(Code.RUN_NOT_FOUND, f"{show(name)} has {lack}.", remedy)
        return found

    def answer(self, connection: sa.Connection, name: str, run: RunRecord) -> str:
        query = self._runs(name, runs.c.answer).where(runs.c.sequence == run.sequence)
        return str(connection.scalar(query))

    def next_version(self, connection: sa.Connection, name: str) -> str:
        query = self._project.select(evaluations, evaluations.c.last_number).filter_by(name=name)
        number = (connection.scalar(query) or 0) + 1
        while self.find(connection, name, str(number)) is not None:
            number += 1
        return str(number)

    def insert(self, connection: sa.Connection, name: str, version: str, **values: object) -> None:
        """Lists a run, whose `file` has been announced and written."""
        project = self._project
        if self._own(connection, name) is None:
            new = {"name": name, "created_at": project.now(connection), "last_number": 0}
            connection.execute(project.insert(evaluations, **new))
        if _NUMBER.fullmatch(version):
            behind = project.update(evaluations).where(evaluations.c.last_number < int(version))
            connection.execute(behind.filter_by(name=name).values(last_number=int(version)))
        if values["file"] is not None:
            self._loose.check_wanted(connection, str(values["file"]))
        connection.execute(project.insert(runs, evaluation=name, version=version, **values))
        self._changed(connection, name, "create_run", f"{name}:{version}")

    def _changed(self, connection: sa.Connection, name: str, action: str, target: str) -> None:
        connection.execute(self._project.delete(leaderboards).filter_by(evaluation=name))
        self._project.record(connection, action, target)

    def open(self, name: str, run: RunRecord) -> BinaryIO:
        """The run's file, which stays readable whatever becomes of the run."""

        def check_listed() -> None:
            with self._project.reading() as connection:
                self.resolve(connection, name, run.version)

        assert run.file is not None
        return self._loose.open(run.file, f"run {name}:{run.version}", check_listed, self._patience)

    def set_baseline(self, name: str, version: str) -> None:
        with self._project.writing() as connection:
            self.resolve(connection, name, version)
            own = self._project.update(evaluations).filter_by(name=name)
            connection.execute(own.values(baseline=version))
            self._project.record(connection, "set_baseline", f"{name}:{version}")

    def _give_up(self, connection: sa.Connection, files: Sequence[str | None]) -> list[str]:
        for file in (unwanted := list(filter(None, files))):
            self._loose.give_up(connection, file)
        return unwanted

    def delete_run(self, name: str, version: str) -> None:
        with self._project.writing() as connection:
            run = self.resolve(connection, name, version)
            connection.execute(self._project.delete(runs).filter_by(sequence=run.sequence))
            own = self._project.update(evaluations).filter_by(name=name, baseline=run.version)
            connection.execute(own.values(baseline=None))
            self._changed(connection, name, "delete_run", f"{name}:{run.version}")
            unwanted = self._give_up(connection, [run.file])
        self._loose.discard(unwanted)

    def delete(self, name: str) -> None:
        with self._project.writing() as connection:
            self._check_exists(connection, name)
            files = connection.scalars(self._runs(name, runs.c.file)).all()
            connection.execute(self._project.delete(evaluations).filter_by(name=name))
            self._project.record(connection, "delete_evaluation", name)
            unwanted = self._give_up(connection, files)
        self._loose.discard(unwanted)

    def cached(self, name: str, stamp: str) -> str | None:
        query = self._project.select(leaderboards, leaderboards.c.document)
        with self._project.reading() as connection:
            found: str | None = connection.scalar(query.filter_by(evaluation=name, stamp=stamp))
        return found

    def cache(self, name: str, stamp: str, document: str) -> None:
        project = self._project
        with project.writing() as connection:
            if self._own(connection, name) is None:
                return
            count = project.select(leaderboards, sa.func.count()).filter_by(evaluation=name)
            stale = project.delete(leaderboards).filter_by(evaluation=name)
            is_full = (connection.scalar(count) or 0) >= _MOST_LEADERBOARDS
            connection.execute(stale if is_full else stale.filter_by(stamp=stamp))
            entry = {"evaluation": name, "stamp": stamp, "document": document}
            connection.execute(project.insert(leaderboards, **entry))
