"""One attempt at a job, in the worker process."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from time import monotonic, sleep
from typing import Any

import orjson

from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.jobs.cluster import run_on_cluster
from scorefold.jobs.cluster_parts import Cluster
from scorefold.limits import JobLimits
from scorefold.operations import JOBS
from scorefold.storage.database import Write
from scorefold.storage.jobs import UPKEEP
from scorefold.storage.leases import Lease, Leases
from scorefold.workflows.jobs import read_request
from scorefold.workflows.monitors.upkeep import TURN_SECONDS, keep_up

_RETRY_SECONDS = 0.5


class LeaseLostError(Exception):
    """The job was cancelled, or has gone to another holder."""


def run_job(lease: Lease, context: Context) -> None:
    settings = context.settings
    leases, cluster = Leases(context.database, settings), ExitStack()
    if (request := leases.request(lease)) is None:
        return

    def commit(write: Write) -> str:
        cluster.close()
        # Hours of work should outlast a restart of the database.
        deadline = monotonic() + settings.job_lease_seconds
        while True:
            try:
                if (result := leases.succeed(lease, write)) is None:
                    raise LeaseLostError
                return result
            except UnavailableError:
                if monotonic() > deadline:
                    raise
                sleep(_RETRY_SECONDS)

    context = context.but(caller=lease.caller, limits=JobLimits(settings), commit=commit)
    context.patience_seconds = settings.job_lease_seconds
    context.by_parts = True
    if settings.dask_scheduler is not None:
        context.mapper = partial(Cluster, settings.dask_scheduler)
        context.run_tasks = partial(run_on_cluster, settings.dask_scheduler, cluster)
    with cluster, suppress(LeaseLostError):
        _work(lease.kind, orjson.loads(request), context)


def _work(kind: str, request: dict[str, Any], context: Context) -> None:
    if kind in UPKEEP:
        caller = replace(context.caller, project=request["project"])
        keep_up(request["name"], context.but(caller=caller), request.get("n"), TURN_SECONDS)
        return
    operation = JOBS[kind]
    answer = operation(read_request(operation.request, request), context)
    if not operation.access.stores:
        result = answer.model_dump_json()
        context.commit(lambda _connection: result)
