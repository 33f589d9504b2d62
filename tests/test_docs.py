"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import json
import re
import sys

import pytest
from sklearn.metrics import precision_recall_curve

import scorefold
from scorefold.compute.metrics.risk_table import OF_GROUPS
from scorefold.compute.metrics.table import METRICS
from scorefold.settings import Settings
from scripts.generate import PAGES, REFERENCE
from tests.docs import blocks, run_commands, run_page
from tests.server import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The clients' snippets are cut from the programs that `make clients` runs. The console has none.
GUIDE = sorted({page.name for page in (ROOT / "docs").glob("*.md")} - {"clients.md", "console.md"})
SLOW = {"models.md", "monitoring.md", "running.md", "data.md"}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path / "scorefold-data"))
    # MLflow would report usage to its makers.
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    return tmp_path


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.slow] * (page in SLOW)) for page in GUIDE]
)
def test_a_page_prints_what_it_shows(page, server, checkout):
    assert blocks(page, "python")
    names = run_page(page, server)
    if page in ("quickstart.md", "scoring.md"):
        assert "roc_auc" in (checkout / "report.html").read_text(encoding="utf-8")
    if page == "slices.md":
        fraud, scores = names["fraud"], names["scores"]
        rule = {"metric": "precision", "min": 0.6}
        bare = scorefold.thresholds(fraud, scores, objective="recall", constraints=[rule])
        precision, recall, _ = precision_recall_curve(fraud, scores)
        assert names["choice"].scores["recall"] < bare.scores["recall"]
        assert bare.scores["recall"] == recall[precision >= 0.6].max()


def test_the_readmes_examples(server, checkout, capsys):
    """`make installs` runs its first block, which builds what this process runs in."""
    exec(*blocks("../README.md", "python"), {})
    assert float(capsys.readouterr().out) == pytest.approx(8 / 9)
    (checkout / "report.html").unlink()

    _, *commands = blocks("../README.md", "sh")
    (checkout / ".venv").symlink_to(sys.prefix)
    script = "".join(commands).replace("breast_cancer.py", f"breast_cancer.py {server.url}")
    finished = run_commands([script], server, checkout)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    answer, _ = json.JSONDecoder().raw_decode(finished.stdout)
    assert answer["scores"]["roc_auc"] == pytest.approx(8 / 9)
    assert "roc_auc" in (checkout / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    page = (REFERENCE / name).read_text(encoding="utf-8")
    assert page == PAGES[name](), f"docs/reference/{name} is stale: run `make generated`"


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("scores.md", r"^\| `(\w+)`", [*METRICS, *OF_GROUPS]),
        ("settings.md", r"^\| `(\w*[A-Z])`", map(str.upper, Settings.model_fields)),
        ("python.md", r"^## scorefold\.(\w+)$", set(scorefold.__all__) - {"__version__"}),
    ],
    ids=["scores", "settings", "python"],
)
def test_the_reference_lists_each_name_once(name, pattern, expected):
    page = (REFERENCE / name).read_text(encoding="utf-8")
    assert sorted(re.findall(pattern, page, re.MULTILINE)) == sorted(expected)


def links_of(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        yield ((page.parent / name).resolve() if name else page), anchor


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    broken = [
        (page.name, target.name, anchor)
        for page in [*MANUAL, ROOT / "CHANGELOG.md"]
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    listed = {target for target, _ in links_of(ROOT / "README.md")}
    assert {*(ROOT / "docs").glob("*.md"), ROOT / "CHANGELOG.md"} <= listed
    further = {target for page in listed & {*MANUAL} for target, _ in links_of(page)}
    assert {*MANUAL[1:]} <= listed | further


def test_every_variable_that_a_page_or_a_container_names_is_a_setting():
    files = [*MANUAL, ROOT / "docker-compose.yml", ROOT / "Dockerfile"]
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    named = {name.lower() for name in re.findall(r"SCOREFOLD_([A-Z_]+)", text)}
    assert "api_keys" in named
    assert named <= set(Settings.model_fields)
