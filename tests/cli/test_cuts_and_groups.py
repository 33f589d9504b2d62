from tests.cli.conftest import read_csv
from tests.contract.calls import post


def test_a_cut_survives_the_csv(scorefold, training, client, tmp_path):
    scorefold("train train.csv --target class --ignore id --name m")
    scorefold("predict m train.csv --keep class --out scored.csv")
    scores = list(map(float, read_csv(tmp_path / "scored.csv")["y_score"]))
    assert scores == scorefold("predict m train.csv --json").json["y_score"]
    scored = {"y_true": training["y"], "y_score": scores, "positive_label": "fraud"}
    for cut in (post(client, "/metrics/thresholds", scored)["threshold"], *sorted(scores)[5::15]):
        said = scorefold(f"predict m train.csv --y-score-threshold {cut} --out cut.csv").out
        assert f"y_score >= {cut}." in said
        flagged = [label == "fraud" for label in read_csv(tmp_path / "cut.csv")["y_pred"]]
        assert flagged == [score >= cut for score in scores]
        line = f"metrics scored.csv --y-true class --positive-label fraud --threshold {cut}"
        matrix = scorefold(f"{line} --json").json["confusion_matrix"]
        assert sum(row[0] for row in matrix) == sum(flagged)
        assert f"Threshold: {cut} on scores that are not probabilities\n" in scorefold(line).out
    assert "--y-score-threshold" in scorefold("predict m train.csv --threshold -2", status=2).err


def test_a_cut_of_probabilities_is_not_remarked_on(scorefold, predictions):
    assert "not probabilities" not in scorefold("metrics predictions.csv --threshold 0.3").out


def test_training_by_group(scorefold, training):
    model = scorefold("train train.csv --target class --groups id --json").json
    assert [feature["name"] for feature in model["features"]] == ["a", "b"]
    checked = scorefold("cv train.csv --target class --groups id --seed 0 --json").json
    assert model["validation"]["scores"] == checked["mean"]
    assert "Cross-validation, by group" in scorefold(f"models show {model['id']}").out
