"""Cross-validating and predicting with the naive Bayes family, beside scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB

from benchmarks.speed.race import Load, Race
from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.folds.outcomes import Fold, pool, run_fold, score_fold
from scorefold.compute.folds.splits import Plan, Split
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.table import score
from scorefold.compute.naive_bayes.fit import Options
from scorefold.context import Context
from scorefold.operations import CROSS_VALIDATE
from scorefold.settings import Settings
from scorefold.workflows.experiments.fitting import run_folds
from scorefold.workflows.experiments.splitting import Splitting
from scorefold_schemas.cv import CvOptions, CvRequest

FOLDS, WIDTH, ROWS, FEW_ROWS = 10, 20, 100_000, 2_000
SCORERS = ("accuracy", "balanced_accuracy", "f1", "roc_auc", "neg_log_loss")
# `nb` and GaussianNB differ in their variance floors, by about a billionth of a variance.
_TOLERANCE = 1e-6

Scores = list[dict[str, float]]


def _table(rows: int, width: int = WIDTH) -> tuple[Floats, Ints]:
    """5% positive, and every feature tells a little."""
    random = np.random.default_rng(0)
    y = (random.random(rows) < 0.05).astype(np.intp)
    return random.normal(size=(rows, width)) + 0.3 * y[:, None], y


def _training_set(X: Floats, y: Ints) -> TrainingSet:
    features = Features(np.ascontiguousarray(X.T), np.empty((0, len(y)), dtype=np.intp), ())
    return TrainingSet(features, y, None, n_classes=2, positive=1)


def _folds(data: TrainingSet, options: Options, plan: Plan) -> list[Fold]:
    splitting = Splitting(CvOptions(), plan, data.y)
    return next(run_folds(data, [Recipe(options)], splitting, Context(Settings())))


def _k_fold(options: Options, X: Floats, y: Ints) -> Scores:
    """Every score of every fold, where the peer works out five."""
    data = _training_set(X, y)
    return [score_fold(data, fold) for fold in _folds(data, options, Plan("stratified", FOLDS))]


def _leave_one_out(X: Floats, y: Ints) -> tuple[Floats | None, dict[str, float]]:
    """The probabilities, which are all that the peer gives, and their scores."""
    data = _training_set(X, y)
    pooled = pool(data, _folds(data, Options("nb"), Plan("leave_one_out", len(y))), None)
    return pooled.probabilities, score(gather(pooled))


def _agree_with_peer(ours: Scores, theirs: dict[str, Floats]) -> None:
    for scorer in SCORERS:
        found = [scores[scorer.removeprefix("neg_")] for scores in ours]
        assert_allclose(found, np.abs(theirs[f"test_{scorer}"]), atol=_TOLERANCE, err_msg=scorer)


def _agree_with_refits(options: Options, X: Floats, y: Ints, ours: Scores, _: object) -> None:
    """scikit-learn lacks this model, so the check is a plain fit on each of its splits."""
    data, fit = _training_set(X, y), Recipe(options).fit
    for found, rows in zip(ours, StratifiedKFold(FOLDS).split(X, y), strict=True):
        expected = score_fold(data, run_fold(data, fit, Split(0, 0, *rows)))
        assert_allclose([found[name] for name in expected], list(expected.values()), atol=1e-9)


def races() -> Iterator[Race]:
    X, y = _table(ROWS)
    peer = partial(cross_validate, GaussianNB(), X, y, cv=FOLDS, scoring=SCORERS)
    paper = Options("da_wnb", "paper")
    for name, options, target, agree in (
        ("`nb`", Options("nb"), 8, _agree_with_peer),
        ("`gaussian_nb`", Options("gaussian_nb"), 8, _agree_with_peer),
        ("`da_wnb`", Options(), 2, partial(_agree_with_refits, Options(), X, y)),
        ("`da_wnb`, the paper's variant", paper, 3, partial(_agree_with_refits, paper, X, y)),
    ):
        yield Race(
            f"compute: 10-fold {name}, 100k x 20",
            "`cross_validate(GaussianNB())`, five scorers",
            target,
            partial(_k_fold, options, X, y),
            peer,
            agree,
        )
    X, y = _table(FEW_ROWS)
    yield Race(
        "compute: leave-one-out `nb`, 2,000 x 20",
        "`cross_val_predict(GaussianNB())`",
        100,
        partial(_leave_one_out, X, y),
        partial(cross_val_predict, GaussianNB(), X, y, cv=LeaveOneOut(), method="predict_proba"),
        lambda ours, theirs: assert_allclose(ours[0], theirs, atol=_TOLERANCE),
    )


def loads() -> Iterator[Load]:
    def on_rows(work: Callable[[Floats, Ints], Any]) -> Callable[[int], Callable[[], Any]]:
        return lambda rows: partial(work, *_table(rows))

    yield Load("compute: 10-fold `nb`, 20 features", ROWS, on_rows(partial(_k_fold, Options("nb"))))
    yield Load("compute: 10-fold `da_wnb`, 20 features", ROWS, on_rows(partial(_k_fold, Options())))
    yield Load("compute: leave-one-out `nb`, 20 features", FEW_ROWS, on_rows(_leave_one_out))


def shapes() -> Iterator[tuple[str, Callable[[], Any]]]:
    """Whole workflows, from parsed JSON to the answer, under the default limits."""
    wide, wide_y = _table(200, 10_000)
    _, y = _table(2 * ROWS, 1)
    tables = {
        "200 rows of 10,000 features": (wide.tolist(), wide_y),
        "200k rows of a category with 100,000 values": (
            [[f"v{value}"] for value in np.random.default_rng(1).permutation(len(y)) % ROWS],
            y,
        ),
    }
    for name, (X, labels) in tables.items():
        for algorithm in ("nb", "da_wnb"):
            body = {"X": X, "y": labels.tolist(), "estimator": {"algorithm": algorithm}}
            work = partial(CROSS_VALIDATE, CvRequest.model_validate(body), Context(Settings()))
            yield f"5-fold `{algorithm}`, {name}", work
