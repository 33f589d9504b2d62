from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.test_front_page import choose, expect_matrix, show_report
from tests.browser.test_keys import FILE, enter
from tests.browser.test_reports import OVERFLOW
from tests.server import Server

pytestmark = pytest.mark.slow

KEY = "read-7be1a9"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitored")
    running = Server(folder, api_keys="write-51c0de", read_only_api_keys=KEY)
    client, yesterday = running.client, (datetime.now(UTC) - timedelta(1)).isoformat()
    alerts = [{"metric": "recall", "min": 0.9}]
    client.put("/monitors/fraud", json={"labels": [0, 1], "alerts": alerts})
    rows = {"ids": [*range(400)], "y_true": [0, 1] * 200, "y_pred": [0] * 400}
    client.post("/monitors/fraud/predictions", json=rows | {"times": [yesterday] * 400})
    client.put("/monitors/idle", json={"labels": [0, 1]})
    yield running
    running.stop()


def test_a_key_lists_the_monitors_and_a_name_opens_its_report(page, server):
    for _ in range(600):
        if (monitor := server.client.get("/monitors/fraud").json())["status"] == "failed":
            break
        page.wait_for_timeout(200)
    page.goto("/")
    page.get_by_role("button", name="Enter a key").click()
    enter(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not one of this service")
    enter(page, KEY)
    appended = monitor["last_append_at"][:16].replace("T", " ")
    expect(page.locator("#monitors tr > *")).to_have_text(
        ["fraud", "failed", f"{appended} UTC", "idle", "no alerts", "never"]
    )

    page.get_by_role("button", name="fraud").click()
    report = page.frame_locator("#report")
    expect(report.locator(".alerts .status")).to_have_text("failed")
    assert report.get_by_alt_text("recall").evaluate("image => image.naturalWidth") > 0
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save the monitor").click()
    assert saved.value.suggested_filename == "fraud-report.html"
    page.set_viewport_size({"width": 390, "height": 800})
    assert report.locator("html").evaluate(OVERFLOW) == 0

    server.client.delete("/monitors/idle")
    page.get_by_role("button", name="idle").click()
    expect(page.get_by_role("alert")).to_contain_text('There is no monitor "idle"')
    expect(page.locator("#report")).to_be_hidden()


def test_a_key_that_was_given_for_a_file_lists_them_too(page):
    page.goto("/")
    choose(page, FILE)
    enter(page, KEY)
    expect_matrix(show_report(page), [1, 0, 1, 1])
    expect(page.get_by_role("button", name="fraud")).to_be_visible()
    expect(page.get_by_role("button", name="Enter a key")).to_be_hidden()
