"""The drift between two tables, against SciPy and a count."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import scorefold
from scorefold.client import drift as sending
from tests.cli.conftest import scorefold as command  # noqa: F401
from tests.contract.calls import post
from tests.jobs.calls import result, submit
from tests.python.conftest import remote  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
NUMBERS = st.lists(st.integers(-8, 8).map(lambda value: value / 2), min_size=1, max_size=60)
WORDS = st.lists(st.sampled_from(["a", "b", "c", None]), min_size=1, max_size=40)


def shares(old, new):
    counts = Counter(old), Counter(new)
    return [(counts[0][bin] / len(old), counts[1][bin] / len(new)) for bin in {*old, *new}]


def psi(old, new):
    floored = [(p or 1e-4, q or 1e-4) for p, q in shares(old, new)]
    return sum((p - q) * np.log(p / q) for p, q in floored)


@settings(max_examples=40, deadline=None)
@given(NUMBERS, NUMBERS)
def test_numbers_have_scipys_distance_and_the_psi_of_deciles(old, new):
    (found,) = scorefold.drift({"x": old}, {"x": new}).columns
    with np.errstate(all="ignore"):
        assert found.distance == pytest.approx(ks_2samp(old, new, method="asymp").statistic)
    reached = {value: sum(other <= value for other in old) for value in old}
    edges = {min(v for v in old if 10 * reached[v] >= k * len(old)) for k in range(1, 10)}
    edges |= {max(old) - 0.01} if max(old) in edges else set()
    bins = [[sum(value > edge for edge in edges) for value in side] for side in (old, new)]
    assert found.psi == pytest.approx(psi(*bins))


@settings(max_examples=40, deadline=None)
@given(WORDS, WORDS)
def test_categories_and_gaps_are_counted(old, new):
    (found,) = scorefold.drift({"x": old}, {"x": new}).columns
    assert found.psi == pytest.approx(psi(old, new))
    present = [list(filter(None, side)) for side in (old, new)]
    moved = sum(abs(p - q) for p, q in shares(*present)) / 2 if all(present) else 0
    gaps = abs(old.count(None) / len(old) - new.count(None) / len(new))
    assert found.distance == pytest.approx(max(moved, gaps))


def test_a_flag_that_is_mostly_1_shows_its_drift():
    old, new = ([0] * zeros + [1] * (1000 - zeros) for zeros in (30, 500))
    assert scorefold.drift({"x": old}, {"x": new}).columns[0].psi == pytest.approx(psi(old, new))


def test_many_equally_common_categories_show_their_drift():
    old, new = ([f"branch {row % size}" for row in range(6000)] for size in (60, 6))
    assert scorefold.drift({"x": old}, {"x": new}).columns[0].psi == pytest.approx(psi(old, new))


def test_two_bare_columns_are_compared_whatever_their_names():
    old, new = np.arange(100) / 100, np.arange(100) / 200
    expected = scorefold.drift({"x": old}, {"x": new}).columns[0].psi
    for pair in ((old, new), (old.tolist(), new), (pl.Series("a", old), pl.Series("b", new))):
        assert [each.psi for each in scorefold.drift(*pair).columns] == [expected]


def test_one_value_in_two_types_is_no_drift():
    old, new = {"a": [1, 2] * 50, "b": [True, False] * 50}, {"a": ["1", "2"] * 50, "b": [1, 0] * 50}
    assert [each.psi for each in scorefold.drift(old, new).columns] == [0, 0]


def test_every_surface_agrees(client, remote, command, tmp_path, monkeypatch):  # noqa: F811
    random, frames = np.random.default_rng(0), {}
    for side, shift in (("reference", 0), ("current", 1)):
        table = {"age": random.normal(shift, size=400), "plan": random.choice(["a", "b"], 400)}
        frames[side] = pl.DataFrame(table)
        frames[side].write_csv(tmp_path / f"{side}.csv")
    gates = [{"metric": "psi", "max": 0.25}, {"metric": "distance", "max": 0.1, "column": "plan"}]
    lists = {side: {"columns": frame.to_dict(as_series=False)} for side, frame in frames.items()}
    expected = post(client, "/metrics/drift", lists | {"gates": gates})
    assert [gate["status"] for gate in expected["gates"]] == ["failed", "passed"]
    assert [each["column"] for each in expected["columns"] if each["drifted"]] == ["age"]
    uploaded = client.post("/datasets", content=(tmp_path / "reference.csv").read_bytes()).json()
    body = {
        "reference": {"id": uploaded["id"]},
        "current": {"records": frames["current"].to_dicts()},
    }
    assert (
        result(client, submit(client, "/metrics/drift", body | {"gates": gates})).json() == expected
    )
    assert "1 of 2 columns has drifted" in client.post("/metrics/drift/report", json=body).text
    for most in (0, 10**6):
        monkeypatch.setattr(sending, "MOST_INLINE_CELLS", most)
        assert remote.drift(**frames, gates=gates).model_dump() == expected
    assert (
        scorefold.drift(tmp_path / "reference.csv", frames["current"], gates=gates).model_dump()
        == expected
    )
    ran = command(
        "drift reference.csv current.csv --json --gate 'psi<=0.25' --gate 'distance of plan<=0.1'",
        status=1,
    )
    assert ran.json == expected


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"current": {"columns": {"y": [1]}}}, "share no column"),
        ({"current": {"columns": {"x": [1], "y": []}}}, "length_mismatch"),
        ({"current": {"columns": {"x": [[1]]}}}, "invalid_cell"),
        ({"current": {"columns": {}}}, "empty"),
        ({"current": [{"x": 1}]}, "records"),
        ({"ignore": ["z"]}, "unknown_column"),
        ({"gates": [{"metric": "psi", "max": 1, "column": "z"}]}, "columns compared"),
    ],
)
def test_a_slip_is_refused(client, more, said):
    table = {"columns": {"x": [1, 2]}}
    answer = client.post("/metrics/drift", json={"reference": table, "current": table} | more)
    assert answer.status_code == 422 and said in answer.text
