from pathlib import Path

import pytest

from tests.docs import blocks

DRIVERS = {
    "python": "driver.py",
    "typescript": "driver.ts",
    "go": "driver.go",
    "java": "Driver.java",
}


@pytest.mark.parametrize(("language", "name"), DRIVERS.items())
def test_the_docs_show_only_lines_that_a_driver_runs(language, name):
    driver = (Path(__file__).parent / language / name).read_text()
    shown = {line.strip() for line in "".join(blocks("clients.md", language)).splitlines()}
    assert shown
    assert shown - {line.strip() for line in driver.splitlines()} == set()
