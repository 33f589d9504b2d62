"""The routes, and the forms in which a run may come."""

from tests.contract.calls import post, problem, refused
from tests.contract.file_samples import upload
from tests.evaluations.samples import IDS, REGIONS, TRUTH, scores, version
from tests.jobs.calls import reaches

ROWS = zip(IDS, TRUTH, scores(1), REGIONS, strict=True)
FILE = "id,y,s,region\n" + "".join(",".join(map(str, row)) + "\n" for row in [*ROWS][::-1])
COLUMNS = {"ids": "id", "y_true": "y", "y_score": "s"}


def test_every_form_is_the_same_run(client):
    path, body = "/evaluations/forms/runs", version(version="v1", tags={"commit": "abc"})
    created = client.post(path, json=body)
    assert (created.status_code, created.headers["location"]) == (201, f"{path}/v1")
    first = created.json()
    assert first["url"] == "/ui/evaluations/forms/runs/v1" and first["tags"] == {"commit": "abc"}
    dataset = {"id": upload(client, FILE)["id"], **COLUMNS}
    assert post(client, path, {"dataset": dataset, "version": "v1"}, 200) == first
    again = client.post(f"{path}/file", content=FILE, params=COLUMNS | {"version": "v1"})
    assert (again.status_code, again.json()) == (200, first)
    assert client.get(f"{path}/v1").json() == first
    assert refused(client, path, version(2, version="v1"), 409)["code"] == "run_exists"
    for sent, expected in ((body, "v1"), ({"dataset": dataset, "against": "v1"}, "1")):
        job = reaches(client, post(client, f"/jobs{path}", sent, 202), "succeeded")
        run = client.get(f"/jobs/{job['id']}/outcome").json()["evaluations_runs"]
        assert (run["version"], run["test_set"]) == (expected, first["test_set"])


def test_a_query_spells_both_kinds_of_gate(client):
    path = "/evaluations/gated/runs"
    post(client, path, version(2), 201)
    gates = ["f1 no worse by 0.01", "recall>=0.5", "recall of 1 no worse by 0.5 in each region"]
    query = COLUMNS | {"against": "previous", "gates": gates}
    run = client.post(f"{path}/file", content=FILE, params=query).json()
    assert [each["status"] for each in run["comparison"]["gates"]] == ["failed", "passed"]
    assert (run["result"]["passed"], run["passed"]) == (True, False)
    query["gates"] = ["f1 of a no worse than b"]
    assert "against" in problem(client.post(f"{path}/file", content=FILE, params=query))["detail"]


def test_a_files_ids_are_those_of_json(client):
    path, rows = "/evaluations/padded/runs", {"y_true": [1, 0], "y_pred": [1, 1]}
    for ids in (["007", "120"], ["7", "120"], ["+4412", "+4413"], ["1.10", "1.1"]):
        content = "".join(f"{a},{b},1\n" for a, b in [("id", "y"), *zip(ids, [1, 0], strict=True)])
        query = {"ids": "id", "y_true": "y", "y_pred": "1", "header": True}
        sent = client.post(f"{path}/file", content=content, params=query).json()
        assert sent["test_set"] == post(client, path, rows | {"ids": ids}, 201)["test_set"], ids


def test_a_key_makes_one_run_of_a_repeated_request(client):
    def send(name):
        path, headers = f"/evaluations/{name}/runs", {"Idempotency-Key": "one-run"}
        return client.post(path, json=version(), headers=headers)

    assert send("keyed").json() == send("keyed").json()
    assert client.get("/evaluations/keyed").json()["runs"] == 1
    problem(send("another"), 409)


def test_runs_are_paged_compared_ranked_and_deleted(client):
    path = "/evaluations/paged"
    for skill in (1, 3, 2):
        post(client, f"{path}/runs", version(skill / 2), 201)
    page = client.get(f"{path}/runs", params={"limit": 2}).json()
    rest = client.get(f"{path}/runs", params={"cursor": page["next_cursor"]}).json()
    assert [each["version"] for each in page["items"] + rest["items"]] == ["3", "2", "1"]
    assert client.put(f"{path}/baseline", json={"version": 1}).json()["baseline"] == "1"
    for against, expected in (("baseline", "1"), ("previous", "2")):
        found = post(client, f"{path}/compare", {"candidate": "3", "against": against})
        assert found["against"] == expected
    board = client.get(f"{path}/leaderboard").json()
    assert [each["version"] for each in board["items"]] == ["2", "3", "1"]
    assert client.get(f"{path}/leaderboard").json() == board
    problem(client.delete(f"{path}/runs/baseline"))
    problem(client.delete(path, params={"version": "1"}))
    assert client.delete(f"{path}/runs/1").status_code == 204
    listed = next(e for e in client.get("/evaluations").json()["items"] if e["name"] == "paged")
    assert (listed["runs"], listed["baseline"], listed["latest"]["version"]) == (2, None, "3")
    assert client.delete(path).status_code == 204
    assert problem(client.get(f"{path}/runs"), 404)["code"] == "evaluation_not_found"


def test_names_that_could_mislead_are_refused(client):
    for name in ("previous", "baseline", "a/b", "", ".."):
        refused(client, "/evaluations/named/runs", version(version=name))
    refused(client, "/evaluations/a:b/runs", version())
    problem(client.get("/evaluations/named"), 404)
