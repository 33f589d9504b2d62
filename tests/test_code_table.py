import pytest

from scripts import code_table, find_codes
from scripts.code_meanings import ERRORS, WARNINGS
from scripts.generate import CODE_TABLE

BASE = """
class ScorefoldError(Exception):
    status = 500
class Bad(ScorefoldError):
    status = 422
class Worse(Bad): ...
def invalid(code, loc): return Bad(code, loc)
"""


@pytest.fixture(scope="module")
def codes():
    return find_codes.in_service()


def found_in(source):
    return find_codes.find({"errors": BASE, "other": f"from errors import invalid\n{source}"})


def test_every_code_has_a_meaning_and_every_meaning_a_code(codes):
    assert set(codes.errors) == set(ERRORS), "mend scripts/code_meanings.py"
    assert codes.warnings == set(WARNINGS), "mend scripts/code_meanings.py"


def test_the_page_is_current(codes):
    stale = "docs/codes.md is stale: run `make generated`"
    assert CODE_TABLE.read_text() == code_table.render(codes), stale


@pytest.mark.parametrize(
    "source",
    [
        "Worse('a', 'cause', remedy='b')",
        "errors.Bad(code='a')",
        "invalid('a', ())",
        "problem(422, 'a', 'detail')",
        "def f(loc, code): invalid(code, loc)\nf('b', 'a')",
        "def f(text, code='a'): Bad(code, text)",
        "class C:\n def f(self, code): invalid(code, ())\nC().f('a')",
        "def f():\n loc, code = 'b', 'a'\n invalid(code, loc)",
        "def f():\n kind = Bad if x else Worse\n kind('a')",
        "def f():\n codes = {'b': 'a'}\n invalid(codes.get(x, 'a'), ())",
        "invalid('a', ()); invalid(error.code, ())",
    ],
)
def test_an_error_is_found_with_its_status(source):
    assert found_in(source) == find_codes.Codes({"a": {422}}, set())


def test_a_warning_is_found_through_a_partial_helper():
    source = "def about(label, code): return Notice(code=code)\npartial(about, 'b', 'a')"
    assert found_in(source) == find_codes.Codes({}, {"a"})


def test_a_namesake_of_a_helper_is_not_taken_for_it():
    assert not find_codes.find(
        {"errors": BASE, "other": "def invalid(x): ...\ninvalid('a')"}
    ).errors


def test_a_code_that_cannot_be_read_is_not_passed_over():
    with pytest.raises(ValueError, match="Cannot read the code"):
        found_in("invalid(f'bad_{kind}', ())")
