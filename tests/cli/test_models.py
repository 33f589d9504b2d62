import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

from tests.cli.conftest import read_csv, write_csv

TRAIN = "train train.csv --target class --ignore id --algorithm gaussian_nb"


def test_predictions_are_scikit_learns(scorefold, training, tmp_path):
    assert "Model m:1" in scorefold(f"{TRAIN} --name m").out
    oracle = GaussianNB().fit(training["X"], training["y"])
    expected = oracle.predict_proba(training["X"])
    scorefold("predict m train.csv --keep ID --explain --out out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert written["id"] == list(map(str, range(60)))
    assert written["y_pred"] == oracle.predict(training["X"]).tolist()
    assert pytest.approx(expected) == np.array([written["p_fraud"], written["p_ok"]], float).T
    shares = np.array([written["base"], written["from_a"], written["from_b"]], float)
    assert shares.sum(axis=0) == pytest.approx(np.array(written["y_score"], float))

    shown = scorefold("predict m train.csv")
    assert [row[1] for row in shown.table("Predictions")[:-1]] == written["y_pred"][:20]
    assert "20 of 60 rows" in shown.out
    cut = scorefold("predict m train.csv --threshold 0.1 --json").json["predictions"]
    assert cut == np.where(expected[:, 0] >= 0.1, "fraud", "ok").tolist()


def test_a_models_life(scorefold, training):
    def listed(options=""):
        return [item["id"] for item in scorefold(f"models {options} --json").json["items"]]

    assert scorefold("models").out == "No models found.\n"
    first = scorefold(f"{TRAIN} --name m --tag team:a:b --no-validate --json").json
    assert (first["tags"], first["validation"]) == ({"team": "a:b"}, None)
    assert [feature["name"] for feature in first["features"]] == ["a", "b"]
    second = scorefold(f"{TRAIN} --name m --no-validate --json").json
    assert listed() == listed("list") == [second["id"], first["id"]]
    assert listed("--tag team") == [first["id"]]
    cursor = scorefold("models --limit 1").out.split()[-1]
    assert listed(f"--cursor {cursor}") == [first["id"]]

    scorefold("models alias m:1 live")
    assert scorefold("models show m@live --json").json == first
    assert scorefold("models").by_name("\nModels")["m:1"][0] == "@live"
    scorefold("models alias m:2 live --expected-version 2", status=2)
    assert "alias" in scorefold("models delete m:1", status=2).err

    scorefold("models export m:1 --out m.json")
    assert scorefold("models import m.json --name copy --json").json["name"] == "copy"
    exported = scorefold("models export copy").json
    assert exported == scorefold("models export m:1").json | {"name": "copy"}

    assert "not to a version" in scorefold("models alias m:1 live --delete", status=2).err
    scorefold("models alias m live --delete")
    gone = scorefold("models alias m live --delete", status=2).err
    assert gone.endswith('no alias "live". `scorefold models` lists them.\n')
    assert scorefold("models delete m:1").out == "Deleted m:1.\n"
    assert listed("--name m") == [second["id"]]


def test_predictions_are_written_as_parquet(scorefold, training, tmp_path):
    scorefold("train train.csv --target class --ignore id --name m --no-validate")
    answer = scorefold("predict m train.csv --keep id --out out.parquet --json").json
    written = pl.read_parquet(tmp_path / "out.parquet").to_dict(as_series=False)
    assert written["id"] == list(range(60))
    assert (written["y_pred"], written["y_score"]) == (answer["predictions"], answer["y_score"])


def test_a_gate_between_stored_models_sets_the_exit_status(scorefold, training, tmp_path):
    train = "train train.csv --target class --name m --project p --no-validate"
    scorefold(f"{train} --feature id")
    scorefold(f"{train} --ignore id")
    line = "compare train.csv --y-true class --model m:1 --model m --project p --gate"
    seen = scorefold(f"{line} 'roc_auc of m no worse than m:1 by 0.01'", status=1)
    assert "Gate inconclusive" in seen.err
    rows = read_csv(tmp_path / "train.csv")
    new = {"id": range(100, 160), "a": [*rows["a"][3:], *rows["a"][:3]]}
    write_csv(tmp_path / "new.csv", {name: list(v)[1:] for name, v in (rows | new).items()})
    line = line.replace("train.csv", "new.csv")
    passed = scorefold(f"{line} 'roc_auc of m no worse than m:1 by 0.01' --html out.html")
    assert passed.table("Gates")[0][0] == "passed"
    failed = scorefold(f"{line} 'roc_auc of m:1 no worse than m' --json", status=1)
    assert failed.json["passed"] is False
    assert "Gate failed: roc_auc of m:1 no worse than m (" in failed.err
    assert "second name" in scorefold(f"{line} 'f1 of m no worse than x'", status=2).err
    assert "NEW no worse than OLD" in scorefold(f"{line} 'f1>=0.5'", status=2).err
