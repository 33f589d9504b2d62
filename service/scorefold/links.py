"""Links to the service's own pages, for answers and messages."""

from urllib.parse import quote, urlsplit

from scorefold.settings import Settings


def link(settings: Settings, *steps: str) -> str:
    """The address of the path made of `steps`. Without a public URL, it has no host."""
    base = settings.public_url or ""
    # A public URL may be written with the root path or without it.
    if not urlsplit(base).path.endswith(settings.root_path):
        base += settings.root_path
    return "/".join([base, *(quote(step, safe="") for step in steps)])


def evaluation_link(settings: Settings, name: str) -> str:
    return link(settings, "ui", "evaluations", name)


def run_link(settings: Settings, name: str, version: str) -> str:
    return link(settings, "ui", "evaluations", name, "runs", version)
