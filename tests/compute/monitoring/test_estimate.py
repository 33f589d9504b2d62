"""Estimates against scikit-learn, against drawing row by row, and on odd rows."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import betabinom
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import label_scores
from scorefold.compute.monitoring import estimate as estimates
from scorefold.compute.monitoring.calibration import WindowCounts, edges_of

pytestmark = pytest.mark.filterwarnings("error")
OF_ANY = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "matthews_corrcoef": metrics.matthews_corrcoef,
    "f1_macro": lambda true, predicted: metrics.f1_score(true, predicted, average="macro"),
}


def two(seed, n, *, mean=-1.0, slope=2.0, positive=1):
    random = np.random.default_rng(seed)
    scores = random.normal(mean, size=n)
    true, flagged = random.random(n) < expit(slope * scores), scores > 0
    true, flagged = (np.where(each, positive, 1 - positive) for each in (true, flagged))
    return Predictions(n_classes=2, true=true, predicted=flagged, ranking=scores, positive=positive)


def many(seed, n, classes, *, least=0.5, step=1):
    """A prediction is right as often as its probability says, or else `step` classes off."""
    random = np.random.default_rng(seed)
    predicted, sure = (classes * random.random(n) ** 2).astype(int), random.uniform(least, 1, n)
    true = (predicted + step * (random.random(n) > sure)) % classes
    rows = Predictions(n_classes=classes, true=true, predicted=predicted)
    if classes > 100:
        return rows
    is_chosen = np.arange(classes) == predicted[:, None]
    chances = np.where(is_chosen, sure[:, None], (1 - sure[:, None]) / (classes - 1))
    return replace(rows, ranking=chances, probabilities=chances)


def estimate(reference, rows, windows=20, place=None, **more):
    """The reference is cut into windows, and the rows come next."""
    edges = None if rows.ranking is None else edges_of(reference)
    parts = np.array_split(np.arange(len(reference)), windows)
    past = [WindowCounts.of(reference.take(each), edges, at) for at, each in enumerate(parts)]
    return estimates.estimate(past, rows, edges, place or windows, **more)


def hidden(rows, known=0.0):
    is_known = np.random.default_rng(9).random(len(rows)) < known
    return replace(rows, true=np.where(is_known, rows.true, -1))


def expected_scores(rows):
    found = {name: oracle(rows.true, rows.predicted) for name, oracle in OF_ANY.items()}
    if rows.n_classes == 2:
        true, flagged = rows.true == rows.positive, rows.predicted == rows.positive
        found["precision"] = metrics.precision_score(true, flagged)
        found["recall"] = metrics.recall_score(true, flagged)
        found["roc_auc"] = metrics.roc_auc_score(true, rows.ranking)
    return found


def assert_held(found, rows, *, widest, but=()):
    """With half as much room again, so that chance cannot fail it."""
    for name, final in expected_scores(rows).items():
        if name not in but:
            median, low, high = found.scores[name]
            assert abs(median - final) < widest / 2, name
            assert name == "roc_auc" or abs(median - final) <= 0.75 * (high - low), name


@pytest.mark.parametrize(
    "rows", [two(0, 500), two(0, 500, positive=0), many(0, 500, 3), many(0, 3000, 40)]
)
def test_a_fully_labelled_window_gets_scikit_learns_scores(rows):
    found = estimate(rows.take(slice(200)), rows)
    for name, final in expected_scores(rows).items():
        expected = (final, np.nan, np.nan) if name == "roc_auc" else (final,) * 3
        assert found.scores[name] == pytest.approx(expected, nan_ok=True), name
    assert found.assumed == []


def test_it_lists_the_scores_that_apply():
    rows = two(0, 100)
    reference, plain = rows, replace(rows, ranking=None)
    assert set(estimate(reference, rows).scores) == {*label_scores(), "roc_auc"}
    assert set(estimate(reference, plain).scores) == set(label_scores())
    assert set(estimate(plain, rows).scores) == set(label_scores())
    assert "fbeta" in estimate(reference, replace(rows, beta=2.0)).scores
    assert "recall" not in estimate(reference, replace(rows, positive=None)).scores


@pytest.mark.parametrize("positive", [0, 1])
def test_it_agrees_with_drawing_row_by_row(positive):
    reference = two(1, 3000, positive=positive)
    rows, random = two(2, 2000, mean=-0.5, positive=positive), np.random.default_rng(3)
    flagged, drawn = rows.predicted == positive, []
    for _ in range(200):
        again = reference.take(random.integers(3000, size=3000))
        fit = IsotonicRegression(out_of_bounds="clip").fit(again.ranking, again.true == positive)
        true = random.random(2000) < fit.predict(rows.ranking)
        drawn.append([(true == flagged).mean(), flagged[true].mean(), true[flagged].mean()])
    found = estimate(reference, hidden(rows))
    points = np.quantile(drawn, [0.5, 0.025, 0.975], axis=0).T
    for name, each in zip(("accuracy", "recall", "precision"), points, strict=True):
        # Both have only 200 draws, and a plain isotonic fit flatters a little.
        width, (median, low, high) = each[2] - each[1], found.scores[name]
        assert abs(median - each[0]) < 0.25 * width, name
        assert low < each[1] + 0.1 * width and each[2] - 0.1 * width < high, name
    assert (found.assumed, found.changed) == ([0, 1], [])


def test_many_labels_give_a_beta_binomial():
    ones = np.ones(4000, dtype=np.intp)
    reference = Predictions(n_classes=2, true=np.arange(400) % 2, predicted=ones[:400])
    true = np.repeat([1, 0, -1], [300, 100, 3600])
    found = estimate(reference, Predictions(n_classes=2, true=true, predicted=ones, positive=1))
    points = (300 + betabinom(3600, 300.5, 100.5).ppf([0.5, 0.025, 0.975])) / 4000
    assert found.scores["precision"] == pytest.approx(points, abs=0.015)
    assert np.isnan(found.scores["npv"]).all()


def wandering(seed, windows, n=500):
    """Windows whose true log-odds move from the scores by an AR(1) process."""
    random, shift = np.random.default_rng(seed), 0.0
    for _ in range(windows):
        shift, rows = 0.9 * shift + random.normal(0, 0.4), two(random.integers(2**32), n)
        yield replace(rows, true=1 * (random.random(n) < expit(2 * rows.ranking + shift)))


def test_it_follows_a_calibration_that_wanders_and_its_intervals_hold():
    windows = list(wandering(0, 100))
    edges = edges_of(windows[0])
    periods = [WindowCounts.of(each, edges, at) for at, each in enumerate(windows)]
    errors, held = [], []
    for at in range(40, 100):
        rows = hidden(windows[at])
        final = metrics.recall_score(windows[at].true, rows.predicted)
        rolling, fixed = (
            estimates.estimate(past, rows, edges, at).scores["recall"]
            for past in (periods[at - 40 : at], [replace(p, place=None) for p in periods[:40]])
        )
        errors.append([abs(rolling[0] - final), abs(fixed[0] - final)])
        held.append(rolling[1] <= final <= rolling[2])
    assert np.mean(held) >= 0.9 and np.divide(*np.mean(errors, 0)) < 0.8


def test_an_interval_needs_recent_windows_or_labels():
    reference, rows = two(0, 4000), two(1, 1000)
    assert estimate(reference, hidden(rows)).has_intervals
    for unfit in ({"windows": 3}, {"place": 24}, {"place": 500}):
        assert np.isnan(estimate(reference, hidden(rows), **unfit).scores["accuracy"][1:]).all()
        assert estimate(reference, hidden(rows, 0.2), **unfit).has_intervals


@pytest.mark.parametrize(("labels", "expected"), [(2, False), (5, True)])
def test_a_trickle_of_labels_is_no_recent_truth(labels, expected):
    rows = two(0, 4000)
    edges, parts = edges_of(rows), np.split(np.arange(4000), 40)
    past = [
        WindowCounts.of(rows.take(each if at < 20 else each[:labels]), edges, at)
        for at, each in enumerate(parts)
    ]
    assert estimates.estimate(past, hidden(two(1, 100)), edges, 40).has_intervals == expected


@pytest.mark.parametrize("reference", [two(0, 20_000), many(0, 20_000, 3), many(0, 20_000, 20)])
def test_thirty_labels_make_an_interval_hold_through_a_sudden_drop(reference):
    random, held = np.random.default_rng(0), []
    for start in range(0, 20_000, 1000):
        rows = reference.take(slice(start, start + 1000))
        spoilt = (rows.predicted + 1) % rows.n_classes
        rows = replace(rows, true=np.where(random.random(1000) < 0.2, spoilt, rows.true))
        seen = replace(rows, true=np.where(np.arange(1000) < 30, rows.true, -1))
        _, low, high = estimate(reference, seen).scores["accuracy"]
        held.append(low <= metrics.accuracy_score(rows.true, rows.predicted) <= high)
    assert np.mean(held) >= 0.85


def test_labels_of_one_class_do_not_mislead_it():
    rows = two(1, 5000)
    positives = replace(rows, true=np.where(rows.true == 1, 1, -1))
    assert_held(estimate(two(0, 20_000), positives, is_sample=False), rows, widest=0.1)


@pytest.mark.parametrize(
    ("reference", "rows"),
    [
        (two(4, 50_000), two(5, 10_000, mean=0)),
        (many(4, 20_000, 3), many(5, 10_000, 3, least=0.8)),
        (many(4, 20_000, 40), many(5, 10_000, 40, least=0.8)),
    ],
)
def test_scores_carry_an_estimate_through_a_change_of_inputs(reference, rows):
    assert_held(estimate(reference, hidden(rows)), rows, widest=0.05)


def test_labels_correct_a_calibration_that_no_longer_holds():
    reference, rows = two(6, 20_000), two(7, 20_000, slope=0.7)
    blind = estimate(reference, hidden(rows)).scores["accuracy"][0]
    assert blind > (rows.true == rows.predicted).mean() + 0.1
    found = estimate(reference, hidden(rows, 0.1))
    assert_held(found, rows, widest=0.12, but=["roc_auc"])
    assert found.assumed == [] and 0 in found.changed
    assert estimate(reference, hidden(two(8, 20_000), 0.1)).changed == []


@pytest.mark.parametrize("classes", [5, 40])
def test_labels_show_where_mistakes_now_go(classes):
    rows = many(1, 40_000, classes, step=-1)
    found = estimate(many(0, 40_000, classes), hidden(rows, 0.2))
    assert_held(found, rows, widest=0.04)


@pytest.mark.parametrize(("labels", "assumed"), [(4, [0, 1]), (5, [0])])
def test_five_labels_end_a_sides_assumption(labels, assumed):
    rows = two(0, 200)
    true, known = np.full(200, -1), rows.predicted.nonzero()[0][:labels]
    true[known] = rows.true[known]
    assert estimate(rows, replace(rows, true=true)).assumed == assumed


@pytest.mark.parametrize("rows", [two(0, 900), many(0, 900, 4), many(0, 900, 40)])
def test_the_order_of_rows_changes_nothing(rows):
    window, order = hidden(rows, 0.3), np.random.default_rng(0).permutation(900)
    shuffled = estimate(rows.take(order), window.take(order), windows=1)
    assert repr(shuffled) == repr(estimate(rows, window, windows=1))


ROWS = two(0, 300, mean=0)
THIN_REFERENCES = {
    "three rows": ROWS.take(slice(3)),
    "one class": ROWS.take(((ROWS.true == 0) & (ROWS.predicted == 0)).nonzero()[0]),
    "never flagged": ROWS.take((ROWS.predicted == 0).nonzero()[0]),
    "equal scores": replace(ROWS, ranking=np.zeros(300)),
}


@pytest.fixture
def any_labels_will_do(monkeypatch):
    """Shows the intervals that so few labels would otherwise leave out."""
    monkeypatch.setattr(estimates, "RECENT_LABELS", 0)


@pytest.mark.usefixtures("any_labels_will_do")
@pytest.mark.parametrize("name", THIN_REFERENCES)
def test_a_reference_that_says_little_gives_a_wide_interval(name):
    reference = THIN_REFERENCES[name]
    _, low, high = estimate(reference, hidden(ROWS)).scores["precision"]
    assert high - low > 0.2
    for rows in (ROWS, ROWS.take(slice(1)), replace(ROWS, ranking=ROWS.ranking * 1e307)):
        for known in (0, 0.5, 1):
            for median, low, high in estimate(reference, hidden(rows, known)).scores.values():
                assert -1 <= low <= median <= high <= 1 + 1e-12 or np.isnan(low)


@pytest.mark.usefixtures("any_labels_will_do")
@pytest.mark.parametrize("classes", [3, 40])
def test_classes_that_the_reference_never_saw(classes):
    rows = many(0, 300, classes)
    reference = rows.take(((rows.true == 0) & (rows.predicted == 0)).nonzero()[0])
    _, low, high = estimate(reference, hidden(rows)).scores["accuracy"]
    assert low < (rows.true == rows.predicted).mean() < high
    assert high - low > 0.3
    assert estimate(reference, hidden(rows.take(slice(1)))).scores["accuracy"][2] == 1


def test_two_thousand_classes_take_little_memory():
    rows = many(0, 50_000, 2000)
    rows = replace(rows, true=np.random.default_rng(0).permutation(rows.true))
    tracemalloc.start()
    try:
        estimate(rows, hidden(rows, 0.3))
        assert tracemalloc.get_traced_memory()[1] < 80e6
    finally:
        tracemalloc.stop()
