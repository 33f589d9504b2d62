from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from scorefold.errors import UnavailableError
from scorefold.telemetry import exposition
from scorefold.web.endpoint import AppContext
from scorefold.web.route import Route
from scorefold.workflows.audit import list_entries
from scorefold.workflows.monitors.registry import stored_states
from scorefold_schemas.audit import AuditPage, AuditQuery
from scorefold_schemas.operations import Status

router = APIRouter(tags=["operations"], route_class=Route)


@router.get("/health")
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok")


@router.get("/ready")
def ready(request: Request, context: AppContext) -> Status:
    """The store answers; 503 if it does not."""
    try:
        context.models.check()
    except UnavailableError as error:
        # Anyone may ask here, and the cause can name the database's host and user.
        if request.app.state.keys.are_required:
            remedy = "With a key, GET /models gives the cause."
            raise UnavailableError(error.code, "The store does not answer.", remedy) from None
        raise
    return Status(status="ok")


@router.get("/audit")
def list_audit_entries(query: Annotated[AuditQuery, Query()], context: AppContext) -> AuditPage:
    """The writes of the key's project, newest first: who, what and when."""
    return list_entries(query, context)


@router.get("/telemetry", response_class=PlainTextResponse)
def telemetry(context: AppContext) -> Response:
    """Requests, workers and the key's project's jobs and monitors, in Prometheus' text format."""
    try:
        figures = exposition(context.jobs.counts(), stored_states(context), store_up=True)
    except UnavailableError:
        # The other figures matter most when the store is down.
        figures = exposition({}, {}, store_up=False)
    return Response(figures, media_type="text/plain; version=0.0.4")
