import pytest

from tests.cli.conftest import write_csv


@pytest.fixture
def answers(tmp_path):
    """Right in the shop, wrong on the web, and silent on the phone."""
    truth, channel = [0, 1, 2] * 120, ["shop"] * 240 + ["web"] * 60 + ["phone"] * 60
    guess = truth[:240] + [1, 2, 0] * 20 + ["sorry"] * 60
    columns = {"y_true": truth, "y_pred": guess, "channel": channel, "row_id": range(360)}
    write_csv(tmp_path / "answers.csv", columns)


def test_a_slice_is_shown_and_reported(scorefold, answers, tmp_path):
    line = "weak-slices answers.csv --abstain skip --abstain-value sorry"
    shown = scorefold(f"{line} --html page.html").out
    assert 'channel = "web"' in shown and "phone" not in shown
    assert "row_id" in shown and "--feature" in shown
    assert "channel = " in (tmp_path / "page.html").read_text()
    (found,) = scorefold(f"{line} --ordinal --metric mean_step_error --json").json["slices"]
    assert found["rest"] == 0 and 1 < found["score"] < 2


def test_non_answers_are_searched_for(scorefold, answers):
    answer = scorefold("weak-slices answers.csv --abstain-undeclared --metric coverage --json").json
    assert [(each["description"], each["score"]) for each in answer["slices"]] == [
        ('channel = "phone"', 0)
    ]


def test_a_score_that_cannot_be_searched_by_names_its_flag(scorefold, answers):
    assert "--metric" in scorefold("weak-slices answers.csv --metric roc_auc", 2).err
