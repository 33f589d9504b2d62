"""`make generated`: the files that are written from the code, and committed."""

import json
from pathlib import Path
from typing import Any

from scorefold.app import create_app
from scripts import code_table, score_table

_ROOT = Path(__file__).parent.parent
DOCUMENT = _ROOT / "openapi.json"
SCORE_TABLE = _ROOT / "docs" / "reference" / "scores.md"
CODE_TABLE = _ROOT / "docs" / "reference" / "codes.md"


def as_text(document: dict[str, Any]) -> str:
    # Unsorted: generated classes and /docs keep the order in which the fields are declared.
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    DOCUMENT.write_text(as_text(create_app().openapi()), encoding="utf-8")
    SCORE_TABLE.write_text(score_table.render(), encoding="utf-8")
    CODE_TABLE.write_text(code_table.render(), encoding="utf-8")
