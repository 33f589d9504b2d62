import numpy as np
import pytest

from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.folds.splits import inner_splits


def labelled(y, groups=None):
    features = Features(np.zeros((1, len(y))), np.empty((0, len(y)), dtype=np.intp), ())
    return TrainingSet(features, np.array(y), None, max(y) + 1, None, groups)


@pytest.mark.parametrize(("rare", "folds"), [(1, 2), (2, 2), (3, 3), (5, 5), (17, 5)])
def test_inner_folds_share_out_each_class_evenly(rare, folds):
    y = np.repeat([0, 1, 2], [40, rare, 23])
    splits = inner_splits(labelled(y), seed=0)
    assert len(splits) == folds
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(y)))
    assert all(sorted([*split.train, *split.test]) == list(range(len(y))) for split in splits)
    counts = [np.bincount(y[split.test], minlength=3) for split in splits]
    assert np.ptp(counts, axis=0).max() <= 1


def test_inner_folds_keep_groups_whole_and_spread_those_of_the_rare_class():
    groups = np.arange(120) // 6
    y = (np.arange(120) % 30 == 0).astype(int)
    splits = inner_splits(labelled(y, groups), seed=0)
    assert [y[split.test].sum() for split in splits] == [1] * 4
    assert not any(set(groups[split.train]) & set(groups[split.test]) for split in splits)


def test_the_seed_decides_the_inner_folds():
    first, again, other = (inner_splits(labelled([0, 1] * 20), s)[0].test for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()
