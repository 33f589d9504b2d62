import pytest

from tests.docs import blocks
from tests.server import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("page", ["python.md", "../README.md"])
def test_the_examples_print_what_the_page_shows(page, server, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec("".join(blocks(page, "python")).replace("http://localhost:8000", server.url), {})
    assert capsys.readouterr().out == ("".join(blocks(page, "text")) or f"{8 / 9}\n")
    assert "roc_auc" in (tmp_path / "report.html").read_text(encoding="utf-8")
