"""The example alerting rules, checked by promtool and against a real scrape."""

import os
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.server import ROOT

FOLDER = ROOT / "examples" / "prometheus"
RULES = (FOLDER / "rules.yml").read_text()


@pytest.fixture(scope="module")
def promtool():
    path = shutil.which("promtool") or shutil.which(ROOT / "build/prometheus/usr/bin/promtool")
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("promtool is not installed (Debian's prometheus has it, and .ci/run unpacks that)")

    def run(*arguments, text=""):
        finished = subprocess.run(
            [path, *arguments], input=text, capture_output=True, text=True, timeout=120, check=False
        )
        assert finished.returncode == 0, finished.stdout + finished.stderr

    return run


@pytest.fixture(scope="module")
def scrape(client):
    """Once a monitor has judged a window, and so has every kind of series."""
    path, yesterday = "/monitors/scraped", (datetime.now(UTC) - timedelta(1)).isoformat()
    client.put(path, json={"labels": [0, 1], "alerts": [{"metric": "recall", "min": 0.5}]})
    rows = {"ids": [1, 2], "times": [yesterday] * 2, "y_pred": [0, 1], "y_true": [0, 1]}
    client.post(f"{path}/predictions", json=rows).raise_for_status()
    deadline = time.monotonic() + 120
    while 'labelled_ratio{monitor="scraped"}' not in (text := client.get("/telemetry").text):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    client.delete(path)
    return text


@pytest.mark.slow
def test_the_rules_are_valid_and_fire_when_they_should(promtool):
    promtool("check", "rules", "--lint-fatal", FOLDER / "rules.yml")
    promtool("test", "rules", FOLDER / "rules_test.yml")
    tested = re.findall(r"alertname: (\w+)\n +exp_alerts", (FOLDER / "rules_test.yml").read_text())
    assert set(tested) == set(re.findall(r"- alert: (\w+)", RULES))


@pytest.mark.slow
def test_a_scrape_follows_the_conventions(promtool, scrape):
    promtool("check", "metrics", text=scrape)


@pytest.mark.slow
def test_every_series_and_label_of_the_rules_is_in_a_scrape(scrape):
    samples = [s for family in text_string_to_metric_families(scrape) for s in family.samples]
    rules = [rule for rule in RULES.split("- alert:")[1:] if "scorefold_" in rule]
    assert len(rules) >= 5
    for rule in rules:
        shown = set(re.findall(r"\$labels\.(\w+)", rule)) - {"job"}
        for name, selector in re.findall(r"(scorefold_\w+)(?:{(.*?)})?", rule):
            wanted = dict(re.findall(r'(\w+)="(.*?)"', selector)).items()
            found = [s.labels for s in samples if s.name == name and wanted <= s.labels.items()]
            assert found, name
            shown -= found[0].keys()
        assert not shown
