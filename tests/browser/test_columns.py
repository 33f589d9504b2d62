"""The columns that the page chooses, judged by the figures in its report."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn import metrics as sk

from scorefold.render.words import score_name
from tests.browser.test_front_page import choose, show_report
from tests.tables.role_samples import S, as_csv, named

pytestmark = pytest.mark.slow

BINARY = {"accuracy": sk.accuracy_score(S.y, S.pred), "roc_auc": sk.roc_auc_score(S.y, S.p)}
THREE = {"accuracy": sk.accuracy_score(S.k, S.probs.argmax(0))}
CHINESE, PETS = named(S.k, "猫", "狗", "鸟"), named(S.k, "cat", "dog", "bird")
POINTS, NO_BIRD = (1000 * S.p).astype(int), np.minimum(S.k, 1)
API_WORDS = re.compile(r"`|\by_(true|pred|score|proba)|positive_label|zero_division|\bnull\b")

HEADERS = {
    "y_true,y_score,fold": ([S.y, S.p, S.fold], BINARY),
    "label,score,is_mobile": ([S.y, S.p, S.flag], BINARY),
    "label,prob_no,prob_yes": ([named(S.y, "No", "Yes"), S.q, S.p], BINARY),
    "真实标签,猫_概率,狗_概率,鸟_概率": ([CHINESE, *S.probs], THREE),
    "y,low_prob,medium_prob,high_prob": ([named(S.k, "low", "medium", "high"), *S.probs], THREE),
    "label,P(猫),P(狗),P(鸟)": ([CHINESE, *S.probs], THREE),
    "label,Prob_Cat,Prob_Dog,Prob_Bird": ([PETS, *S.probs], THREE),
    "label,p_cat,p_dog,p_bird": (
        [named(NO_BIRD, "cat", "dog"), *S.probs],
        {"accuracy": sk.accuracy_score(NO_BIRD, S.probs.argmax(0))},
    ),
    "credit_score,actual,probability": ([S.credit, S.y, S.p], BINARY),
    "label,predicted_score": ([S.y, POINTS], {"roc_auc": sk.roc_auc_score(S.y, POINTS)}),
    "customer_id,gender,churn,churn_probability": (
        [S.id, named(S.flag, "F", "M"), S.y, S.p],
        BINARY,
    ),
    "churn,prediction_label,prediction_score": ([S.y, S.pred, S.top], BINARY),
    "label,logit_cat,logit_dog,logit_bird": ([PETS, *S.logits], THREE),
    "label,probs": ([S.k, [str(row) for row in S.probs.T.tolist()]], THREE),
}


def expect_figures(report, figures):
    for name, value in figures.items():
        card = report.locator("main > .cards .card").filter(
            has_text=re.compile(f"^{score_name(name)} ", re.I)
        )
        expect(card.locator("b")).to_have_text(f"{value:.3f}")


def field(page, name):
    return page.locator(f"[name={name}]")


@pytest.mark.parametrize("header", HEADERS)
def test_a_dropped_file_gives_scikit_learns_figures(page, header):
    columns, figures = HEADERS[header]
    choose(page, as_csv(header, columns))
    report = show_report(page)
    expect_figures(report, figures)
    expect(report.locator(".origin")).to_contain_text("File run.csv")


def test_flags_are_offered_as_slices_but_ids_are_not(page):
    choose(page, as_csv("id,y_true,y_score,fold", [S.id, S.y, S.p, S.fold]))
    expect(page.locator("#slices label:visible")).to_have_text(["fold"])


def test_the_pairing_is_asked_for_and_may_add_a_class(page):
    choose(page, as_csv("label,a,b,c", [named(NO_BIRD, "cat", "dog"), *S.probs]))
    show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("Enter the class")
    for column, label in zip("abc", ["cat", "dog", "<i>fox"], strict=True):
        page.get_by_label(f"Class of {column}").fill(label)
    report = show_report(page)
    expect_figures(report, HEADERS["label,p_cat,p_dog,p_bird"][1])
    expect(report.locator(".origin")).to_contain_text("a → cat, b → dog, c → <i>fox")


def test_a_guessed_pairing_can_be_changed(page):
    choose(page, as_csv("label,p_cat,p_dog,p_bird", [PETS, *S.probs]))
    expect(page.get_by_label("Class of p_cat")).to_have_value("cat")
    page.get_by_label("Class of p_cat").fill("dog")
    page.get_by_label("Class of p_dog").fill("cat")
    swapped = sk.accuracy_score(S.k, S.probs[[1, 0, 2]].argmax(0))
    report = show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("“Score it as it is”")
    page.get_by_role("button", name="Score it as it is").click()
    expect_figures(report, {"accuracy": swapped})


def test_choices_outlast_the_reading_option_that_settles_a_stray_word(page):
    columns = [S.related, S.y, ["oops", *S.p[1:]], S.fold]
    choose(page, as_csv("label,target,score,fold", columns))
    expect(page.locator("#notices")).to_contain_text('Line 2, column "score": is "oops"')
    expect(page.locator("#advice")).to_contain_text("could be in label or target")
    field(page, "y_true").select_option("target")
    expect(field(page, "y_score")).to_have_value("score")
    field(page, "threshold").fill("0.3")
    field(page, "missing").select_option("drop")
    page.locator("#slices").get_by_label("fold").check()
    field(page, "null_values").fill("oops")
    field(page, "null_values").press("Tab")
    expect(page.locator("#notices")).to_be_hidden()
    report = show_report(page)
    expect_figures(report, {"accuracy": sk.accuracy_score(S.y[1:], S.p[1:] >= 0.3)})
    expect(report.locator(".slices h3")).to_have_text("By fold")
    # Within the frame, as the page around it may still be scrolling.
    top = "element => element.getBoundingClientRect().top"
    assert report.locator(".doubts").evaluate(top) < report.locator(".verdict").evaluate(top)


def test_scores_that_are_no_probabilities_show_no_threshold(page):
    choose(page, as_csv("label,logit", [S.y, S.logit]))
    expect(field(page, "threshold")).to_have_attribute("placeholder", "None")
    report = show_report(page)
    expect(report.locator(".warnings")).to_contain_text("“Threshold”")
    assert not API_WORDS.search(report.locator("main").inner_text())


def test_messages_speak_of_what_is_on_the_page(page):
    choose(page, as_csv("label,pred,score", [["", *S.y[1:]], S.pred, S.top]))
    field(page, "y_score_of").select_option("")
    show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("“Rows with gaps” to “Leave out”")
    field(page, "missing").select_option("drop")
    report = show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("“Score is of”")
    assert not API_WORDS.search(page.get_by_role("alert").inner_text())
    page.get_by_role("button", name="Score it as it is").click()
    expect(report.locator(".doubts")).to_contain_text("“Score is of”")
    assert not API_WORDS.search(report.locator("main").inner_text())


def test_the_figures_are_whole_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    choose(page, as_csv("label,score,fold", [named(S.y, "genuine", "fraud"), S.p, S.fold]))
    page.locator("#slices").get_by_label("fold").check()
    report = show_report(page)
    expect_figures(report, BINARY)
    expect(report.locator(".slices thead th:visible")).to_have_count(7)
    hidden = "all => all.map(each => each.scrollWidth - each.clientWidth)"
    assert not any(report.locator("html, .card, .scroll:visible").evaluate_all(hidden))
    assert page.locator("html").evaluate_all(hidden) == [0]


def test_an_empty_prediction_points_to_the_field_that_allows_it(page):
    truth, said = ["cat", "dog"] * 5, ["", "I cannot say", *["cat", "dog"] * 4]
    choose(page, as_csv("y_true,y_pred", [truth, said]))
    show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("set “No answer” to “Count as wrong”")
    page.get_by_label("No answer").select_option(label="Count as wrong")
    f1 = sk.f1_score(truth, said, labels=["cat", "dog"], average="macro")
    expect_figures(show_report(page), {"coverage": 0.8, "f1_macro": f1})
    field(page, "abstain").select_option(label="Skip")
    expect_figures(show_report(page), {"coverage": 0.8, "accuracy": 1})
