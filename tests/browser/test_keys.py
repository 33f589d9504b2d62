import pytest
from playwright.sync_api import expect

from tests.browser.test_front_page import choose, expect_matrix, show_report
from tests.server import Server

pytestmark = pytest.mark.slow

KEY = "read-c4d2f8"
FILE = "truth,pred\n0,0\n1,1\n1,0\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("keyed"), read_only_api_keys=KEY)
    yield running
    running.stop()


def enter(page, key):
    expect(page.get_by_label("API key")).to_be_focused()
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_the_front_page_asks_for_a_key_and_keeps_it_in_memory_only(page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/")
    expect(page.get_by_label("API key")).to_be_hidden()
    choose(page, FILE)
    expect(page.get_by_role("alert")).to_contain_text("needs a key")
    for wrong in ("wrong", "钥匙"):
        enter(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text("not one of this service")
    enter(page, f" {KEY} ")
    expect_matrix(show_report(page), [1, 0, 1, 1])
    expect(page.get_by_label("API key")).to_be_hidden()

    kept = [page.context.storage_state(), page.evaluate("({...sessionStorage})"), page.content()]
    assert KEY not in str([*kept, addresses, page.locator("#key").input_value()])
    page.reload()
    choose(page, FILE)
    expect(page.get_by_role("alert")).to_contain_text("needs a key")


def test_the_api_reference_sends_the_key_that_it_is_given(page, server):
    # The first reader waits while the document is built.
    server.client.get("/openapi.json")
    page.goto("/docs")
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".modal-ux input").fill(KEY)
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.locator("#operations-jobs-list_jobs .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/jobs*") as answered:
        page.get_by_role("button", name="Execute").click()
    assert answered.value.json()["items"] == []
