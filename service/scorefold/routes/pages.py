"""The front page and the API reference. Both load only what this server holds."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, JSONResponse

from scorefold.console.shell import hosted
from scorefold.web.proxy import root_of
from scorefold.web.route import Route

router = APIRouter(include_in_schema=False, route_class=Route)

_OURS, _SWAGGER = files("scorefold.reports"), files("fastapi_swagger.resources")
_ASSETS = {
    "style.css": _OURS / "templates" / "style.css",
    **{
        name: _OURS / "page" / name
        for name in ("page.css", "page.js", "choices.js", "dom.js", "explorer.js")
    },
    **{
        name: _SWAGGER / name
        for name in ("swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png")
    },
}
# A browser asks again, so that an upgrade never pairs a new page with an old script.
_FRESH = {"Cache-Control": "no-cache"}


@router.get("/")
def front_page(request: Request) -> Response:
    body = (_OURS / "page" / "index.html").read_text("utf-8")
    return hosted(request, "Score a file", body, ["page.css"], ["page.js"])


@router.get("/openapi.json")
def api_description(request: Request) -> Response:
    root = root_of(request.scope)
    return JSONResponse(request.app.openapi() | ({"servers": [{"url": root}]} if root else {}))


@router.get("/docs")
def api_reference(request: Request) -> Response:
    root = root_of(request.scope)
    return get_swagger_ui_html(
        openapi_url=f"{root}/openapi.json",
        title="Scorefold API",
        swagger_js_url=f"{root}/assets/swagger-ui-bundle.js",
        swagger_css_url=f"{root}/assets/swagger-ui.css",
        swagger_favicon_url=f"{root}/assets/favicon-32x32.png",
        swagger_ui_parameters={
            # It may otherwise send the schema's address to its makers' validator.
            "validatorUrl": None,
            # Folded, as drawing every schema holds the page up.
            "defaultModelsExpandDepth": 0,
        },
    )


@router.get("/assets/{name}")
def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise HTTPException(404)
    return FileResponse(str(_ASSETS[name]), headers=_FRESH)
