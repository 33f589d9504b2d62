"""Rewrites openapi.json: `make openapi`."""

import json
from pathlib import Path

from service.app import create_app

COMMITTED = Path(__file__).parents[2] / "openapi.json"


def as_text(document):
    # Unsorted: generated classes and /docs keep the order in which the fields are declared.
    return json.dumps(document, indent=2) + "\n"


if __name__ == "__main__":
    COMMITTED.write_text(as_text(create_app().openapi()))
