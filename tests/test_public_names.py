"""public_names.json lists what releases exposed. Add to it, but never take a name out."""

import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.server import ROOT

PUBLIC = json.loads(Path(__file__).with_name("public_names.json").read_text())


@pytest.mark.parametrize("module", PUBLIC)
def test_every_released_name_still_imports(module):
    assert [name for name in PUBLIC[module] if not hasattr(import_module(module), name)] == []


def test_the_docs_list_the_same_names():
    page = (ROOT / "docs" / "python-names.md").read_text()
    rows = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", page, re.MULTILINE)
    assert {module: re.findall(r"`(\w+)`", names) for module, names in rows} == PUBLIC
