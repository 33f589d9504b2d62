import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from scorefold import __version__
from tests.cli.conftest import write_csv
from tests.reports.samples import Page

TRUE, SAID = [["a", "b"], [], ["b"], ["c"]], [["a"], ["c"], ["b"], []]


def test_the_version(scorefold):
    assert scorefold("--version").out == f"scorefold {__version__}\n"


def test_a_threshold_is_printed_in_full_and_none_is_a_failure(scorefold, predictions):
    precision, recall, cuts = metrics.precision_recall_curve(
        predictions["y_true"], predictions["y_score"]
    )
    line = "thresholds predictions.csv --objective recall --constraint 'precision>=0.95'"
    answer = scorefold(f"{line} --json").json
    assert (
        answer["scores"]["recall"] == recall[precision >= 0.95].max()
        and answer["threshold"] in cuts
    )
    assert f">= {answer['threshold']}." in scorefold(line).out
    assert "No threshold" in scorefold(f"{line} --constraint 'recall>=1' --y-score old", 1).out
    assert "--cost-fn" in scorefold("thresholds predictions.csv --cost-fp 1", 2).err


def test_regression_with_a_gate_on_slices(scorefold, predictions):
    finished = scorefold(
        "regression predictions.csv --y-pred old --gate 'mae<=0.1 in each region'", 1
    )
    expected = metrics.mean_absolute_error(predictions["y_true"], predictions["old"])
    assert finished.by_name("Scores")["mae"] == [f"{expected:.4f}"]
    assert list(finished.by_name("By region")) == ["north", "south"]


@pytest.mark.parametrize(
    ("write", "flag"),
    [(repr, ""), (lambda s: repr(s).replace("'", '"'), ""), (" | ".join, "--separator '|'")],
)
def test_label_sets_however_they_are_written(scorefold, tmp_path, write, flag):
    write_csv(
        tmp_path / "sets.csv", {"y_true": list(map(write, TRUE)), "y_pred": list(map(write, SAID))}
    )
    binary = MultiLabelBinarizer().fit(TRUE)
    expected = metrics.f1_score(binary.transform(TRUE), binary.transform(SAID), average="macro")
    assert scorefold(f"multilabel sets.csv {flag}").by_name("Scores")["f1_macro"] == [
        f"{expected:.4f}"
    ]
    if flag:
        assert (
            "Line 2" in (error := scorefold("multilabel sets.csv", 2).err)
            and "--separator" in error
        )


def test_a_column_is_cross_validated_and_a_search_says_what_it_chose(
    scorefold, predictions, tmp_path
):
    own = scorefold(
        "cv predictions.csv --target y_true --algorithm 'external y_score=y_score' --json"
    )
    expected = metrics.roc_auc_score(predictions["y_true"], predictions["y_score"])
    assert own.json["pooled"]["scores"]["roc_auc"] == pytest.approx(expected)
    search = """--algorithm 'nb search={"priors":["uniform"]}' --html cv.html"""
    assert scorefold(f"cv predictions.csv --target y_true {search}").table("Chosen") == [
        ["5", "priors", "uniform"]
    ]
    page = Page((tmp_path / "cv.html").read_text(encoding="utf-8"))
    assert page.rows("options") == [["5", "priors uniform"]]
