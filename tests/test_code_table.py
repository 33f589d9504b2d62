import re

from scorefold_schemas.codes import Code
from tests.server import ROOT

SOURCE = "".join(path.read_text("utf-8") for path in (ROOT / "service").rglob("*.py"))


def test_every_code_is_used():
    assert {code.name for code in Code} == set(re.findall(r"\bCode\.([A-Z_]+)", SOURCE))


def test_no_code_is_written_as_text():
    assert re.findall(r'\bcode(?:=| [=!]= )"\w+"', SOURCE) == []
