"""With --server, a command gives the answer that it gives here, and stores nothing here."""

import json
import re
import socket
from uuid import uuid4

import pandas as pd
import pytest
from sklearn.metrics import recall_score

from scorefold.cli.commands.remote import ROUTES
from tests.cli.conftest import read_csv, write_csv


@pytest.fixture(autouse=True)
def _without_a_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def served(scorefold, server, tmp_path):
    def call(line, status=0):
        finished = scorefold(f"{line} --server {server.url}", status)
        assert not (tmp_path / "store").exists()
        return finished

    return call


@pytest.fixture
def name():
    return f"n{uuid4().hex}"


@pytest.fixture
def _files(predictions, training, tmp_path):
    rows = pd.DataFrame(predictions).assign(id=[f"{n:04}" for n in range(120)])
    rows.drop(columns="y_true").to_csv(tmp_path / "said.csv", index=False)
    rows[["id", "y_true"]][::-1].to_csv(tmp_path / "true.csv", index=False)
    rows[["id", "y_true"]][10:].to_csv(tmp_path / "most.csv", index=False)
    rows.assign(y_score=rows["old"])[5:].to_csv(tmp_path / "worse.csv", index=False)
    rows.to_csv(tmp_path / "whole.csv", index=False)
    rows.to_csv(tmp_path / "german.txt", sep=";", decimal=",", index=False)
    (tmp_path / "parts").mkdir()
    for start in (0, 60):
        rows[start : start + 60].to_parquet(tmp_path / "parts" / f"{start}.parquet", index=False)


def figures(answer):
    """A server words its warnings with flags."""
    if isinstance(answer, dict):
        return {key: figures(value) for key, value in answer.items() if key != "message"}
    if isinstance(answer, list):
        return list(map(figures, answer))
    return round(answer, 10) if isinstance(answer, float) else answer


JOINED = "said.csv --join true.csv --on id"


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    "line",
    [
        "metrics predictions.csv --positive-label 0 --y-pred y_pred --slice region",
        "metrics german.txt --delimiter ';' --decimal , --gate 'recall of 0>=0.1' --no-matrices",
        f"metrics {JOINED} --label 1 --label 0 --slice region --ids id --worst-rows 3",
        "metrics said.csv --join most.csv --on id --worst-rows 3 --as-is unmatched_rows",
        "compare whole.csv worse.csv --on id --y-score y_score --as-is unmatched_rows",
        "labels plan predictions.csv --n 40",
        "metrics parts --gate 'recall of 0>=0.1 in each region'",
        "thresholds predictions.csv --cost-fp 1 --cost-fn 3",
        "regression predictions.csv --y-pred y_score",
        f"compare {JOINED} --y-score y_score --y-score old --threshold 0.4",
        f"compare {JOINED} --y-score y_score --y-score old --against old --ids id",
        f"weak-slices {JOINED} --y-pred y_pred --feature region",
        f"cv {JOINED} --target y_true --feature old --feature region --folds 2 --algorithm nb",
    ],
)
def test_a_server_answers_as_this_process_does(scorefold, served, client, line):
    before = client.get("/datasets").json()
    assert figures(served(f"{line} --json").json) == figures(scorefold(f"{line} --json").json)
    assert client.get("/datasets").json() == before


@pytest.mark.usefixtures("predictions")
def test_the_variable_and_the_flag_in_any_place_name_the_server(scorefold, server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("SCOREFOLD_URL", f"http://me:secret@{nowhere}")
        monkeypatch.setattr("scorefold.client.connection.sleep", lambda _: None)
        said = scorefold("metrics predictions.csv", 2).err
        assert f"No answer from http://{nowhere}" in said and "secret" not in said
        for line in ("--server {} models list", "models --server {} list", "models --server={}"):
            assert "items" in scorefold(f"{line.format(server.url)} --json").json


@pytest.mark.usefixtures("predictions")
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("keys create ci --role append", "needs the service's own database"),
        ("keys list", "needs the service's own database"),
        ("migrate", "needs the service's own database"),
        ("models --project risk", "--project: has no effect on a server"),
        ("metrics predictions.csv --y-true nothing --y-pred y_pred", '--y-true: is "nothing"'),
        ("models show nothing", "`scorefold models` lists"),
    ],
)
def test_a_refusal_is_one_line_in_the_commands_terms(served, line, said):
    [refusal] = served(line, 2).err.splitlines()
    assert said in refusal


def test_an_empty_url_is_no_reason_to_work_here(scorefold):
    assert "--server: is ''" in scorefold("models --server ''", 2).err


@pytest.mark.usefixtures("predictions")
def test_the_report_is_the_servers(served, tmp_path):
    served("metrics predictions.csv --ids region --html out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "predictions.csv" in page and "<h2>Curves" in page


@pytest.mark.usefixtures("training")
def test_a_model_is_trained_promoted_used_and_deleted(served, client, name, tmp_path):
    served(f"train train.csv --target class --ignore id --algorithm nb --name {name}")
    served(f"models alias {name}:1 production")
    assert "@production" in served(f"models --name {name}").out
    served(f"predict {name}@production train.csv --keep id --out out.csv")
    rows = pd.read_csv(tmp_path / "train.csv")
    expected = client.post("/predict", json={"model": name, "X": rows[["a", "b"]].values.tolist()})
    written = read_csv(tmp_path / "out.csv")
    assert written["y_pred"] == expected.json()["predictions"] and written["id"][-1] == "59"
    served(f"models export {name} --out model.json")
    assert served("models import model.json --json").json["version"] == 2
    served(f"models alias {name} production --delete")
    served(f"models delete {name}:1")
    assert [m["version"] for m in client.get(f"/models?name={name}").json()["items"]] == [2]
    assert served("audit --json").json == client.get("/audit").json()


@pytest.mark.slow
def test_a_monitor_is_defined_fed_shown_and_deleted(served, client, predictions, name, tmp_path):
    definition = {"labels": [0, 1], "alerts": [{"metric": "recall", "min": 0.1}]}
    (tmp_path / "it.json").write_text(json.dumps(definition))
    made = {"id": range(120), "y_pred": predictions["y_pred"], "model_version": ["a", "b"] * 60}
    write_csv(tmp_path / "made.csv", made | {"zip": [1, 2, 3] * 40})
    write_csv(tmp_path / "true.csv", {"id": range(120), "y_true": predictions["y_true"]})
    served(f"monitors put {name} it.json")
    assert (
        "120 predictions" in served(f"monitors predictions {name} made.csv --categorical zip").out
    )
    served(f"monitors truth {name} true.csv")
    [window] = client.get(f"/monitors/{name}/windows").json()["items"]
    assert window["scores"]["recall"] == recall_score(predictions["y_true"], predictions["y_pred"])
    assert {each["value"]: each["n"] for each in window["slices"]} == {"a": 60, "b": 60}
    served(f"monitors erase {name} 0 1")
    shown = served(f"monitors show {name} --json --html m.html --markdown m.md --junit m.xml").json
    assert [each["n"] for each in shown["windows"]] == [118]
    assert 'name="recall"' in (tmp_path / "m.xml").read_text()
    assert name in served("monitors").out
    served(f"monitors delete {name}")
    assert client.get(f"/monitors/{name}").status_code == 404


def test_each_route_in_the_table_is_one_of_the_servers(client):
    paths = client.get("/openapi.json").json()["paths"]
    served = {f"{m.upper()} {re.sub(r'{.*?}', '{}', p)}" for p, each in paths.items() for m in each}
    assert set(ROUTES.values()) <= served
