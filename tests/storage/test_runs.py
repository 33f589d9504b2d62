"""Runs on both databases: races, crashes, the audit, and what was released."""

import json
from contextlib import closing
from unittest.mock import patch

import pytest

from scorefold.callers import Caller
from scorefold.context import Context
from scorefold.errors import NotFoundError
from scorefold.settings import Settings
from scorefold.storage.schema import leaderboards, loose_files
from scorefold.storage.schema import runs as runs_table
from scorefold.workflows.evaluations import registry
from scorefold_schemas.evaluations import EvaluationQuery
from tests.evaluations.samples import Runs, failing, version
from tests.fixtures.record_runs import facts, sendings
from tests.server import ROOT
from tests.storage.released import WAYS, settings_for
from tests.storage.stores import count_rows
from tests.storage.test_loose_files import LONG_ENOUGH, after_sweep, dying


def overtaken(runs, rival):
    """The same runs, but `rival` is added just before their first commit."""
    waiting = [rival]

    def commit(write):
        while waiting:
            runs.add(waiting.pop())
        return runs.context.commit(write)

    return Runs(runs.context.but(commit=commit), runs.name)


def test_a_run_that_is_overtaken_takes_the_next_place(context):
    runs = Runs(context, "race")
    runs.add(version())
    run = overtaken(runs, version(2)).add(version(3), against="previous")
    assert (run.version, run.comparison.candidate, run.comparison.against) == ("3", "3", "2")
    assert overtaken(runs, version(2)).add(version(3)).version == "5"
    twin = version(version="twin")
    assert overtaken(runs, twin).add(twin).version == "twin"
    assert len(context.files.names()) == context.evaluations.get("race").runs == 6


def test_a_kill_leaves_the_files_of_listed_runs_alone(context, clock):
    runs = Runs(context, "killed")
    with dying():
        runs.add(version())
        runs.add(version())
        with patch.object(context, "commit", side_effect=OSError), pytest.raises(OSError):
            runs.add(version())
        context.evaluations.delete_run("killed", "1")
    clock.advance(LONG_ENOUGH)
    [kept] = context.evaluations.records("killed")
    assert after_sweep(context) == [f"{kept.file}.parquet"]
    assert count_rows(context.database, loose_files) == 0


def test_a_project_has_its_own_evaluations_and_audit(context):
    red, blue = (Runs(context.but(caller=Caller("ci", name)), "churn") for name in ("red", "blue"))
    red.add(version(), version="v1")
    red.add(version(2), version="v2", gates=[{"metric": "f1", "min": 1.0}])
    assert blue.add(version(), against="previous").comparison is None
    with pytest.raises(NotFoundError):
        blue.compare("1", "v1")
    [seen] = registry.list_evaluations(EvaluationQuery(), blue.context).items
    assert (seen.runs, seen.latest.version) == (1, "1")
    assert [failing(each) for each in (red, blue)] == [["churn"], []]
    assert [len(each.board().items) for each in (red, blue)] == [2, 1]
    store = red.context.evaluations
    store.set_baseline("churn", "v1")
    store.delete_run("churn", "v2")
    store.delete("churn")
    assert [(each.action, each.target) for each in red.context.project.records(None, 9)[0]] == [
        ("delete_evaluation", "churn"),
        ("delete_run", "churn:v2"),
        ("set_baseline", "churn:v1"),
        ("create_run", "churn:v2"),
        ("create_run", "churn:v1"),
    ]
    left = [count_rows(context.database, table) for table in (runs_table, leaderboards)]
    assert [*left, len(context.files.names())] == [1, 1, 1]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("release", ["r0009-runs", "r0010-runs"])
def test_released_runs_open_whole(release, way, tmp_path, request):
    """Never regenerate the fixtures."""
    folder = ROOT / "tests" / "fixtures" / release
    recorded = json.loads((folder / "recorded.json").read_text())
    settings = Settings(**settings_for(way, folder / "data", tmp_path, request))
    with closing(Context(settings)) as context:
        assert facts(context) == recorded
        for name, body in sendings():
            assert Runs(context, name).add(body).test_set == recorded[name][body["version"]][0]
        assert facts(context) == recorded
