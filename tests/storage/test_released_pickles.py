"""A classifier that a release pickled still loads, and predicts as it did."""

import json
import pickle
import sys
from types import ModuleType

import joblib
import pytest
from sklearn.base import clone

import scorefold
from tests.server import ROOT
from tests.storage.test_releases import assert_holds

LOADERS = {".pickle": lambda path: pickle.loads(path.read_bytes()), ".joblib": joblib.load}
PICKLES = sorted(p for p in (ROOT / "tests/fixtures").glob("*-pickles/*") if p.suffix in LOADERS)


def test_the_releases_are_kept():
    folders = [path.parent.name for path in PICKLES]
    assert (folders.count("0.1.0-pickles"), folders.count("format-2-pickles")) == (3, 6)


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_predicts_as_recorded(path):
    recorded = json.loads((path.parent / "answers.json").read_text())
    with scorefold.old_pickles():
        classifier = LOADERS[path.suffix](path)
    for each in (classifier, pickle.loads(pickle.dumps(classifier))):
        for method, answer in recorded["answers"][path.stem].items():
            assert_holds(getattr(each, method)(recorded["X"]).tolist(), answer)
    assert clone(classifier).get_params() == classifier.get_params()


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_module_of_the_callers_named_service_is_left_alone(is_imported, tmp_path, monkeypatch):
    (tmp_path / "service.py").write_text("raise SystemExit('it was run')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "service", raising=False)
    own = {"service": ModuleType("service")} if is_imported else {}
    for name, module in own.items():
        monkeypatch.setitem(sys.modules, name, module)
    with scorefold.old_pickles():
        classifier = joblib.load(ROOT / "tests/fixtures/format-2-pickles/ga2m.joblib")
    assert isinstance(classifier, scorefold.Ga2mClassifier)
    assert {k: v for k, v in sys.modules.items() if k.partition(".")[0] == "service"} == own
