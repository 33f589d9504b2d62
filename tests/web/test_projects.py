"""Two projects on one service see nothing of each other. Every operation is walked."""

import json
import time

import httpx
import pytest

from scorefold.callers import COMMAND
from scorefold.context import Context
from scorefold.operations import OPERATIONS, Access, OnRows
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore
from tests.contract.calls import post, problem
from tests.contract.file_samples import upload
from tests.contract.samples import TINY
from tests.receiver import Receiver
from tests.server import Server

pytestmark = pytest.mark.slow

FILE = "y,p,s,x\n" + "".join(f"{n % 2},{n % 3 % 2},0.{n + 11},{n * 0.37}\n" for n in range(20))
CANDIDATES = [{"name": "a", "y_pred": "p"}, {"name": "b", "y_score": "s"}]
PAIR, TRAINED = {"y_true": "y", "y_pred": "p"}, {"target": "y"}
# What each operation on rows needs in `dataset`, and beside it.
ON_ROWS = {
    "score": (PAIR, {}),
    "score_regression": (PAIR, {}),
    "score_multilabel": (PAIR, {}),
    "find_weak_slices": (PAIR, {}),
    "find_threshold": ({"y_true": "y", "y_score": "s"}, {}),
    "recalibrate": ({"y_true": "y", "y_score": "s"}, {}),
    "compare_predictions": ({"y_true": "y", "candidates": CANDIDATES}, {}),
    "plan_labels": ({"y_score": "s"}, {"n": 10}),
    "labels_needed": (PAIR, {"metric": "f1", "half_width": 0.05}),
    "cross_validate": (TRAINED, {}),
    "compare_estimators": (TRAINED, {"estimators": [{"algorithm": "nb"}, {}]}),
    "list_splits": (TRAINED, {}),
    "train_model": (TRAINED, {}),
    "predict": ({}, {"model": "secret"}),
}
# These take no stored thing: a file, or a whole document.
SELF_CONTAINED = {"preview_file", "create_dataset", "import_model", "link_dataset", "run_from_file"}
SELF_CONTAINED.add("create_webhook")
for _op in filter(lambda each: isinstance(each, OnRows), OPERATIONS.values()):
    for _form, _name in [*_op.routes.items(), *[("", _op.job_name)] * bool(_op.job)]:
        if "/file" in _form:
            SELF_CONTAINED.add(_name)
        else:
            ON_ROWS[_name] = ON_ROWS[_op.name]
BODIES = {
    "set_baseline": {"version": "v1"},
    "compare_runs": {"candidate": "v2", "against": "v1"},
    "set_alias": {"version": 1},
    "append_predictions": {"ids": [1], "y_pred": [1]},
    "append_truth": {"ids": [1], "y_true": [1]},
    "erase_ids": {"ids": [1]},
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def service(request, tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("projects"), {}
    if request.param == "postgresql":
        url["database_url"] = request.getfixturevalue("postgres").new_database()
    context = Context(Settings(data_dir=folder / "data", **url))
    keys = KeyStore(context.database, COMMAND)
    made = {name: keys.create(f"{name}-ci", name, "write") for name in ("red", "blue")}
    receiver = Receiver()
    prefixes = f"red={receiver.url}"
    server = Server(folder, api_keys="from-the-settings", webhook_prefixes=prefixes, **url)

    def client(key):
        headers = {"Authorization": f"Bearer {made.get(key, key)}"}
        return httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False)

    with receiver as server.receiver, client("red") as server.red, client("blue") as server.blue:
        server.keys = keys
        yield server
    server.stop()
    context.close()


def finished(client, job):
    while (job := client.get(f"/jobs/{job['id']}").json())["status"] in ("queued", "running"):
        time.sleep(0.05)
    return job


@pytest.fixture(scope="module")
def reds(service):
    """One of everything, in the project `red`."""
    red, dataset = service.red, upload(service.red, FILE)["id"]
    body = {"dataset": {"id": dataset, **TRAINED}, "name": "secret", "validate": False}
    job = finished(red, post(red, "/jobs/models", body, 202))
    red.put("/models/secret/aliases/live", json={"version": 1}).raise_for_status()
    red.put("/monitors/secret", json={"labels": [0, 1]}).raise_for_status()
    for version in ("v1", "v2"):
        run = {"dataset": {"id": dataset, **PAIR}, "version": version}
        post(red, "/evaluations/secret/runs", run, 201)
    webhook = post(red, "/webhooks", {"url": service.receiver.url, "events": ["run.failed"]}, 201)
    model = red.get("/models/secret").json()
    return {"dataset": dataset, "job": job["id"], "model": model["id"], "webhook": webhook["id"]}


def requests_for(name, path, reds, own_dataset):
    """Each way in which the operation could name one of `reds`."""
    if name in ON_ROWS:
        columns, more = ON_ROWS[name]
        yield path, {"dataset": {"id": reds["dataset"], **columns}, **more}
        joined = {"id": own_dataset, "join": {"id": reds["dataset"], "on": "x"}}
        yield path, {"dataset": {**joined, **columns}, **more}
    if name in ("measure_drift", "report_on_drift", "submit_drift"):
        yield path, {"reference": {"id": reds["dataset"]}, "current": {"id": own_dataset}}
        yield path, {"reference": {"id": own_dataset}, "current": {"id": reds["dataset"]}}
    if name == "predict":
        for ref in ("secret", "secret:1", "secret@live", reds["model"]):
            yield path, {"model": ref, "records": [{"p": 1, "s": 0.5, "x": 1}]}
    if name in ("compare_predictions", "submit_candidates", "report_on_candidates"):
        candidates = [CANDIDATES[0], {"name": "theirs", "model": reds["model"]}]
        yield path, {"dataset": {"id": own_dataset, "y_true": "y", "candidates": candidates}}
    if name == "submit_prediction":
        yield path, {"model": reds["model"], "dataset": {"id": own_dataset}}
        yield path, {"model": "secret", "dataset": {"id": reds["dataset"]}}
    if name in ("add_run", "submit_run"):
        path = path.format(name="secret")
        yield path, {"dataset": {"id": reds["dataset"], **PAIR}}
        if name == "add_run":
            yield path, {"dataset": {"id": own_dataset, **PAIR}, "against": "v1"}
    elif name == "put_monitor":
        reference = {"id": reds["dataset"], **PAIR}
        yield path.format(name="own"), {"labels": [0, 1], "reference": reference}
    elif "{ref}" in path:
        for ref in ("secret", "secret:1", "secret@live", reds["model"]):
            yield path.format(ref=ref), None
    elif "{" in path:
        stored = reds.get(path.split("/")[1].removesuffix("s"))
        yield path.format(name="secret", alias="live", version="v1", id=stored), BODIES.get(name)


def test_no_operation_reaches_another_projects_things(service, reds):
    document, own = service.blue.get("/openapi.json").json(), upload(service.blue, FILE)["id"]
    routes = {
        each["operationId"]: (method, path)
        for path, methods in document["paths"].items()
        for method, each in methods.items()
    }
    before = service.red.get("/audit").json()
    for name, operation in OPERATIONS.items():
        # The console's own operations are tried in tests/console.
        if operation.access is Access.OPEN or name in SELF_CONTAINED or name.startswith("console_"):
            continue
        method, template = routes[name]
        asked = list(requests_for(name, template, reds, own))
        assert asked or (method == "get" and not isinstance(operation, OnRows)), name
        for path, body in asked:
            error = problem(service.blue.request(method, path, json=body), 404)
            assert error["code"].endswith("_not_found") and "route" not in error["code"], name
        if not asked:
            listed = service.blue.get(template).raise_for_status().text
            assert not any(word in listed for word in (*reds.values(), "secret", "red-ci")), name
    assert service.red.get("/audit").json() == before
    assert service.red.get("/models/secret@live").json()["id"] == reds["model"]


@pytest.mark.parametrize(
    "path", ["/predict/file", "/metrics/compare/file", "/metrics/compare/file/report"]
)
def test_no_query_reaches_another_projects_model(service, reds, path):
    query = {"model": reds["model"]} | ({} if "predict" in path else PAIR)
    refusal = problem(service.blue.post(path, params=query, content=FILE), 404)
    assert refusal["code"] == "model_not_found"
    assert service.red.post(path, params=query, content=FILE).is_success


def test_jobs_are_counted_by_project(service, reds):
    line = 'scorefold_jobs{status="succeeded"} '
    assert f"{line}1.0" in service.red.get("/telemetry").text
    assert f"{line}0.0" in service.client.get("/telemetry").text


def test_names_versions_and_idempotency_keys_are_a_projects_own(service):
    def train(client, **more):
        body, headers = {**TINY, "name": "shared", **more}, {"Idempotency-Key": "same"}
        return client.post("/models", json=body, headers=headers).raise_for_status().json()

    red, blue = train(service.red), train(service.blue, tags={"team": "blue"})
    assert (red["version"], blue["version"]) == (1, 1) and red["id"] != blue["id"]
    assert (train(service.red), train(service.blue, tags={"team": "blue"})) == (red, blue)
    for client in (service.red, service.blue):
        client.put("/models/shared/aliases/live", json={"version": 1}).raise_for_status()
    service.blue.delete("/models/shared/aliases/live").raise_for_status()
    service.blue.delete("/models/shared").raise_for_status()
    assert service.red.get("/models/shared@live").json() == red


def test_the_audit_says_who_did_what(service):
    key = service.keys.create("green-ci", "green", "write")
    with httpx.Client(
        base_url=service.url, headers={"Authorization": f"Bearer {key}"}, trust_env=False
    ) as green:
        assert becomes(200, lambda: green.get("/audit"))
        job = finished(green, post(green, "/jobs/models", {**TINY, "name": "m"}, 202))
        post(green, "/models", {**TINY, "name": "m"}, 201)
        for version in (1, 2):
            green.put("/models/m/aliases/live", json={"version": version}).raise_for_status()
        problem(
            green.put("/models/m/aliases/live", json={"version": 1, "expected_version": 1}), 409
        )
        problem(green.delete("/models/m:2"), 409)
        green.delete("/models/m/aliases/live").raise_for_status()
        green.delete("/models/m:1").raise_for_status()
        dataset = upload(green, FILE)["id"]
        green.delete(f"/datasets/{dataset}").raise_for_status()
        first = green.get("/audit", params={"limit": 4}).json()
        rest = green.get("/audit", params={"cursor": first["next_cursor"]}).json()
    entries = (first["items"] + rest["items"])[::-1]
    assert [entry.pop("key") for entry in entries] == ["(command)"] + ["green-ci"] * 9
    assert (times := [entry.pop("at") for entry in entries]) == sorted(times)
    assert [tuple(entry.values()) for entry in entries] == [
        ("create_key", "green-ci"),
        ("create_job", job["id"]),
        ("create_model", "m:1"),
        ("create_model", "m:2"),
        ("set_alias", "m@live", 1),
        ("set_alias", "m@live", 1, 2),
        ("delete_alias", "m@live", 2),
        ("delete_model", "m:1"),
        ("create_dataset", dataset),
        ("delete_dataset", dataset),
    ]
    lines = [json.loads(line) for line in service.log.read_text().splitlines()]
    ours = [
        line for line in lines if (line.get("key"), line.get("project")) == ("green-ci", "green")
    ]
    assert {"request", "job started"} <= {line["message"] for line in ours}
    assert key not in service.log.read_text()


def becomes(status, ask):
    """Within the five seconds that a change of keys may take, and some for a busy machine."""
    deadline = time.monotonic() + 8
    while (found := ask().status_code) != status and time.monotonic() < deadline:
        time.sleep(0.1)
    return found == status
