import re
from datetime import timedelta

import pytest
from fastapi import Response
from sqlalchemy import update

from scorefold.console.routes import router
from scorefold.storage.keys import digest_of
from scorefold.storage.schema import share_links, sign_ins
from tests.console.conftest import Visitor

KEY = "weak"
LINK = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Site": "cross-site"}
FORMS = [re.sub(r"{\w+}", "x", each.path) for each in router.routes if "POST" in each.methods]


def expire(app, table):
    with app.state.context.database.writing() as connection:
        past = app.state.context.database.now(connection) - timedelta(seconds=1)
        connection.execute(update(table).values(expires_at=past))


def share(visitor, address="/ui/monitors/absent"):
    made = visitor.submit("/ui/shares", address=address)
    return re.search(r'value="http://localhost(/ui/shared/[\w-]+)"', made.text)[1]


@pytest.fixture
def opens(monkeypatch):
    """Whether a share link is honoured, short of drawing its page in a worker."""

    async def serve(page, request, visit, path):
        return Response(request.scope["caller"].project)

    monkeypatch.setattr("scorefold.console.routing.Page.serve", serve)
    return lambda app, link: Visitor(app).get(link).status_code == 200


def test_a_sign_in_holds_on_every_replica_until_it_ends(make_app, tmp_path):
    first, second = make_app(api_keys=KEY), make_app(api_keys=KEY)
    visitor, other = Visitor(first), Visitor(second)
    visitor.get("/ui/sign-in")
    planted = visitor.client.cookies["scorefold"]
    cookie = visitor.sign_in(KEY).client.cookies["scorefold"]
    sent = {"Cookie": f"scorefold={cookie}"}
    assert other.get("/models", headers=sent).status_code == 200
    assert other.get("/models", headers={"Cookie": f"scorefold={planted}"}).status_code == 401
    assert Visitor(make_app(api_keys="rotated")).get("/models", headers=sent).status_code == 401
    stored = b"".join(each.read_bytes() for each in tmp_path.glob("scorefold.db*"))
    assert cookie.encode() not in stored and digest_of(KEY.encode()).encode() not in stored
    visitor.submit("/ui/sign-out")
    assert other.get("/models", headers=sent).status_code == 401
    visitor.sign_in(KEY)
    expire(first, sign_ins)
    assert visitor.get("/ui/jobs").headers["location"] == "/ui/sign-in?next=/ui/jobs"


@pytest.mark.parametrize(
    ("url", "headers", "is_secure"),
    [
        ("http://localhost", {}, False),
        ("https://localhost", {}, True),
        ("http://localhost", {"Origin": "https://localhost"}, True),
    ],
)
def test_the_cookie_is_kept_from_scripts_and_other_paths(make_app, url, headers, is_secure):
    visitor = Visitor(make_app(api_keys=KEY, root_path="/ml"), f"{url}/ml")
    response = visitor.submit(
        "/ui/sign-in", headers, key=f" {KEY}\n", next="/ui/jobs?status=failed"
    )
    assert response.headers["location"] == "/ml/ui/jobs?status=failed"
    attributes = set(response.headers["set-cookie"].split("; ")[1:])
    assert attributes >= {"HttpOnly", "SameSite=lax", "Path=/ml", "Max-Age=1209600"}
    assert ("Secure" in attributes) == is_secure


def test_next_never_leaves_the_service(make_app):
    visitor = Visitor(make_app())
    host = "elsewhere.invalid"
    for then in (f"//{host}", f"/\\{host}", f"https://{host}", f"/\t/{host}", "/%2e%2E/x", "/é"):
        assert visitor.get("/ui/sign-in", params={"next": then}).headers["location"] == "/ui"


@pytest.mark.parametrize("settings", [{"api_keys": KEY}, {}])
def test_no_form_is_taken_without_its_token_or_from_another_site(make_app, settings):
    app = make_app(**settings)
    visitor, strangers = Visitor(app), Visitor(app).csrf
    if settings:
        visitor.sign_in(KEY)
    token = visitor.csrf
    assert len(FORMS) >= 6
    for path in FORMS:
        for csrf, headers in (
            ("", {}),
            ("é", {}),
            (strangers, {}),
            (token, {"Origin": "http://localhost:1"}),
            (token, {"Origin": "null"}),
            (token, {"Sec-Fetch-Site": "same-site"}),
        ):
            fields = {"csrf": csrf, "key": KEY, "address": "/ui/monitors/x"}
            assert visitor.request("POST", path, data=fields, headers=headers).status_code == 403
    assert "No share links yet" in visitor.get("/ui/shares").text


def test_the_api_takes_a_cookie_only_with_the_token(make_app):
    visitor = Visitor(make_app(api_keys=KEY)).sign_in(KEY)
    token = {"Scorefold-CSRF": visitor.csrf}

    def code(headers):
        return visitor.request("DELETE", "/monitors/x", headers=headers).json()["code"]

    assert code({}) == "invalid_csrf_token"
    assert code(token | {"Sec-Fetch-Site": "same-site"}) == "cross_site_request"
    assert code(token) == code({"Authorization": f"Bearer {KEY}"}) == "monitor_not_found"
    assert code(token | {"Authorization": "Bearer wrong"}) == "invalid_key"


def test_a_browser_is_asked_to_sign_in_and_a_program_is_not(make_app):
    visitor, path = Visitor(make_app(api_keys=KEY)), "/monitors/x/report?start=2026-01-01"
    for headers in (LINK, {"Upgrade-Insecure-Requests": "1"}):
        asked = visitor.get(path, headers=headers, follow_redirects=True)
        assert f'name="next" value="{path}"' in asked.text
    assert visitor.get(path, headers={"Accept": "text/html"}).json()["code"] == "missing_key"
    refused = visitor.submit("/ui/sign-in", key="mistyped")
    assert refused.status_code == 403 and "mistyped" not in refused.text


def test_without_keys_another_site_may_link_to_a_page_and_do_nothing_else(make_app):
    visitor = Visitor(make_app())
    assert visitor.get("/ui", headers=LINK).status_code == 200
    assert visitor.get("/models", headers=LINK).status_code == 403
    for embedded in ("iframe", "image", "empty"):
        assert visitor.get("/ui", headers=LINK | {"Sec-Fetch-Dest": embedded}).status_code == 403
    rebound = visitor.get("/ui", headers=LINK | {"Host": "rebound.invalid"})
    assert rebound.status_code == 403 and "SCOREFOLD_ALLOWED_HOSTS" in rebound.text


def test_a_sign_in_has_the_role_of_its_key(make_app, keys):
    app = make_app()
    reader, feeder = (keys.create(role, "risk", role) for role in ("read", "append"))
    reader, feeder = Visitor(app).sign_in(reader), Visitor(app).sign_in(feeder)
    assert reader.get("/ui").status_code == 200
    assert "read-only" in reader.submit("/ui/shares", address="/ui/monitors/x").text
    refused = feeder.get("/ui")
    assert refused.status_code == 403 and "Sign out" in refused.text


def test_a_share_link_ends_with_its_time_or_its_key(make_app, keys, opens):
    app = make_app()
    early = share(Visitor(app))
    assert opens(app, early)
    visitor = Visitor(app).sign_in(keys.create("ana", "risk", "write"))
    assert not opens(app, early)
    link = share(visitor)
    assert Visitor(app).get(link).text == "risk" and not opens(app, link[:-1])
    expire(app, share_links)
    assert not opens(app, link) and opens(app, link := share(visitor))
    keys.revoke("ana")
    Visitor(app).sign_in(keys.create("ana", "risk", "write"))
    assert not opens(app, link) and visitor.get("/ui").status_code == 303


def test_only_a_page_about_one_thing_can_be_shared(make_app):
    visitor = Visitor(make_app())
    for address in ("/ui", "/ui/shares", "/models/x", "/ui/monitors/x/../../shares", ""):
        assert visitor.submit("/ui/shares", address=address).status_code == 422
    assert visitor.submit("/ui/shares", address="/ui/monitors/x", days="91").status_code == 422
    assert visitor.submit("/ui/shares", address="x" * 20_000).status_code == 413
