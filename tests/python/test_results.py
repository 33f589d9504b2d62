import html
import json
import pickle
import re

import pytest

import scorefold
from scorefold import reports
from scorefold_schemas.metrics import MetricsResponse

MARKUP = '"><script>alert(1)</script>'


def test_a_result_is_the_http_answer_a_frame_and_a_page(frame, tmp_path):
    frame["region"] = frame["region"].replace("west", MARKUP)
    result = scorefold.metrics(
        "truth", y_score="p", slices=["region"], data=frame, confidence=0.95, positive_label="fraud"
    )
    assert isinstance(result, MetricsResponse)
    assert pickle.loads(pickle.dumps(result)) == result
    interval = result.intervals["roc_auc"]
    row = result.to_frame().set_index("metric").loc["roc_auc"]
    assert row.tolist() == [result.scores["roc_auc"], interval.low, interval.high]
    with pytest.raises(ValueError, match="this result has"):
        result.to_frame("slice")

    page = result.to_html(tmp_path / "report.html")
    assert page == (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page == reports.metrics_report(json.loads(result.model_dump_json()))
    [framed] = re.fullmatch(
        r'<iframe sandbox [^>]*srcdoc="([^"]*)"></iframe>', result._repr_html_()
    ).groups()
    assert html.unescape(framed) == page and "<script" not in page


def test_an_answer_without_a_report_shows_its_tables(frame):
    result = scorefold.regression("amount", "p", data=frame, slices={MARKUP: frame["region"]})
    page = result.to_html()
    assert "rmse" in page and "north" in page and "<script" not in page


@pytest.mark.parametrize(
    ("path", "report", "fields"),
    [
        ("/cv", reports.cv_report, {}),
        ("/models", reports.model_report, {}),
        (
            "/cv/compare",
            reports.cv_comparison_report,
            {"estimators": [{"algorithm": "nb"}, {"algorithm": "da_wnb"}]},
        ),
    ],
)
def test_a_report_takes_the_plain_answer(frame, client, path, report, fields):
    body = {"X": frame[["amount"]].to_numpy().tolist(), "y": frame["truth"].tolist(), **fields}
    assert "balanced_accuracy" in report(client.post(path, json=body).json())


def test_a_frame_of_candidates_begins_with_their_names(frame):
    candidates = {"new": {"y_score": "p"}, "old": {"y_score": "old"}}
    given = {"data": frame, "positive_label": "fraud", "slices": ["region"]}
    table = scorefold.compare("truth", candidates, **given).to_frame("candidates")
    assert table.columns[0] == "name" and "slices" not in table
    with pytest.raises(ValueError, match="must say what each one's values are"):
        scorefold.compare("truth", 3, **given)


def test_a_column_at_fault_is_named_once():
    with pytest.raises(ValueError, match="Write a list there") as refusal:
        scorefold.multilabel(["a", "b"], ["b", "a"])
    assert str(refusal.value).count("y_true at position 0") == 1
