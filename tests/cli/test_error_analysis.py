"""Non-answers, ordered classes, worst rows and gates' options, as the command takes them."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as sk

from scorefold.flat.rules import parse_bound
from scorefold_schemas.assessment import Gate
from tests.cli.conftest import write_csv
from tests.reports.samples import Page

STARS = [1, 2, 3, 4, 5] * 8
SAID = ["", "no idea", "no idea", 1, 4, *STARS[5:]]
# With 0 for no answer.
CODED = [each if isinstance(each, int) else 0 for each in SAID]


@pytest.fixture
def reviews(tmp_path):
    names = [f"review{row}" for row in range(len(STARS))]
    write_csv(tmp_path / "r.csv", {"name": names, "y_true": STARS, "y_pred": SAID, "old": STARS})


@pytest.mark.parametrize("flags", ["--abstain-undeclared", "--abstain-value 'no idea'"])
def test_non_answers_are_misses_and_are_listed(scorefold, reviews, flags):
    shown = scorefold(f"metrics r.csv {flags} --top-confusions 9")
    f1 = sk.f1_score(STARS, CODED, labels=[1, 2, 3, 4, 5], average="macro")
    assert shown.by_name("Scores")["f1_macro"][0] == f"{f1:.4f}"
    assert shown.by_name("Scores")["coverage"] == ["0.9250"]
    assert shown.table("Commonest non-answers") == [["no", "idea", "2"], ["(empty)", "1"]]
    assert ["3", "(no", "answer)", "1", "20.0%"] in shown.table("Commonest mistakes")


def test_ordered_classes_of_the_answered_rows(scorefold, reviews):
    flags = "--abstain skip --abstain-undeclared --ordinal --worst-rows 5 --ids name --no-matrices"
    shown = scorefold(f"metrics r.csv {flags}")
    kappa = sk.cohen_kappa_score(STARS[3:], SAID[3:], weights="quadratic")
    assert "Answered rows: 37;" in shown.out and "Confusion matrix" not in shown.out
    assert shown.by_name("Scores")["cohen_kappa_quadratic"] == [f"{kappa:.4f}"]
    assert shown.table("Worst rows") == [
        ["3", "review3", "4", "1", "3.0000"],
        ["4", "review4", "5", "4", "1.0000"],
    ]


def test_candidates_are_compared_on_coverage(scorefold, reviews):
    line = "compare r.csv --y-pred old --y-pred y_pred --abstain-undeclared --metric coverage"
    shown = scorefold(line)
    [row] = shown.table("Differences")
    assert (row[4], row[-1]) == ("+0.0750", f"{binomtest(0, 3).pvalue:.4f}")
    assert len(shown.table("Commonest non-answers of y_pred")) == 2


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("metrics r.csv", "add --abstain wrong"),
        ("metrics r.csv --abstain wrong", 'Line 3, column "y_pred": is "no idea"'),
        ("metrics r.csv --abstain wrong", "add --abstain-undeclared"),
        ("metrics r.csv --abstain-value 3", "--abstain-value: is"),
        (
            "metrics r.csv --y-true name --y-pred name --as-is truth_as_output --ordinal",
            "--label: is needed",
        ),
        ("metrics r.csv --y-pred old --ids name", "without --worst-rows"),
        ("metrics r.csv --y-pred old --gate 'f1 of 9>=0'", "the classes are 1, 2"),
        ("metrics r.csv --y-pred old --gate 'accuracy>=0 skipping small'", "'in each COLUMN'"),
        ("cv r.csv --target old --gate 'accuracy>=0 if significant'", "does not apply here"),
        ("cv r.csv --target old --curves", "without --json"),
    ],
)
def test_a_refusal_speaks_of_flags(scorefold, reviews, line, said):
    assert said in scorefold(line, status=2).err


@pytest.mark.parametrize(
    ("rule", "fields"),
    [
        ("f1 of out of stock >= 0.5", {"label": "out of stock"}),
        ("f1 of <=50K>=0.5", {"label": "<=50K"}),
        (
            "f1>=0.5 in each sales region, skipping small",
            {"slice": "sales region", "skip_small": True},
        ),
        ("f1>=0.5 only if significant in each a", {"slice": "a", "only_if_significant": True}),
    ],
)
def test_the_words_of_a_gate(rule, fields):
    gate = Gate(**parse_bound(Gate, "gates", rule))
    assert gate.model_dump(exclude_none=True) == {"metric": "f1", "min": 0.5, **fields}


def test_a_gate_on_a_class_fails_only_on_evidence(scorefold, predictions):
    truth, said, region = (np.array(predictions[k]) for k in ("y_true", "y_pred", "region"))
    found = said[(truth == 0) & (region == "south")] == 0
    line = "metrics predictions.csv --gate 'recall of 0>={} in each region{}'"
    scorefold(line.format(found.mean() + 0.01, ""), status=1)
    scorefold(line.format(found.mean() + 0.01, " if significant"))
    shown = scorefold(line.format(0.99, " if significant"), status=1)
    p = 2 * binomtest(found.sum(), len(found), 0.99, alternative="less").pvalue
    *_, value, adjusted, at_fault = shown.table("Gates")[0]
    assert (value, at_fault) == (f"{found.mean():.4f}", "south")
    assert float(adjusted) == pytest.approx(p, rel=0.05)


def test_slices_have_no_column_for_a_gates_own_class(scorefold, reviews):
    shown = scorefold("metrics r.csv --y-pred old --gate 'npv of 2>=0 in each y_true'", status=1)
    [table] = [block for block in shown.out.split("\n\n") if block.startswith("By y_true")]
    assert "npv" not in table


@pytest.mark.parametrize(
    ("line", "scored"),
    [
        ("cv train.csv --target class --folds 2", lambda answer: answer["pooled"]),
        ("compare train.csv --target class --folds 2", lambda a: a["results"][1]["pooled"]),
        ("compare predictions.csv --y-score old --y-score y_score", lambda a: a["candidates"][1]),
    ],
)
def test_curves_are_drawn_and_printed(scorefold, predictions, training, tmp_path, line, scored):
    answer = scored(scorefold(f"{line} --curves --json --html out.html").json)
    roc = answer["curves"][0]["roc"]
    assert sk.auc(roc["fpr"], roc["tpr"]) == pytest.approx(answer["scores"]["roc_auc"])
    assert answer["risk_coverage"]["risk"][-1] == pytest.approx(answer["scores"]["error_rate"])
    drawn = Page((tmp_path / "out.html").read_text(encoding="utf-8")).images()
    assert {"ROC", "Risk and coverage"} <= drawn.keys()


def test_folds_take_non_answers_and_a_gate_on_a_class(scorefold, tmp_path):
    said = [f"{each}.0" if isinstance(each, int) else each for each in SAID]
    write_csv(tmp_path / "r.csv", {"stars": STARS, "said": said})
    shown = scorefold(
        "cv r.csv --target stars --algorithm 'external y_pred=said' --folds 4 "
        "--abstain-undeclared --gate 'recall of 1>=0.9'",
        status=1,
    )
    assert shown.by_name("Scores over 4 folds")["coverage"][0] == "0.9250"
    assert "recall of 1>=0.9 (0.8750)" in shown.err
