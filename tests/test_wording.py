import ast
import re
from importlib import import_module
from pkgutil import iter_modules
from string import Formatter

import pytest

import scorefold_schemas
from scorefold.errors import invalid
from scorefold.flat.options import flat_options
from scorefold.flat.terms import CommandTerms
from scorefold.operations import ON_ROWS
from scorefold.web.terms import LABELS, PageTerms
from scorefold.wording import API, Mention, Words
from scorefold_schemas.base import Request, field_names
from tests.server import ROOT

PAGE = {"Scorefold-Terms": "page"}
ODD = "{header} `header` {0} }{ GET /models"


def request_fields():
    modules = [
        import_module(f"scorefold_schemas.{m.name}")
        for m in iter_modules(scorefold_schemas.__path__)
    ]
    types = [each for m in modules for each in vars(m).values() if isinstance(each, type)]
    requests = [each for each in types if issubclass(each, Request)]
    flat = {name for each in ON_ROWS.values() for name in flat_options(each.request)}
    return flat | {name for model in requests for name in field_names(model)}


def calls_of_words():
    for path in sorted((ROOT / "service").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Words":
                yield f"{path.name}:{node.lineno}", node


def test_every_template_is_a_literal_that_can_be_filled():
    fields, used = request_fields(), set()
    for place, call in calls_of_words():
        [template] = call.args
        assert isinstance(template, ast.Constant), place
        names = {name for _, name, _, _ in Formatter().parse(template.value) if name is not None}
        values = {keyword.arg for keyword in call.keywords}
        assert values <= names, place
        assert names - values <= fields | API.phrases.keys(), place
        used |= names - values
    assert API.phrases.keys() <= used - fields


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        (API, "y_pred: is {}, unlike `y_true`. Set `skip_rows`. Send its bytes as the body."),
        (CommandTerms(), "--y-pred: is {}, unlike --y-true. Set --skip-rows."),
        (
            PageTerms(),
            "“Predicted class”: is {}, unlike “True class”. Set “Lines above the table”.",
        ),
    ],
)
def test_each_edge_has_its_own_terms(terms, said):
    cause = Words("is {given}, unlike {other}.", given=ODD, other=Mention("y_true"))
    error = invalid("invalid_field", ("y_pred",), cause, Words("Set {skip_rows}. {send_bytes}"))
    assert error.worded(terms) == said.format(ODD)
    assert terms.phrases.keys() == API.phrases.keys()


def test_the_labels_are_the_pages():
    page = (ROOT / "service/scorefold/reports/page/index.html").read_text("utf-8")
    found = re.findall(r'<label>([^<]+?)\s*<\w+ name="(\w+)"', page)
    found += re.findall(r'<legend>([^<]+?) <.*\s*<div id="(\w+)"', page)
    assert {name: label for label, name in found} == LABELS


@pytest.mark.parametrize(("headers", "name"), [({}, "`encoding`"), (PAGE, "“Encoding”")])
def test_the_page_gets_errors_and_warnings_in_its_terms(client, headers, name):
    def preview(text, **params):
        body = text.encode("cp1252")
        return client.post("/datasets/preview", content=body, params=params, headers=headers).json()

    assert preview("a,b\n1,2\n", encoding=ODD)["detail"].startswith(f'{name} is "{ODD}", which')
    [warning] = preview("drink,price\ncafé,1\nthé,2\n")["warnings"]
    assert warning.keys() == {"code", "message"}
    assert f"set {name}, for" in warning["message"]


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("t,s\na,3\nb,-1\n", "y_score=s&positive_label=a"),
        ("t,s\n1,3\n1,-1\n", "y_score=s&threshold=0.5"),
        ("t,p\na,a\nb,a\nNA,A\n", "y_pred=p&labels=a&labels=b&labels=c&labels=NA&labels=A"),
        ("t,u,v\na,0.5,0.49\nb,0.2,0.8\n", "y_proba=u&y_proba=v"),
        ("t,s\na,0.5\nb,\n", "y_score=s&positive_label=a"),
        ("t,s\na,0.5\nb,0.1\nc,0.2\n", "y_score=s"),
    ],
)
def test_no_warning_or_error_on_the_page_names_a_field(client, content, query):
    headers = {"Scorefold-Terms": "page"}
    answer = client.post(f"/metrics/file/report?y_true=t&{query}", content=content, headers=headers)
    said = (
        re.findall(r"<li>(.*?)</li>", answer.text)
        if answer.is_success
        else [answer.json()["detail"]]
    )
    assert said
    assert [message for message in said if re.search(r"`|\by_[a-z]+", message)] == []


def test_the_pages_header_is_no_part_of_the_api(client):
    assert "scorefold-terms" not in client.get("/openapi.json").text.lower()
