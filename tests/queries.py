"""An operation on a file, with the options of its query, and without a server."""

from scorefold.flat.options import unflatten
from scorefold.sources import Files
from scorefold_schemas.files import ReadOptions


def ask_file(operation, path, context, **query):
    options = ReadOptions(**{name: query.pop(name, None) for name in ReadOptions.model_fields})
    request, roles = unflatten(operation.request, query)
    return operation(request, context, Files(path, options, roles=roles, labels_are_text=True))
