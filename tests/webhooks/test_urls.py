"""Which URLs may be called. Nothing here opens a connection."""

import socket

import httpx
import pytest

from scorefold.errors import InvalidInputError, ScorefoldError
from scorefold.settings import Settings, load_settings
from scorefold.workflows.webhooks import allowed_url

SETTINGS = Settings(
    webhook_prefixes="red=https://chat.test/services/T1/, red=http://[::1]:81,blue=https://blue.test"
)


@pytest.fixture(autouse=True)
def resolves_no_name(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("resolved a name"))


@pytest.mark.parametrize(
    "url",
    [
        "https://chat.test/services/T1",
        "https://chat.test/services/T1/B2/a%20b?sig=a/../b&c=@",
        "HTTPS://Chat.Test:443/services/T1/x",
        "http://[::1]:81",
    ],
)
def test_a_url_under_a_prefix_leads_where_the_sender_reads_it_to(url):
    read, given = httpx.URL("".join(allowed_url(url, "red", SETTINGS))), httpx.URL(url)
    assert (read.scheme, read.host, read.raw_path) == (given.scheme, given.host, given.raw_path)


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("https://chat.test/services/T12/token", 403),
        ("https://chat.test/token?/services/T1/", 403),
        ("http://chat.test/services/T1/token", 403),
        ("https://chat.test:444/services/T1/token", 403),
        ("https://chat.test.other.test/services/T1/token", 403),
        ("http://[::1]:810/token", 403),
        ("https://blue.test/token", 403),
        ("https://chat.test@other.test/services/T1/token", 422),
        ("https://user:token@chat.test/services/T1", 422),
        ("https://chat.test\\other.test/services/T1/token", 422),
        *(
            (f"https://chat.test/services/T1/{step}/token", 422)
            for step in ("..", "%2e%2E", "..%2f", "%252e%252e", "..;", "..%5c", "a b", "\n", "é")
        ),
        ("https://chat.test/services/T1#token", 422),
        ("https://chat.test:99999/token", 422),
        ("file:///token", 422),
        ("", 422),
    ],
)
def test_any_other_is_refused_without_quoting_its_path(url, status):
    with pytest.raises(ScorefoldError) as refusal:
        allowed_url(url, "red", SETTINGS)
    assert refusal.value.status == status
    assert "token" not in str(refusal.value) and "T1" not in str(refusal.value)


def test_webhooks_are_off_for_a_project_that_is_not_listed():
    with pytest.raises(ScorefoldError, match=r"off for this project.*green=https://"):
        allowed_url("https://blue.test", "green", SETTINGS)


@pytest.mark.parametrize(
    "value", ["https://a.test/token", "red=a.test/token", "red=https://a.test?token", "red="]
)
def test_a_bad_setting_is_refused_and_not_shown(value, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_WEBHOOK_PREFIXES", value)
    with pytest.raises(InvalidInputError, match=r"^SCOREFOLD_WEBHOOK_PREFIXES: Write") as refusal:
        load_settings()
    assert "token" not in str(refusal.value)
