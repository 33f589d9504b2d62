"""Comparisons of models that give each row a set of labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar

import scorefold
from scorefold.client import sending
from tests.cli.conftest import scorefold as command  # noqa: F401
from tests.contract.calls import post
from tests.jobs.calls import result, submit
from tests.python.conftest import remote  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
N, LABELS, RANDOM = 300, ["art", "news", "sport"], np.random.default_rng(0)
TRUTH = (RANDOM.random((N, 3)) < [0.5, 0.3, 0.2]).astype(int)
_SHARED = RANDOM.random((N, 3))
SCORES = {
    name: (skill * TRUTH + (1 - skill) * (_SHARED + RANDOM.random((N, 3))) / 2).round(2)
    for name, skill in (("new", 0.25), ("old", 0.15))
}
MODELS = {name: {"y_score": each} for name, each in SCORES.items()}
PEERS = {
    "roc_auc_macro": sk.roc_auc_score,
    "average_precision_micro": lambda t, s, **by: sk.average_precision_score(
        t, s, average="micro", **by
    ),
    "f1_macro": lambda t, s, **by: sk.f1_score(t, s >= 0.5, average="macro", **by),
    "hamming_loss": lambda t, s, **by: sk.hamming_loss(t, s >= 0.5, **by),
}


def compare(models=MODELS, **options):
    return scorefold.compare(TRUTH, models, multilabel=True, labels=LABELS, **options)


def as_sets(marks):
    return [np.array(LABELS)[row == 1].tolist() for row in marks]


def difference(name, weights):
    new, old = (PEERS[name](TRUTH, each, sample_weight=weights) for each in SCORES.values())
    return new - old


@pytest.mark.parametrize("is_weighted", [False, True])
def test_differences_are_scikit_learn_s_and_as_wide_as_a_plain_bootstrap(is_weighted):
    random = np.random.default_rng(1)
    weights = random.uniform(0.5, 2, N) if is_weighted else np.ones(N)
    found = compare(metrics=list(PEERS), sample_weight=weights if is_weighted else None)
    assert found.winner == "new"
    draws = random.multinomial(N, [1 / N] * N, 60)
    for each in found.comparisons:
        assert each.difference == pytest.approx(difference(each.metric, weights))
        spread = np.std([difference(each.metric, weights * drawn) for drawn in draws])
        assert each.high - each.difference == pytest.approx(1.96 * spread, rel=0.35)


def test_whole_rows_that_are_right_get_mcnemar_s_test():
    right = [((each >= 0.5) == TRUTH).all(1) for each in SCORES.values()]
    (found,) = compare(metrics=["accuracy"]).comparisons
    assert found.test == "mcnemar"
    assert found.p_value == pytest.approx(mcnemar(sk.confusion_matrix(*right)).pvalue, rel=1e-6)


def test_a_label_that_one_candidate_invents_counts_for_both():
    models = {"a": {"y_pred": [["x"], ["y"]]}, "b": {"y_pred": [["x"], ["y", "z"]]}}
    found = scorefold.compare([["x"], ["y"]], models, multilabel=True, metrics=["hamming_loss"])
    assert [each.labels for each in found.candidates] == [["x", "y", "z"]] * 2
    assert found.comparisons[0].difference == pytest.approx(-1 / 6)


def test_a_gate_holds_one_label_in_each_slice():
    harmed = SCORES["old"].copy()
    harmed[::2, 2] = 1 - harmed[::2, 2]
    models = {"new": {"y_score": harmed}, "old": MODELS["old"]}
    gates = [{"metric": "roc_auc", "label": each, "slice": "odd"} for each in ("sport", "art")]
    found = compare(models, against="old", gates=gates, slices={"odd": np.arange(N) % 2})
    assert [(g.status, g.not_passed) for g in found.gates] == [("failed", [0]), ("passed", [])]
    expected = 1 - 2 * sk.roc_auc_score(TRUTH[::2, 2], SCORES["old"][::2, 2])
    assert found.gates[0].difference == pytest.approx(expected)


def test_every_surface_agrees(client, remote, command, tmp_path, monkeypatch):  # noqa: F811
    expected = compare().model_dump()
    listed = [{"name": name, "y_proba": each.tolist()} for name, each in SCORES.items()]
    body = {"y_true": as_sets(TRUTH), "candidates": listed, "multilabel": True}
    assert post(client, "/metrics/compare", body) == expected
    assert result(client, submit(client, "/metrics/compare", body)).json() == expected
    page = client.post("/metrics/compare/report", json=body).text
    assert "roc_auc_macro" in page and "Classes" not in page
    for most in (0, 10**6):
        monkeypatch.setattr(sending, "MOST_INLINE_CELLS", most)
        assert (
            remote.compare(TRUTH, MODELS, multilabel=True, labels=LABELS).model_dump() == expected
        )
    tags = list(map("|".join, as_sets(TRUTH)))
    for name, scores in SCORES.items():
        frame = pd.DataFrame(scores, columns=LABELS).assign(tags=tags, id=range(N))
        frame.sample(frac=1, random_state=ord(name[0])).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    columns = " ".join(f"--y-proba {label}" for label in LABELS[::-1])
    reading = "--on id --multilabel --separator '|' --y-true tags"
    ran = command(f"compare old.csv new.csv {reading} {columns} --json")
    (found,), (own,) = ran.json["comparisons"], expected["comparisons"]
    assert found["difference"] == pytest.approx(own["difference"])


@pytest.mark.parametrize(
    ("new", "options", "said"),
    [
        ({"y_score": SCORES["new"][:, :2]}, {}, "has 2 columns"),
        ({"y_score": SCORES["new"] - 0.5}, {}, "`y_proba` is not within"),
        ({"model": "latest"}, {}, "model.* on sets of labels"),
        (MODELS["new"], {"curves": True}, "curves: has no effect on sets"),
        (MODELS["new"], {"X": np.eye(N, 2)}, "has no effect on sets"),
    ],
)
def test_a_slip_is_refused(new, options, said):
    with pytest.raises(scorefold.RefusedError, match=said):
        compare(MODELS | {"new": new}, **options)
