import re
from datetime import UTC, datetime, timedelta
from functools import partial
from html import unescape
from types import SimpleNamespace

import pytest

from scorefold.console.pages.jobs import work_of
from scorefold.console.trends import trend
from scorefold.operations import JOBS, TRAIN, adding_to
from scorefold.storage.leases import Leases
from scorefold.workflows.monitors import defining, feeding, upkeep
from scorefold.workflows.monitors.standings import standings
from scorefold_schemas.evaluations import RunRequest
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.monitor_batches import Erasure, PredictionBatch
from scorefold_schemas.monitors import MonitorRequest
from tests.console.conftest import Visitor, read


def test_an_empty_page_says_how_to_fill_it(make_app):
    visitor = Visitor(make_app(public_url="https://ml.invalid", root_path="/ml"))
    for place in ("", "/evaluations", "/monitors", "/models", "/datasets", "/jobs"):
        [command] = re.findall(r"<pre.*?</pre>", visitor.get(f"/ui{place}").text, re.DOTALL)
        assert "https://ml.invalid/ml" in command


def test_a_list_is_paged_and_keeps_its_filter(make_app):
    app = make_app()
    for number in range(31):
        name = f"{'kept' if number else 'other'}-{number:02}"
        defining.put_monitor(name, MonitorRequest(labels=[0, 1]), app.state.context)
    visitor, pages, address = Visitor(app), [], ["/ui/monitors?q=KEPT&utm_source=mail"]
    while address:
        html = visitor.get(unescape(address[0])).text
        pages.append(re.findall(r'href="/ui/monitors/([\w-]+)"', html))
        address = re.findall(r'rel="next" href="(.*?)"', html)
    assert list(map(len, pages)) == [25, 5]
    assert pages[0] + pages[1] == [f"kept-{number:02}" for number in range(1, 31)]
    assert "No monitors match" in visitor.get("/ui/monitors?status=failed").text


def test_a_wrong_address_gets_a_page_that_says_why(make_app):
    visitor = Visitor(make_app())
    for address, status, words in (
        ("/ui/jobs?status=lost", 422, "status: Input should be"),
        ("/ui/models?cursor=" + "9" * 30, 422, "cursor: Input should be"),
        ("/ui/models?q=%00%25", 200, "No models match"),
        ("/ui/datasets/<b>", 404, "&lt;b&gt;"),
        ("/ui/nowhere", 404, "No page has this address"),
        ("/ui/static/shell.py", 404, "No page has this address"),
        ("/ui/jobs/", 200, "No jobs yet"),
    ):
        response = visitor.get(address, follow_redirects=True)
        assert (response.status_code, words in response.text) == (status, True), address
        assert response.headers["content-type"].startswith("text/html")


def test_an_erasure_takes_a_slice_value_off_the_overview_at_once(make_app):
    context, day = make_app().state.context, datetime.now(UTC) - timedelta(2)
    alerts = [{"metric": "recall", "min": 0.9, "slice": "user"}]
    defining.put_monitor("m", MonitorRequest(labels=[0, 1], alerts=alerts), context)
    rows = {"ids": [*range(400)], "y_true": [0, 1] * 200, "y_pred": [0] * 400}
    batch = PredictionBatch(**rows, times=[day.isoformat()] * 400, slices={"user": ["ana"] * 400})
    feeding.feed(partial(feeding.append_predictions, "m"), batch, context)
    upkeep.keep_up("m", context)
    since = f"{day.day} {day:%b %Y}"
    assert standings(context)[0].alerts[0]["open"] == [{"value": "ana", "since": since}]
    feeding.erase("m", Erasure(ids=rows["ids"]), context)
    assert '"ana"' not in context.monitors.get("m")[0].state


@pytest.mark.parametrize("on_postgres", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_lists_read_alike_on_both_databases(make_app, request, on_postgres):
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    app = make_app(database_url=url, api_keys="key")
    context, visitor = app.state.context, Visitor(app).sign_in("key")
    for name in ("a_b", "axb", None, "a_b", None):
        rows = {"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1], "estimator": {"algorithm": "nb"}}
        TRAIN(TrainRequest(name=name, **rows), context)
    for name, least in (("good", 0.1), ("bad", 0.1), ("bad", 0.9)):
        gates = [{"metric": "accuracy", "min": least}]
        adding_to(name)(RunRequest(y_true=[0, 1, 1], y_pred=[0, 1, 0], gates=gates), context)

    def versions(query):
        return re.findall(r"(\d) versions?<|without a name", visitor.get(f"/ui/models{query}").text)

    assert (versions(""), versions("?q=A_"), versions("?q=%00")) == (["", "2", "", "1"], ["2"], [])
    overview = visitor.get("/ui").text
    assert re.findall(r"<bdi>(\w+:\d)</bdi>", overview) == ["bad:2", "bad:2", "bad:1", "good:1"]
    assert "1 not passed" in overview


def run(score, span=None, test_set="a"):
    intervals = {"f1": SimpleNamespace(low=span[0], high=span[1])} if span else {}
    return SimpleNamespace(
        scores={"f1": score}, intervals=intervals, test_set=test_set, positive_label=1
    )


def test_a_trend_is_to_scale_and_breaks_where_runs_cannot_be_compared():
    runs = [run(0.5, (0.4, 0.6)), run(0.7), run(None), run(0.6), run(0.7, (0.6, 0.8), "b")]
    found = trend("f1", runs)
    assert found.ticks == {100: "0.4", 75: "0.5", 50: "0.6", 25: "0.7", 0: "0.8"}
    lines = [[(point.x, point.y) for point in line] for line in found.lines]
    assert lines == [[(10, 75), (30, 25)], [(70, 50)], [(90, 25)]]
    assert [[(p.top, p.bottom) for p in band] for band in found.bands] == [[(50, 100)], [(0, 50)]]


@pytest.mark.parametrize("score", [0.0, 1.0, -0.3, 1e-9, 5e12])
def test_a_constant_score_has_an_axis(score):
    found = trend("f1", [run(score), run(score)])
    values = list(map(float, found.ticks.values()))
    assert len(set(values)) == len(values) > 1 and min(values) <= score <= max(values)
    assert score > 1 or max(values) <= 1


def test_a_job_shows_its_progress_and_can_be_cancelled(make_app):
    app = make_app()
    visitor, leases = Visitor(app), Leases(app.state.context.database, app.state.context.settings)
    job = visitor.request("POST", "/jobs/metrics", json={"y_true": [0, 1], "y_pred": [0, 1]})
    address = f"/ui/jobs/{job.json()['id']}"
    assert "Waits for a worker" in visitor.get(address).text
    assert leases.renew(lease := leases.claim(), 0.42)
    for page in (visitor.get(address).text, visitor.get("/ui/jobs").text):
        assert "</progress> 42%" in page and 'data-refresh="2"' in page
    assert visitor.submit(f"{address}/cancel").headers["location"] == address
    page = visitor.get(address).text
    assert ">cancelled<" in page and "Cancel the job" not in page and 'data-refresh="0"' in page
    assert not leases.renew(lease, 0.5)


def test_every_kind_of_job_has_a_name_in_words():
    assert [kind for kind in JOBS if work_of(SimpleNamespace(kind=kind)) == kind] == []


def test_a_period_takes_in_both_its_days_in_the_zone_of_the_monitor(make_app):
    app = make_app()
    context = app.state.context
    defining.put_monitor("m", MonitorRequest(labels=[0, 1], time_zone="Asia/Tokyo"), context)
    # Each is a minute from midnight, and a period's count of rows tells which it has.
    counts = {"01T23:59": 1, "02T00:01": 2, "03T23:59": 4, "04T00:01": 8}
    times = [f"2024-03-{at}:00+09:00" for at, count in counts.items() for _ in range(count)]
    batch = PredictionBatch(ids=[*range(15)], y_pred=[1] * 15, times=times)
    feeding.feed(partial(feeding.append_predictions, "m"), batch, context)
    first, last = "first=2024-03-02", "last=2024-03-03"
    for query, rows in ((f"{first}&{last}", 6), (f"first=&{last}", 7), (first, 14)):
        assert f"Rows {rows} " in read(f"/ui/monitors/m?{query}", context), query
    backwards = Visitor(app).get(f"/ui/monitors/m?first=2024-03-04&{last}")
    assert backwards.status_code == 422 and "before it begins on 2024-03-04" in backwards.text


def test_a_fault_of_ours_is_a_page_with_the_requests_id(make_app, monkeypatch):
    def fail(*_):
        raise KeyError("private")

    monkeypatch.setattr("scorefold.storage.datasets.DatasetStore.page", fail)
    visitor = Visitor(make_app())
    page = visitor.get("/ui/datasets")
    assert (page.status_code, page.headers["content-type"]) == (500, "text/html; charset=utf-8")
    assert page.headers["x-request-id"] in page.text and "private" not in page.text
    assert visitor.get("/datasets").json()["code"] == "internal_error"
