"""Every test runs twice: without keys, and with two projects' keys behind a root path."""

import re
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore
from tests.browser.test_reports import OVERFLOW
from tests.console.filling import BAD_DAY, HOSTILE, fill
from tests.server import Server
from tests.web.harness import until

pytestmark = pytest.mark.slow

ADDRESSES = "all => all.map(each => each.href || each.action || each.src)"


@pytest.fixture(scope="module", params=["", "/ml"], ids=["open", "keys"])
def server(request, tmp_path_factory):
    folder, root = tmp_path_factory.mktemp("console"), request.param
    with closing(Context(Settings(data_dir=folder / "data"))) as context:
        store = KeyStore(context.database, "(test)")
        keys = {name: store.create(name, name, "write") for name in ("risk", "ads") if root}
        running = Server(folder, root_path=root or None, monitor_refresh_seconds=0.1)
        try:
            running.root, running.keys, running.store = root, keys, store
            running.client.headers["Authorization"] = f"Bearer {keys.get('risk')}"
            running.pages = fill(running.client)
            yield running
        finally:
            running.stop()


@pytest.fixture
def with_keys(server):
    if not server.keys:
        pytest.skip("it is about keys")


def enter(page, server, address, key=None):
    """Follows a link, and signs in by keyboard if asked to."""
    page.goto(server.root + address)
    if server.keys:
        expect(page.get_by_label("Key")).to_be_focused()
        page.keyboard.insert_text(key or server.keys["risk"])
        page.keyboard.press("Enter")
    page.wait_for_url(server.url + server.root + address)


def share(page):
    page.get_by_text("Share", exact=True).press("Enter")
    page.get_by_role("button", name="Make a link").click()
    return page.get_by_label("Share link").input_value()


def test_every_page_shows_its_things_as_text_and_fits_a_phone(page, server):
    enter(page, server, "/ui")
    page.set_viewport_size({"width": 390, "height": 800})
    for address, words in server.pages.items():
        assert page.goto(server.root + address).status == 200, address
        expect(page.locator("main")).to_contain_text(words, use_inner_text=True)
        expect(page.locator(".fresh")).to_contain_text("As of")
        assert page.locator("#injected").count() == 0, address
        assert page.locator("html").evaluate(OVERFLOW) == 0, address
        targets = page.locator("a[href]:not(svg a), form, script, link[rel=stylesheet]")
        own = f"{server.url}{server.root}/"
        assert all(each.startswith(own) for each in targets.evaluate_all(ADDRESSES)), address


def test_the_menu_for_sharing_stays_on_a_phone_and_closes_by_keyboard(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    enter(page, server, "/ui/evaluations/churn/compare?candidate=2")
    page.get_by_text("Share", exact=True).press("Enter")
    assert page.locator("html").evaluate(OVERFLOW) == 0
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Make a link")).to_be_hidden()


def test_the_overview_leads_from_a_failure_to_the_rows_that_broke(page, server):
    enter(page, server, "/ui")
    monitor, run, job = page.locator(".attention tr").all()
    expect(monitor).to_contain_text(
        f"Recall is past its bound of 0.900 where {HOSTILE} is {HOSTILE} "
        f"since {BAD_DAY.day} {BAD_DAY:%b %Y}."
    )
    expect(job).to_contain_text("absent")
    run.get_by_role("link", name="churn:3").click()
    expect(page.get_by_role("slider")).to_be_visible()
    page.get_by_role("link", name="Compare with run 2").click()
    expect(page.locator("main")).to_contain_text("Broken rows, 10 of 37")
    page.get_by_role("link", name="churn", exact=True).click()
    page.get_by_label("Score").select_option("recall")
    page.get_by_role("button", name="Rank").click()
    page.wait_for_url(re.compile("metric=recall"))
    expect(page.locator(".board tbody b")).to_have_text(["0.980", "0.970", "0.600"])
    expect(page.locator(".board .status")).to_have_text(["best", "tied", "worse"])
    page.locator(".trend").first.locator("a").first.click()
    page.get_by_role("button", name="Make it the baseline").click()
    expect(page.locator("h1")).to_have_text("churn:1 baseline")
    assert server.client.get("/evaluations/churn").json()["baseline"] == "1"


def test_an_open_page_keeps_itself_fresh_and_the_focus_where_it_was(page, server):
    page.clock.install()
    enter(page, server, "/ui/monitors")
    page.get_by_role("link", name="payé").focus()
    server.client.put("/monitors/later", json={"labels": [0, 1]})
    page.clock.fast_forward(16_000)
    expect(page.get_by_role("link", name="later")).to_be_visible()
    expect(page.get_by_role("link", name="payé")).to_be_focused()
    server.client.delete("/monitors/later")


def test_a_refresh_keeps_a_choice_that_was_not_yet_sent(page, server):
    page.clock.install()
    enter(page, server, "/ui/evaluations/churn")
    page.locator("[name=candidate]").select_option("2")
    page.locator("[name=against]").select_option("3")
    page.get_by_role("button", name="Compare").focus()
    stale = page.locator("#runs").element_handle()
    page.clock.fast_forward(31_000)
    stale.wait_for_element_state("hidden")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Run 2 against 3")


def test_a_share_link_opens_one_page_until_it_is_revoked(page, server):
    enter(page, server, "/ui/evaluations/churn?metric=recall")
    link, cookies = share(page), page.context.cookies()
    page.context.clear_cookies()
    response = page.goto(f"{link}?metric=accuracy")
    assert response.headers["referrer-policy"] == "no-referrer"
    expect(page.locator("#leaderboard h2")).to_have_text("Leaderboard by Recall")
    assert page.locator("a[href]:not(.skip), form").count() == 0
    assert page.context.cookies() == []
    page.context.add_cookies(cookies)
    page.goto(f"{server.root}/ui/shares")
    page.get_by_role("button", name="Revoke").first.click()
    expect(page.get_by_text("metric=recall")).to_have_count(0)
    assert page.goto(link).status == 404
    log = server.log.read_text()
    assert "/ui/shared/{token}" in log
    secrets = [link.rpartition("/")[2], cookies[0]["value"], *server.keys.values()]
    assert not any(each in log for each in secrets)


def test_a_link_on_another_site_opens_its_page(page, server):
    for address in ("/ui/monitors/pay%C3%A9", "/models/fraud/report"):
        page.context.clear_cookies()
        # A page without an origin is another site to the browser.
        page.goto("about:blank")
        page.set_content(f'<a href="{server.url}{server.root}{address}">Look</a>')
        page.get_by_text("Look").click()
        if server.keys:
            page.get_by_label("Key").fill(server.keys["risk"])
            page.get_by_role("button", name="Sign in").click()
        expect(page.locator("section.verdict")).to_be_visible()
        assert page.url == server.url + server.root + address


@pytest.mark.usefixtures("with_keys")
def test_projects_see_nothing_of_each_other(page, server):
    enter(page, server, "/ui/models/fraud")
    link = share(page)
    page.goto(f"{server.root}/ui/shares")
    revoking = page.locator("main form").first.get_attribute("action")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key")).to_be_visible()
    enter(page, server, "/ui", server.keys["ads"])
    expect(page.locator(".who")).to_contain_text("Project ads")
    csrf = page.locator("[name=csrf]").first.input_value()
    for address in server.pages:
        response = page.request.get(server.root + address)
        assert response.status == (404 if address.count("/") > 2 else 200), address
        assert response.status == 404 or " yet</h2>" in response.text(), address
    assert page.request.post(revoking, form={"csrf": csrf}).status == 404
    assert httpx.get(link, trust_env=False).status_code == 200


@pytest.mark.usefixtures("with_keys")
def test_revoking_its_key_ends_an_open_page(page, server):
    page.clock.install()
    enter(page, server, "/ui/jobs", server.store.create("leaver", "risk", "read"))
    server.store.revoke("leaver")
    until(lambda: page.request.get(f"{server.root}/jobs").status == 401)
    page.clock.fast_forward(16_000)
    expect(page.get_by_label("Key")).to_be_visible()
