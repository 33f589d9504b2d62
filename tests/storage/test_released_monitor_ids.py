"""Batches keep the rule for ids that they came under. Never regenerate the fixtures."""

import json
from contextlib import closing

import pytest

from scorefold.context import Context
from scorefold.settings import Settings
from tests.fixtures.record_monitor_ids import NAME, facts
from tests.monitors.driver import Driver
from tests.server import ROOT
from tests.storage.released import WAYS, settings_for


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("release", ["r0005-monitor-ids", "r0006-monitor-ids"])
def test_the_windows_are_the_same_before_and_after_a_compaction(release, way, tmp_path, request):
    folder = ROOT / "tests" / "fixtures" / release
    recorded = json.loads((folder / "recorded.json").read_text())
    settings = Settings(**settings_for(way, folder / "data", tmp_path, request))
    with closing(Context(settings)) as context:
        monitor = Driver(context, NAME)
        assert facts(monitor) == recorded
        monitor.compact()
        with context.database.writing() as connection:
            context.monitors.forget_answers(connection, monitor.record())
        assert facts(monitor) == recorded
        assert "shop 1" not in monitor.record().inventory
