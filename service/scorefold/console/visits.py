"""Who is looking at a page, and the addresses that they can go to."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, urlencode

from markupsafe import Markup

from scorefold.operations import Access
from scorefold.web.browsers import CONSOLE


def _with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def address(*steps: object, **query: object) -> str:
    """A page's path and query, without the root path. A value of None is left out."""
    path = "".join(f"/{quote(str(step), safe=':@')}" for step in steps)
    return _with_query(CONSOLE + path, query)


@dataclass(frozen=True)
class Visit:
    """`project` is None until it is known, and `key` unless the visitor has signed in with one.

    `base` is the service's whole URL, for a command or a link to copy.
    """

    root: str
    address: str
    base: str = ""
    csrf: str = ""
    project: str | None = None
    key: str | None = None
    access: Access = Access.OPEN
    is_shared: bool = False
    shared_until: datetime | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def may_write(self) -> bool:
        return Access.WRITE in self.access

    def url(self, *steps: object, **query: object) -> str:
        return self.root + address(*steps, **query)

    def but(self, **changed: object) -> str:
        """This page's URL with other filters, from the start of its list unless told otherwise."""
        path, _, query = self.address.partition("?")
        return self.root + _with_query(path, {**dict(parse_qsl(query)), "cursor": None, **changed})

    def link(self, text: object, *steps: object, **query: object) -> Markup:
        """A link to another page. A shared page has only the text, as it opens no other."""
        if self.is_shared:
            return Markup("<bdi>{}</bdi>").format(text)
        return Markup('<a href="{}"><bdi>{}</bdi></a>').format(self.url(*steps, **query), text)
