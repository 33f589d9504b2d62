"""Commands that need more of the system than Windows has."""

from importlib.util import find_spec

from scorefold.errors import InvalidInputError
from scorefold_schemas.codes import Code


def require_posix(command: str) -> None:
    if find_spec("fcntl") is None:
        cause = f"`scorefold {command}` needs POSIX locks and signals, which Windows lacks."
        raise InvalidInputError(Code.INVALID_SETTING, cause, "Run it in a container, or in WSL.")
