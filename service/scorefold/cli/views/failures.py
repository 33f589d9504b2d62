"""A failure as one line, which names options where the service names a request's fields."""

from typer import TyperException

from scorefold.errors import ScorefoldError, field_error
from scorefold.flat.terms import CommandTerms


def describe_failure(error: Exception) -> str | None:
    """None for an error that the user did not cause."""
    # Imported here so that --help answers at once.
    from pydantic import ValidationError

    from scorefold.api.errors import RefusedError, ServiceError

    match error:
        case ScorefoldError():
            return error.worded(CommandTerms())
        case RefusedError(status=401):
            return f"{error} The command takes its key from SCOREFOLD_KEY."
        case RefusedError() | ServiceError():
            return str(error)
        case ValidationError():
            return field_error(error.errors()[0]).worded(CommandTerms())
        case TyperException():
            return f"{error.format_message().removesuffix('.')}. See --help."
        case OSError():
            reason = error.strerror or error
            return f"{error.filename}: {reason}." if error.filename else f"{reason}."
        case UnicodeEncodeError():
            return "An argument holds bytes that are not text."
        case MemoryError():
            return "Out of memory."
    return None
