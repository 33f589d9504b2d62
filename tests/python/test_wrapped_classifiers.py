"""Weights, frozen parts and `n_jobs` with a caller's wrapped classifiers."""

import os

import numpy as np
import pytest
import sklearn
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_resampling_pipeline
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import scorefold

Y = (np.arange(90) % 3 == 0).astype(int)
X = np.random.default_rng(5).normal(size=(90, 3)) + Y[:, None]
WEIGHTS = 1.0 + 4 * Y + np.arange(90) % 2
LINEAR, BAYES = LogisticRegression(), GaussianNB()
FROZEN = FrozenEstimator(GaussianNB().fit(X, Y))


def vote(*members):
    return VotingClassifier([(f"m{i}", each) for i, each in enumerate(members)], voting="soft")


def name_of(model):
    return type(model).__name__


def weighted_loss(model, keyword):
    """By a plain loop, with the weights given to `fit` as `keyword` unless that is None."""
    losses = []
    for train, test in StratifiedKFold(2).split(X, Y):
        keywords = {keyword: WEIGHTS[train]} if keyword else {}
        shares = clone(model).fit(X[train], Y[train], **keywords).predict_proba(X[test])
        losses.append(log_loss(Y[test], shares, sample_weight=WEIGHTS[test]))
    return pytest.approx(np.mean(losses))


def cv(model, **options):
    return scorefold.cv(model, X, Y, cv=2, **options)


@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (vote(LINEAR, BAYES, "drop"), "sample_weight"),
        (StackingClassifier([("a", vote(BAYES))], cv=2), "sample_weight"),
        (CalibratedClassifierCV(BAYES, cv=2), "sample_weight"),
        (RFE(LINEAR), "sample_weight"),
        (GridSearchCV(vote(BAYES), {"weights": [[1]]}, cv=2), "sample_weight"),
        (make_pipeline(PCA(), vote(BAYES)), "votingclassifier__sample_weight"),
    ],
    ids=name_of,
)
def test_weights_reach_the_members_of_a_wrapper(model, keyword):
    assert cv(model, sample_weight=WEIGHTS).mean["log_loss"] == weighted_loss(model, keyword)


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        make_resampling_pipeline(SMOTE(random_state=0), BAYES),
        GridSearchCV(make_resampling_pipeline(SMOTE(random_state=0), BAYES), {}, cv=2),
        OneVsRestClassifier(BAYES),
        FixedThresholdClassifier(BAYES),
        TunedThresholdClassifierCV(BAYES, cv=2, thresholds=3),
        RFECV(LINEAR, cv=2),
        vote(BAYES, KNeighborsClassifier()),
        CalibratedClassifierCV(make_pipeline(PCA(), BAYES), cv=2),
    ],
    ids=name_of,
)
def test_weights_that_cannot_reach_the_fit_are_refused(model):
    with pytest.raises(scorefold.RefusedError) as refusal:
        cv(model, sample_weight=WEIGHTS)
    assert refusal.value.code == "fitted_without_weights"
    result = cv(model, sample_weight=WEIGHTS, as_is=["fitted_without_weights"])
    assert result.mean["log_loss"] == weighted_loss(model, None)
    assert result.warnings[0].code == "fitted_without_weights"


def test_metadata_routing_takes_weights_through_any_wrapper():
    with sklearn.config_context(enable_metadata_routing=True):
        model = OneVsRestClassifier(GaussianNB().set_fit_request(sample_weight=True))
        expected = weighted_loss(model, "sample_weight")
        assert cv(model, sample_weight=WEIGHTS).mean["log_loss"] == expected


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(FROZEN),
        vote(LINEAR, FROZEN),
        make_pipeline(PCA(), FixedThresholdClassifier(FROZEN)),
        FrozenEstimator(make_pipeline(PCA(), GaussianNB()).fit(X, Y)),
        make_pipeline(FrozenEstimator(SelectKBest(k=1).fit(X, Y)), BAYES),
        GridSearchCV(FixedThresholdClassifier(BAYES), {"estimator": [FROZEN]}),
    ],
    ids=name_of,
)
def test_a_frozen_part_that_learned_from_labels_is_refused(model):
    with pytest.raises(scorefold.RefusedError, match="frozen") as refusal:
        cv(model)
    assert refusal.value.code == "not_a_classifier"


def test_a_frozen_part_may_be_unsupervised_or_meant():
    unsupervised = make_pipeline(FrozenEstimator(PCA(2).fit(X)), BAYES)
    assert cv(unsupervised).mean["roc_auc"] > 0.7
    meant = cv(FixedThresholdClassifier(FROZEN), as_is=["not_a_classifier"])
    assert meant.pooled.scores["accuracy"] == FROZEN.score(X, Y)


class Elsewhere(GaussianNB):
    def __init__(self, caller=None):
        super().__init__()
        self.caller = caller

    def fit(self, X, y, sample_weight=None):
        assert os.getpid() != self.caller
        return super().fit(X, y, sample_weight)


@pytest.mark.slow
def test_n_jobs_fits_in_other_processes_and_changes_no_score():
    options = {"cv": {"folds": 3, "repeats": 2}, "sample_weight": WEIGHTS}
    models = {"a": Elsewhere(os.getpid()), "b": LINEAR}
    spread = scorefold.compare_cv(models, X, Y, n_jobs=2, **options)
    assert spread == scorefold.compare_cv(models | {"a": BAYES}, X, Y, **options)
    with pytest.raises(ValueError, match="C") as failure:
        cv(LogisticRegression(C=-1), n_jobs=2)
    assert "of 'LogisticRegression'" in failure.value.__notes__[0]


@pytest.mark.parametrize(("model", "n_jobs"), [("nb", 2), (BAYES, 0), (BAYES, 1.5), (BAYES, True)])
def test_n_jobs_is_a_count_for_a_classifier_of_your_own(model, n_jobs):
    with pytest.raises(scorefold.RefusedError, match="n_jobs"):
        cv(model, n_jobs=n_jobs)
