from uuid import uuid4

import pytest

from tests.evaluations.samples import Runs


@pytest.fixture
def runs(context):
    return Runs(context, uuid4().hex)
