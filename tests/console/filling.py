"""A project with something of every kind in it, and hostile text wherever text can go."""

from datetime import UTC, datetime, timedelta

from tests.web.harness import until

HOSTILE = "\"><img src=x id=injected>{{7*7}}</title>'"
BAD_DAY = datetime.now(UTC).replace(hour=12) - timedelta(3)
_TRUTH = ["ok", HOSTILE] * 100


def _send(client, method, path, **options):
    response = client.request(method, path, **options)
    assert response.is_success, response.text
    return response.json()


def _run(broken):
    """Of the 100 positive rows, the first `broken` are missed."""
    missed = {2 * row + 1 for row in range(broken)}
    scores = [0.2 if row in missed or row % 2 == 0 else 0.8 for row in range(200)]
    rows = {"y_true": _TRUTH, "y_score": scores, "ids": [f"{HOSTILE}{n}" for n in range(200)]}
    rows["slices"] = {HOSTILE: [HOSTILE] * 100 + ["other"] * 100}
    gated = {"against": "previous", "gates": [{"metric": "recall", "margin": 0.05}]}
    return rows | gated | {"positive_label": HOSTILE, "threshold": 0.5, "tags": {"note": HOSTILE}}


def fill(client):
    """Returns each page's address, and words that it must show."""
    for broken in (2, 3, 40):
        _send(client, "POST", "/evaluations/churn/runs", json=_run(broken))

    alerts = [{"metric": "recall", "min": 0.9, "slice": HOSTILE}]
    _send(client, "PUT", "/monitors/payé", json={"labels": [0, 1], "alerts": alerts})
    batch = {"ids": [*range(800)], "y_true": [0, 1] * 400, "y_pred": [0] * 400 + [0, 1] * 200}
    batch["times"] = [BAD_DAY.isoformat()] * 800
    batch["slices"] = {HOSTILE: [HOSTILE] * 400 + ["web"] * 400}
    _send(client, "POST", "/monitors/payé/predictions", json=batch)

    records = [{HOSTILE: n % 7 + 3 * (n % 2), "y": label} for n, label in enumerate(_TRUTH)]
    dataset = _send(client, "POST", "/datasets", json=records)["id"]
    training = {"name": "fraud", "dataset": {"id": dataset, "target": "y"}, "tags": {"by": HOSTILE}}
    training["estimator"] = {"algorithm": "nb"}
    _send(client, "POST", "/models", json=training)
    done = _send(client, "POST", "/jobs/models", json=training)["id"]
    wrong = {"dataset": {"id": dataset, "target": "absent"}}
    failed = _send(client, "POST", "/jobs/cv", json=wrong)["id"]
    until(lambda: all(job["finished_at"] for job in client.get("/jobs").json()["items"]))
    _send(client, "PUT", "/models/fraud/aliases/production", json={"version": 1})
    until(lambda: client.get("/monitors/payé").json()["status"] == "failed")
    return {
        "/ui": "Needs attention",
        "/ui/evaluations": "3 runs",
        "/ui/evaluations/churn": "Leaderboard by",
        "/ui/evaluations/churn/runs/3": "Failed: the requirement is unmet.",
        "/ui/evaluations/churn/compare?candidate=3&against=1": "Broken rows, 10 of 38",
        "/ui/monitors": HOSTILE,
        "/ui/monitors/pay%C3%A9": HOSTILE,
        "/ui/models": "production → 1",
        "/ui/models/fraud@production": "fraud:1",
        "/ui/datasets": "200",
        f"/ui/datasets/{dataset}": HOSTILE,
        "/ui/jobs": "Training",
        f"/ui/jobs/{done}": "fraud:2",
        f"/ui/jobs/{failed}": "absent",
        "/ui/shares": "Share links",
    }
