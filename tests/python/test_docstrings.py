"""Each public function has a summary, describes its parameters, and has an example that runs."""

import doctest
import inspect
import re
import shutil

import pandas as pd
import pytest

import scorefold
from scorefold.api.scoring import Scoring
from scorefold.client.datasets import Datasets
from scorefold.client.evaluations import EvaluationClient
from scorefold.client.jobs import Jobs
from scorefold.client.models import Models
from scorefold.client.monitors import MonitorClient
from scorefold.client.webhooks import Webhooks
from tests.server import ROOT, free_port

SERVED = (scorefold.Client, Models, Datasets, Jobs, MonitorClient, EvaluationClient, Webhooks)
CLASSIFIERS = (scorefold.NaiveBayesClassifier, scorefold.Ga2mClassifier)
LOCAL = (Scoring, CLASSIFIERS[0].__base__, *CLASSIFIERS)


def methods_of(owner):
    """In the order of their definitions, in which their examples build on each other."""
    return [
        each for name, each in vars(owner).items() if name[0] != "_" and inspect.isfunction(each)
    ]


def run_examples(owner, **names):
    runner, names = doctest.DocTestRunner(), {"scorefold": scorefold, **names}
    for each in (owner, *methods_of(owner)):
        test = doctest.DocTestParser().get_doctest(each.__doc__, names, each.__qualname__, None, 0)
        assert test.examples or each is owner, each
        assert runner.run(test, clear_globs=False).failed == 0, each
        names = test.globs


@pytest.mark.parametrize("owner", [*LOCAL, *SERVED])
def test_every_parameter_is_described(owner):
    for method in methods_of(owner):
        described = re.findall(r"^(\w+) : .+\n    \S", inspect.getdoc(method), re.MULTILINE)
        assert ["self", *described] == list(inspect.signature(method).parameters), method


@pytest.mark.parametrize("owner", CLASSIFIERS)
def test_every_parameter_of_a_classifier_is_described(owner):
    assert set(owner().get_params()) <= set(re.findall(r"(\w+) : .+\n    \S", owner.__doc__))


def test_no_keyword_hides_among_others():
    hidden = {
        method
        for owner in (*LOCAL, *SERVED)
        for method in methods_of(owner)
        for each in inspect.signature(method).parameters.values()
        if each.kind is each.VAR_KEYWORD
    }
    # Its keywords are the JSON body of whichever route `kind` names.
    assert hidden == {Jobs.submit}


@pytest.mark.parametrize("owner", LOCAL)
def test_the_examples_run(owner):
    run_examples(owner)


def test_the_example_of_an_old_pickle_runs(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/fixtures/format-2-pickles/ga2m.joblib", tmp_path / "fraud.joblib")
    monkeypatch.chdir(tmp_path)
    run_examples(scorefold.old_pickles)


@pytest.mark.slow
def test_the_examples_of_a_client_run(start_server, tmp_path, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("linked")
    pd.DataFrame({"truth": [0, 1]}).to_parquet(folder / "part.parquet")
    # No event comes while it is listed, so nothing is sent there.
    receiver = f"http://127.0.0.1:{free_port()}/events"
    url = start_server(
        link_prefixes=f"default={folder}", webhook_prefixes=f"default={receiver}"
    ).url
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "*")
    with scorefold.Client(url) as client:
        for owner in SERVED:
            run_examples(owner, client=client, url=url, folder=folder, receiver=receiver)
