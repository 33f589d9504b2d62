import re

import pytest

from scorefold.settings import Settings
from tests.server import ROOT

# These are described in words.
WITHOUT_A_FIXED_DEFAULT = {"POOL_WORKERS"}


def documented():
    """The first two cells of every row of the tables that are headed `SCOREFOLD_`."""
    names = ("operations.md", "requests.md", "monitors.md")
    pages = "".join((ROOT / "docs" / name).read_text() for name in names)
    tables = re.findall(r"^\| `SCOREFOLD_` \|.*\n.*\n((?:\|.*\n)+)", pages, re.MULTILINE)
    return re.findall(r"^\| `(\w+)` \| (.*?) \|", "".join(tables), re.MULTILINE)


def as_written(default):
    if isinstance(default, bool):
        return f"`{str(default).lower()}`"
    if isinstance(default, int | float):
        return f"{default:,}"
    return f"`{default}`" if default else "none"


def test_the_tables_list_each_setting_once():
    listed = sorted(name for name, _ in documented())
    assert listed == sorted(name.upper() for name in Settings.model_fields)


@pytest.mark.parametrize(
    "name", sorted({name.upper() for name in Settings.model_fields} - WITHOUT_A_FIXED_DEFAULT)
)
def test_the_documented_default_is_the_real_one(name):
    assert dict(documented())[name] == as_written(Settings.model_fields[name.lower()].default)


def test_every_variable_that_a_page_or_a_container_names_is_a_setting():
    files = [*ROOT.glob("docs/*.md"), *(ROOT / f for f in ("README.md", "docker-compose.yml"))]
    text = "".join(file.read_text() for file in [*files, ROOT / "Dockerfile"])
    named = {name.lower() for name in re.findall(r"SCOREFOLD_([A-Z_]+)", text)}
    assert "api_keys" in named
    assert named <= set(Settings.model_fields)
