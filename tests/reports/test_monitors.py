"""A monitor's report, held against the windows and alerts that it was made from."""

import re
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest

from scorefold import reports
from scorefold.context import Context
from scorefold.reports import timelines
from scorefold.settings import Settings
from scorefold.workflows.monitors import reading
from scorefold_schemas.monitor_results import PeriodQuery
from tests.monitors.conftest import lone
from tests.monitors.driver import Driver, ago
from tests.reports.samples import ODD_TEXT, Page, lines, text_of

__all__ = ["lone"]


def report(monitor, most=200, **query):
    period = PeriodQuery(**query)
    found = reading.overview(monitor.name, period, monitor.context, most=most)
    return Page(reports.monitor_report(*found, period))


def marks(svg, style):
    """The places of the markers that have a style, y upwards."""
    found = ElementTree.fromstring(svg).iterfind(".//{*}g[@clip-path]/{*}use")
    return np.array(
        [(float(u.get("x")), -float(u.get("y"))) for u in found if style in u.get("style")]
    )


def extent(svg, colour):
    """From where to where each area of a colour reaches."""
    paths = ElementTree.fromstring(svg).iterfind(".//{*}path[@clip-path]")
    shapes = (p.get("d") for p in paths if f"fill: {colour}" in p.get("style", ""))
    across = (np.array(re.findall(r"-?[\d.]+", shape), float)[::2] for shape in shapes)
    return [(x.min(), x.max()) for x in across]


@pytest.fixture(scope="module")
def dropped(tmp_path_factory):
    """From 7 June: four good days, one without rows, four bad ones, and today's without truth."""
    with closing(Context(Settings(data_dir=tmp_path_factory.mktemp("dropped")))) as context:
        monitor = Driver(context)
        monitor.put()
        for day in (10, 9, 8, 7, 5, 4, 3, 2, 1, 0):
            records = [{"amount": i % 10 + 100 * (day < 6), "age": i % 7} for i in range(400)]
            rows = monitor.day(day, 0.9 if day > 6 else 0.5, labelled=day > 0, records=records)
        monitor.truth(ids=rows["ids"][::9], y_true=rows["y_true"][::9])
        alerts = [{"metric": "fpr", "max": 0.9}, {"metric": "recall", "min": 0.8}]
        monitor.put(alerts=alerts, reference={"start": ago(11), "end": ago(6)})
        yield monitor, report(monitor)


def test_the_open_alert_leads_with_its_episode_and_what_drifted(dropped):
    monitor, page = dropped
    [episode] = monitor.alerts()["alerts"][1]["episodes"]
    failed, passed = page.rows("alerts")
    assert failed[:4] == ["failed", "Recall", "at least 0.8", "1.000"]
    since = f"since {episode['start'][8:10]} Jun 2026"
    assert failed[4] == f"open {since}. Drifted meanwhile: amount."
    assert page.verdict()[0] == f"Alert: recall is too low, {since}."
    assert "On 16 Jun 2026 it was 0.500 (between" in page.verdict()[2]
    assert passed == ["passed", "False positive rate", "at most 0.9", "0.000", "No episodes."]
    (drifted,) = page.rows("timelines drift")
    assert drifted == ["amount", "1.000", "0.000", "6", "2026-06-12", "2026-06-17"]
    assert list(page.images())[:3] == ["recall", "fpr", "accuracy"]
    assert "355 of 400 rows have no truth" in text_of(page.section("warnings of-windows"))


def test_a_plot_has_each_window_where_it_belongs(dropped):
    monitor, page = dropped
    svg, windows = page.images()["recall"], monitor.windows()
    judged, [hollow] = marks(svg, f"fill: {timelines.SCORE}"), marks(svg, "fill: #ffffff")
    day, (good, bad) = judged[1, 0] - judged[0, 0], judged[[0, -1], 1]

    def read(height):
        return 0.5 + 0.4 * (height - bad) / (good - bad)

    days = (np.append(judged[:, 0], hollow[0]) - judged[0, 0]) / day
    assert days == pytest.approx([0, 1, 2, 3, 5, 6, 7, 8, 9, 10], abs=0.01)
    assert read(hollow[1]) == pytest.approx(windows[-1]["scores"]["recall"], abs=1e-3)
    [(_, estimate)] = marks(svg, f"fill: {timelines.ESTIMATE}")
    assert read(estimate) == pytest.approx(windows[-1]["estimate"]["recall"]["value"], abs=1e-3)
    assert read(lines(svg, timelines.BOUND)[0][:, 1]) == pytest.approx(0.8, abs=1e-3)
    # Neither the line nor the band crosses the day without rows.
    gap = judged[3, 0] + day
    assert [(a < gap, b < gap) for a, b in extent(svg, timelines.BAND)] == [(1, 1), (0, 0)]
    drawn = re.findall(rf'<path d="([^"]*)"[^>]*stroke: {timelines.SCORE}[^>]*>', svg)
    assert [each.count("M") for each in drawn if "C" not in each][:2] == [2, 2]
    [(opened, last)] = extent(svg, timelines.EPISODE)
    start = int(monitor.alerts()["alerts"][1]["episodes"][0]["start"][8:10]) - 7
    assert (np.array([opened, last]) - judged[0, 0]) / day == pytest.approx([start - 0.5, 10.5])


def test_every_score_of_every_window_is_in_a_table(dropped):
    monitor, page = dropped
    header = [e.get("title") for e in page.section("windows").findall(".//thead")[1].iter("span")]
    for row, window in zip(page.rows("windows", 1), monitor.windows()[::-1], strict=True):
        assert (row[0], row[3]) == (window["start"][:10], "yes" if window["judged"] else "no")
        shown = dict(zip(header, map(float, row[4:]), strict=True))
        assert shown == pytest.approx(window["scores"], abs=6e-4)


@pytest.mark.slow
def test_a_period_and_windows_left_out_are_told(dropped):
    page = report(dropped[0], most=1, end=ago(7))
    assert page.left_out() == ["1 of 4 windows"]
    assert "as they stood at 10 Jun 2026, 12:00 UTC" in page.text
    assert [row[0] for row in page.rows("alerts")] == ["passed", "passed"]
    assert "No prediction falls in this period" in report(dropped[0], end=ago(30)).text


def test_without_rows_truth_alerts_or_a_reference(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.8}])
    page = report(lone)
    assert page.rows("alerts")[0][0] == "inconclusive"
    assert "has no rows" in page.rows("alerts")[0][4]
    assert page.images() == {}

    lone.put(window="hour", time_zone="Asia/Kolkata")
    lone.day(1, labelled=False)
    page = report(lone)
    for words in ("has no alerts", "No window has a score yet", "this monitor has none"):
        assert words in page.text
    assert page.rows("windows", 0) == [["2026-06-16 17:00 IST", "400", "0", "no"]]
    assert ">17:00<" in page.images()["Labelled share"]


@pytest.mark.slow
def test_text_stays_text_and_the_value_at_fault_comes_first(lone):
    name, values = ODD_TEXT[1], [*map(str, range(60)), *ODD_TEXT]
    lone.put(ODD_TEXT[:2], alerts=[{"metric": "accuracy", "min": 0.9, "slice": name}])
    column = values + [ODD_TEXT[2]] * 200
    lone.predictions(
        ids=list(range(len(column))),
        times=[ago(1)] * len(column),
        y_true=[ODD_TEXT[0]] * len(column),
        y_pred=[ODD_TEXT[each == ODD_TEXT[2]] for each in column],
        slices={name: column},
    )
    page = report(lone)
    [row] = page.rows("alerts")
    assert row[1] == f"Accuracy in each {name}"
    assert f"{ODD_TEXT[2]}, with its interval" in page.text
    assert page.left_out() == ["50 of 66 values"]
    assert page.root.find(".//script") is None
    assert not any(odd in svg for odd in ODD_TEXT for svg in page.images().values())


@pytest.mark.slow
def test_over_http(client):
    client.put("/monitors/reported", json={"labels": [0, 1]})
    answer = client.get("/monitors/reported/report", params={"end": "2020-01-01T00:00:00Z"})
    client.delete("/monitors/reported")
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    assert "Monitor reported" in Page(answer.text).text
    assert "No prediction falls in this period" in answer.text
    assert client.get("/monitors/reported/report").status_code == 404


def test_failed_slices_stand_apart_and_an_episode_says_how_it_ended(lone):
    def send(day, region, **more):
        lone.day(day, tag=region, n=100, slices={"region": [region] * 100}, **more)

    lone.put(alerts=[{"metric": "recall", "min": 0.8, "slice": "region"}])
    send(12, "south", recall=0)
    send(1, "north", recall=0)
    send(1, "east", labelled=False)
    (row,) = report(lone).rows("alerts")
    assert "Failed: north." in row[-1] and "Inconclusive: south, east." in row[-1]
    assert "then sent no more rows, without recovering" in row[-1]


def test_each_slice_has_its_daily_figures(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.8, "slice": "region"}])
    recalls = {"north": (0.9, 0.1), "south": (1, 0.9)}
    for region, by_day in recalls.items():
        for day, recall in zip((2, 1), by_day, strict=True):
            lone.day(day, recall, tag=region, slices={"region": [region] * 400})
    page = report(lone)
    assert (
        page.verdict()[0] == 'Alert: recall is too low where region is "north", since 16 Jun 2026.'
    )
    shown = {
        text_of(each.find("summary")): [
            (text_of(row[0]), float(row[3].text)) for row in each.iterfind(".//tbody/tr")
        ]
        for each in page.section("slice-windows").iter("details")
    }
    assert shown == {
        f"region: {region}": [("2026-06-16", last), ("2026-06-15", first)]
        for region, (first, last) in recalls.items()
    }
