"""Datasets and jobs that a release stored survive an upgrade. Never regenerate the fixtures."""

import json
from contextlib import closing
from datetime import datetime

import pytest

from scorefold.context import Context
from scorefold.errors import ConflictError
from scorefold.jobs.work import run_job
from scorefold.settings import Settings
from scorefold.storage.leases import Leases
from scorefold.workflows import jobs
from scorefold.workflows.datasets import catalogue as datasets
from scorefold.workflows.models import registry
from tests.server import ROOT
from tests.storage.released import WAYS, settings_for
from tests.storage.test_releases import assert_holds

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted({"0.1.0-jobs", *(folder.name for folder in FIXTURES.glob("*-jobs"))})


@pytest.fixture(params=RELEASES)
def release(request):
    return FIXTURES / request.param


@pytest.fixture
def recorded(release):
    return json.loads((release / "recorded.json").read_text())


@pytest.fixture(params=WAYS)
def upgraded(release, recorded, tmp_path, request):
    """A copy of the release's data folder, opened before its finished jobs expire."""
    settings = settings_for(request.param, release / "data", tmp_path, request)
    with closing(Context(Settings(**settings))) as context:
        then = datetime.fromisoformat(recorded["jobs"][-1]["created_at"])
        context.database.now = lambda _connection: then
        yield context


def test_its_dataset_and_jobs_read_as_they_did(upgraded, recorded):
    dataset = datasets.get_dataset(recorded["dataset"]["id"], upgraded)
    assert_holds(dataset.model_dump(mode="json"), recorded["dataset"])
    found = [jobs.get_job(job["id"], upgraded) for job in recorded["jobs"]]
    assert_holds([job.model_dump(mode="json") for job in found], recorded["jobs"])
    assert [job.status for job in found] == ["succeeded", "failed", "queued", "queued"]

    assert jobs.get_result(found[0].id, upgraded) == recorded["result"]
    model = registry.get_model("from-a-job", upgraded)
    assert_holds(model.model_dump(mode="json"), json.loads(recorded["result"]))
    with pytest.raises(ConflictError, match="absent"):
        jobs.get_result(found[1].id, upgraded)


def test_its_queued_jobs_run(upgraded, recorded):
    for lease in iter(Leases(upgraded.database, upgraded.settings).claim, None):
        run_job(lease, upgraded)
    scored, trained = (
        json.loads(jobs.get_result(job["id"], upgraded)) for job in recorded["jobs"][2:]
    )
    assert scored["scores"]["accuracy"] == 3 / 4
    # The same request as the finished job's, so the dataset's rows are read as they were.
    first = json.loads(recorded["result"])
    assert_holds(trained, {"version": 2, **{k: first[k] for k in ("n", "labels", "features")}})
