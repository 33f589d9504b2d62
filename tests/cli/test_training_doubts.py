"""The command leaves ids out, and refuses leaks and a change of the positive class."""

from tests.cli.conftest import read_csv, write_csv


def test_an_id_is_left_out_unless_it_is_named(scorefold, training):
    line = "cv train.csv --target class --algorithm nb --json"
    assert scorefold(line).json["mean"] == scorefold(f"{line} --ignore id").json["mean"]
    named = scorefold(f"{line} --feature id --feature a --feature b").json["mean"]
    assert named == scorefold(f"{line} --as-is feature_looks_like_id").json["mean"]
    assert named != scorefold(line).json["mean"]


def test_a_copy_of_the_target_stores_no_model(scorefold, training, tmp_path):
    rows = read_csv(tmp_path / "train.csv")
    write_csv(tmp_path / "leaky.csv", rows | {"flag": [c == "ok" for c in rows["class"]]})
    refused = scorefold("train leaky.csv --target class --name m", status=2)
    assert "--ignore" in refused.err
    assert scorefold("train train.csv --target class --name m --json").json["version"] == 1


def test_an_alias_keeps_its_positive_class(scorefold, training):
    for label in ("fraud", "ok"):
        scorefold(f"train train.csv --target class --name m --no-validate --positive-label {label}")
    scorefold("models alias m:1 live")
    assert "--as-is" in scorefold("models alias m:2 live", status=2).err
    scorefold("models alias m:2 live --as-is positive_label_changed")
