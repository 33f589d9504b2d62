"""What each verdict says, held against counts that are known."""

import numpy as np
import pytest
from scipy.stats import binomtest

from scorefold.operations import COMPARE, CROSS_VALIDATE, SCORE
from scorefold.render import lay_out, words
from scorefold.render.sections import Verdict, plain
from scorefold.render.verdicts.runs import run
from scorefold.reports import as_html
from scorefold.reports.markdown import as_markdown
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.cv import CvRequest
from scorefold_schemas.metrics import MetricsRequest
from tests.contract.samples import numeric_table
from tests.reports.samples import Page

LOANS = {"confusion_matrix": [[39, 111], [19, 831]], "labels": ["bad", "good"]}
FINDS = 'It finds 26% of the "bad" cases, and is right 67% of the time when it says "bad".'


def said(verdict):
    return [plain(each) for each in (verdict.text, verdict.explanation, *verdict.findings)]


@pytest.fixture
def scored(context):
    return lambda **body: lay_out(SCORE(MetricsRequest(**body), context))


@pytest.mark.parametrize(
    ("positive", "headline"),
    [
        ("bad", FINDS),
        (None, FINDS),
        ("good", 'It finds 98% of the "good" cases, but only 26% of the "bad" cases.'),
    ],
)
def test_missed_loans_lead_whichever_class_is_positive(scored, positive, headline):
    document = scored(**LOANS, positive_label=positive, confidence={})
    text, why, accuracy = said(document.verdict)
    low, high = binomtest(39, 150).proportion_ci(method="wilson")
    assert text == headline
    assert why.startswith('Of 150 "bad" cases it found 39 and missed 111, with 19 false alarms.')
    assert f"would find {low:.0%} to {high:.0%}" in why
    assert (
        accuracy == 'It is right on 87% of all rows. Always answering "good" would be right on 85%.'
    )
    page = Page(as_html(document))
    assert page.root.find(".//section") is page.section("verdict")
    assert page.verdict() == [text, why, accuracy]
    assert page.text.index(text) < page.text.index("Accuracy")
    assert "26%" in as_markdown(document).split("\n\n")[1]


def test_a_model_that_finds_nothing_and_one_of_many_classes(scored):
    never = scored(confusion_matrix=[[0, 10], [0, 90]], labels=["bad", "good"])
    text, _, accuracy = said(never.verdict)
    assert text == 'It finds none of the "bad" cases.' and "no more than always" in accuracy
    three = scored(confusion_matrix=[[10, 0, 0], [2, 8, 0], [7, 0, 3]], labels=list("abc"))
    assert said(three.verdict)[0] == (
        'It finds 70% of a class\'s cases on average, and 30% of its weakest class, "c".'
    )


@pytest.mark.parametrize(
    ("gate", "headline", "finding"),
    [
        ({"min": 0.2}, "Passed: both requirements are met.", "at least 0.2. It is 0.260."),
        ({"min": 0.5}, "Failed: 1 of 2 requirements is unmet.", "at least 0.5. It is 0.260."),
        ({"min": 0.25, "on_interval": True}, "Not passed: these rows", "could be from 0.196"),
    ],
)
def test_gates_head_the_verdict_and_the_worst_comes_first(scored, gate, headline, finding):
    gates = [{"metric": "recall", **gate}, {"metric": "accuracy", "min": 0.8}]
    text, why, first, *_ = said(scored(**LOANS, positive_label="bad", gates=gates).verdict)
    assert text.startswith(headline) and why.startswith(f"{FINDS} Of 150") and finding in first


@pytest.mark.parametrize("order", [1, -1])
def test_a_comparison_says_what_got_worse_whichever_way_is_better(context, order):
    y = np.arange(400) % 2
    old, new = y.copy(), y.copy()
    old[:120:2], new[1:81:2] = 1, 0
    candidates = [{"name": "new", "y_pred": new.tolist()}, {"name": "old", "y_pred": old.tolist()}]
    request = CompareRequest(
        y_true=y.tolist(),
        candidates=candidates[::order],
        against="old",
        metrics=["fpr", "recall"],
        gates=[{"metric": "fnr", "margin": 0.01}],
    )
    answer = COMPARE(request, context)
    text, why, gate, *findings = said(lay_out(answer).verdict)
    assert text == "Failed: the requirement is unmet."
    assert why == '"new" is worse than "old" on recall, but better on false positive rate.'
    assert "It is 0.200 worse, and at best 0.1" in gate
    assert 'is 0.800 for "new" and 1.000 for "old": worse, by more than chance' in findings[0]
    assert findings[-1].startswith('"new" gets 40 rows wrong that "old" got right, and 60 right')
    gated = MetricsRequest(
        y_true=y.tolist(), y_pred=new.tolist(), gates=[{"metric": "f1", "min": 0}]
    )
    both = said(run(SCORE(gated, context), answer))
    assert both[0] == "Failed: 1 of 2 requirements is unmet." and "It finds 80%" in both[-1]


def test_a_difference_within_chance_is_not_called_one(context):
    y = [0, 1] * 20
    candidates = [{"name": "a", "y_pred": y}, {"name": "b", "y_pred": [1, *y[1:]]}]
    text, why, *_ = said(
        lay_out(COMPARE(CompareRequest(y_true=y, candidates=candidates), context)).verdict
    )
    assert text == 'No clear difference between "a" and "b" on accuracy.'
    assert "does not show that they are equal" in why
    gates = [{"metric": "accuracy", "candidate": "b", "against": "a", "margin": 0.5}]
    answer = COMPARE(CompareRequest(y_true=y, candidates=candidates, gates=gates), context)
    assert said(lay_out(answer).verdict)[1].endswith(f"on accuracy. {why}")


def test_sums_of_money_keep_their_digits(scored):
    rows = {"y_true": [1, 0, 1, 0], "y_pred": [0, 1, 1, 0], "costs": {"fp": 34_567, "fn": 1.2e6}}
    gates = [{"metric": "total_cost", "max": 1.3e6}]
    assert "at most 1,300,000. It is 1,234,567." in said(scored(**rows, gates=gates).verdict)[2]


def test_each_of_many_is_held_to_the_one_named(context):
    y = [0, 1] * 50
    wrong = {"old": 30, "best": 0, "same": 31, "poor": 70}
    candidates = [
        {"name": name, "y_pred": [1 - each for each in y[:n]] + y[n:]} for name, n in wrong.items()
    ]
    answer = COMPARE(CompareRequest(y_true=y, candidates=candidates, against="old"), context)
    assert said(lay_out(answer).verdict)[0] == (
        'On accuracy, compared with "old", "poor" is worse and "best" is better.'
    )


def test_a_cross_validation_has_one_verdict_of_its_held_out_rows(context):
    answer = CROSS_VALIDATE(CvRequest(**numeric_table()), context)
    [verdict] = [each for each in lay_out(answer).blocks if isinstance(each, Verdict)]
    _, (missed, found) = answer.pooled.confusion_matrix
    assert f"it found {found} and missed {missed}" in said(verdict)[1]


def test_rounding_hides_neither_a_miss_nor_the_side_of_a_bound():
    shares = (0, 0.00004, 0.004, 0.26, 0.996, 1)
    assert list(map(words.percent, shares)) == ["0%", "0.004%", "0.4%", "26%", "99.6%", "100%"]
    assert words.beside(0.79996, 0.8, None) == "0.79996"
