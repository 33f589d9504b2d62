"""A route is served only as declared, and only with what the route class can give it."""

from typing import Annotated

import pytest
from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel

from scorefold.app import _ROUTES, create_app
from scorefold.operations import OPERATIONS
from scorefold.settings import Settings
from scorefold.web.endpoint import AppContext
from scorefold.web.route import Route
from tests.web.test_without_keys import answer_of


class Body(BaseModel):
    text: str


def plain(body: Body, context: AppContext) -> Body:
    return body


def with_query(body: Body, context: AppContext, limit: Annotated[int, Query()] = 1) -> Body:
    return body


def with_bare_query(body: Body, context: AppContext, limit: int = 1) -> Body:
    return body


def with_dependency(
    body: Body, context: AppContext, user: Annotated[str, Depends(lambda: "")]
) -> Body:
    return body


def test_every_declared_operation_has_a_route():
    assert {route.name for module in _ROUTES for route in module.router.routes} == set(OPERATIONS)


def test_an_undeclared_endpoint_is_not_registered():
    with pytest.raises(TypeError, match="declare it"):
        APIRouter(route_class=Route).post("/metrics/new")(plain)


@pytest.mark.parametrize("endpoint", [with_query, with_bare_query, with_dependency])
def test_a_parameter_that_would_be_dropped_is_not_registered(endpoint):
    with pytest.raises(TypeError, match="must be a Path or a Header"):
        APIRouter(route_class=Route).post("/new", name="score")(endpoint)


def test_a_dependency_that_would_be_skipped_is_not_registered():
    router = APIRouter(route_class=Route, dependencies=[Depends(lambda: None)])
    with pytest.raises(TypeError, match="no Depends"):
        router.post("/new", name="score")(plain)


@pytest.mark.parametrize(("key", "status"), [("other", 401), ("reader", 403), ("writer", 200)])
def test_a_route_added_from_outside_needs_a_full_key(tmp_path, key, status):
    app = create_app(Settings(data_dir=tmp_path, api_keys="writer", read_only_api_keys="reader"))
    app.post("/metrics/new")(lambda: None)
    headers = {"Authorization": f"Bearer {key}"}
    assert (
        answer_of(app, "POST", "http://localhost/metrics/new", headers=headers).status_code
        == status
    )
