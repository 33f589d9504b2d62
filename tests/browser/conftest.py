"""The system's Chromium, headless. No browser is downloaded."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
]


# Playwright keeps an event loop running in this thread, which must not outlast these tests.
@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, server):
    """Fails its test on a request to any other server, a script error or a breach of policy."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 900})
    faults = []

    def stop(route):
        faults.append(route.request.url)
        route.abort()

    def read(message):
        if "Content Security Policy" in message.text or "Blocked script" in message.text:
            faults.append(message.text)

    context.route(lambda url: not url.startswith(f"{server.url}/"), stop)
    opened = context.new_page()
    opened.on("pageerror", faults.append)
    opened.on("console", read)
    yield opened
    context.close()
    assert faults == []
