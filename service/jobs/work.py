"""One attempt at a job, in the worker process."""

from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from time import monotonic, sleep
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection

from api_schemas.cv import CvCompareRequest, CvRequest
from api_schemas.metrics import MetricsRequest
from api_schemas.models import TrainRequest
from service.context import Context
from service.errors import UnavailableError
from service.jobs.cluster import Cluster
from service.limits import JobLimits
from service.storage.leases import Lease, Leases
from service.workflows.experiments import cv
from service.workflows.models import registry, training
from service.workflows.scoring import metrics

# Stores what the job made, if anything, and returns its result.
Write = Callable[[Connection], str]

_RETRY_SECONDS = 0.5


def _answering(workflow: Callable[[Any, Context], BaseModel]) -> Callable[[Any, Context], Write]:
    def run(request: BaseModel, context: Context) -> Write:
        result = workflow(request, context).model_dump_json()
        return lambda _connection: result

    return run


def _train(request: TrainRequest, context: Context) -> Write:
    return registry.writer(request, *training.fit_model(request, context))


_KINDS: dict[str, tuple[type[BaseModel], Callable[[Any, Context], Write]]] = {
    "cv": (CvRequest, _answering(cv.cross_validate)),
    "cv/compare": (CvCompareRequest, _answering(cv.compare_estimators)),
    "metrics": (MetricsRequest, _answering(metrics.score_predictions)),
    "models": (TrainRequest, _train),
}


def run_job(lease: Lease, context: Context) -> None:
    settings = context.settings
    leases = Leases(context.database, settings)
    if (request := leases.request(lease)) is None:
        return None
    schema, run = _KINDS[lease.kind]
    with ExitStack() as stack:
        context = copy(context)
        context.limits = JobLimits(settings)
        if settings.dask_scheduler is not None:
            context.run_tasks = Cluster(settings.dask_scheduler, stack).run_tasks
        write = run(schema.model_validate(orjson.loads(request)), context)

    # Hours of work should outlast a restart of the database.
    deadline = monotonic() + settings.job_lease_seconds
    while True:
        try:
            return leases.succeed(lease, write)
        except UnavailableError:
            if monotonic() > deadline:
                raise
            sleep(_RETRY_SECONDS)
