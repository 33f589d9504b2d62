"""`make generated`: the files that are written from the code, and committed."""

import json
from pathlib import Path
from typing import Any

from scorefold.app import create_app
from scripts import code_table, command_page, python_page, score_table, settings_page

_ROOT = Path(__file__).parent.parent
DOCUMENT = _ROOT / "openapi.json"
REFERENCE = _ROOT / "docs" / "reference"
PAGES = {
    "codes.md": code_table.render,
    "command.md": command_page.render,
    "python.md": python_page.render,
    "scores.md": score_table.render,
    "settings.md": settings_page.render,
}


def as_text(document: dict[str, Any]) -> str:
    # Unsorted: generated classes and /docs keep the order in which the fields are declared.
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    DOCUMENT.write_text(as_text(create_app().openapi()), encoding="utf-8")
    for name, render in PAGES.items():
        (REFERENCE / name).write_text(render(), encoding="utf-8")
