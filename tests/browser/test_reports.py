import pytest
from playwright.sync_api import expect

from tests.reports.samples import ODD_TEXT, many_classes, two_classes

pytestmark = pytest.mark.slow

FIFTY = [*ODD_TEXT, "long" * 500, *(f"第{n}类商品" for n in range(43))]
OVERFLOW = "element => element.scrollWidth - element.clientWidth"


@pytest.mark.parametrize("body", [two_classes(), many_classes(FIFTY)], ids=["two", "fifty"])
def test_a_saved_report_fits_the_window_and_fetches_nothing(page, client, body):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(client.post("/metrics/report", json=body).text)

    assert [url for url in requests if not url.startswith("data:")] == []
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    names = page.locator(".classes tbody th").all_inner_texts()
    assert names[:6] == body.get("labels", ["0", "1"])[:6]
    assert page.locator(".confusion .scroll:has(.heat)").evaluate(OVERFLOW) == 0
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator("html").evaluate(OVERFLOW) == 0


def test_the_api_reference_works_offline(page):
    page.goto("/docs")
    expect(page.locator(".info .title")).to_contain_text("OAS 3.1")
    expect(page.locator('[data-path="/metrics/report"]')).to_be_visible()
