"""The one line for CI, on a server and in the data folder, and the commands that read its runs."""

from uuid import uuid4
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import f1_score

from tests.cli.conftest import write_csv

TRUTH = np.arange(400) % 2
# By version, the rows that it gets wrong. Those below 100 are in the south.
WRONG = {"v5": range(100, 160), "v6": range(100, 120), "v7": range(120)}
LINE = (
    "metrics {1}.csv --ids id --save {0}:{1} --against previous --gate 'f1 no worse by 0.01' "
    "--markdown out.md --junit out.xml"
)


def predicted(version):
    return TRUTH ^ np.isin(np.arange(400), WRONG[version])


@pytest.fixture(autouse=True)
def _versions(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for seed, version in enumerate(WRONG):
        order = np.random.default_rng(seed).permutation(400)
        columns = {"id": order, "y_true": TRUTH[order], "y_pred": predicted(version)[order]}
        region = np.where(order < 100, "south", "north")
        write_csv(tmp_path / f"{version}.csv", columns | {"region": region})


@pytest.fixture(params=["here", "on a server"])
def host(request, monkeypatch):
    if request.param == "here":
        return ""
    monkeypatch.setenv("SCOREFOLD_URL", url := request.getfixturevalue("server").url)
    return url


@pytest.fixture
def name():
    return f"n{uuid4().hex}"


def outcomes(path):
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): case.find("failure") is None for case in cases}


def test_one_line_stores_gates_and_links(scorefold, host, name, tmp_path):
    scorefold(LINE.format(name, "v5"))
    assert outcomes(tmp_path / "out.xml") == {"evaluated": True}
    scorefold(LINE.format(name, "v6"))
    assert outcomes(tmp_path / "out.xml") == {"f1 no worse by 0.01": True}
    # A build that is run again has the same outcome, and adds no run.
    for _ in range(2):
        finished = scorefold(LINE.format(name, "v7"), 1)
    link = f"{host}/ui/evaluations/{name}/runs/v7"
    assert finished.out.split()[-1] == link
    lost = f1_score(TRUTH, predicted("v7")) - f1_score(TRUTH, predicted("v6"))
    assert f"Gate failed: f1 of v7 no worse than v6 by 0.01 ({lost:.4f}" in finished.err
    assert outcomes(tmp_path / "out.xml") == {"f1 no worse by 0.01": False}
    summary = (tmp_path / "out.md").read_text(encoding="utf-8")
    assert "**Failed" in summary.split("\n\n")[1] and "gets 100 rows wrong" in summary
    assert (f"]({link})" in summary) == bool(host)
    assert (tmp_path / "store").exists() != bool(host)

    listed = scorefold(f"evaluations runs {name} --json").json["items"]
    assert [(each["version"], each["passed"]) for each in listed[:2]] == [
        ("v7", False),
        ("v6", True),
    ]
    assert len(listed) == 3 and listed[0]["url"] == link
    board = scorefold(f"evaluations leaderboard {name} --metric f1").by_name("Best first")
    assert [(v, row[1], row[-1]) for v, row in board.items()] == [
        (v, f"{f1_score(TRUTH, predicted(v)):.4f}", "yes" if v == "v6" else "no")
        for v in ("v6", "v5", "v7")
    ]
    assert scorefold(f"evaluations show {name}:v7", 1).err == finished.err
    scorefold(f"evaluations baseline {name}:v5")
    changes = scorefold(f"evaluations compare {name}:v7 --against baseline --json").json["changes"]
    assert (changes["broken"], changes["fixed"]) == (100, 40)
    scorefold(f"evaluations compare {name}:v7 --gate 'recall of 0 no worse by 0.1'", 1)
    scorefold(f"evaluations delete {name}:v7")
    assert scorefold("evaluations").by_name("Newest first")[name][:2] == ["v5", "v6"]
    scorefold(f"evaluations delete {name} --all")
    assert name not in scorefold("evaluations").out


def test_each_slice_of_a_gate_is_a_case(scorefold, tmp_path):
    scorefold("metrics v6.csv --ids id --save churn --slice region")
    gates = "--gate 'accuracy no worse by 0.2 in each region' --gate 'recall>=0.5'"
    line = f"metrics v7.csv --ids id --save churn --against churn:1 {gates} --junit out.xml"
    assert scorefold(f"{line} --json --html out.html", 1).json["version"] == "2"
    paired = "accuracy no worse by 0.2 in each region"
    expected = {"recall>=0.5": True, paired: False}
    expected |= {f"{paired}: north": True, f"{paired}: south": False}
    assert outcomes(tmp_path / "out.xml") == expected
    assert "churn:2" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert len(scorefold("evaluations runs churn --json").json["items"]) == 2


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("metrics v7.csv --against previous", "--against: has no effect without --save"),
        ("metrics v7.csv --gate 'f1 no worse by 0.01'", "Add --save and --against"),
        ("metrics v7.csv --save churn:", '--save: is "churn:"'),
        ("metrics v7.csv --save ../x:1", '--save: is "../x:1"'),
        ("metrics v7.csv --save churn:previous", "--save: `previous` stands for another run"),
        ("metrics v7.csv --save churn --junit v7.csv", "Is the input"),
        ("metrics v7.csv --save churn --junit out --markdown ./out", "named for two outputs"),
        ("metrics v7.csv --save churn --markdown no/out.md", "folder does not exist"),
        ("evaluations delete churn", "Add --all"),
        ("evaluations show churn", "has no version"),
        ("evaluations --project a delete churn:1", "--project: has no effect before delete"),
    ],
)
def test_a_wrong_line_is_refused_before_anything_is_stored(scorefold, tmp_path, line, said):
    assert said in scorefold(line, 2).err
    assert not (tmp_path / "store").exists()


@pytest.mark.slow
def test_a_key_that_only_appends_is_enough(scorefold, start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path / "data"))
    key = scorefold("keys create build --role append").out
    monkeypatch.setenv("SCOREFOLD_URL", start_server().url)
    assert "SCOREFOLD_KEY" in scorefold(LINE.format("churn", "v6"), 2).err
    monkeypatch.setenv("SCOREFOLD_KEY", key)
    scorefold(LINE.format("churn", "v6"))
    write_csv(tmp_path / "v7.csv", {"id": range(400), "y_pred": predicted("v7")})
    write_csv(tmp_path / "true.csv", {"id": range(400)[::-1], "y_true": TRUTH[::-1]})
    scorefold(LINE.format("churn", "v7") + " --join true.csv --on id", 1)
    assert "gets 100 rows wrong" in (tmp_path / "out.md").read_text(encoding="utf-8")
