"""The committed openapi.json, and what generated clients need of it."""

import json
import re
from collections import Counter

import pytest

from scripts import generate
from tests.contract.test_openapi import nodes, operations

DOCUMENT = json.loads(generate.DOCUMENT.read_text())
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = {f"{method} {path}": operation for method, path, operation in operations(DOCUMENT)}
PARAMETERS = {
    (route, parameter["name"]): parameter
    for route, operation in OPERATIONS.items()
    for parameter in operation.get("parameters", [])
}


def answer_nodes():
    """Every object in an answer's schema, through references."""
    seen = set()
    waiting = [(route, operation["responses"]) for route, operation in OPERATIONS.items()]
    while waiting:
        owner, value = waiting.pop()
        for path, node in nodes(value, owner):
            yield path, node
            name = node.get("$ref", "").rpartition("/")[2]
            if name and name not in seen:
                seen.add(name)
                waiting.append((name, SCHEMAS[name]))
    assert seen >= {"Estimator", "CvOptions", "GaussianTerm", "Problem"}


def test_the_committed_document_is_the_served_one(client):
    # A bare comparison would have pytest spend minutes on the difference.
    current = generate.as_text(client.get("/openapi.json").json()) == generate.DOCUMENT.read_text()
    assert current, "openapi.json is stale: run `make generated`"


def test_no_two_schemas_share_a_name():
    """Pydantic would add their modules to both names, renaming a class of generated clients."""
    assert [name for name in DOCUMENT["components"]["schemas"] if "__" in name] == []


def test_operation_ids_are_short_and_unique():
    ids = Counter(operation["operationId"] for operation in OPERATIONS.values())
    assert [name for name, count in ids.items() if count > 1] == []
    assert [n for n in ids if len(n) > 24 or not re.fullmatch(r"[a-z]+(_[a-z]+){0,2}", n)] == []


def test_every_operation_has_one_tag_and_a_description():
    assert [route for route, o in OPERATIONS.items() if len(o.get("tags", [])) != 1] == []
    assert [route for route, o in OPERATIONS.items() if not o.get("description")] == []


def test_any_error_of_any_operation_is_a_problem():
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route, operation in OPERATIONS.items():
        errors = {code: r for code, r in operation["responses"].items() if code[0] != "2"}
        assert "default" in errors, route
        assert ("401" in errors) == ("security" in operation), route
        assert all(error["content"] == problem for error in errors.values()), route


def test_every_field_and_parameter_is_described():
    fields = {
        (path, name): field
        for path, node in nodes(DOCUMENT)
        for name, field in node.get("properties", {}).items()
    }
    assert ("/components/schemas/Job", "status") in fields
    assert [key for key, item in (fields | PARAMETERS).items() if not item.get("description")] == []


def test_no_answer_is_closed_to_new_values_or_fields():
    closed = [
        path
        for path, node in answer_nodes()
        if "enum" in node or "const" in node or node.get("additionalProperties") is False
    ]
    assert closed == []


def test_types_that_are_only_sent_stay_closed():
    request = SCHEMAS["MetricsRequest"]
    assert request["additionalProperties"] is False
    assert request["properties"]["zero_division"]["anyOf"][0]["enum"] == ["zero", "one", "skip"]


def test_an_open_choice_lists_its_values():
    field = SCHEMAS["Estimator"]["properties"]["resampling"]
    assert field["anyOf"][0] == {"type": "string", "x-extensible-enum": ["over", "under", "smote"]}
    assert field["description"].count("`over`, `under`, `smote`") == 1


@pytest.mark.parametrize("name", ["algorithm", "added"])
def test_the_service_still_refuses_what_an_open_type_does_not_list(client, name):
    body = SCHEMAS["CvRequest"]["examples"][0] | {"estimator": {name: "new"}}
    response = client.post("/cv", json=body)
    assert response.status_code == 422
    assert response.json()["errors"][0]["loc"] == ["body", "estimator", name]


def test_no_untyped_value_is_in_a_union():
    """Go and Java would not compile."""
    assert [path for path, node in nodes(DOCUMENT) if {} in node.get("anyOf", [])] == []


def test_no_parameter_is_nullable():
    assert [key for key, parameter in PARAMETERS.items() if "type" not in parameter["schema"]] == []
