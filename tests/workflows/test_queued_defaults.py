"""A queued job keeps the estimator defaults of the release that accepted it."""

import json
from contextlib import closing

import pytest

from scorefold.context import Context
from scorefold.jobs.work import run_job
from scorefold.settings import Settings
from scorefold.storage.leases import Leases
from scorefold.workflows.jobs import get_result, queueing, read_request, submit
from scorefold_schemas.cv import CvCompareRequest, CvRequest
from scorefold_schemas.models import TrainRequest
from tests.contract.samples import TINY

MEANT = [
    ({}, {"variant": "paper"}),
    ({"algorithm": "da_wnb", "calibrate": True}, {"variant": "paper"}),
    ({"algorithm": "ga2m"}, {"priors": "uniform"}),
    ({"algorithm": "auto"}, {"priors": "uniform"}),
    ({"algorithm": "learned_wnb", "priors": "empirical"}, {}),
    ({"algorithm": "learned_wnb", "search": {"priors": ["uniform"]}}, {}),
    ({"algorithm": "nb"}, {}),
]


@pytest.mark.parametrize("schema", [CvRequest, TrainRequest])
@pytest.mark.parametrize(("given", "named"), MEANT)
def test_a_job_of_the_first_release_names_its_defaults(schema, given, named):
    stored = {**TINY, "estimator": given or None}
    assert read_request(schema, stored).estimator.model_dump() == given | named
    assert read_request(schema, stored | {"estimator_defaults": 2}) == schema(**stored)


def test_so_does_each_estimator_of_a_comparison():
    request = read_request(CvCompareRequest, {**TINY, "estimators": [given for given, _ in MEANT]})
    assert [each.model_dump() for each in request.estimators] == [a | b for a, b in MEANT]


def test_a_job_runs_with_the_defaults_that_it_was_queued_under(tmp_path):
    with closing(Context(Settings(data_dir=tmp_path))) as context:
        old = json.loads(context.commit(queueing("models", json.dumps(TINY), context)))["id"]
        new = submit("models", TrainRequest(**TINY), context).id
        for lease in iter(Leases(context.database, context.settings).claim, None):
            run_job(lease, context)
        models = [json.loads(get_result(job, context)) for job in (old, new)]
    assert [model["estimator"]["variant"] for model in models] == ["paper", "binned"]
