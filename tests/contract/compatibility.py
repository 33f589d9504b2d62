"""The changes between two OpenAPI documents that would break a caller of the older one."""

import math

from tests.contract.test_openapi import not_null, operations

_NOTES = {"title", "description", "example", "examples", "deprecated"}
_SHAPE = {"$ref", "type", "format", "items", "properties", "required", "additionalProperties"}
_CHOICES = {"enum", "x-extensible-enum"}
# The inclusive keyword, the exclusive one, and the sign that makes a tighter bound a greater one.
_BOUNDS = [
    ("minimum", "exclusiveMinimum", 1),
    ("maximum", "exclusiveMaximum", -1),
    *((f"min{size}", None, 1) for size in ("Length", "Items", "Properties")),
    *((f"max{size}", None, -1) for size in ("Length", "Items", "Properties")),
]
_UNDERSTOOD = _NOTES | _SHAPE | _CHOICES | {key for bound in _BOUNDS for key in bound[:2]}


def breaking_changes(released, current):
    """Lines such as `Job.status: became optional`."""
    comparison = _Comparison(released, current)
    now = {(method, path): operation for method, path, operation in operations(current)}
    found = set()
    for method, path, old in operations(released):
        route, new = f"{method} {path}", now.get((method, path))
        found.update(comparison.operation(route, old, new) if new else [f"{route}: removed"])
    return sorted(found)


class _Comparison:
    """`sent` is true within a request, which may only widen, and false within an answer."""

    def __init__(self, released, current):
        self.released, self.current = released, current
        self.compared = set()

    def operation(self, route, old, new):
        for key in ("operationId", "tags"):
            if old.get(key) != new.get(key):
                yield f"{route}: {key} changed"
        if new.get("security") and new["security"] != old.get("security"):
            yield f"{route}: needs another key"
        yield from self.fields(route, _parameters(old), _parameters(new), sent=True)
        was, now = old.get("requestBody", {}), new.get("requestBody", {})
        if now.get("required") and not was.get("required"):
            yield f"{route} body: became required"
        yield from self.parts(f"{route} body", was, now, sent=True)
        for status, was in old["responses"].items():
            fallback = None if status[0] == "2" else new["responses"].get("default")
            if now := new["responses"].get(status, fallback):
                yield from self.parts(f"{route} {status}", was, now, sent=False)
            else:
                yield f"{route} {status}: removed"

    def parts(self, where, old, new, sent):
        for kind in ("content", "headers"):
            for name, was in old.get(kind, {}).items():
                if now := new.get(kind, {}).get(name):
                    yield from self.schema(f"{where} {name}", was["schema"], now["schema"], sent)
                else:
                    yield f"{where} {name}: removed"

    def schema(self, where, old, new, sent):
        (old, was_nullable), (new, is_nullable) = _without_null(old), _without_null(new)
        if sent and was_nullable and not is_nullable:
            yield f"{where}: no longer takes null"
        if not sent and is_nullable and not was_nullable:
            yield f"{where}: became nullable"
        if _type(old) != _type(new) and not (sent and _type_widened(old, new)):
            yield f"{where}: type changed"
        elif "$ref" in new:
            name = new["$ref"].rpartition("/")[2]
            if (name, sent) not in self.compared:
                self.compared.add((name, sent))
                old, new = (d["components"]["schemas"][name] for d in (self.released, self.current))
                yield from self.schema(name, old, new, sent)
        elif new.keys() - _NOTES:
            yield from _choices(where, old, new, sent)
            if sent:
                yield from _bounds(where, old, new)
            # A pattern, a default, a union: no telling whether the new one is wider.
            # But a condition where there was none can only narrow, as an answer may.
            narrowing = set() if sent or "if" in old else {"if", "then"}
            # A new kind of job has a new type of result, which only its own callers get.
            kinds = [each.get("then", {}).get("anyOf") for each in (old, new)]
            if not sent and all(kinds) and all(kind in kinds[1] for kind in kinds[0]):
                narrowing |= {"then"}
            for key in new.keys() - _UNDERSTOOD - narrowing:
                if new[key] != old.get(key):
                    yield f"{where}: {key} changed"
            yield from self.fields(where, old, new, sent)
            yield from self.contents(where, old, new, sent)

    def fields(self, where, old, new, sent):
        for name, was in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schema(f"{where}.{name}", was, new["properties"][name], sent)
            else:
                yield f"{where}.{name}: removed"
        before, after = set(old.get("required", [])), set(new.get("required", []))
        for name in after - before if sent else (before - after) & set(new.get("properties", {})):
            yield f"{where}.{name}: became {'required' if sent else 'optional'}"

    def contents(self, where, old, new, sent):
        """The items of a list, and the values of a map."""
        for key in ("items", "additionalProperties"):
            was, now = ({} if side.get(key, True) is True else side[key] for side in (old, new))
            if now is False and was is not False:
                yield f"{where}: became closed"
            elif was is not False:
                yield from self.schema(f"{where}[]", was, now, sent)


def _parameters(operation):
    """As the schema of one object."""
    named = {f"{p['in']}.{p['name']}": p for p in operation.get("parameters", [])}
    return {
        "properties": {name: parameter["schema"] for name, parameter in named.items()},
        "required": [name for name, parameter in named.items() if parameter.get("required")],
    }


def _without_null(schema):
    options = not_null(schema)
    nullable = len(options) < len(schema.get("anyOf", [schema])) or not schema.keys() - _NOTES
    beside = {key: value for key, value in schema.items() if key != "anyOf"}
    return beside | (options[0] if len(options) == 1 else {"anyOf": options}), nullable


def _type(schema):
    return schema.get("$ref"), schema.get("type"), schema.get("format")


def _type_widened(old, new):
    return not any(_type(new)) or (old.get("type"), new.get("type")) == ("integer", "number")


def _choices(where, old, new, sent):
    was, now = (side.get("enum", side.get("x-extensible-enum")) for side in (old, new))
    if sent and now and not was:
        yield f"{where}: became a choice"
    if was and now:
        yield from (f"{where}: lost the value {value}" for value in was if value not in now)
    if not sent and "enum" in old and not (now and set(now) <= set(was)):
        yield f"{where}: a closed choice grew"


def _bounds(where, old, new):
    for bound in _BOUNDS:
        if _tightness(new, *bound) > _tightness(old, *bound):
            yield f"{where}: {bound[0]} narrowed"


def _tightness(schema, inclusive, exclusive, sign):
    given = [(sign * schema[k], k == exclusive) for k in (inclusive, exclusive) if k in schema]
    return max(given, default=(-math.inf, False))
