"""Costs and fairness give one answer, wherever the rows are."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import scorefold
from scorefold.client import sending
from scorefold.workflows.scoring.by_parts import folders
from tests.cli.conftest import scorefold as command  # noqa: F401
from tests.contract.calls import post
from tests.jobs.calls import result, submit
from tests.python.conftest import remote  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
MONEY = ("total_cost", "mean_cost", "total_saving", "mean_saving")
OPTIONS = {
    "costs": {"fp": 2, "fn": "amount", "tn": -1},
    "fairness": {"slice": "band", "reference": 2, "favourable": 0},
}
FLAGS = {"cost_fp": 2, "cost_fn": "amount", "cost_tn": -1}
FLAGS |= {"fairness": "band", "reference": 2, "favourable": 0}
ROLES = {"y_true": "y", "y_score": "p"}


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    p, n = random.beta(2, 3, 600), 600
    table = {"y": (random.random(n) < p).astype(int), "p": p, "band": random.integers(3, size=n)}
    return pl.DataFrame(table | {"amount": random.lognormal(2, 1, n), "w": random.random(n) * 9})


def as_lists(rows):
    body = {role: rows[name].to_list() for role, name in ROLES.items()}
    costs = OPTIONS["costs"] | {"fn": rows["amount"].to_list()}
    return body | OPTIONS | {"slices": {"band": rows["band"].to_list()}, "costs": costs}


def test_json_a_file_a_job_the_command_and_python_agree(rows, client, command, tmp_path):  # noqa: F811
    expected = post(client, "/metrics", as_lists(rows))
    assert set(MONEY) <= expected["scores"].keys() and expected["fairness"]["reference"] == 2
    rows.write_csv(path := tmp_path / "rows.csv")
    content = path.read_bytes()
    assert client.post("/metrics/file", params=ROLES | FLAGS, content=content).json() == expected
    dataset = {"id": client.post("/datasets", content=content).json()["id"], "slices": ["band"]}
    job = submit(client, "/metrics", OPTIONS | {"dataset": dataset | ROLES})
    assert result(client, job).json() == expected
    flags = " ".join(f"--{k.replace('_', '-')}={v}" for k, v in (ROLES | FLAGS).items())
    assert command(f"metrics rows.csv --json {flags}").json == expected
    for data in (rows, path):
        assert scorefold.metrics(**ROLES, **OPTIONS, data=data).model_dump() == expected


@pytest.mark.parametrize("most_inline", [0, 10**6])
def test_a_client_sends_the_costs_either_way(rows, remote, monkeypatch, most_inline):  # noqa: F811
    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", most_inline)
    sent = ROLES | OPTIONS | {"data": rows, "costs": {"fp": 2, "fn": rows["amount"]}}
    assert remote.metrics(**sent).model_dump() == scorefold.metrics(**sent).model_dump()


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_folder_is_summed_part_by_part(rows, tmp_path, monkeypatch, weights):
    for place, part in enumerate(rows.iter_slices(200)):
        part.write_parquet(tmp_path / f"{place}.parquet")
    monkeypatch.setattr(folders, "ROWS_A_TASK", 250)
    sent = ROLES | OPTIONS | {"sample_weight": weights, "confidence": 0.95}
    whole, merged = (scorefold.metrics(**sent, data=data) for data in (rows, tmp_path))
    for name in MONEY:
        assert merged.scores[name] == pytest.approx(whole.scores[name])
        ours, theirs = merged.intervals[name], whole.intervals[name]
        assert ours.high - ours.low == pytest.approx(theirs.high - theirs.low, rel=0.3)
    ours, theirs = (each.to_frame("fairness", library="polars") for each in (merged, whole))
    assert ours["ratio"].to_list() == pytest.approx(theirs["ratio"].to_list())
    assert ours["ratio_low"].to_list() == pytest.approx(theirs["ratio_low"].to_list(), abs=0.15)


def test_runs_keep_their_costs_and_are_compared_on_them(rows, client):
    path, body = "/evaluations/loans", as_lists(rows)
    old = client.post(f"{path}/runs", json=body).json()
    gates = [
        {"metric": "total_cost", "margin": 0},
        {"metric": "equalized_odds_difference", "max": 1},
    ]
    more = {"threshold": 0.15, "against": "previous", "gates": gates}
    new = client.post(f"{path}/runs", json=body | more).json()
    saved = new["result"]["scores"]["total_cost"] - old["result"]["scores"]["total_cost"]
    assert new["comparison"]["gates"][0]["difference"] == pytest.approx(saved) and new["passed"]
    assert new["comparison"]["candidates"][0]["fairness"] == old["result"]["fairness"]
    board = client.get(f"{path}/leaderboard", params={"metric": "mean_cost"}).json()
    assert [each["version"] for each in board["items"]] == ["2", "1"]


def folded(rows, estimator, **options):
    data = rows.select("y", "p", "band", "amount")
    return scorefold.cv(estimator, data=data, y="y", cv=3, return_predictions=True, **options)


@pytest.mark.parametrize("estimator", ["nb", GaussianNB()], ids=["built in", "own"])
def test_folds_are_priced_at_a_prevalence_that_no_fit_sees(rows, estimator):
    gates = [{"metric": "mean_cost", "max": -9}]
    found = folded(rows, estimator, **OPTIONS, prevalence=0.05, gates=gates)
    # A column of costs is no feature.
    plain = folded(rows, estimator, ignore="amount")
    assert found.predictions == plain.predictions
    said, fold = np.array([(each.y_pred, each.fold) for each in plain.predictions]).T
    y = rows["y"].to_numpy()
    weights = np.where(y, 1, 19 * y.sum() / (1 - y).sum())
    spent = weights * np.where(y, (1 - said) * rows["amount"].to_numpy(), np.where(said, 2, -1))
    totals = np.bincount(fold, spent)
    assert [each.scores["total_cost"] for each in found.folds] == pytest.approx(totals)
    assert found.pooled.scores["total_cost"] == pytest.approx(spent.sum())
    assert found.gates[0].value == pytest.approx(np.mean(totals / np.bincount(fold, weights)))
    bands = rows["band"].to_numpy()
    cleared = np.bincount(bands, weights * (said == 0)) / np.bincount(bands, weights)
    assert [g.selection_rate.value for g in found.pooled.fairness.groups] == pytest.approx(cleared)
    assert found.weighted and not found.passed and "Fairness of" in found.to_html()


def test_estimators_are_compared_on_their_costs(rows, command, tmp_path):  # noqa: F811
    rows.drop("w").write_csv(tmp_path / "rows.csv")
    flags = " ".join(f"--{k.replace('_', '-')}={v}" for k, v in FLAGS.items())
    both = "--algorithm nb --algorithm dummy --metric mean_cost"
    found = command(f"compare rows.csv --target y {both} {flags} --json").json
    alone = scorefold.cv("nb", data=rows.drop("w"), y="y", **OPTIONS)
    assert found["winner"] == "nb" and found["results"][0]["mean"] == pytest.approx(alone.mean)


def test_a_slip_in_fairness_is_refused_before_any_fit(rows):
    with pytest.raises(scorefold.RefusedError, match="slicings sent are"):
        folded(
            rows,
            GaussianNB(priors="no fit can pass"),
            slices={"b": "band"},
            fairness={"slice": "age"},
        )


def test_windows_are_priced_and_alert_on_their_cost(rows, remote):  # noqa: F811
    monitor, costs = remote.monitor("loans"), {"fp": 2, "fn": 9, "tn": -1}
    monitor.define(labels=[0, 1], costs=costs, alerts=[{"metric": "mean_cost", "max": 0}])
    times = [datetime.now(UTC) - timedelta(days=1 + row // 150) for row in range(600)]
    monitor.predictions(range(600), y_score=rows["p"], times=times, slices={"band": rows["band"]})
    monitor.truth(range(600), rows["y"])
    windows = sorted(monitor.windows(), key=lambda window: window.start, reverse=True)
    for window, own in zip(windows, rows.iter_slices(150), strict=True):
        expected = scorefold.metrics(**ROLES, data=own, costs=costs).scores
        for name in MONEY:
            assert window.scores[name] == pytest.approx(expected[name])
            assert window.intervals[name].low < expected[name] < window.intervals[name].high
    assert [each.status for each in monitor.alerts().alerts] == ["failed"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"costs": {"fp": 1, "fn": "amount"}}, "one number for each cost"),
        ({"labels": ["no", "yes"]}, "positive_label"),
        ({"alerts": [{"metric": "total_cost"}]}, "watch `mean_cost`"),
    ],
)
def test_a_monitor_refuses_costs_that_it_cannot_use(client, fields, said):
    body = {"labels": [0, 1], "costs": {"fp": 1, "fn": 5}} | fields
    answer = client.put("/monitors/loans", json=body)
    assert answer.status_code == 422 and said in answer.text
