"""One of a server's monitors."""

from os import PathLike
from pathlib import Path
from typing import Any

from scorefold.api.inputs.arrays import plain
from scorefold.api.scoring import Column, Labels, Table, keywords_of
from scorefold.client.calling import post_rows
from scorefold.client.connection import Connection, path_of
from scorefold.client.jobs import Jobs
from scorefold.results import warn_of
from scorefold_schemas.jobs import Job
from scorefold_schemas.monitor_batches import Appended, PredictionBatch, TruthBatch
from scorefold_schemas.monitor_results import Alerts, Window, WindowPage
from scorefold_schemas.monitors import Monitor


class MonitorClient:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._path = connection, path_of("monitors", name)

    def define(self, labels: Labels, **options: Any) -> Monitor:
        """Create the monitor, or replace its definition, as `PUT /monitors/{name}` does."""
        body = plain(keywords_of(locals()))
        return warn_of(self._connection.ask(Monitor, "PUT", self._path, body=body))

    def get(self) -> Monitor:
        return self._connection.ask(Monitor, "GET", self._path)

    def predictions(
        self,
        ids: Column,
        *,
        y_pred: Column = None,
        y_score: Column = None,
        y_proba: Table = None,
        data: Table = None,
        times: Column = None,
        slices: Table = None,
        records: Table = None,
        model_version: str | None = None,
        **options: Any,
    ) -> Appended:
        """Add predictions, or correct those with the same id, version and time."""
        keywords = keywords_of(locals())
        path = f"{self._path}/predictions"
        return post_rows(self._connection, path, PredictionBatch, Appended, keywords)

    def truth(
        self,
        ids: Column,
        y_true: Column,
        *,
        data: Table = None,
        times: Column = None,
        **options: Any,
    ) -> Appended:
        """Add or correct the truth of each id's latest prediction, or of the one at its `times`.

        A missing value withdraws it.
        """
        keywords = keywords_of(locals())
        return post_rows(self._connection, f"{self._path}/truth", TruthBatch, Appended, keywords)

    def erase(self, ids: Column) -> Appended:
        """Remove these ids' rows and truth, and wait until they are gone."""
        job = self._connection.ask(Job, "POST", f"{self._path}/erase", body={"ids": plain(ids)})
        jobs = Jobs(self._connection)
        # Not `finish`: an interrupt should not call off an erasure.
        return Appended.model_validate(jobs.result(job.id))

    def windows(self, **query: Any) -> list[Window]:
        """Oldest first. `start`, `end`, `slice` and `limit` narrow it."""
        return self._connection.pages(WindowPage, f"{self._path}/windows", query)

    def alerts(self, **period: Any) -> Alerts:
        return self._connection.ask(Alerts, "GET", f"{self._path}/alerts", query=period)

    def to_html(self, path: str | PathLike[str] | None = None, **period: Any) -> str:
        """The report as a self-contained page, which is also written to any `path`."""
        page = self._connection.read("GET", f"{self._path}/report", query=period)
        if path is not None:
            Path(path).write_bytes(page)
        return page.decode()

    def delete(self) -> None:
        self._connection.read("DELETE", self._path)
