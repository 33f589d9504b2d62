"""Monitors survive an upgrade, in every state of storage. Never regenerate the fixtures."""

import json
from contextlib import closing

import pytest

from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.workflows.monitors import window_cache
from tests.fixtures.record_monitors import DAYS_LATER, LABELS
from tests.monitors.driver import Driver
from tests.server import ROOT
from tests.storage.released import WAYS, settings_for
from tests.storage.test_releases import assert_holds

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted({"r0005-monitors", *(folder.name for folder in FIXTURES.glob("*-monitors"))})


def assert_same_windows(found, recorded):
    """Exactly, but for two kinds of interval: probability scores' now gain pseudo-rows, and a mean
    ROC AUC's keeps a resample of one class, which only a handful of rows can give."""
    for window in recorded:
        for part in (window, *window["slices"]):
            redrawn = {"log_loss", "brier_score", "ece"}
            if part["n_labelled"] < 10:
                redrawn |= {"roc_auc_ovr", "roc_auc_ovr_weighted"}
            for name in part["intervals"].keys() & redrawn:
                del part["intervals"][name]["low"], part["intervals"][name]["high"]
    assert_holds(found, recorded)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("release", RELEASES)
def test_each_monitor_answers_as_it_did_and_goes_on(release, way, tmp_path, request, monkeypatch):
    recorded = json.loads((FIXTURES / release / "recorded.json").read_text())
    settings = Settings(**settings_for(way, FIXTURES / release / "data", tmp_path, request))
    # A later release scores the stored rows again, where this one would reuse its answers.
    monkeypatch.setattr(window_cache, "fingerprint", lambda: "later")
    with closing(Context(settings)) as context:
        for name, labels in LABELS.items():
            monitor = Driver(context, name)
            monitor.wait(days=DAYS_LATER)
            assert_same_windows(monitor.windows(), recorded[name]["windows"])
            # The second alert's evidence was weighed by another rule.
            alerts, before = monitor.alerts(), recorded[name]["alerts"]
            assert_holds(alerts["alerts"][0], before["alerts"][0])
            assert alerts["unmatched_truth"] == before["unmatched_truth"]
            assert set(alerts["alerts"][1]["not_passed"]) == set(before["alerts"][1]["not_passed"])
            monitor.truth(ids=["3-29"], y_true=labels[:1])
            monitor.compact()
            counts = [(window["n"], window["n_labelled"]) for window in monitor.windows()]
            assert counts == [(30, 27), (30, 28), (29, 26), (30, 27)]
