"""Markdown and JUnit, as a Markdown parser and an XML parser read them."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.metrics import recall_score

import scorefold
from scorefold.escaping import printable
from scorefold.render.checks import Check, checks_of
from scorefold.render.sections import Document, Line, Name, Row, Section, Table
from scorefold.reports.junit import as_junit
from scorefold.reports.markdown import as_markdown

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>&~#|!@$:-+=/. \n\x00\u202e\uffffa1", "www.", "://", "amp;", "<b>", "``"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)
ODD = ["<img src=x>", "@everyone", "a|b", "[x](http://example.com)", "one\n# two", "]]>\x01"]


def inlines(markdown):
    return [each.children for each in PARSER.parse(markdown) if each.type == "inline"]


def shown(markdown):
    return ["".join(token.content for token in each) for each in inlines(markdown)]


@settings(max_examples=400)
@given(TEXTS)
def test_any_text_shows_as_it_is_written(text):
    table = Table(["first", "second"], [Row([Name(text), "x"])])
    written = as_markdown(Document(Name(text), [Line(Name(text)), table]))
    same = printable(text).strip()
    assert shown(written) == [same, same, "first", "second", same, "x"]
    for token in (token for each in inlines(written) for token in each):
        assert token.type in ("text", "code_inline")
        assert token.type == "code_inline" or not re.search(r"@|://|www\.|#\d|\$", token.content)


def test_odd_labels_stay_text_in_both():
    truth = np.repeat(ODD, 40)
    gates = [{"metric": "accuracy", "min": 0.9, "slice": "<s>"}]
    predicted = np.where(truth == ODD[-1], ODD[0], truth)
    result = scorefold.metrics(truth, predicted, slices={"<s>": truth}, gates=gates)
    kinds = {token.type for each in inlines(result.to_markdown()) for token in each}
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    assert set(map(printable, ODD)) <= set(shown(result.to_markdown()))

    suite = ElementTree.fromstring(as_junit("a&b", checks_of(result))).find("testsuite")
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    rule = "accuracy>=0.9 in each <s>"
    assert failed == [rule, f"{rule}: ]]>\\x01"]
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == ("a&b", "7", "2")


def test_the_verdict_leads_and_the_figures_are_the_results(tmp_path):
    truth, predicted = [0, 1, 1, 1] * 25, [0, 1, 1, 0] * 25
    result = scorefold.metrics(truth, predicted, gates=[{"metric": "recall", "min": 0.9}])
    written = result.to_markdown(tmp_path / "out.md")
    assert written == (tmp_path / "out.md").read_text(encoding="utf-8")
    cells = shown(written)
    assert "Failed" in cells[1]
    assert cells[cells.index("Recall") + 1] == f"{recall_score(truth, predicted):.3f}"
    with pytest.raises(scorefold.GateError, match=r"recall>=0\.9 \(0\.6667\)") as raised:
        result.raise_for_gates()
    assert raised.value.result is result


def test_no_threshold_is_a_failure_too():
    rule = [{"metric": "precision", "min": 0.99}, {"metric": "recall", "min": 0.99}]
    result = scorefold.thresholds([0, 1] * 20, np.arange(40), constraints=rule)
    with pytest.raises(scorefold.GateError, match="No threshold"):
        result.raise_for_gates()
    assert [each.status for each in checks_of(result)] == ["failed"]


@pytest.mark.parametrize("n_tables", [1, 10, 400])
def test_a_long_answer_drops_whole_rows_and_says_so(n_tables):
    table = Table(["name", "n"], [Row([Name("é" * 100), str(n)], rank=-n) for n in range(100)])
    written = as_markdown(Document("Long", [Section("s", "S", [table] * n_tables)]))
    assert len(written.encode()) < 60_000
    first = written.split("\n\n")[2].splitlines()[2:]
    assert first[-1].endswith("| 99 |") and f"{100 - len(first)} more rows" in written
    assert ("The rest is left out" in written) == (n_tables == 400)


def test_cases_of_one_name_are_told_apart():
    checks = [Check(name, "passed") for name in ("a", "a", "a (2)", "a")]
    names = [each.get("name") for each in ElementTree.fromstring(as_junit("s", checks))[0]]
    assert len(set(names)) == 4 and names[0] == "a"
