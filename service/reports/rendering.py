"""The template engine, and what templates may call."""

from functools import cache
from typing import TYPE_CHECKING

from pydantic import BaseModel

from service import __version__
from service.compute.metrics.table import METRICS
from service.reports import bars, confusion, plots, selection, text

if TYPE_CHECKING:
    from jinja2 import Environment

CONTENT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("service.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("amount", "brief_amount", "label", "number", "options", "p_value"):
        environment.filters[name] = getattr(text, name)
    environment.globals |= {
        "CONTENT_POLICY": CONTENT_POLICY,
        "METRICS": METRICS,
        "VERSION": __version__,
        "bars": bars,
        "confusion": confusion,
        "plots": plots,
        "selection": selection,
    }
    return environment


def render(template: str, answer: BaseModel, **more: object) -> str:
    return _environment().get_template(template).render(answer=answer, **more)
