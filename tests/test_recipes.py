import os
import subprocess
import sys

import pytest

from tests.docs import blocks

pytestmark = pytest.mark.slow

RECIPES = list(zip(blocks("recipes.md", "python"), blocks("recipes.md", "text"), strict=True))


@pytest.mark.parametrize(
    ("program", "shown"), RECIPES, ids=["batches", "pandas and MLflow", "challenger"]
)
def test_a_recipe_prints_what_the_page_shows(program, shown, server, tmp_path):
    finished = subprocess.run(
        [sys.executable, "-c", program.replace("localhost:8000", f"127.0.0.1:{server.port}")],
        cwd=tmp_path,
        env=os.environ
        | {
            "no_proxy": "127.0.0.1",
            # MLflow would report usage to its makers, and log to any server that is configured.
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
        },
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert finished.stdout == shown, finished.stderr
