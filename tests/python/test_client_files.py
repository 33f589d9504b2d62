"""A client takes a path as `data`, under any key, and answers as this process does."""

from uuid import uuid4

import httpx
import pytest
from sklearn.metrics import f1_score

import scorefold

SCORED = {"y_true": "truth", "y_score": "p", "positive_label": "fraud"}


@pytest.fixture(params=["may write", "may not write"])
def client(request, server):
    def handle(sent):
        if sent.url.path == "/datasets" and request.param == "may not write":
            body = {"type": "", "title": "", "status": 403, "code": "read_only_key", "detail": ""}
            return httpx.Response(403, json=body | {"errors": []})
        return real.handle_request(sent)

    with httpx.HTTPTransport() as real:
        yield scorefold.Client(server.url, transport=httpx.MockTransport(handle))


@pytest.fixture(params=["file", "join", "folder"])
def data(request, frame, tmp_path):
    rows = frame.assign(ok=1 - frame["p"], fraud=frame["p"], id=[f"{n:03}" for n in frame.index])
    if request.param == "folder":
        for start in (0, 120):
            rows[start : start + 120].to_parquet(tmp_path / f"{start}.parquet", index=False)
        return {"data": tmp_path}
    if request.param == "file":
        rows.to_csv(tmp_path / "rows.txt", sep="|", decimal=",", index=False, encoding="utf-16")
        return {"data": str(tmp_path / "rows.txt"), "delimiter": "|", "decimal": ","}
    rows.drop(columns="truth").to_csv(tmp_path / "said.csv", index=False)
    rows[["id", "truth"]][::-1].to_parquet(tmp_path / "true.parquet", index=False)
    return {"data": tmp_path / "said.csv", "join": tmp_path / "true.parquet", "on": "id"}


def test_scores_slices_and_ids_are_those_found_here(client, data):
    asked = {"y_proba": ["ok", "fraud"], "slices": "region", "ids": "id", "worst_rows": 3} | data
    found, expected = client.metrics("truth", **asked), scorefold.metrics("truth", **asked)
    assert found.scores == pytest.approx(expected.scores)
    assert [(s.value, s.n) for s in found.slices] == [(s.value, s.n) for s in expected.slices]
    assert [row.id for row in found.worst_rows] == [row.id for row in expected.worst_rows]


def test_features_and_candidates_are_those_found_here(client, data):
    asked = {"y": "truth", "features": ["amount", "shop"], "categorical": "shop", "cv": 2} | data
    assert client.cv("nb", **asked).mean == pytest.approx(scorefold.cv("nb", **asked).mean)
    pair = {"new": {"y_score": "p", "threshold": 0.4}, "old": {"y_score": "old"}}
    asked = {"positive_label": "fraud", "metrics": ["f1"]} | data
    [found] = client.compare("truth", pair, **asked).comparisons
    [expected] = scorefold.compare("truth", pair, **asked).comparisons
    assert found.difference == pytest.approx(expected.difference)


def test_a_path_that_is_not_there_is_refused_as_it_is_here(remote, tmp_path):
    with pytest.raises((ValueError, OSError)) as here:
        scorefold.metrics(data=tmp_path / "no.csv", **SCORED)
    with pytest.raises(here.type, match=r"no\.csv"):
        remote.metrics(data=tmp_path / "no.csv", **SCORED)


def test_a_run_from_a_file_pairs_with_one_from_a_frame(remote, server, frame, tmp_path):
    evaluation, rows = remote.evaluation(f"n{uuid4().hex}"), frame.assign(id=frame.index)
    first = evaluation.add(data=rows, ids="id", tags={"commit": "3f2a"}, **SCORED)
    assert first.raise_for_gates() is first and first.url.startswith(f"{server.url}/ui/")
    rows.assign(p=rows["old"])[::-1].to_csv(tmp_path / "worse.csv", index=False)
    gates = [{"metric": "f1", "margin": 0.01}]
    run = evaluation.add(
        data=tmp_path / "worse.csv", ids="id", against=first, gates=gates, **SCORED
    )
    before, after = (f1_score(rows["truth"] == "fraud", rows[n] >= 0.5) for n in ("p", "old"))
    assert run.scores["f1"] == pytest.approx(after) and not run
    with pytest.raises(scorefold.GateError, match=f"f1 of 2 no worse than 1.*{after - before:.4f}"):
        run.raise_for_gates()
    assert f"]({run.url})" in run.to_markdown() and run.url in repr(run)
    assert evaluation.run(2).comparison == run.comparison
    assert evaluation.compare(run).changes == run.comparison.changes
    assert evaluation.leaderboard("f1").to_frame()["version"].tolist() == ["1", "2"]
