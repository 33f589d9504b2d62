import re
import socket

import pytest

from scorefold.app import create_app
from scorefold.settings import Settings
from tests.contract.calls import problem
from tests.web.harness import FULL_KEY, READ_KEY, SECOND_KEY, SMALL, raw_post, status_from
from tests.web.test_without_keys import answer_of

OPEN = ["GET /health", "GET /ready"]
PLAIN = ["", "/file"]
WITH_REPORTS = [*PLAIN, "/report", "/file/report"]
REPORTED = ["/metrics", "/metrics/compare", "/metrics/weak-slices"]
REPORTED += ["/metrics/thresholds", "/metrics/regression", "/metrics/multilabel"]
REPORTED += ["/metrics/calibration"]
SCORING = [
    "GET /metrics",
    "POST /metrics/drift",
    "POST /metrics/drift/report",
    *(f"POST {path}{form}" for path in REPORTED for form in WITH_REPORTS),
    *(f"POST {path}{form}" for path in ("/predict", "/labels/needed") for form in PLAIN),
    *(f"POST /labels/plan{form}" for form in PLAIN),
    "POST /datasets/preview",
]
READING = [
    "GET /telemetry",
    "GET /audit",
    *(f"GET /webhooks{ending}" for ending in ("", "/{id}", "/{id}/failures")),
    *(f"POST {path}{form}" for path in ("/cv", "/cv/compare") for form in WITH_REPORTS),
    *(f"POST /cv/splits{form}" for form in PLAIN),
    "GET /models",
    "GET /models/{ref}",
    "GET /models/{ref}/export",
    "GET /models/{ref}/report",
    "GET /models/{name}/aliases",
    "GET /models/{name}/aliases/{alias}",
    "GET /datasets",
    "GET /datasets/{id}",
    "GET /datasets/{id}/content",
    "GET /jobs",
    "GET /jobs/{id}",
    "GET /jobs/{id}/result",
    "GET /jobs/{id}/outcome",
    "GET /evaluations",
    *(
        f"GET /evaluations/{{name}}{end}"
        for end in ("", "/runs", "/runs/{version}", "/leaderboard")
    ),
    "POST /evaluations/{name}/compare",
    "GET /monitors",
    "GET /monitors/{name}",
    "GET /monitors/{name}/windows",
    "GET /monitors/{name}/alerts",
    "GET /monitors/{name}/report",
]
FEEDING = ["POST /monitors/{name}/predictions", "POST /monitors/{name}/truth"]
FEEDING += [f"POST /evaluations/{{name}}/runs{form}" for form in PLAIN]
CHANGING = [
    *FEEDING,
    "PUT /evaluations/{name}/baseline",
    "DELETE /evaluations/{name}",
    "DELETE /evaluations/{name}/runs/{version}",
    "POST /jobs/evaluations/{name}/runs",
    "PUT /monitors/{name}",
    "DELETE /monitors/{name}",
    "POST /monitors/{name}/erase",
    "POST /models",
    "POST /models/file",
    "POST /models/import",
    "DELETE /models/{ref}",
    "PUT /models/{name}/aliases/{alias}",
    "DELETE /models/{name}/aliases/{alias}",
    "POST /datasets",
    "POST /datasets/link",
    "DELETE /datasets/{id}",
    "POST /jobs/cv",
    "POST /jobs/cv/compare",
    "POST /jobs/models",
    "POST /jobs/metrics",
    "POST /jobs/metrics/weak-slices",
    "POST /jobs/metrics/compare",
    "POST /jobs/metrics/regression",
    "POST /jobs/metrics/thresholds",
    "POST /jobs/metrics/calibration",
    "POST /jobs/metrics/multilabel",
    "POST /jobs/metrics/drift",
    "POST /jobs/predict",
    "DELETE /jobs/{id}",
    "POST /webhooks",
    "DELETE /webhooks/{id}",
]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_operation_is_listed_here_and_declares_its_need(stranger):
    document = stranger.get("/openapi.json").json()
    [(name, scheme)] = document["components"]["securitySchemes"].items()
    assert (scheme["type"], scheme["scheme"]) == ("http", "bearer")
    declared = {
        f"{method.upper()} {path}": (each.get("security"), {"401", "403"} & set(each["responses"]))
        for path, methods in document["paths"].items()
        for method, each in methods.items()
    }
    assert declared == {
        **dict.fromkeys(OPEN, (None, set())),
        **dict.fromkeys(SCORING, ([{name: []}], {"401"})),
        **dict.fromkeys(READING + CHANGING, ([{name: []}], {"401", "403"})),
    }


# Names that a careless match would take for an open or a read-only route.
@pytest.mark.parametrize("name", ["health", "preview"])
@pytest.mark.parametrize("operation", OPEN + SCORING + READING + CHANGING)
def test_each_key_gets_what_it_should(stranger, operation, name):
    method, path = re.sub(r"{\w+}", name, operation).split()

    def refusal(headers):
        response = stranger.request(method, path, headers=headers)
        if response.status_code in (401, 403):
            return response.status_code, problem(response, response.status_code)["code"]
        assert response.status_code < 500 and "route_not_found" not in response.text
        return None

    expected = [(401, "missing_key"), (401, "invalid_key"), None, None]
    if operation in OPEN:
        expected = [None] * 4
    if operation in CHANGING:
        expected[2] = (403, "read_only_key")
    assert list(map(refusal, [{}, bearer("wrong"), bearer(READ_KEY), bearer(FULL_KEY)])) == expected


@pytest.mark.parametrize("path", ["/", "/docs", "/openapi.json", "/assets/page.js"])
def test_static_pages_are_open(stranger, path):
    assert stranger.get(path).status_code == 200


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (f"Bearer {SECOND_KEY}", 200),
        (f"bearer  {FULL_KEY}", 200),
        ("Bearer", 401),
        (FULL_KEY, 401),
        (f"Basic {FULL_KEY}", 401),
        (f"Bearer {FULL_KEY[:-1]}", 401),
        (f"Bearer {FULL_KEY.upper()}", 401),
        (f"Bearer {FULL_KEY}, {SECOND_KEY}", 401),
        ("Bearer clé", 401),
    ],
)
def test_only_a_whole_key_counts(stranger, header, status):
    response = stranger.get("/models", headers={"Authorization": header.encode()})
    assert response.status_code == status
    assert response.headers.get("www-authenticate") == ("Bearer" if status == 401 else None)


@pytest.mark.parametrize("path", ["/models", "/datasets"])
@pytest.mark.parametrize(("key", "status"), [("wrong", 401), (READ_KEY, 403)])
def test_a_refusal_does_not_wait_for_the_body(guarded, path, key, status):
    with raw_post(guarded, path, 500_000, key=key) as connection:
        assert status_from(connection) == status


def test_with_a_key_any_name_and_any_site_will_do(guarded):
    headers = {"Host": "scores.example", "Sec-Fetch-Site": "cross-site"}
    assert guarded.client.post("/metrics", json=SMALL, headers=headers).status_code == 200


@pytest.mark.parametrize(("keys", "shown"), [("", True), (FULL_KEY, False)])
def test_the_open_probe_keeps_the_databases_address_from_strangers(tmp_path, keys, shown):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"postgresql://scorefold@127.0.0.1:{not_listening.getsockname()[1]}/scorefold"
        app = create_app(Settings(data_dir=tmp_path, database_url=url, api_keys=keys))
        refusal = problem(answer_of(app, "GET", "http://localhost/ready"), 503)
    assert refusal["code"] == "storage_unavailable"
    assert ("127.0.0.1" in refusal["detail"]) is shown
