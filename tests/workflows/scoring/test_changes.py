"""What changed between candidates, their ranking, and gates by slice and class."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics as sk

from scorefold.compute.weak_slices import scorer
from scorefold.compute.weak_slices.search import halve
from scorefold.errors import InvalidInputError
from scorefold.flat.rules import parse_paired_gate
from scorefold.operations import COMPARE
from scorefold.render.gates import rule_of
from scorefold.tables.lists import columns_of
from scorefold.tables.pairing import pair_by_id
from scorefold.workflows.scoring.ranking import rank_candidates
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.metrics import MetricsRequest

N = 4000
_random = np.random.default_rng(3)
TRUE = (_random.random(N) < 0.4).astype(int)
REGION, AGE = _random.choice(list("nesw"), N), _random.integers(18, 80, N)
_NOISE = _random.normal(size=N)


def version(apart, seed):
    own = 0.4 * np.random.default_rng(seed).normal(size=N)
    return expit(apart * (TRUE - 0.5) + _NOISE + own).round(6)


OLD, NEW = version(2.5, 1), version(np.where(REGION == "w", 0.5, 2.5), 2)


def request_of(scores, rows=slice(None), **fields):
    candidates = [{"name": name, "y_score": own[rows].tolist()} for name, own in scores.items()]
    return CompareRequest(y_true=TRUE[rows].tolist(), candidates=candidates, **fields)


@pytest.fixture
def compare(context):
    def call(scores=None, rows=slice(None), **fields):
        return COMPARE(request_of(scores or {"old": OLD, "new": NEW}, rows, **fields), context)

    return call


def test_changes_count_and_list_the_rows(compare):
    ids = [f"r{row}" for row in range(N)]
    changes = compare(against="old", ids=ids, changed_rows=3).changes
    was, now = (OLD >= 0.5) == TRUE, (NEW >= 0.5) == TRUE
    assert (changes.broken, changes.fixed) == ((was & ~now).sum(), (~was & now).sum())
    worst = [
        row
        for among, scores in ((was & ~now, NEW), (~was & now, OLD))
        for row in sorted(np.flatnonzero(among), key=lambda r: -abs(scores[r] - TRUE[r]))[:3]
    ]
    assert [(r.id, r.y_true, r.against.y_score, r.candidate.y_score) for r in changes.rows] == [
        (ids[row], TRUE[row], OLD[row], NEW[row]) for row in worst
    ]
    assert [each.change for each in changes.rows] == ["broken"] * 3 + ["fixed"] * 3
    assert compare(against="old", changed_rows=0).changes.rows == []


@pytest.mark.parametrize(("count_as", "broken"), [("wrong", [2, 0]), ("skip", [2])])
def test_rows_keep_their_places_and_no_answer_is_wrong(context, count_as, broken):
    request = CompareRequest(
        y_true=[1, 1, 0, 0],
        candidates=[
            {"name": "new", "y_pred": [None, 0, 1, 0]},
            {"name": "old", "y_pred": [1, 1, 0, 0]},
        ],
        sample_weight=[1, 0, 1, 1],
        abstain={"count_as": count_as},
    )
    changes = COMPARE(request, context).changes
    assert (changes.against, [each.row for each in changes.rows]) == ("old", broken)


def test_the_answer_does_not_depend_on_the_order_of_rows_with_ids(compare):
    def answer(rows, spell):
        found = compare(
            rows=rows,
            ids=list(map(spell, rows.tolist())),
            against="old",
            metrics=["log_loss", "average_precision"],
            slices={"region": REGION[rows].tolist()},
            X=AGE[rows, None].tolist(),
            sample_weight=(1 + rows % 3).tolist(),
            confidence={"resamples": 100},
        )
        for each in found.changes.rows:
            each.id = int(each.id)
        return found.model_dump()

    assert answer(np.arange(N), int) == answer(np.random.default_rng(0).permutation(N), str)


def test_a_fault_is_named_where_it_was_sent(context):
    candidates = [{"name": "a", "y_score": ["x", 0.2, 0.3]}, {"name": "b", "y_pred": [0, 1, 1]}]
    for ids, loc in (([9, 5, 7], ("candidates", 0, "y_score", 0)), ([9, 5, "9"], ("ids", 2))):
        with pytest.raises(InvalidInputError) as refusal:
            COMPARE(CompareRequest(y_true=[0, 1, 1], candidates=candidates, ids=ids), context)
        assert refusal.value.loc == loc


@pytest.mark.parametrize("metric", ["accuracy", "f1", "log_loss"])
@pytest.mark.parametrize(("against", "change"), [("old", "worse"), ("new", "better")])
def test_a_planted_change_is_found_and_nothing_else(compare, metric, against, change):
    fields = {"slices": {"region": REGION.tolist()}, "X": AGE[:, None].tolist()}
    [found] = compare(against=against, metrics=[metric], **fields).changed_slices
    assert (found.description, found.change, found.metric) == ('region = "w"', change, metric)
    score = getattr(sk, metric if metric == "log_loss" else f"{metric}_score")
    west = REGION == "w"
    old, new = (
        score(TRUE[west], s[west] if metric == "log_loss" else s[west] >= 0.5) for s in (OLD, NEW)
    )
    assert found.low < (new - old if against == "old" else old - new) < found.high
    assert found.difference == pytest.approx(found.candidate_score - found.against_score)


@pytest.mark.parametrize("metrics", [None, ["average_precision"]])
@pytest.mark.parametrize("weights", [None, (AGE / 40).tolist()], ids=["plain", "weighted"])
def test_a_slice_whose_ranking_broke_is_found_though_no_label_changed(compare, metrics, weights):
    west, old = REGION == "w", OLD / 3
    new = old.copy()
    new[west] = np.random.default_rng(0).permutation(old[west])
    fields = {"slices": {"region": REGION.tolist()}, "metrics": metrics, "sample_weight": weights}
    answer = compare({"old": old, "new": new}, against="old", **fields)
    [found] = answer.changed_slices
    assert (found.description, found.change, found.metric) == ('region = "w"', "worse", "roc_auc")
    rows = np.intersect1d(halve(N, None, answer.confidence.seed)[1], np.flatnonzero(west))
    own = None if weights is None else AGE[rows]
    before, after = (sk.roc_auc_score(TRUE[rows], s[rows], sample_weight=own) for s in (old, new))
    figures = found.against_score, found.candidate_score, found.difference, found.rest
    assert figures == pytest.approx((before, after, after - before, 0), abs=1e-12)
    assert found.low < found.difference < found.high < 0


def test_a_slice_that_only_moved_has_not_changed_in_roc_auc(compare, monkeypatch):
    # As a small slice of very many rows would, it then lies within one step.
    monkeypatch.setattr(scorer, "_RANK_STEPS", 4)
    scores = {"old": OLD, "new": np.where(REGION == "w", OLD / 10**6, OLD)}
    assert compare(scores, against="old", slices={"region": REGION.tolist()}).changed_slices == []


def test_a_change_in_all_rows_is_in_no_slice(compare):
    scores, slices = {"old": OLD, "new": version(1.5, 2)}, {"region": REGION.tolist()}
    assert compare(scores, against="old", slices=slices).changed_slices == []
    assert compare(scores, against="old").changed_slices is None


def test_a_gate_by_slice_and_class_is_the_gate_on_those_rows(compare):
    rule = "recall for 0 of new no worse than old by 0.08 in each region"
    gate = parse_paired_gate(rule) | {"label": 0}
    [found] = compare(gates=[gate], slices={"region": REGION.tolist()}).gates
    assert (found.status, found.not_passed, rule_of(found)) == ("failed", ["w"], rule)
    gate = {"metric": "specificity", "margin": 0.08}
    [alone] = compare(rows=REGION == "w", gates=[gate], against="old").gates
    assert (found.low, found.high) == pytest.approx((alone.low, alone.high), abs=0.01)
    negatives = (REGION == "w") & (TRUE == 0)
    expected = (NEW[negatives] < 0.5).mean() - (OLD[negatives] < 0.5).mean()
    assert found.difference == pytest.approx(expected)


def test_a_small_slice_blocks_a_gate_unless_it_is_skipped(compare):
    scores, slices = {"old": OLD, "new": version(3, 2)}, {"part": ["few"] * 5 + ["many"] * (N - 5)}
    gate = {"metric": "accuracy", "slice": "part", "margin": 0.01}
    gates = [gate, gate | {"skip_small": True}]
    first, second = compare(scores, against="old", slices=slices, gates=gates).gates
    assert (first.status, first.not_passed) == ("inconclusive", ["few"])
    assert (second.status, second.skipped) == ("passed", ["few"])


@pytest.mark.parametrize(
    ("rule", "fields"),
    [
        ("f1 no worse by 0.01", {"margin": 0.01}),
        ("f1 of spam no worse", {"label": "spam"}),
        ("f1 of a b no worse than c", {"candidate": "a b", "against": "c"}),
        ("f1 no worse in each a b by .1", {"slice": "a b", "margin": 0.1}),
        ("f1 no worse in each a, skipping small", {"slice": "a", "skip_small": True}),
    ],
)
def test_rules(rule, fields):
    assert parse_paired_gate(rule) == {"metric": "f1", **fields}


def test_fifty_are_ranked_by_tests_that_allow_for_picking_the_best(compare, context):
    scores = {f"v{n}": version(2.5 if n < 48 else 1.8, n) for n in range(50)}
    answer = compare(scores, metrics=["accuracy"], matrices=False)
    right = {name: (own >= 0.5) == TRUE for name, own in scores.items()}
    best, last = answer.ranking[0], answer.ranking[-1]
    assert [each.rank for each in answer.ranking] == [
        1 + sum(own.sum() > right[each.name].sum() for own in right.values())
        for each in answer.ranking
    ]
    assert {each.name for each in answer.ranking if not each.tied_with_best} == {"v48", "v49"}
    ahead, differ = right[best.name] & ~right[last.name], right[best.name] != right[last.name]
    assert last.p_adjusted == pytest.approx(
        1225 * binomtest(ahead.sum(), differ.sum()).pvalue, rel=1e-6, abs=0
    )
    assert {each.a for each in answer.comparisons} == {best.name}
    assert min(each.p_value for each in answer.comparisons[:47]) < 0.05
    assert answer.winner is None
    request = request_of(scores, metrics=["accuracy"])
    assert rank_candidates(request, columns_of(request), context)[1] == answer.ranking


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "recall@fpr=0.1"])
def test_many_are_held_to_one(compare, context, metric):
    scores = {"new": NEW, "old": OLD, "best": version(3.5, 3)}
    answer = compare(scores, against="old", metrics=[metric], gates=[{"metric": "f1"}])
    assert [(each.a, each.b) for each in answer.comparisons] == [("new", "old"), ("best", "old")]
    assert [(g.candidate, g.status) for g in answer.gates] == [
        ("new", "failed"),
        ("best", "passed"),
    ]
    assert [each.changes is None for each in answer.candidates] == [False, True, False]
    assert ([each.name for each in answer.ranking], answer.winner) == (
        ["best", "old", "new"],
        "best",
    )
    request = request_of(scores, metrics=[metric])
    assert rank_candidates(request, columns_of(request), context)[1] == answer.ranking


def side(ids, y_true, **fields):
    return columns_of(MetricsRequest(ids=ids, y_true=y_true, y_pred=y_true, **fields))


def test_pairing_counts_the_ids_that_only_one_side_has():
    paired = pair_by_id({"a": side([3, 1, 2], [0, 1, 1]), "b": side([*"2x3y"], [1, 0, 0, 0])})
    assert (paired.ids.cells(), paired.candidates[0].y_pred.cells()) == (["2", "3"], [1, 0])
    assert paired.unmatched == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (side([2, 1], [0, 1]), "differing_truth"),
        (side([1, 2], [0, 1], sample_weight=[1, 3]), "differing_truth"),
        (side([3, 4], [0, 1]), "unmatched_rows"),
        (side(None, [0, 1]), "unmatched_rows"),
        (side([1, 1], [0, 1]), "duplicate_key"),
        (side([1, None], [0, 1]), "invalid_id"),
    ],
)
def test_pairing_refuses(other, code):
    with pytest.raises(InvalidInputError) as refusal:
        pair_by_id({"a": side([1, 2], [0, 1], sample_weight=[1, 2]), "b": other})
    assert refusal.value.code == code
