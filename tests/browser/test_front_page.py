import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn import metrics as sk

from tests.reports.samples import ODD_TEXT, two_classes
from tests.tables.role_samples import as_csv

pytestmark = pytest.mark.slow

CHURN = """id,Actual,churn_probability,region
1,left,0.9,north
2,left,0.4,south
3,stayed,0.2,north
4,stayed,0.1,south
5,stayed,0.35,south
"""


def choose(page, content, encoding="utf-8"):
    if page.url == "about:blank":
        page.goto("/")
    file = {"name": "run.csv", "mimeType": "text/csv", "buffer": content.encode(encoding)}
    page.locator("#file").set_input_files(file)


def show_report(page):
    page.get_by_role("button", name="Show the report").click()
    return page.frame_locator("#report")


def expect_matrix(report, counts):
    cells = report.locator(".confusion .heat td")
    expect(cells).to_have_count(len(counts))
    assert [int(text.split()[0]) for text in cells.all_inner_texts()] == counts


def test_a_newcomer_drops_a_file_and_saves_its_report(page, client):
    page.goto("/")
    stored = client.get("/datasets").json()
    carried = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'churn.csv'));"
        "return t }",
        CHURN,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": carried})
    expect(page.locator("#file-facts")).to_contain_text("5 rows, 4 columns")
    show_report(page)
    expect(page.get_by_role("alert")).to_contain_text("Enter the positive class")

    page.get_by_label("Positive class").fill("left")
    page.get_by_label("Threshold").fill("0.3")
    page.get_by_role("checkbox", name="region").check()
    report = show_report(page)
    expect_matrix(report, [2, 0, 1, 2])
    expect(report.locator(".slices tbody bdi")).to_have_text(["north", "south"])
    expect(report.get_by_alt_text("ROC")).not_to_have_js_property("naturalWidth", 0)

    with page.expect_download() as saving:
        page.get_by_text("Save the report").click()
    assert saving.value.suggested_filename == "churn-report.html"
    assert "Confusion matrix" in saving.value.path().read_text()
    assert client.get("/datasets").json() == stored

    page.get_by_label("Threshold").fill("0.5")
    expect(page.locator("#report")).to_be_hidden()


def test_probabilities_go_to_the_classes_that_their_names_tell(page):
    choose(page, "label,p_10,p_2,p_1\n1,.1,.2,.7\n2,.1,.8,.1\n10,.6,.3,.1\n10,.2,.5,.3\n")
    expect_matrix(show_report(page), [1, 0, 0, 0, 1, 0, 0, 1, 1])


def test_columns_are_guessed_anew_for_each_file(page):
    guesses = {
        "pred_label,score,trueLabel\nno,0.2,yes\nyes,0.7,no\n": "trueLabel pred_label score yes",
        "预测;真实\n猫;狗\n狗;猫\n": "真实 预测",
        "y_true,y_pred\n0,0.25\n1,0.75\n": "y_true y_pred 1",
    }
    for content, guessed in guesses.items():
        choose(page, content)
        expect(page.locator("#choices")).to_be_visible()
        values = page.evaluate("[...new FormData(document.forms.choices).values()]")
        assert list(filter(None, values)) == guessed.split()


def test_names_and_labels_stay_text(page):
    script, image = ODD_TEXT[0], "<img src=x>"
    choose(page, f"{script} true,{image} pred\n{script},{image}\n{image},{image}\n")
    report = show_report(page)
    expect(report.locator(".classes tbody th")).to_have_text([image, script])
    expect(page.locator("#columns th")).to_have_text([f"{script} true", f"{image} pred"])


def test_a_mistyped_positive_class_leads_to_its_field_and_to_no_hidden_one(page):
    choose(page, CHURN)
    page.get_by_label("Positive class").fill("gone")
    show_report(page)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text('"gone", but the classes are "left", "stayed". Name one of them.')
    expect(page.locator("#report")).to_be_hidden()
    alert.get_by_role("button", name="Positive class").click()
    expect(page.get_by_label("Positive class")).to_be_focused()


def test_a_spreadsheets_errors_lead_to_the_controls_that_settle_them(page):
    good = "".join(f"{n % 2},0.{n}\n" for n in range(1, 10)) * 3
    choose(page, f"label,score\n1,#DIV/0!\n0,#VALUE!\n{good}")
    expect(page.locator("#notices")).to_contain_text("“Text for a missing value”")
    show_report(page)
    alert = page.get_by_role("alert")
    expect(alert.get_by_role("button")).to_have_text(
        ["“Text for a missing value”", "“Rows with gaps”"]
    )
    page.get_by_label("Rows with gaps").select_option("drop")
    page.locator("#notices").get_by_role("button").click()
    page.keyboard.type("#DIV/0!; #VALUE!")
    page.keyboard.press("Tab")
    expect(page.locator("#notices")).to_be_hidden()
    expect_matrix(show_report(page), [6, 6, 6, 9])


def test_a_script_in_a_report_cannot_reach_the_page(browser, server):
    # Not the fixture's page, which fails its test on a blocked script.
    page = browser.new_page()
    page.goto(server.url)
    # The page's own policy lets in a script of the service's, so only the frame can stop it.
    probe = "parent.document.title = 'reached'"
    page.route(
        "**/probe.js", lambda route: route.fulfill(body=probe, content_type="text/javascript")
    )
    page.locator("#report").evaluate(
        "frame => new Promise(onload => Object.assign(frame, "
        "{onload, srcdoc: '<script src=probe.js></script>'}))"
    )
    title = page.title()
    page.close()
    assert title != "reached"


def test_the_slider_counts_each_cut_beside_a_predicted_class(page):
    y, score = map(np.array, two_classes(80).values())
    choose(page, as_csv("label,pred,score", [y, (score >= 0.4).astype(int), score]))
    explorer = show_report(page).locator(".explorer")
    slider, figures = explorer.get_by_role("slider"), explorer.locator("[data-figure]")
    seen = []
    for key in ("Shift", "ArrowLeft", "PageUp", "Home"):
        slider.press(key)
        cut, *shown = map(float, figures.all_inner_texts())
        said = score >= cut
        rates = sk.recall_score(y, said), sk.precision_score(y, said)
        counts = sk.confusion_matrix(y, said, labels=[1, 0]).ravel()
        assert shown == pytest.approx([*counts, *rates], abs=6e-4)
        seen.append(cut)
    assert seen[0] == score[score >= 0.4].min() and len(set(seen)) == 4
    expect(explorer.locator(".still")).to_be_hidden()


def test_a_file_is_kept_as_a_run(page, client):
    choose(page, CHURN)
    page.get_by_label("Positive class").fill("left")
    show_report(page)
    page.get_by_text("Keep it as a run", exact=True).click()
    page.get_by_label("Evaluation").fill("dropped")
    page.locator("[name=version]").fill("previous")
    page.get_by_role("button", name="Save the run").click()
    expect(page.get_by_role("alert").get_by_role("button")).to_have_text("“Version”")
    page.locator("[name=version]").fill("v7")
    page.get_by_role("button", name="Save the run").click()
    link = page.get_by_role("link", name="dropped, version v7")
    expect(link).to_be_visible()
    run = client.get("/evaluations/dropped/runs/v7").json()
    client.delete("/evaluations/dropped")
    assert link.get_attribute("href") == run["url"]
    assert run["result"]["confusion_matrix"] == [[1, 1], [0, 3]]


def test_an_ambiguous_file_opens_the_option_that_settles_it(page):
    choose(page, "truth;score\n1;1,250\n0;1,125\n")
    expect(page.get_by_role("alert")).to_contain_text("“Decimal mark”")
    page.get_by_label("Decimal mark").select_option(",")
    expect(page.locator("#columns")).to_contain_text("1.25, 1.125")


def test_an_assumed_encoding_is_shown_and_can_be_set(page):
    choose(page, "truth,pred\ncafé,café\nthé,café\n", "cp850")
    expect(page.locator("#notices")).to_contain_text("not Unicode")
    page.get_by_label("Encoding").fill("cp850")
    page.get_by_label("Encoding").press("Enter")
    expect(show_report(page).locator(".classes tbody th")).to_have_text(["café", "thé"])
