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


def test_the_front_page_signs_in_scores_and_asks_again_once_signed_out(page):
    page.goto("/")
    page.get_by_label("Key").fill(KEY)
    page.get_by_role("button", name="Sign in").click()
    choose(page, FILE)
    expect_matrix(show_report(page), [1, 0, 1, 1])
    assert KEY not in str([page.context.storage_state(), page.content(), page.url])
    page.context.clear_cookies()
    show_report(page)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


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
