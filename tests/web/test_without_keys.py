"""What keeps a service without keys from strangers. Names here are only ever header values."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import Response

from scorefold.settings import Settings
from scorefold.web.access import AccessControl
from scorefold.web.keys import KeyRing
from tests.contract.calls import problem


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, "cross_site_request"),
        ({"Sec-Fetch-Site": "same-site"}, "cross_site_request"),
        ({"Origin": "https://other.example"}, "cross_site_request"),
        ({"Origin": "null"}, "cross_site_request"),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, "cross_site_request"),
        ({"Host": "rebound.example:8000", "Sec-Fetch-Site": "same-origin"}, "unknown_host"),
        ({"Host": "localhost.rebound.example"}, "unknown_host"),
        ({"Host": "127.0.0.1.rebound.example"}, "unknown_host"),
    ],
)
def test_another_sites_page_can_neither_read_nor_store(client, headers, code):
    # A page may send text/plain anywhere without asking first.
    sent = {**headers, "Content-Type": "text/plain"}
    assert problem(client.post("/datasets", content="a\n1\n", headers=sent), 403)["code"] == code
    assert problem(client.get("/models", headers=headers), 403)["code"] == code
    assert client.get("/health", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "LocalHost:8000", "Origin": "http://localhost:8000"},
        {"Host": "[::1]:8000"},
        {"Host": "[::1]"},
        {"Host": "scorefold:8000"},
        {"Sec-Fetch-Site": "none"},
        {"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"},
        {"Authorization": "Bearer ignored"},
    ],
)
def test_its_own_pages_and_plain_clients_are_served(client, headers):
    assert client.get("/models", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("allowed", "status"), [("a.example, Scores.Example", 204), ("*", 204), ("example", 403)]
)
def test_a_name_can_be_allowed(context, allowed, status):
    app = AccessControl(
        Response(status_code=204), Settings(allowed_hosts=allowed), KeyRing(context)
    )
    assert answer_of(app, "GET", "http://scores.example:8000/models").status_code == status


def answer_of(app, method, url, **options):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app))
    # The browser tests keep an event loop in the main thread.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, client.request(method, url, **options)).result()
