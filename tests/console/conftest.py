import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from html import unescape

import httpx
import pytest

from scorefold.app import create_app
from scorefold.console.routing import shareable_page
from scorefold.console.visits import Visit
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore


class Visitor:
    """Keeps cookies as a browser does, and calls an application in this process."""

    def __init__(self, app, url="http://localhost"):
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=url)

    def request(self, method, path, **options):
        # The browser tests keep an event loop in the main thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, self.client.request(method, path, **options)).result()

    def get(self, path, **options):
        return self.request("GET", path, **options)

    @property
    def csrf(self):
        return re.search(r'"csrf-token" content="(\w+)"', self.get("/").text)[1]

    def submit(self, path, headers=None, **fields):
        return self.request("POST", path, data={"csrf": self.csrf} | fields, headers=headers)

    def sign_in(self, key):
        assert self.submit("/ui/sign-in", key=key).status_code == 303
        return self


@pytest.fixture
def make_app(tmp_path):
    """Applications on one data folder, as replicas are."""
    made = []

    def make(**settings):
        made.append(create_app(Settings(data_dir=tmp_path, **settings)))
        return made[-1]

    yield make
    for each in made:
        each.state.pool.close()
        each.state.context.close()


@pytest.fixture
def keys(tmp_path):
    with closing(Context(Settings(data_dir=tmp_path))) as context:
        yield KeyStore(context.database, "(test)")


def read(address, context):
    """A page's words. It is built in this process, where a test can watch."""
    page, path = shareable_page(address)
    visit = Visit("", address, now=datetime(2030, 1, 1, tzinfo=UTC))
    html = page.answer(visit, path, context).body.decode()
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())
