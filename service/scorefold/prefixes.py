"""The places that the operator lets each project reach: folders to link, and URLs to call."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

S3_URL = re.compile(r"s3://[\w.-]+(/(?!\.\.?(/|$))[\w.=+-]+)*/?", re.ASCII)
# Narrow, so that no two parsers could find different hosts in it.
_WEB_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-f:.]+\])(:(?P<port>\d{1,5}))?"
    r"(?P<path>/[\w.~%!$&'()*+,;=:@/-]*)?(?P<query>\?[\w.~%!$&'()*+,;=:@/?\[\]-]*)?",
    re.ASCII | re.IGNORECASE,
)
# What a receiver may read, once it has decoded a path, as a way out of a prefix.
_WAY_OUT = re.compile(r"/\.\.?(/|;|$)|[\\\x00-\x1f]|%(2e|2f|5c|25)", re.IGNORECASE)
_PORTS = {"http": 80, "https": 443}


class WebUrl(NamedTuple):
    origin: str
    path: str
    query: str

    @property
    def place(self) -> str:
        return self.origin + self.path


def web_url(text: str) -> WebUrl | None:
    """An HTTP URL, with one spelling for each origin. None if where it leads is in any doubt."""
    if not (parts := _WEB_URL.fullmatch(text)) or _WAY_OUT.search(unquote(parts["path"] or "")):
        return None
    scheme = parts["scheme"].lower()
    if not 0 < (port := int(parts["port"] or _PORTS[scheme])) < 2**16:
        return None
    origin = f"{scheme}://{parts['host'].lower()}" + f":{port}" * (port != _PORTS[scheme])
    return WebUrl(origin, parts["path"] or "", parts["query"] or "")


def is_under(url: str, prefixes: Iterable[str]) -> bool:
    """Compares whole steps: `a/bc` is not under `a/b`."""
    return any(f"{url}/".startswith(f"{prefix}/") for prefix in prefixes)


def _by_project(text: str, read: Callable[[str], str | None], form: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for project, _, given in (entry.strip().partition("=") for entry in text.split(",") if entry):
        if not re.fullmatch(r"[\w.-]+", project) or (prefix := read(given)) is None:
            raise ValueError(f"Write {form}, between commas")
        found.setdefault(project, []).append(prefix.rstrip("/") or "/")
    return found


def _folder(prefix: str) -> str | None:
    is_path = prefix.startswith("/") and ".." not in Path(prefix).parts
    return prefix if is_path or S3_URL.fullmatch(prefix) else None


def _receiver(prefix: str) -> str | None:
    url = web_url(prefix)
    return url.place if url and not url.query else None


def link_prefixes(text: str) -> dict[str, list[str]]:
    """Each project's prefixes, from entries such as `risk=s3://lake/scores`."""
    return _by_project(text, _folder, "PROJECT=/folder or PROJECT=s3://bucket/prefix")


def webhook_prefixes(text: str) -> dict[str, list[str]]:
    """Each project's prefixes, from entries such as `risk=https://hooks.slack.com/services/T1`."""
    return _by_project(text, _receiver, "PROJECT=https://host/path, with no password or query")
