"""One of a server's evaluations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar, Unpack

from scorefold import operations
from scorefold.api.docstrings import documented
from scorefold.api.errors import as_value_errors
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import as_names, options_of
from scorefold.api.scoring import keywords_of
from scorefold.api.types import Column, Confidence, Data, PairedGate, Table
from scorefold.client.calling import run
from scorefold.client.connection import Connection, path_of
from scorefold.client.options import PageOptions, RunOptions
from scorefold.notices import settle
from scorefold.results import LeaderboardResult, RunComparisonResult, RunResult, warn_of
from scorefold_schemas.evaluations import (
    BaselineRequest,
    Evaluation,
    LeaderboardQuery,
    RunCompareRequest,
    RunHeader,
    RunPage,
    RunQuery,
    RunRequest,
    RunSummary,
)

Linked = TypeVar("Linked", bound=RunHeader | Evaluation)
_VERSION = "A run, or its version."


def linked(connection: Connection, answer: Linked) -> Linked:
    """With its page's address in full."""
    answer.url = connection.link(answer.url)
    if isinstance(answer, Evaluation) and answer.latest is not None:
        linked(connection, answer.latest)
    return answer


def _version_of(run: RunHeader | str | int) -> str:
    return run.version if isinstance(run, RunHeader) else str(run)


class EvaluationClient:
    """One of a server's evaluations, as `client.evaluation(name)`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._path = connection, path_of("evaluations", name)

    @documented(
        RunRequest, gates="Gates as in `metrics`; or with `margin`, paired with the run `against`."
    )
    def add(
        self,
        y_true: Column | None = None,
        y_pred: Column | None = None,
        *,
        y_score: Column | None = None,
        y_proba: Table | None = None,
        data: Data | None = None,
        version: str | int | None = None,
        against: RunHeader | str | int | None = None,
        **options: Unpack[RunOptions],
    ) -> RunResult:
        """Score predictions as `metrics` does, and store them as a run.

        Examples
        --------
        >>> churn, truth = client.evaluation("churn"), [0, 1, 1, 0] * 25
        >>> churn.add(truth, [0, 0, 1, 1] * 25, ids=range(100), version="v1").version
        'v1'
        >>> gates = ["f1 no worse by 0.01"]
        >>> better = [0, 1, 1, 1] * 25
        >>> run = churn.add(truth, better, ids=range(100), version="v2", against="v1", gates=gates)
        >>> run.raise_for_gates().comparison.changes.fixed
        25
        """
        keywords = keywords_of(locals())
        keywords["against"] = None if against is None else _version_of(against)
        progress, job = keywords.pop("progress", None), keywords.pop("job", None)
        with as_value_errors():
            call = Call(RunRequest, keywords)
            settle(call.warnings, call.options.get("as_is"))
            call.options["job"], path = job, f"{self._path}/runs"
            added = run(self._connection, operations.ADD_RUN, RunResult, call, progress, path)
        return warn_of(linked(self._connection, added), call.warnings)

    def get(self) -> Evaluation:
        """Fetch the evaluation's baseline, its newest run, and how many it has.

        Examples
        --------
        >>> churn.get().runs
        2
        """
        return linked(self._connection, self._connection.ask(Evaluation, "GET", self._path))

    @documented(RunQuery)
    def runs(self, **query: Unpack[PageOptions]) -> list[RunSummary]:
        """List the runs with their scores and intervals, newest first.

        Examples
        --------
        >>> [(each.version, each.scores["accuracy"]) for each in churn.runs()]
        [('v2', 0.75), ('v1', 0.5)]
        """
        found = self._connection.pages(RunPage, f"{self._path}/runs", query)
        return [linked(self._connection, each) for each in found]

    @documented(version=f"{_VERSION} `baseline` stands for the baseline.")
    def run(self, version: RunHeader | str | int) -> RunResult:
        """Fetch the answer that a run was given when it was stored.

        Examples
        --------
        >>> churn.run("v2").passed
        True
        """
        path = self._path + path_of("runs", _version_of(version))
        return linked(self._connection, self._connection.ask(RunResult, "GET", path))

    @documented(LeaderboardQuery)
    def leaderboard(
        self, metric: str | None = None, *, test_set: str | None = None, limit: int | None = None
    ) -> LeaderboardResult:
        """Rank the runs of one test set, and tell which of them are tied with the best.

        Examples
        --------
        >>> [(each.version, each.tied_with_best) for each in churn.leaderboard("f1").items]
        [('v2', True), ('v1', False)]
        """
        query = {"metric": metric, "test_set": test_set, "limit": limit}
        path = f"{self._path}/leaderboard"
        return warn_of(self._connection.ask(LeaderboardResult, "GET", path, query=query))

    @documented(RunCompareRequest)
    def compare(
        self,
        candidate: RunHeader | str | int,
        against: RunHeader | str | int = "previous",
        *,
        metrics: Sequence[str] | None = None,
        gates: Sequence[PairedGate | str] | None = None,
        changed_rows: int | None = None,
        confidence: float | Confidence | None = None,
    ) -> RunComparisonResult:
        """Compare two stored runs on the rows that they share.

        Examples
        --------
        >>> churn.compare("v1", "v2").changes.broken
        25
        """
        body = {"candidate": _version_of(candidate), "against": _version_of(against)}
        options: dict[str, Any] = {
            "metrics": metrics and as_names(metrics),
            "confidence": confidence,
        }
        options |= {"gates": gates, "changed_rows": changed_rows}
        path = f"{self._path}/compare"
        with as_value_errors():
            asked = options_of(RunCompareRequest, body | options)
        return warn_of(self._connection.ask(RunComparisonResult, "POST", path, body=asked))

    @documented(BaselineRequest)
    def set_baseline(self, version: RunHeader | str | int) -> Evaluation:
        """Choose the run that `baseline` stands for.

        Examples
        --------
        >>> churn.set_baseline("v2").baseline
        'v2'
        """
        path, body = f"{self._path}/baseline", {"version": _version_of(version)}
        return linked(self._connection, self._connection.ask(Evaluation, "PUT", path, body=body))

    @documented(version=_VERSION)
    def delete_run(self, version: RunHeader | str | int) -> None:
        """Delete one run and its rows.

        Examples
        --------
        >>> churn.delete_run("v1")
        """
        self._connection.read("DELETE", self._path + path_of("runs", _version_of(version)))

    def delete(self) -> None:
        """Delete the evaluation, with all its runs and their rows.

        Examples
        --------
        >>> churn.delete()
        """
        self._connection.read("DELETE", self._path)
