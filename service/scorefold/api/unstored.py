"""The context of work in a caller's own process."""

from typing import NoReturn

from scorefold.api.errors import RefusedError
from scorefold.context import Context, Progress
from scorefold.limits import NoLimits
from scorefold.settings import Settings
from scorefold_schemas.codes import Code

# Built without reading SCOREFOLD_*, which describe a server.
_SETTINGS = Settings.model_construct()


class Unstored(Context):
    def __init__(self, progress: Progress | None = None) -> None:
        super().__init__(_SETTINGS, progress)
        self.limits = NoLimits(())

    @property
    def database(self) -> NoReturn:
        message = "Stored models and datasets are a server's. Call this on a `scorefold.Client`."
        raise RefusedError(message, Code.NEEDS_A_SERVER)
