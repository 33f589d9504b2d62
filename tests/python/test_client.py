from uuid import uuid4

import httpx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import scorefold
from scorefold.client import connection, sending

SCORED = {"y_true": "truth", "y_score": "p", "positive_label": "fraud"}


@pytest.fixture
def name():
    return f"n{uuid4().hex}"


@pytest.fixture(params=["as JSON", "as Parquet"])
def _either_way(request, monkeypatch):
    if request.param == "as Parquet":
        monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)


@pytest.fixture
def through(server, monkeypatch):
    """Makes a client whose requests pass `meddle(request, send)`. It notes them, and its pauses."""
    with httpx.HTTPTransport() as real:

        def make(meddle=lambda request, send: send(request), **options):
            def handle(request):
                made.sent.append(request)
                return meddle(request, real.handle_request)

            made = scorefold.Client(server.url, transport=httpx.MockTransport(handle), **options)
            made.sent, made.pauses = [], []
            monkeypatch.setattr(connection, "sleep", made.pauses.append)
            return made

        yield make


def problem(status, code, detail="", **headers):
    body = {"type": "about:blank", "title": "", "status": status, "code": code, "detail": detail}
    return httpx.Response(status, json=body | {"errors": []}, headers=headers)


@pytest.mark.usefixtures("_either_way")
def test_a_model_is_trained_promoted_and_predicts(remote, frame, name):
    X, y = frame[["amount", "region"]], frame["truth"]
    model = remote.models.train(scorefold.NaiveBayesClassifier("nb"), X, y, name=name)
    remote.models.set_alias(name, "production", model.version, expected_version=0)
    expected = scorefold.NaiveBayesClassifier("nb").fit(X, y).predict_proba(X)
    for rows in (X, X[["region", "amount"]], X.to_numpy(), X.to_dict("records")):
        answer = remote.models.predict(f"{name}@production", rows)
        assert answer.probabilities == pytest.approx(expected)

    with pytest.raises(scorefold.RefusedError) as refused:
        remote.models.set_alias(name, "production", model.version, expected_version=0)
    assert refused.value.status == 409
    assert [alias.version for alias in remote.models.aliases(name)] == [1]
    remote.models.delete_alias(name, "production")
    document = remote.models.export(name)
    remote.models.delete(model.id)
    assert remote.models.list(name=name) == []
    assert remote.models.get(remote.models.import_(document).id).features == model.features


@pytest.mark.usefixtures("_either_way")
def test_a_stored_champion_is_compared_on_the_callers_features(remote, frame, name):
    X, y = frame[["amount", "region", "shop"]], frame["truth"]
    remote.models.train("nb", X, y, name=name)
    odds = -scorefold.NaiveBayesClassifier("nb").fit(X, y).decision_function(X)
    candidates = {"new": {"y_score": frame["p"]}, "old": {"model": name}}
    for rows in (
        {"X": X, "slices": X[["region"]]},
        {"X": X.to_numpy()},
        {"data": frame, "slices": ["region"], "groups": "shop"},
    ):
        old = remote.compare(y, candidates, **rows).candidates[1]
        assert old.scores["roc_auc"] == pytest.approx(roc_auc_score(y == "fraud", odds))
    with pytest.raises(ValueError, match="but other values"):
        remote.compare(y, candidates, X=X, slices={"amount": X["amount"].round()})
    with pytest.raises(ValueError, match=r"scorefold\.Client"):
        scorefold.compare(y, candidates, X=X)


@pytest.mark.slow
def test_a_dataset_is_predicted_and_fetched(remote, frame, name, tmp_path):
    X = frame[["amount", "region"]]
    remote.models.train("nb", X, frame["truth"], name=name)
    made = remote.models.predict_dataset(name, remote.datasets.upload(frame), keep="shop")
    remote.datasets.download(made, file := tmp_path / "scored.csv")
    with pytest.raises(ValueError, match="dataset"):
        remote.datasets.download("0" * 32, file)
    assert list(tmp_path.iterdir()) == [file]
    for table in (remote.datasets.read(made).to_pandas(), pd.read_csv(file)):
        assert table["y_pred"].tolist() == remote.models.predict(name, X).predictions
        assert table["shop"].tolist() == frame["shop"].tolist()


def test_a_model_of_ones_own_never_reaches_a_server(through, frame):
    with pytest.raises(ValueError, match="neither unpickles nor stores"):
        (client := through()).models.train(GaussianNB(), frame[["amount"]], frame["truth"])
    client.cv(GaussianNB(), frame[["amount"]], frame["truth"], cv=2)
    [request] = client.sent
    assert b'"external"' in request.content and b'"X"' not in request.content


@pytest.mark.slow
def test_a_stored_dataset_is_scored_directly_or_in_a_job(remote, frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    expected = scorefold.metrics(data=frame, **SCORED).scores
    for table, job in ((frame, True), (tmp_path / "rows.csv", None)):
        dataset = remote.datasets.upload(table)
        assert remote.metrics(data=dataset, job=job, **SCORED).scores == expected
        assert dataset.id in [each.id for each in remote.datasets.list()]
        remote.datasets.delete(dataset)
    with pytest.raises(ValueError, match=r"scorefold\.Client"):
        scorefold.metrics(data=dataset, **SCORED)
    with pytest.warns(scorefold.ScorefoldWarning, match="'shop' has numbers as its categories"):
        remote.datasets.upload(frame.astype({"shop": "category", "region": "category"}))


@pytest.mark.slow
def test_a_failed_job_raises_its_refusal(remote):
    job = remote.jobs.submit("metrics", y_true=[0, 1], y_pred=[0])
    with pytest.raises(scorefold.RefusedError) as refused:
        remote.jobs.result(job.id)
    assert refused.value.code == "length_mismatch"


@pytest.mark.usefixtures("_either_way")
def test_a_monitor_is_fed_and_read(remote, frame, name):
    monitor, ids = remote.monitor(name), frame.index
    monitor.define(["ok", "fraud"], positive_label="fraud")
    times = pd.Series(pd.Timestamp.now("Asia/Tokyo"), ids)
    features = {"slices": frame[["region"]], "records": frame[["amount"]], "model_version": "3"}
    assert monitor.predictions(ids=ids, y_score=frame["p"], times=times, **features).n == len(frame)
    monitor.truth(ids[::-1], frame["truth"].to_numpy()[::-1])
    [window] = monitor.windows()
    assert window.scores["recall"] == recall_score(frame["truth"] == "fraud", frame["p"] >= 0.5)
    assert name in [each.name for each in remote.monitors()]
    with pytest.raises(ValueError, match="zone"):
        monitor.predictions(ids=ids, y_score=frame["p"], times=times.dt.tz_localize(None))
    monitor.delete()


def test_a_large_table_goes_as_parquet_and_is_not_kept(through):
    labels = np.arange(sending.MOST_INLINE_CELLS) % 2
    client = through()
    assert client.metrics(labels, labels).n == len(labels)
    upload, _, deletion = client.sent
    assert upload.content.startswith(b"PAR1") and deletion.method == "DELETE"
    with pytest.raises(ValueError, match="dataset"):
        client.datasets.get(deletion.url.path.rpartition("/")[2])


def test_a_key_that_may_not_upload_sends_json(through, frame, monkeypatch):
    def refuse_uploads(request, send):
        return problem(403, "read_only_key") if request.url.path == "/datasets" else send(request)

    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)
    shares = pd.DataFrame({"ok": 1 - frame["p"], "fraud": frame["p"]})
    client = through(refuse_uploads, key="secret\n")
    found = client.metrics(frame["truth"], y_proba=shares).scores
    assert found == scorefold.metrics(frame["truth"], y_proba=shares).scores
    assert client.sent[-1].headers["Authorization"] == "Bearer secret"


def test_a_lost_answer_stores_once(through, frame, name):
    def lose_the_first(request, send):
        response = send(request)
        if len(client.sent) == 1:
            response.read()
            raise httpx.ReadError("lost")
        return response

    client = through(lose_the_first)
    client.models.train("nb", frame[["amount"]], frame["truth"], name=name)
    assert len(client.sent) == 2
    assert [model.version for model in client.models.list(name=name)] == [1]


def test_a_busy_server_is_given_the_time_that_it_asks_for(through, frame):
    def be_busy(request, send):
        is_busy = len(client.sent) < 3
        return problem(503, "busy", "Busy.", **{"Retry-After": "7"}) if is_busy else send(request)

    client = through(be_busy)
    assert client.datasets.upload(frame).rows == len(frame)
    assert client.pauses == [7, 7]
    client = through(be_busy, patience=5)
    with pytest.raises(scorefold.ServiceError, match="503: Busy"):
        client.metrics([0, 1], [0, 1])


@pytest.mark.slow
def test_work_that_is_too_slow_for_a_request_becomes_a_job(through, frame):
    refusal = problem(422, "limit_exceeded", "Too much.").json() | {"job_path": "/jobs/cv"}

    def refuse_the_route(request, send):
        return httpx.Response(422, json=refusal) if request.url.path == "/cv" else send(request)

    rows = frame[["amount"]], frame["truth"]
    assert through(refuse_the_route).cv("nb", *rows).mean == scorefold.cv("nb", *rows).mean
    with pytest.raises(ValueError, match="Too much"):
        through(refuse_the_route).cv("nb", *rows, job=False)


@pytest.mark.parametrize("ref", ["a/b", "..", "", "a?b#c"])
def test_a_name_stays_one_step_of_the_path(through, ref):
    with pytest.raises(scorefold.RefusedError):
        (client := through()).models.get(ref)
    assert [each.url.raw_path for each in client.sent] in ([], [b"/models/a%3Fb%23c"])


def test_a_classifier_of_ones_own_is_scored_in_a_job(through, frame):
    X, y = frame[["amount"]], frame["truth"]
    client = through()
    answer = client.cv(GaussianNB(), X, y, job=True)
    assert answer.mean == pytest.approx(scorefold.cv(GaussianNB(), X, y).mean)
    assert client.sent[0].url.path == "/jobs/cv"


def test_what_a_server_returned_stands_for_its_id(remote, frame):
    model, X = remote.models.train("nb", frame[["amount"]], frame["truth"]), frame[["amount"]]
    assert remote.models.predict(model, X).model_id == remote.models.get(model).id == model.id
    dataset = remote.datasets.upload(X)
    assert remote.datasets.get(dataset).id == dataset.id
    job = remote.jobs.submit("metrics", y_true=[0, 1], y_pred=[0, 0])
    assert remote.jobs.result(job)["scores"]["accuracy"] == 0.5
    with pytest.raises(ValueError, match=r"client\.datasets\.get"):
        remote.metrics("truth", "truth", data=dataset.id)
