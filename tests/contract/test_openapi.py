"""The schema that client generators and /docs read."""

import re

import jsonschema_rs
import pytest

from scorefold_schemas.job_results import JobOutcome
from tests.jobs.calls import ENDLESS, reaches, submit
from tests.parts.folders import scored_rows, write_parts

LABEL_LISTS = {"y_true", "y_pred", "y", "labels", "groups"}


@pytest.fixture(scope="module")
def document(client):
    return client.get("/openapi.json").json()


def nodes(value, path=""):
    """Every object under a value, with its path. Examples are data, not schemas."""
    if isinstance(value, dict):
        yield path, value
        for key, child in value.items():
            if key not in ("example", "examples"):
                yield from nodes(child, f"{path}/{key}")
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from nodes(child, f"{path}/{index}")


def operations(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def request_schemas(document):
    found = {}
    waiting = [operation.get("requestBody") for _, _, operation in operations(document)]
    while waiting:
        for _, node in nodes(waiting.pop()):
            name = node.get("$ref", "").rpartition("/")[2]
            if name and name not in found:
                found[name] = document["components"]["schemas"][name]
                waiting.append(found[name])
    assert "MetricsRequest" in found
    return found


def request_fields(document):
    for owner, schema in request_schemas(document).items():
        for name, field in schema.get("properties", {}).items():
            yield owner, name, field


def not_null(schema):
    return [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]


def body_examples(document, operation):
    """The bodies that /docs offers: the operation's own, or else those of its schema."""
    content = operation["requestBody"]["content"]["application/json"]
    if "examples" in content:
        return [example["value"] for example in content["examples"].values()]
    name = content["schema"]["$ref"].rpartition("/")[2]
    return document["components"]["schemas"][name].get("examples", [])


def parameter_example(parameter):
    if "examples" in parameter:
        return next(iter(parameter["examples"].values()))["value"]
    return parameter["schema"]["examples"][0]


def test_it_is_openapi_3_1_and_every_reference_resolves(document):
    assert document["openapi"].startswith("3.1")
    referred = {node["$ref"] for _, node in nodes(document) if "$ref" in node}
    assert referred == {f"#/components/schemas/{n}" for n in document["components"]["schemas"]}


def test_no_type_is_a_union_except_with_null(document):
    unions = [path for path, node in nodes(document) if len(not_null(node)) > 1 or "oneOf" in node]
    # Generators skip what is under `then`.
    assert [place for place in unions if not place.endswith("/then")] == []


def test_labels_and_cells_are_untyped_and_described(document):
    seen = set()
    for owner, name, field in request_fields(document):
        if name in LABEL_LISTS | {"X"} and not owner.endswith(
            ("Columns", "Reference", "Estimator")
        ):
            items = not_null(field)[0]["items"]
            if owner == "RegressionRequest" and name != "groups":
                assert items["type"] == "number"
                continue
            nested = name == "X" or (owner == "MultilabelRequest" and name.startswith("y_"))
            assert (items["items"] if nested else items) == {}, (owner, name)
            assert field["description"], (owner, name)
            seen.add(name)
    assert seen == LABEL_LISTS | {"X"}


@pytest.mark.parametrize(("kind", "width"), [("number", "double"), ("integer", "int64")])
def test_every_number_has_64_bits(document, kind, width):
    formats = {path: n.get("format") for path, n in nodes(document) if n.get("type") == kind}
    assert formats
    assert [path for path, found in formats.items() if found != width] == []


def test_no_request_option_has_a_default_that_a_client_would_send(document):
    fields = request_fields(document)
    assert [(owner, name) for owner, name, f in fields if f.get("default") is not None] == []


def test_errors_are_documented_as_problems(document):
    for method, path, operation in operations(document):
        errors = {code: r for code, r in operation["responses"].items() if code[0] not in "23"}
        assert errors or "requestBody" not in operation, (method, path)
        for response in errors.values():
            assert list(response["content"]) == ["application/problem+json"], (method, path)
    assert "HTTPValidationError" not in document["components"]["schemas"]


def test_every_route_succeeds_with_its_examples(document, start_server, tmp_path):
    lake = write_parts(scored_rows(5), tmp_path / "lake", [])
    client, jobs = start_server(link_prefixes=f"default={lake}").client, []
    # As a reader would: make a model or a monitor, use it, and delete it last.
    first = [("POST", "/models"), ("PUT", "/monitors/{name}")]
    in_order = sorted(
        operations(document),
        key=lambda op: (op[:2] not in first, op[0] == "DELETE", op[1] == "/evaluations/{name}"),
    )
    for method, path, operation in in_order:
        takes_a_file = "text/csv" in operation.get("requestBody", {}).get("content", {})
        if takes_a_file or path.startswith(("/datasets/{id}", "/jobs/{id}", "/webhooks")):
            continue
        parameters = [p for p in operation.get("parameters", []) if p["in"] == "path"]
        url = path.format(**{p["name"]: parameter_example(p) for p in parameters})
        bodies = body_examples(document, operation) if "requestBody" in operation else [None]
        assert bodies, f"{method} {path} has no example"
        for body in bodies:
            if path == "/datasets/link":
                body["url"] = str(lake)
            if path == "/jobs/predict":
                rows = client.post("/datasets", content="order_id,amount,channel\n7,260,web\n")
                body["dataset"]["id"] = rows.json()["id"]
            response = client.request(method, url, json=body)
            assert response.is_success, (method, url, response.text)
            assert str(response.status_code) in operation["responses"], (method, url)
            if path.startswith("/jobs/"):
                jobs.append(reaches(client, response.json(), "succeeded"))

    # A job's id can have no example, and only one that is unfinished can be cancelled.
    kinds = {"cv", "cv/compare", "models", "metrics", "metrics/weak-slices", "predict"}
    kinds |= {"metrics/compare", "metrics/regression", "metrics/thresholds", "metrics/multilabel"}
    kinds |= {"metrics/calibration", "metrics/drift", "evaluations/runs"}
    assert {job["kind"] for job in jobs} == kinds
    content = document["paths"]["/jobs/{id}/result"]["get"]["responses"]["200"]["content"]
    schema = content["application/json"]["schema"] | {"components": document["components"]}
    results = jsonschema_rs.validator_for(schema)
    assert not results.is_valid({"labels": []})
    for job in jobs:
        results.validate(client.get(f"/jobs/{job['id']}/result").json())
        typed = JobOutcome.model_validate_json(client.get(f"/jobs/{job['id']}/outcome").text)
        assert typed.model_fields_set == {"kind", re.sub("[/-]", "_", job["kind"])}
    for method, path, operation in operations(document):
        if path.startswith("/jobs/{id}"):
            for job in [submit(client, "/cv", ENDLESS)] if method == "DELETE" else jobs:
                response = client.request(method, path.format(id=job["id"]))
                assert response.is_success, (method, path, response.text)
                assert str(response.status_code) in operation["responses"], (method, path)


def test_every_route_that_takes_a_file_succeeds_with_its_example(document, client):
    tried = set()
    for _, path, operation in operations(document):
        if csv := operation.get("requestBody", {}).get("content", {}).get("text/csv"):
            shown = [p for p in operation["parameters"] if "examples" in p["schema"]]
            query = {p["name"]: parameter_example(p) for p in shown if p["in"] == "query"}
            url = path.format(**{p["name"]: parameter_example(p) for p in shown})
            response = client.post(url, params=query, content=csv["example"])
            assert str(response.status_code) in operation["responses"], response.text
            assert response.is_success, response.text
            tried.add(path)
    assert tried >= {"/metrics/file", "/datasets", "/datasets/preview"}
