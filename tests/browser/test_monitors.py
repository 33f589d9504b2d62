from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.test_reports import OVERFLOW

pytestmark = pytest.mark.slow


def test_a_report_is_whole_on_a_phone(page, client):
    alerts = [{"metric": "recall", "min": 0.9, "slice": "channel"}]
    client.put("/monitors/phone", json={"labels": [0, 1], "alerts": alerts})
    rows = {"ids": [*range(400)], "y_true": [0, 1] * 200, "y_pred": [0] * 400}
    rows["times"] = [(datetime.now(UTC) - timedelta(1)).isoformat()] * 400
    client.post("/monitors/phone/predictions", json=rows | {"slices": {"channel": ["app"] * 400}})
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(client.get("/monitors/phone/report").text)
    client.delete("/monitors/phone")

    plot, story = page.get_by_alt_text("recall by slice"), page.locator(".alerts td.story")
    expect(story).to_contain_text("app: open since")
    for box in (plot.bounding_box(), story.bounding_box()):
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    # It is drawn at about the size that it is shown at, so its axes can be read.
    assert plot.evaluate("image => image.width / image.naturalWidth") > 0.85
    assert page.locator("html").evaluate(OVERFLOW) == 0


def test_the_examples_in_the_api_reference_run_unedited(page, client):
    client.get("/openapi.json")
    page.goto("/docs")
    for name in (
        *("put_monitor", "append_predictions", "append_truth", "get_monitor", "list_windows"),
        *("list_alerts", "report_on_monitor", "erase_ids", "delete_monitor"),
    ):
        operation = page.locator(f".opblock[id$='-{name}']")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        with page.expect_response(lambda each: "/monitors/fraud" in each.url) as answered:
            operation.get_by_role("button", name="Execute").click()
        assert answered.value.ok, (name, answered.value.text())
