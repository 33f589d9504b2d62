from fastapi import APIRouter

from api_schemas.operations import Status
from service.routes.endpoint import AppContext

router = APIRouter(tags=["operations"])


@router.get("/health")
async def health() -> Status:
    """The process is alive."""
    return Status(status="ok")


@router.get("/ready")
def ready(context: AppContext) -> Status:
    """The model store answers; 503 if it does not."""
    context.models.check()
    return Status(status="ok")
