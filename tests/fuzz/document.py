"""The served document, made as strict as this release is."""

import schemathesis

# What `default` may stand for, given a key, a loopback host and one request at a time.
REFUSALS = ("400", "404", "405", "409", "413", "415", "422")
_FIRST = ("POST /models", "POST /models/import", "POST /monitors/{name}/predictions")


def _close_choices(value):
    if isinstance(value, dict):
        if "x-extensible-enum" in value:
            value["enum"] = value.pop("x-extensible-enum")
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            _close_choices(child)


def tighten(document):
    """Left open, it gives requests with unknown fields and choices, and allows any status."""
    _close_choices(document)
    for schema in document["components"]["schemas"].values():
        schema.setdefault("additionalProperties", False)
    for methods in document["paths"].values():
        for operation in methods.values():
            responses = operation["responses"]
            if other := responses.pop("default", None):
                operation["responses"] = dict.fromkeys(REFUSALS, other) | responses
            # The session sends the key.
            operation.pop("security", None)
    return document


def load_operations(server):
    """Models are stored first, for later operations to use, and deleting comes last."""
    document = tighten(server.client.get("/openapi.json").json())
    config = schemathesis.Config.from_dict({"base-url": server.url})
    schema = schemathesis.openapi.from_dict(document, config=config)
    found = [
        schema[path][method] for path, methods in document["paths"].items() for method in methods
    ]
    return sorted(found, key=lambda o: (o.label not in _FIRST, o.method.upper() == "DELETE"))
