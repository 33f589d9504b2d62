import numpy as np
import pytest
from sklearn import metrics as sk

from scorefold.operations import COMPARE, SCORE
from scorefold.web.endpoint import reply
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.metrics import MetricsRequest
from tests.cli.conftest import write_csv


def test_tables_hold_scikit_learns_figures(scorefold, predictions):
    truth, guess = np.array(predictions["y_true"]), np.array(predictions["y_pred"])
    shown = scorefold("metrics predictions.csv --slice region")
    matrix = [list(map(int, row[1:])) for row in shown.table("Confusion matrix")]
    assert matrix == sk.confusion_matrix(truth, guess).tolist()
    rates = np.transpose(sk.precision_recall_fscore_support(truth, guess))
    found = [list(map(float, [*row[2:], row[1]])) for row in shown.table("Per class")]
    assert np.array(found) == pytest.approx(rates, abs=1e-4)
    auc = sk.roc_auc_score(truth, predictions["y_score"])
    assert shown.by_name("Scores")["roc_auc"][0] == f"{auc:.4f}"
    south = sk.accuracy_score(truth[::2], guess[::2])
    assert shown.by_name("By region")["south"][:2] == ["60", f"{south:.4f}"]
    assert shown.err == ""


def test_json_is_the_routes_body_for_the_same_rows(scorefold, predictions, context):
    shown = scorefold(
        "metrics predictions.csv --json --y-score old --threshold 0.3 --beta 2 --positive-label 0 "
        "--label 1 --label 0 --sample-weight y_score --groups region --slice region --curves "
        "--confidence 0.9 --resamples 100 --seed 3 --zero-division skip --gate 'fpr<=1'"
    )
    request = MetricsRequest(
        y_true=predictions["y_true"],
        y_score=predictions["old"],
        sample_weight=predictions["y_score"],
        groups=predictions["region"],
        slices={"region": predictions["region"]},
        threshold=0.3,
        beta=2,
        positive_label=0,
        labels=[1, 0],
        curves=True,
        confidence={"level": 0.9, "resamples": 100, "seed": 3},
        zero_division="skip",
        gates=[{"metric": "fpr", "max": 1}],
    )
    assert shown.out.encode() == reply(SCORE(request, context)).body + b"\n"


def test_intervals_are_shown(scorefold, predictions):
    line = "metrics predictions.csv --confidence 0.9 --resamples 100"
    interval, shown = scorefold(f"{line} --json").json["intervals"]["f1"], scorefold(line)
    assert shown.by_name("Scores")["f1"][1:3] == [
        f"[{interval['low']:.4f},",
        f"{interval['high']:.4f}]",
    ]
    assert "90% interval" in shown.out


def test_reading_options_and_default_columns_in_another_case(scorefold, tmp_path):
    text = "a;b\nY True;Y-Score\n是;0,9\n否;0,2\n是;0,4\n"
    (tmp_path / "odd.csv").write_bytes(text.encode("gb18030"))
    shown = scorefold(
        "metrics odd.csv --encoding gb18030 --skip-rows 1 --delimiter ';' --decimal , --header "
        "--positive-label 是 --json"
    )
    assert (shown.json["labels"], shown.json["confusion_matrix"]) == (
        ["否", "是"],
        [[1, 0], [1, 1]],
    )


# The whole's recall is 0.875, and the south's 0.75.
@pytest.mark.parametrize(
    ("gate", "verdict"),
    [
        ("recall>=0.85", "passed"),
        (" recall >= .99 ", "failed"),
        ("recall<=0.85", "failed"),
        ("recall>=0.85 on interval", "inconclusive"),
        ("recall>=0.5 on interval", "passed"),
        ("recall>=0.85 in each region", "failed"),
        ("recall>=0.7 in each region", "passed"),
        ("recall>=0.7 in each region on interval", "inconclusive"),
    ],
)
def test_gates_set_the_exit_status(scorefold, predictions, gate, verdict):
    assert sk.recall_score(predictions["y_true"], predictions["y_pred"]) == 0.875
    line = f"metrics predictions.csv --y-pred y_pred --gate 'accuracy>=0' --gate '{gate}'"
    shown = scorefold(line, status=int(verdict != "passed"))
    assert [row[0] for row in shown.table("Gates")] == ["passed", verdict]
    assert (f"Gate {verdict}: recall" in shown.err) == (verdict != "passed")


def test_a_failed_gate_leaves_json_alone_on_stdout(scorefold, predictions):
    shown = scorefold("metrics predictions.csv --json --gate 'recall>=1 in each region'", status=1)
    assert shown.json["gates"][0]["not_passed"] == ["south"]


def test_many_classes_give_a_bounded_page(scorefold, tmp_path):
    truth = [f"k{n}" for n in range(200)] * 2 + ["k7"] * 5
    write_csv(tmp_path / "many.csv", {"y_true": truth, "y_pred": truth[:400] + ["k9"] * 5})
    shown = scorefold("metrics many.csv")
    assert shown.table("Commonest mistakes") == [["k7", "k9", "5", "71.4%"]]
    assert {row[0] for row in shown.table("Per class")[:2]} == {"k7", "k9"}
    assert "160 more" in shown.out
    assert len(shown.out.splitlines()) < 100
    assert max(map(len, shown.out.splitlines())) < 100


def test_compare_columns(scorefold, predictions, context):
    line = (
        "compare predictions.csv --y-pred y_pred --y-score old --threshold 0.4 --metric f1 "
        "--resamples 100"
    )
    request = CompareRequest(
        y_true=predictions["y_true"],
        candidates=[
            {"name": "y_pred", "y_pred": predictions["y_pred"]},
            {"name": "old", "y_score": predictions["old"], "threshold": 0.4},
        ],
        metrics=["f1"],
        confidence={"resamples": 100},
    )
    expected = COMPARE(request, context)
    assert scorefold(f"{line} --json").out == expected.model_dump_json() + "\n"
    shown = scorefold(line)
    assert shown.table("Differences")[0][4] == f"{expected.comparisons[0].difference:+.4f}"
    assert '"y_pred" is better than "old" on F1' in shown.out


def test_a_threshold_cuts_the_default_scores_though_the_file_has_labels(scorefold, predictions):
    answer = scorefold("metrics predictions.csv --threshold 0.3 --json").json
    cut = [int(score >= 0.3) for score in predictions["y_score"]]
    assert cut != predictions["y_pred"]
    assert answer["confusion_matrix"] == sk.confusion_matrix(predictions["y_true"], cut).tolist()


def test_an_empty_slice_value_is_not_shown_as_the_word_null(scorefold, tmp_path):
    columns = {"y_true": [0, 1, 1], "y_pred": [0, 1, 0], "city": ["null", "Rome", ""]}
    write_csv(tmp_path / "cities.csv", columns)
    rows = scorefold("metrics cities.csv --slice city").table("By city")
    assert sorted(row[0] for row in rows) == ["(missing)", "Rome", "null"]
