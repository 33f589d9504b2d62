import json

from sklearn.metrics import precision_recall_curve

from tests.docs import assert_page_prints_what_it_shows, blocks, run_commands


def test_slices_and_gates(server, tmp_path):
    assert_page_prints_what_it_shows("slices-and-gates.md", server, tmp_path)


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
