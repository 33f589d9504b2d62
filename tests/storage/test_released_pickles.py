"""A classifier that a release pickled still loads, and predicts as it did."""

import json
import pickle

import pytest
from sklearn.base import clone

from tests.server import ROOT
from tests.storage.test_releases import assert_holds

PICKLES = sorted((ROOT / "tests" / "fixtures").glob("*-pickles/*.pickle"))


def test_the_first_release_is_kept():
    assert [path.parent.name for path in PICKLES].count("0.1.0-pickles") == 3


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_predicts_as_recorded(path):
    recorded = json.loads((path.parent / "answers.json").read_text())
    classifier = pickle.loads(path.read_bytes())
    for method, answer in recorded["answers"][path.stem].items():
        assert_holds(getattr(classifier, method)(recorded["X"]).tolist(), answer)
    assert clone(classifier).get_params() == classifier.get_params()
