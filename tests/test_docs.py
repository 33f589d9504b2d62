import json
import re
import sys

import pytest
from sklearn.metrics import precision_recall_curve

from scorefold.compute.metrics.table import METRICS
from scripts import score_table
from scripts.generate import SCORE_TABLE
from tests.docs import assert_page_prints_what_it_shows, blocks, run_commands
from tests.server import ROOT


@pytest.mark.parametrize(
    ("page", "report"),
    [
        ("tour.md", "report.html"),
        pytest.param("error-analysis.md", "tickets.html", marks=pytest.mark.slow),
    ],
)
def test_a_walk_through_prints_the_lines_that_it_shows(page, report, server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command, shown in zip(blocks(page, "sh"), blocks(page, "text"), strict=True):
        finished = run_commands([command], server, tmp_path)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        # Each search goes on from the last match, so the order counts too.
        printed = (line.rstrip() for line in finished.stdout.splitlines())
        assert all(line in printed for line in shown.splitlines()), finished.stdout
    assert "roc_auc" in (tmp_path / report).read_text()


@pytest.mark.parametrize("page", ["scores.md", "cross-validation.md", "models.md"])
def test_the_opening_example_prints_what_it_shows(page, server, tmp_path):
    finished = run_commands(blocks(page, "sh")[:1], server, tmp_path)
    assert finished.stdout == blocks(page, "text")[0], finished.stderr


@pytest.mark.parametrize("page", ["requests.md", "uncertainty.md", "reports.md"])
def test_the_requests_of_a_page_are_answered(page, server, tmp_path):
    commands = [block.replace("curl ", "curl --fail-with-body ") for block in blocks(page, "sh")]
    finished = run_commands(commands, server, tmp_path)
    assert commands
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_a_saved_answer_becomes_a_report(server, tmp_path, monkeypatch):
    answer = run_commands(blocks("requests.md", "sh"), server, tmp_path).stdout
    (tmp_path / "answer.json").write_text(answer)
    monkeypatch.chdir(tmp_path)
    exec(*blocks("python-names.md", "python"), {})
    assert "accuracy" in (tmp_path / "report.html").read_text()


def test_slices_and_gates(server, tmp_path):
    assert_page_prints_what_it_shows("slices-and-gates.md", server, tmp_path)


def test_champion_against_challenger(server, tmp_path):
    assert_page_prints_what_it_shows("challengers.md", server, tmp_path)


def test_weak_slices(server, tmp_path):
    assert_page_prints_what_it_shows("weak-slices.md", server, tmp_path)


def test_monitors(server, tmp_path):
    assert_page_prints_what_it_shows("monitors.md", server, tmp_path)


def test_jobs(server, tmp_path):
    assert_page_prints_what_it_shows("jobs.md", server, tmp_path)


def test_from_scores_to_a_threshold_and_a_gate(server, tmp_path):
    assert_page_prints_what_it_shows("thresholds.md", server, tmp_path)
    may, bare = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("may", "bare"))
    precision, recall, _ = precision_recall_curve(may["y_true"], may["y_score"])
    assert bare["scores"]["recall"] == recall[precision >= 0.6].max()

    # A threshold that flags half of all payments must stop the pipeline.
    (tmp_path / "safe.json").write_text('{"threshold": 0}')
    setup, *_, gate = blocks("thresholds.md", "sh")
    finished = run_commands([setup, gate], server, tmp_path)
    assert finished.returncode == 1
    assert "failed" in finished.stdout


def test_the_table_of_scores_is_current():
    page = SCORE_TABLE.read_text()
    assert page == score_table.render(), "docs/score-table.md is stale: run `make generated`"
    assert sorted(re.findall(r"^\| `(\w+)`", page, re.MULTILINE)) == sorted(METRICS)


def test_every_link_between_pages_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"(?ms)^```.*?^```$", "", page.read_text())
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [p.name for p in (ROOT / "docs").glob("*.md") if f"docs/{p.name}" not in readme] == []


def test_the_readmes_commands(server, tmp_path):
    """`make installs` runs its first block, which builds what this process runs in."""
    _, *commands = blocks("../README.md", "sh")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    script = "".join(commands).replace("breast_cancer.py", f"breast_cancer.py {server.url}")
    finished = run_commands([script], server, tmp_path)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    answer, _ = json.JSONDecoder().raw_decode(finished.stdout)
    assert answer["scores"]["roc_auc"] == pytest.approx(8 / 9)
    assert "roc_auc" in (tmp_path / "report.html").read_text()


def test_two_untidy_files(server, tmp_path):
    finished = run_commands(blocks("untidy-tables.md", "sh"), server, tmp_path)
    assert finished.stdout.startswith("3 rows"), finished.stderr
    assert "1 of 4 rows lack" in finished.stdout and "1 of 5 in the joined" in finished.stdout
