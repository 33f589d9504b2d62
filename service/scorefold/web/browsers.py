"""What a browser's request tells: its cookie, the site that caused it, and what it is for."""

import hmac
import re
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from scorefold.problems import problem
from scorefold.storage.tokens import seal
from scorefold.web.proxy import root_of, route_path
from scorefold_schemas.codes import Code

CONSOLE, SIGN_IN = "/ui", "/ui/sign-in"
CSRF_HEADER = "Scorefold-CSRF"
FROM_ANOTHER_SITE = problem(
    403,
    Code.CROSS_SITE_REQUEST,
    "The request came from another site's page. Call the service directly.",
)
NO_CSRF_TOKEN = problem(
    403,
    Code.INVALID_CSRF_TOKEN,
    "Nothing was changed, as the page's token is missing or out of date. Allow cookies, load the "
    "page again, and repeat the step.",
)
_TOKEN = re.compile(r"[\w-]{43}", re.ASCII)


def _cookie_name(request: Request) -> str:
    """Services under different root paths of one host each have their own."""
    return "scorefold" + root_of(request.scope).replace("/", "_")


def cookie_of(request: Request) -> str | None:
    """A random token. It is a sign-in only if the store knows it."""
    token = request.cookies.get(_cookie_name(request), "")
    return token if _TOKEN.fullmatch(token) else None


def set_cookie(request: Request, response: Response, token: str, seconds: int | None) -> None:
    # A proxy that ends TLS may not say so, but a browser's form does.
    told = (request.headers.get(name, "") for name in ("x-forwarded-proto", "origin"))
    is_secure = any(each.startswith("https") for each in (request.scope["scheme"], *told))
    path = root_of(request.scope) or "/"
    response.set_cookie(
        _cookie_name(request), token, seconds, path=path, secure=is_secure, httponly=True
    )


def csrf_token(cookie: str) -> str:
    return seal(cookie, "csrf")


def has_csrf_token(request: Request, sent: str) -> bool:
    cookie = cookie_of(request)
    return cookie is not None and hmac.compare_digest(csrf_token(cookie).encode(), sent.encode())


def is_foreign(request: Request, public_url: str | None) -> bool:
    """Whether another site's page caused the request."""
    # Browsers send this only to HTTPS and loopback. Unlike Host, no proxy rewrites it.
    if (site := request.headers.get("sec-fetch-site")) is not None:
        return site not in ("same-origin", "none")
    ours = {request.headers.get("host", "").lower(), urlsplit(public_url or "").netloc.lower()}
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] not in ours - {""}


def is_in_console(request: Request) -> bool:
    return f"{route_path(request.scope)}/".startswith(f"{CONSOLE}/")


def follows_a_link(request: Request) -> bool:
    """Whether the answer is for a browser's window. Programs, too, send `Accept: text/html`."""
    if request.method != "GET":
        return False
    if (destination := request.headers.get("sec-fetch-dest")) is not None:
        return destination == "document"
    return "upgrade-insecure-requests" in request.headers


def wants_a_page(request: Request) -> bool:
    return is_in_console(request) or follows_a_link(request)


def address_of(request: Request) -> str:
    """The path and query that were asked for, without the root path."""
    query = quote(request.scope["query_string"], safe="%&=+")
    return quote(route_path(request.scope), safe="/:@") + (f"?{query}" if query else "")


def to_sign_in(then: str) -> Response:
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': then}, safe='/')}", 303)
