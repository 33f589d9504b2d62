from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn import metrics

from scorefold.compute.metrics.table import METRICS
from scorefold.compute.weak_slices.scorer import is_searchable
from scorefold.compute.weak_slices.search import halve
from scorefold.errors import InvalidInputError
from scorefold.operations import FIND_WEAK_SLICES, SCORE
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.weak_slices import WeakSlicesRequest
from tests.cli.conftest import write_csv

N = 3000
_random = np.random.default_rng(0)
AGE = _random.uniform(18, 80, N).round(1)
CHANNEL = _random.choice(["web", "shop", "phone"], N)
INCOME = np.where(_random.random(N) < 0.15, None, _random.lognormal(10, 1, N).round())
FEATURES = {"age": AGE, "channel": CHANNEL, "income": INCOME, "noise": _random.normal(size=N)}
OLD_ON_WEB = (AGE >= 55) & (CHANNEL == "web")
WEIGHTS = _random.uniform(0.2, 3, N)
NOWHERE = np.zeros(N, dtype=bool)


def predictions(weak, classes=2, seed=1, usual=0.08):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=len(weak))
    wrong = random.random(len(weak)) < np.where(weak, 0.55, usual)
    guess = (truth + wrong * random.integers(1, classes, len(weak))) % classes
    proba = 0.4 * random.dirichlet(np.ones(classes), len(weak)) + 0.6 * np.eye(classes)[guess]
    return {"y_true": truth, "y_pred": guess, "y_proba": proba}


@pytest.fixture
def ask(context):
    def send(features=FEATURES, **body):
        body = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in body.items()}
        if features:
            rows = zip(*(column.tolist() for column in features.values()), strict=True)
            body |= {"feature_names": list(features), "X": list(map(list, rows))}
        request = WeakSlicesRequest.model_validate(body)
        return FIND_WEAK_SLICES(request, context).model_dump()

    return send


def meets(found, features=FEATURES):
    def holds(condition, value):
        if condition.get("missing") is not None:
            return (value is None) == condition["missing"]
        if value is None or condition.get("equal_to") is not None:
            return value is not None and value == condition.get("equal_to")
        least, below = condition.get("min"), condition.get("below")
        return (least is None or value >= least) and (below is None or value < below)

    each = [[holds(c, value) for value in features[c["feature"]]] for c in found["conditions"]]
    return np.all(each, axis=0)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def warned(answer, code):
    return [each for each in answer["warnings"] if each["code"] == code]


def assert_figures(answer, oracle, *columns, weights=None, groups=None, rows=None):
    """Each slice's figures follow from its conditions and the confirming half alone."""
    rows = np.arange(N) if rows is None else rows
    confirming = rows[halve(len(rows), groups, 0)[1]]
    assert answer["slices"]
    assert (answer["n"], answer["n_confirming"]) == (len(rows), len(confirming))
    for found in answer["slices"]:
        inside = meets(found)[confirming]
        assert found["n"] == inside.sum()
        for name, part in (("score", confirming[inside]), ("rest", confirming[~inside])):
            share = None if weights is None else weights[part]
            expected = oracle(*(column[part] for column in columns), sample_weight=share)
            assert found[name] == pytest.approx(expected, abs=1e-9)
        assert found["low"] < found["score"] < found["high"]
        assert found["p_adjusted"] <= 0.05


def mean_steps(true, predicted, sample_weight):
    return np.average(abs(true - predicted), weights=sample_weight)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("metric", "classes", "oracle"),
    [
        ("accuracy", 2, metrics.accuracy_score),
        ("error_rate", 3, metrics.zero_one_loss),
        ("recall", 2, metrics.recall_score),
        ("precision", 2, metrics.precision_score),
        ("fbeta", 2, partial(metrics.fbeta_score, beta=2)),
        ("f1_macro", 4, partial(metrics.f1_score, average="macro")),
        ("balanced_accuracy", 3, metrics.balanced_accuracy_score),
        ("matthews_corrcoef", 3, metrics.matthews_corrcoef),
        ("cohen_kappa_quadratic", 4, partial(metrics.cohen_kappa_score, weights="quadratic")),
        ("mean_step_error", 4, mean_steps),
        ("log_loss", 3, metrics.log_loss),
        ("brier_score", 2, metrics.brier_score_loss),
    ],
)
def test_a_planted_slice_is_found_with_scikit_learns_figures(ask, metric, classes, oracle, weights):
    rows = predictions(OLD_ON_WEB, classes)
    answer = ask(**rows, metric=metric, sample_weight=weights, beta=2, ordinal=True)
    output = rows["y_proba" if metric in ("log_loss", "brier_score") else "y_pred"]
    assert_figures(answer, oracle, rows["y_true"], output, weights=weights)
    assert answer["score"] == pytest.approx(oracle(rows["y_true"], output, sample_weight=weights))
    (found,) = answer["slices"]
    assert overlap(meets(found), OLD_ON_WEB) > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("metric", [name for name, m in METRICS.items() if is_searchable(m)])
def test_every_searchable_score_agrees_with_metrics(ask, context, metric):
    rows = predictions(OLD_ON_WEB, 2 if METRICS[metric].of_positive else 4)
    silent = np.random.default_rng(2).random(N) < np.where(OLD_ON_WEB, 0.2, 0.02)
    rows["y_pred"] = np.where(silent, None, rows["y_pred"])
    options = {"beta": 2, "ordinal": True, "abstain": {}}

    def oracle(*columns, sample_weight):
        body = {name: column.tolist() for name, column in zip(rows, columns, strict=True)}
        request = MetricsRequest(**body, **options, sample_weight=sample_weight.tolist())
        return SCORE(request, context).scores[metric]

    answer = ask(**rows, **options, metric=metric, sample_weight=WEIGHTS)
    assert_figures(answer, oracle, *rows.values(), weights=WEIGHTS)


def test_the_interval_and_the_test_of_an_accuracy(ask):
    rows = predictions(OLD_ON_WEB)
    answer = ask(**rows, confidence={"level": 0.9, "seed": 3})
    (found,), confirming = answer["slices"], halve(N, None, 3)[1]
    right, inside = (rows["y_true"] == rows["y_pred"])[confirming], meets(found)[confirming]
    interval = binomtest(right[inside].sum(), inside.sum()).proportion_ci(0.9, "wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(interval))
    assert found["harm"] == pytest.approx(right[~inside].mean() - right.mean())
    spread = np.sqrt(sum(right[side].var() / side.sum() for side in (inside, ~inside)))
    assert 2 * norm.sf((found["rest"] - found["score"]) / spread) <= found["p_adjusted"] < 1e-6


def test_separate_spots_come_once_each_and_most_harmful_first(ask):
    lacking = np.equal(INCOME, None)
    middle = (AGE >= 30) & (AGE < 35)
    answer = ask(**(rows := predictions(lacking | middle)))
    assert [each["description"] for each in answer["slices"]] == [
        "income is missing",
        "30 <= age < 35",
    ]
    assert_figures(answer, metrics.accuracy_score, rows["y_true"], rows["y_pred"])


def test_numbers_can_be_categories(ask):
    shop = np.arange(N) % 7
    answer = ask({"shop": shop}, **predictions(shop == 3), categorical=["shop"])
    assert [each["description"] for each in answer["slices"]] == ["shop = 3"]


def test_a_weakness_of_the_proposing_half_alone_is_not_reported(ask):
    proposing = np.isin(np.arange(N), halve(N, None, 0)[0])
    answer = ask(**predictions(OLD_ON_WEB & proposing))
    assert (answer["slices"], answer["n_tested"] > 0) == ([], True)


@pytest.mark.parametrize("usual", [0, 1], ids=["all right", "all wrong"])
@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "log_loss"])
def test_it_says_so_when_there_is_no_weak_spot(ask, metric, usual):
    rows = predictions(NOWHERE, usual=usual)
    answer = ask(**rows | {"y_proba": np.eye(2)[rows["y_pred"]]}, metric=metric)
    assert answer["slices"] == []
    assert warned(answer, "no_weak_slice")


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_noise_is_seldom_a_weak_slice(ask, metric):
    answers = [ask(**predictions(NOWHERE, seed=seed), metric=metric) for seed in range(20)]
    assert all(bool(each["slices"]) != bool(warned(each, "no_weak_slice")) for each in answers)
    # At the promised 5%, more than 3 of 20 would come once in 60 tries.
    assert sum(bool(each["slices"]) for each in answers) <= 3


@pytest.mark.parametrize(("n", "said"), [(1000, "however weak it is"), (N, "by about 0.4")])
def test_what_could_be_missed_is_a_gap_that_the_score_has_room_for(ask, n, said):
    answer = ask({"age": AGE[:n]}, **predictions(NOWHERE[:n], usual=0.25))
    assert said in warned(answer, "no_weak_slice")[0]["message"]


def test_an_f1_of_zero_has_a_bound_that_allows_for_hits_counting_twice(ask):
    rows = predictions(NOWHERE)
    truth, guess = rows["y_true"], rows["y_pred"] * (CHANNEL != "web")
    (found,) = ask(y_true=truth, y_pred=guess, metric="f1")["slices"]
    positives = (truth * meets(found))[halve(N, None, 0)[1]].sum()
    recall = binomtest(0, positives).proportion_ci(0.95, "wilson").high
    assert found["score"] == 0
    assert found["high"] == pytest.approx(2 * recall / (1 + recall), rel=0.05)


def test_groups_stay_whole():
    groups = np.random.default_rng(0).zipf(1.5, N) % 200
    first, second = halve(N, groups, 0)
    assert sorted([*first, *second]) == list(range(N))
    assert not set(groups[first]) & set(groups[second])


def test_unlucky_groups_are_no_weak_slice(ask):
    random, groups = np.random.default_rng(0), np.arange(N) // 30
    alarms = {"named": 0, "not named": 0}
    for seed in range(10):
        features = {name: random.normal(size=100)[groups] for name in "ab"}
        rows = predictions((random.random(100) < 0.2)[groups], seed=seed)
        del rows["y_proba"]
        alarms["named"] += bool(ask(features, **rows, groups=groups)["slices"])
        alarms["not named"] += bool(ask(features, **rows)["slices"])
    assert alarms["named"] <= 1 and alarms["not named"] >= 8


def test_figures_with_groups(ask):
    rows, groups = predictions(OLD_ON_WEB), np.arange(N) // 5
    answer = ask(**rows, groups=groups)
    assert_figures(answer, metrics.accuracy_score, rows["y_true"], rows["y_pred"], groups=groups)


def test_rows_without_weight_or_truth_take_their_features_with_them(ask):
    rows, kept = predictions(OLD_ON_WEB), np.arange(N) % 4 > 0
    columns = rows["y_true"], rows["y_pred"]
    answer = ask(**rows, sample_weight=kept * 1.0)
    assert_figures(answer, metrics.accuracy_score, *columns, rows=np.flatnonzero(kept))
    answer = ask(**rows | {"y_true": np.where(kept, rows["y_true"], None)}, missing="drop")
    assert_figures(answer, metrics.accuracy_score, *columns, rows=np.flatnonzero(kept))


def test_abstentions_are_wrong_or_skipped_or_searched_for(ask):
    rows = predictions(OLD_ON_WEB, 3)
    silent = (CHANNEL == "phone") & (np.arange(N) % 2 == 0)
    truth, guess = rows["y_true"], np.where(silent, -1, rows["y_pred"])
    send = partial(ask, y_true=truth, y_pred=guess)
    f1 = partial(metrics.f1_score, labels=[0, 1, 2], average="macro")
    answer = send(abstain={"values": [-1]}, metric="f1_macro")
    assert_figures(answer, f1, truth, guess)
    assert len(answer["slices"]) == 2
    answer = send(abstain={"values": [-1], "count_as": "skip"})
    assert_figures(answer, metrics.accuracy_score, truth, guess, rows=np.flatnonzero(~silent))
    answer = send(abstain={"values": [-1]}, metric="coverage")
    assert_figures(answer, lambda rows, sample_weight: rows.mean(), ~silent)
    assert [each["description"] for each in answer["slices"]] == ['channel = "phone"']


def test_a_slice_without_a_rare_class_is_not_weak_for_that(ask):
    truth = ((AGE < 25) & (np.arange(N) % 3 == 0)).astype(int)
    for metric in ("recall", "f1", "f1_macro", "matthews_corrcoef", "cohen_kappa"):
        assert ask(y_true=truth, y_pred=truth, metric=metric)["slices"] == []
    guess = truth * (np.arange(N) % 5 > 0)
    for metric in ("recall", "f1", "matthews_corrcoef"):
        assert ask(y_true=truth, y_pred=guess, metric=metric)["slices"] == []


@pytest.mark.parametrize("n", [1, 2, 39])
def test_too_few_rows_are_not_called_free_of_weak_slices(ask, n):
    answer = ask({"age": AGE[:n]}, **predictions(AGE[:n] > 50), labels=[0, 1])
    assert warned(answer, "too_little_to_search") and not warned(answer, "no_weak_slice")


@pytest.mark.parametrize("count", [1, 6])
def test_few_groups_are_warned_of(ask, count):
    answer = ask(**predictions(OLD_ON_WEB), groups=np.arange(N) % count)
    assert warned(answer, "too_little_to_search")


def posing(rows):
    return {
        "row_id": np.arange(N),
        "copy": np.array(["no", "yes"])[rows["y_true"]],
        "echo": rows["y_pred"],
        "margin": rows["y_proba"][:, 1] * 7,
        "is_correct": rows["y_true"] == rows["y_pred"],
        "flag": rows["y_true"] != rows["y_pred"],
    }


def test_columns_that_pose_as_features_are_warned_of(ask):
    rows = predictions(OLD_ON_WEB)
    answer = ask(FEATURES | posing(rows), **rows)
    assert {each["feature"] for each in warned(answer, "doubtful_feature")} == {*posing(rows)}


def test_a_dataset_leaves_them_out_unless_named(ask, context, tmp_path):
    rows = predictions(OLD_ON_WEB)
    labels = {name: rows[name] for name in ("y_true", "y_pred")}
    unusable = {"uuid": [f"u{row}" for row in range(N)], "year": [2026] * N}
    write_csv(tmp_path / "rows.csv", labels | FEATURES | posing(rows) | unusable)
    stored = create_dataset(tmp_path / "rows.csv", ReadOptions(), context)
    dataset = {"id": stored.id, "y_true": "y_true", "y_pred": "y_pred"}
    answer = ask(None, dataset=dataset)
    assert answer["slices"] == ask(**labels)["slices"] != []
    left_out = {each["feature"] for each in warned(answer, "feature_not_searched")}
    assert (answer["features"], left_out) == ([*FEATURES], {*posing(rows), *unusable})
    assert ask(None, dataset=dataset | {"features": ["age", "copy"]})["features"] == ["age", "copy"]
    for own in labels:
        with pytest.raises(InvalidInputError, match="Leave it out"):
            ask(None, dataset=dataset | {"features": ["age", own]})


def test_records_are_searched_like_rows(ask):
    rows = predictions(np.equal(INCOME, None))
    records = [{"age": age, "income": pay} for age, pay in zip(AGE.tolist(), INCOME, strict=True)]
    (found,) = ask(None, records=records, **rows)["slices"]
    assert found["description"] == "income is missing"


@pytest.mark.parametrize(
    ("body", "loc", "said"),
    [
        ({"metric": "roc_auc"}, "metric", "cannot be searched by"),
        ({"metric": "mae"}, "metric", "cannot be searched by"),
        ({"metric": "acuracy"}, "metric", "`accuracy`"),
        ({"metric": "log_loss"}, "metric", "y_proba"),
        ({"metric": "coverage"}, "metric", "abstain"),
        ({"metric": "mean_step_error"}, "metric", "ordinal"),
        ({"y_pred": None, "y_score": [3.0, -2.0]}, "threshold", "not within"),
        ({"y_pred": [None, None], "abstain": {"count_as": "skip"}}, "abstain", "no row"),
        ({"X": [[1]]}, "X", "y_true"),
        ({"X": None}, "X", "needed"),
    ],
)
def test_refusals(ask, body, loc, said):
    with pytest.raises(InvalidInputError, match=said) as caught:
        ask(None, **{"y_true": [0, 1], "y_pred": [0, 1], "X": [[1], [2]]} | body)
    assert caught.value.loc[0] == loc


@pytest.mark.parametrize(("count_as", "silent"), [("skip", 0.1), ("wrong", 0), ("wrong", 0.1)])
def test_allowing_non_answers_hides_no_weak_correlation(context, count_as, silent):
    rng = np.random.default_rng(0)
    truth, is_weak = rng.integers(2, size=3000), rng.random(3000) < 0.15
    said = truth ^ (rng.random(3000) < np.where(is_weak, 0.4, 0.05))
    request = WeakSlicesRequest(
        y_true=truth.tolist(),
        y_pred=np.where(rng.random(3000) < silent, None, said).tolist(),
        records=[{"weak": each} for each in is_weak.tolist()],
        metric="matthews_corrcoef",
        abstain={"count_as": count_as},
    )
    found = FIND_WEAK_SLICES(request, context).slices
    assert [each.conditions[0].equal_to for each in found] == [True]
