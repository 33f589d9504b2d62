import json
import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from tests.cli.conftest import write_csv
from tests.server import ROOT

YESTERDAY = (datetime.now(UTC) - timedelta(1)).replace(hour=20, minute=0, second=0, microsecond=0)
ROWS = {"id": ["007", "008"], "y_pred": [0, 1]}


@pytest.fixture
def monitors(scorefold, tmp_path):
    """Runs `scorefold monitors`. A `definition` is first put as that of `m`."""

    def call(line, status=0, **definition):
        if definition:
            (tmp_path / "m.json").write_text(json.dumps({"labels": [0, 1], **definition}))
            scorefold("monitors put m m.json")
        return scorefold(f"monitors {line}", status)

    return call


def windows(monitors, *fields):
    return [tuple(each[f] for f in fields) for each in monitors("show m --json").json["windows"]]


@pytest.mark.slow
def test_the_commands_of_the_docs(scorefold, tmp_path):
    page = (ROOT / "docs" / "reference" / "command.md").read_text()
    (tmp_path / "fraud.json").write_text(re.search(r"```json\n(.*)", page)[1])
    served = {"id": ["p17", "p18"], "y_score": [0.2, 0.9], "region": "ns", "amount": [5, 7]}
    write_csv(tmp_path / "served.csv", served)
    write_csv(tmp_path / "chargebacks.csv", {"payment": served["id"], "is_fraud": [0, 1]})
    for line in re.findall(r"^scorefold (monitors.*)$", page, re.MULTILINE):
        assert scorefold(line).out
    assert "Monitor fraud" in (tmp_path / "fraud.html").read_text(encoding="utf-8")
    assert "No monitors" in scorefold("monitors").out


def test_the_exit_status_follows_the_alerts_with_no_server(monitors, tmp_path):
    alerts = [{"metric": "recall", "min": 0.9, "slice": "region"}]
    rows = {"id": range(200), "time": [YESTERDAY] * 200, "y_pred": [0] * 200}
    write_csv(tmp_path / "p.csv", rows | {"region": ["\x1b[2J"] * 200})
    write_csv(tmp_path / "t.csv", {"id": range(200), "y_true": [0, 1] * 100})
    assert "--slice region" in monitors("predictions m p.csv", alerts=alerts).out
    assert "has no truth" in monitors("show m").out
    assert "inconclusive" in monitors("--strict", 1).err

    monitors("truth m t.csv")
    assert monitors("list --json", 1).json["items"][0]["status"] == "failed"
    shown = monitors("show m", 1)
    assert (
        shown.err == "scorefold: Alert failed in m: recall in each region must be at least 0.9.\n"
    )
    assert f"open since {YESTERDAY.day} {YESTERDAY:%b %Y}" in shown.out and "\x1b" not in shown.out
    assert shown.table("Latest")[0][:5] == [f"{YESTERDAY:%Y-%m-%d}", "200", "200", "yes", "0.0000"]
    monitors(f"show m --end {YESTERDAY:%Y-%m-%d}")
    assert monitors("--project other --json").json["items"] == []


@pytest.mark.parametrize("name", ["p.csv", "p.parquet", "p.xlsx"])
def test_times_without_a_zone_need_one(monitors, name):
    table = pd.DataFrame(ROWS | {"timestamp": YESTERDAY.replace(tzinfo=None)})
    getattr(table, f"to_{name[2:].replace('xlsx', 'excel')}")(name, index=False)
    refused = monitors(f"predictions m {name}", 2, window="hour").err
    assert 'column "timestamp"' in refused and "Add --time-zone" in refused
    monitors(f"predictions m {name} --time-zone Asia/Tokyo")
    assert windows(monitors, "start", "n") == [(f"{YESTERDAY:%Y-%m-%d}T11:00:00Z", 2)]


def test_times_are_not_passed_over_in_silence(monitors, tmp_path):
    write_csv(tmp_path / "p.csv", ROWS | {"response_time": [12, 340]})
    assert "made now" in monitors("predictions m p.csv", window="day").out
    for name, cell in (("scored", YESTERDAY), ("when", "3/1/26"), ("created_at", 1_790_000_000)):
        write_csv(tmp_path / "p.csv", ROWS | {name: [cell] * 2})
        assert f'"{name}" seems to hold times' in monitors("predictions m p.csv", 2).err
    monitors("predictions m p.csv --now")


def test_joined_and_withdrawn_truth_versions_and_the_threshold(monitors, tmp_path):
    write_csv(tmp_path / "p.csv", ROWS | {"y_score": [0.4, 0.9], "model_version": "ab"})
    write_csv(tmp_path / "t.csv", {"id": ROWS["id"], "y_true": [1, 1]})
    alerts = [{"metric": "recall", "min": 0.1, "slice": "model_version"}]
    monitors("predictions m p.csv --join t.csv --on id", threshold=0.3, alerts=alerts)
    [(scores, slices)] = windows(monitors, "scores", "slices")
    assert (scores["recall"], [each["value"] for each in slices]) == (1, ["a", "b"])
    write_csv(tmp_path / "t.csv", {"id": ROWS["id"], "y_true": [1, None]})
    assert "1 of 2 rows have no label" in monitors("truth m t.csv").err
    assert windows(monitors, "n_labelled") == [(1,)]


def test_numbers_may_stand_for_categories(monitors, tmp_path):
    write_csv(tmp_path / "p.csv", ROWS | {"y_true": [0, 1], "zip": [10115, 80331], "age": [3, 4]})
    monitors("predictions m p.csv --record age --categorical zip", window="day")
    period = {
        "start": YESTERDAY.isoformat(),
        "end": (datetime.now(UTC) + timedelta(hours=1)).isoformat(),
    }
    [window] = monitors("show m --json", reference=period).json["windows"]
    kinds = {each["column"]: each["kind"] for each in window["drift"]}
    assert (kinds["zip"], kinds["age"]) == ("categories", "numbers")


def test_erased_ids_leave_the_disk_and_no_job_waits(monitors, tmp_path, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_MAX_QUEUED_JOBS", "1")
    write_csv(tmp_path / "p.csv", {"id": ["007", "secret-id", "9"], "y_pred": [0, 1, 1]})
    monitors("predictions m p.csv", window="day")
    monitors("erase m secret-id")
    monitors("erase m 007")
    assert windows(monitors, "n") == [(1,)]
    stored = (path for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert not any(b"secret-id" in path.read_bytes() for path in stored)


def test_errors_are_in_the_commands_terms(monitors, tmp_path):
    write_csv(tmp_path / "p.csv", ROWS | {"p": [0.1, 0.2], "y_true": [1, 2]})
    write_csv(tmp_path / "bare.csv", {"key": [1], "y_pred": [1]})
    (tmp_path / "bad.json").write_text('{"labels": [0, 1, 2], "threshold": 0.5}')
    monitors("list", window="day")
    for line, said in {
        "put m bad.json": "bad.json: threshold: has no effect",
        "put m p.csv": "p.csv: Is not JSON",
        "put a/b m.json": "NAME: ",
        "show x": "`scorefold monitors` lists them",
        "show m --start today": '--start: is "today"',
        "show m --start 2026-03-02 --end 2026-03-01": "--end: must be after --start",
        "predictions m bare.csv": "--ids: is needed",
        "predictions m p.csv --record x": '--record: is "x"',
        "predictions m p.csv --model-version-column x": '--model-version-column: is "x"',
        "predictions m bare.csv --ids key --y-proba key": "the monitor's `threshold`",
        "predictions m p.csv --time-zone UTC": "--time-zone: has no effect",
        "truth m p.csv": 'Line 3, column "y_true": is 2',
        "erase m ''": "ID: ",
        "--project other delete m": "--project: has no effect before delete",
    }.items():
        assert said in monitors(line, 2).err


def test_truth_names_its_prediction_by_a_time_in_any_plain_form(monitors, tmp_path):
    runs = [YESTERDAY - timedelta(7), YESTERDAY]
    times = [f"{run:%Y/%m/%d %H:%M:%S}" for run in runs]
    write_csv(tmp_path / "p.csv", {"id": ["a", "a"], "time": times, "y_pred": [0, 1]})
    truth = {"id": ["a"], "scored": [f"{runs[0]:%d %b %Y %H:%M:%S}"], "y_true": [0]}
    write_csv(tmp_path / "t.csv", truth)
    monitors("predictions m p.csv --time-zone UTC", window="day")
    assert "--time-zone" in monitors("truth m t.csv --times scored", 2).err
    monitors("truth m t.csv --times scored --time-zone UTC")
    assert windows(monitors, "n", "n_labelled") == [(1, 1), (1, 0)]
