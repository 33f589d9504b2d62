import pytest

from tests.contract.calls import problem, refused
from tests.contract.samples import TINY, train
from tests.reports.samples import Page, two_classes


def page_of(response):
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert "script-src" not in policy
    page = Page(response.text)
    # A saved copy has no headers.
    assert page.root.find(".//meta[@http-equiv]").get("content") == policy
    return page


def test_a_report_adds_curves_and_intervals(client):
    page = page_of(client.post("/metrics/report", json=two_classes()))
    assert list(page.images()) == [
        "ROC",
        "Precision and recall",
        "Gains",
        "Calibration",
        "Risk and coverage",
    ]
    assert "95% interval" in page.text


@pytest.mark.parametrize(
    "body",
    [{"y_true": [0, 1], "y_pred": [0]}, {"confusion_matrix": [[1, -1], [0, 1]], "labels": [0, 1]}],
)
def test_a_report_is_refused_as_the_scores_are(client, body):
    assert refused(client, "/metrics/report", body) == refused(client, "/metrics", body)


def test_a_file_and_a_dataset_get_the_report_of_their_rows(client):
    body, columns = two_classes(60), {"y_true": "y", "y_score": "p"}
    file = "y,p\n" + "".join(f"{y},{p}\n" for y, p in zip(*body.values(), strict=True))
    dataset = {"id": client.post("/datasets", content=file).json()["id"], **columns}
    reports = (
        client.post("/metrics/report", json=body),
        client.post("/metrics/file/report", params=columns, content=file),
        client.post("/metrics/report", json={"dataset": dataset}),
    )
    # Each names its own source before the count of rows.
    inline, filed, stored = (page_of(each).text.split(" Rows 60 ")[1] for each in reports)
    assert filed == stored == inline


def test_a_stored_model_has_a_report(client):
    train(client, TINY, name="报告", feature_names=["height"])
    page = page_of(client.get("/models/报告:1/report"))
    assert page.text.startswith("Model 报告:1")
    assert page.rows("features")[0][0] == "height"
    problem(client.get("/models/报告:2/report"), 404)
    problem(client.get("/models/报告/report?version=1"))


def test_only_listed_assets_are_served(client):
    assert client.get("/assets/page.js").is_success
    problem(client.get("/assets/base.html"), 404)
