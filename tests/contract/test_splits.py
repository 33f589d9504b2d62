import numpy as np
import pytest
from sklearn import model_selection as sk

from tests.contract.calls import post, refused
from tests.contract.samples import blames, numeric_table, warnings_about

TABLE = numeric_table(47, classes=3)
Y = TABLE["y"]
GROUPS = np.random.default_rng(1).integers(12, size=47).tolist()
ASSIGNMENTS = np.resize([4, 0, -1, 9, 4], 47).tolist()


def shuffled(seed):
    return {"shuffle": True, "random_state": seed}


WITHOUT_GROUPS = [
    (None, sk.StratifiedKFold(5)),
    ({"folds": 3, "shuffle": False}, sk.StratifiedKFold(3)),
    ({"seed": 0}, sk.StratifiedKFold(5, **shuffled(0))),
    ({"seed": 2**32 - 1}, sk.StratifiedKFold(5, **shuffled(2**32 - 1))),
    ({"shuffle": True}, sk.StratifiedKFold(5, **shuffled(0))),
    ({"repeats": 3}, sk.RepeatedStratifiedKFold(n_repeats=3, random_state=0)),
    ({"strategy": "kfold"}, sk.KFold(5)),
    ({"strategy": "kfold", "folds": 4, "seed": 3}, sk.KFold(4, **shuffled(3))),
    ({"strategy": "kfold", "repeats": 2, "seed": 3}, sk.RepeatedKFold(n_repeats=2, random_state=3)),
    ({"strategy": "holdout"}, sk.ShuffleSplit(1, test_size=0.25, random_state=0)),
    ({"strategy": "holdout", "repeats": 3}, sk.ShuffleSplit(3, test_size=0.25, random_state=0)),
    (
        {"strategy": "stratified_holdout", "repeats": 2, "test_size": 0.4, "seed": 5},
        sk.StratifiedShuffleSplit(2, test_size=0.4, random_state=5),
    ),
    ({"strategy": "time_series", "folds": 3}, sk.TimeSeriesSplit(3)),
    ({"strategy": "leave_one_out"}, sk.LeaveOneOut()),
    ({"strategy": "predefined", "assignments": ASSIGNMENTS}, sk.PredefinedSplit(ASSIGNMENTS)),
]
WITH_GROUPS = [
    (None, sk.StratifiedGroupKFold(5)),
    ({"strategy": "stratified_group", "seed": 2}, sk.StratifiedGroupKFold(5, **shuffled(2))),
    ({"strategy": "group", "folds": 4}, sk.GroupKFold(4)),
    ({"strategy": "group", "seed": 2}, sk.GroupKFold(5, **shuffled(2))),
]
CASES = [(cv, None, splitter) for cv, splitter in WITHOUT_GROUPS]
CASES += [(cv, GROUPS, splitter) for cv, splitter in WITH_GROUPS]
CASES += [(cv, [f"g{g}" for g in GROUPS], splitter) for cv, splitter in WITH_GROUPS]


def splits(client, cv, y=Y, groups=None):
    return post(client, "/cv/splits", {"y": y, "groups": groups, "cv": cv})


def rows(answer):
    return [(fold["train"], fold["test"]) for fold in answer["folds"]]


@pytest.mark.parametrize(("cv", "groups", "splitter"), CASES)
def test_rows_fall_as_in_scikit_learn(client, cv, groups, splitter):
    expected = [(a.tolist(), b.tolist()) for a, b in splitter.split(Y, Y, groups)]
    assert rows(splits(client, cv, groups=groups)) == expected


@pytest.mark.parametrize(("cv", "groups", "splitter"), CASES)
def test_cv_tests_the_same_rows_and_its_echo_can_be_sent_back(client, cv, groups, splitter):
    body = {**TABLE, "groups": groups, "cv": cv, "return_predictions": True}
    answer = post(client, "/cv", body)
    expected = np.concatenate([test for _, test in splitter.split(Y, Y, groups)])
    assert sorted(p["row"] for p in answer["predictions"]) == sorted(expected)
    assert rows(splits(client, answer["cv"], groups=groups)) == rows(splits(client, cv, Y, groups))
    echoed = {**body, "cv": answer["cv"], "estimator": answer["estimator"]}
    assert post(client, "/cv", echoed) == answer


@pytest.mark.parametrize(("strategy", "stratify"), [("holdout", None), ("stratified_holdout", Y)])
def test_a_holdout_is_train_test_split(client, strategy, stratify):
    train, test = sk.train_test_split(range(47), test_size=0.3, random_state=7, stratify=stratify)
    answer = splits(client, {"strategy": strategy, "test_size": 0.3, "seed": 7})
    assert rows(answer) == [(train, test)]


@pytest.mark.parametrize(
    ("cv", "numbers"),
    [
        ({"folds": 2, "repeats": 2}, [(0, 0), (0, 1), (1, 0), (1, 1)]),
        ({"strategy": "holdout", "repeats": 2}, [(0, 0), (1, 0)]),
        ({"strategy": "predefined", "assignments": ASSIGNMENTS}, [(0, 0), (0, 4), (0, 9)]),
    ],
)
def test_how_folds_are_numbered(client, cv, numbers):
    assert [(f["repeat"], f["fold"]) for f in splits(client, cv)["folds"]] == numbers


@pytest.mark.parametrize("strategy", ["group", "stratified_group"])
def test_repeats_keep_groups_whole_and_differ(client, strategy):
    folds = rows(splits(client, {"strategy": strategy, "folds": 3, "repeats": 2}, groups=GROUPS))
    assert len(folds) == 6
    assert folds[:3] != folds[3:]
    for train, test in folds:
        assert not {GROUPS[row] for row in train} & {GROUPS[row] for row in test}


def test_no_fold_is_empty(client):
    body = {
        "y": [1, 2, 1, 2, 0, 2, 0, 0, 1, 1],
        "groups": [0, 0, 0, 0, 1, 1, 2, 2, 3, 3],
        "cv": {"folds": 4},
    }
    response = client.post("/cv/splits", json=body)
    # Which it is depends on scikit-learn's greedy assignment of groups.
    if response.is_success:
        assert all(train and test for train, test in rows(response.json()))
    else:
        assert "fold" in refused(client, "/cv/splits", body)["detail"]


@pytest.mark.parametrize(
    ("cv", "groups", "field"),
    [
        ({"strategy": "random"}, None, "strategy"),
        ({"fold": 3}, None, "folds"),
        ({"folds": 1}, None, "folds"),
        ({"folds": "3"}, None, "folds"),
        ({"folds": 40}, None, "folds"),
        ({"folds": 10**18}, None, "folds"),
        ({"strategy": "kfold", "folds": 48}, None, "folds"),
        ({"strategy": "time_series", "folds": 47}, None, "folds"),
        ({"strategy": "group", "folds": 13}, GROUPS, "folds"),
        ({"folds": 13}, GROUPS, "folds"),
        ({"repeats": 0}, None, "repeats"),
        ({"repeats": 10**9}, None, "repeats"),
        ({"seed": -1}, None, "seed"),
        ({"seed": 2**32}, None, "seed"),
        ({"shuffle": False, "seed": 1}, None, "shuffle"),
        ({"shuffle": False, "repeats": 2}, None, "shuffle"),
        ({"test_size": 0.2}, None, "test_size"),
        ({"strategy": "kfold", "assignments": ASSIGNMENTS}, None, "assignments"),
        ({"strategy": "holdout", "folds": 3}, None, "folds"),
        ({"strategy": "holdout", "shuffle": False}, None, "shuffle"),
        ({"strategy": "holdout", "test_size": 0}, None, "test_size"),
        ({"strategy": "holdout", "test_size": 10}, None, "test_size"),
        ({"strategy": "holdout", "test_size": 0.999}, None, "test_size"),
        ({"strategy": "stratified_holdout", "test_size": 0.01}, None, "test_size"),
        ({"strategy": "time_series", "seed": 1}, None, "seed"),
        ({"strategy": "time_series", "shuffle": True}, None, "shuffle"),
        ({"strategy": "leave_one_out", "folds": 3}, None, "folds"),
        ({"strategy": "leave_one_out", "repeats": 2}, None, "repeats"),
        ({"strategy": "predefined"}, None, "assignments"),
        ({"strategy": "predefined", "assignments": [0, 1]}, None, "assignments"),
        ({"strategy": "predefined", "assignments": [0] * 47}, None, "assignments"),
        ({"strategy": "predefined", "assignments": [-1] * 47}, None, "assignments"),
        ({"strategy": "predefined", "assignments": [-2, *Y[1:]]}, None, "assignments"),
        ({"strategy": "predefined", "assignments": [2**63, *Y[1:]]}, None, "assignments"),
        ({"strategy": "group"}, None, "groups"),
        ({"strategy": "stratified_group"}, None, "groups"),
        ({"strategy": "kfold"}, GROUPS, "groups"),
        (None, GROUPS[1:], "groups"),
        (None, [None, *GROUPS[1:]], "groups"),
    ],
)
@pytest.mark.parametrize(("path", "body"), [("/cv/splits", {"y": Y}), ("/cv", TABLE)])
def test_an_impossible_or_idle_option_is_refused(client, path, body, cv, groups, field):
    assert blames(refused(client, path, {**body, "cv": cv, "groups": groups}), field)


@pytest.mark.parametrize("y", [[], [1], [0, 1, "a"] * 5, [0, None] * 5, [0.5, 1] * 5])
def test_bad_labels_are_refused(client, y):
    assert refused(client, "/cv/splits", {"y": y})["errors"]


@pytest.mark.parametrize(
    ("y", "cv", "mend"),
    [
        ([0] * 9 + [1] * 3, {}, "3 folds at most"),
        ([0] * 9 + [1], {}, "more rows"),
        ([0] * 9 + [1] * 9, {"strategy": "kfold"}, "`stratified`"),
        ([0] * 8 + [1] * 2 + [0] * 8, {"strategy": "holdout", "seed": 1}, "`stratified_holdout`"),
    ],
)
def test_a_test_fold_without_a_class_is_told_the_mend(client, y, cv, mend):
    (warning,) = warnings_about(splits(client, cv, y), code="fold_lacks_class", label=1)
    assert mend in warning["message"]
