"""`context` runs a test on both databases. `lone` is for what no database has a part in."""

from contextlib import closing

import pytest

from scorefold.context import Context
from scorefold.settings import Settings
from tests.monitors.driver import Driver
from tests.storage.conftest import context, database_url, new_database_url, new_schema

__all__ = ["context", "database_url", "new_database_url", "new_schema"]


@pytest.fixture
def monitor(context):
    return Driver(context)


@pytest.fixture
def lone(tmp_path):
    with closing(Context(Settings(data_dir=tmp_path))) as opened:
        yield Driver(opened)
