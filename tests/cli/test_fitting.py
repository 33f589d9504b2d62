import sys

import pytest
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB

from scorefold.context import Context
from scorefold.operations import COMPARE_ESTIMATORS, CROSS_VALIDATE, TRAIN
from scorefold.settings import Settings
from scorefold_schemas.cv import CvCompareRequest, CvRequest
from scorefold_schemas.models import TrainRequest

TABLE = "train.csv --target class --ignore id"


def matrix(shown):
    return [list(map(int, row[1:])) for row in shown.table("Confusion matrix")]


def test_one_command_prints_the_tutorials_matrix(scorefold, reference_data):
    file = reference_data / "tutorial" / "multiple1.txt"
    shown = scorefold(
        f"cv '{file}' --target c2 --algorithm gaussian_nb --strategy holdout --seed 7"
    )
    assert matrix(shown) == [[22, 0, 0, 0], [0, 27, 1, 0], [0, 0, 25, 0], [0, 0, 0, 25]]
    scores = shown.by_name("Scores")
    found = [scores[f"{rate}_macro"][0] for rate in ("recall", "precision", "f1")]
    assert found == ["0.9911", "0.9904", "0.9906"]


def test_cv_shows_and_gates_scikit_learns_figures(scorefold, training):
    X, y = training["X"], training["y"]
    line, folds = f"cv {TABLE} --algorithm gaussian_nb", cross_val_score(GaussianNB(), X, y)
    below, above = folds.mean() - 0.001, folds.mean() + 0.001
    shown = scorefold(f"{line} --gate 'accuracy>={below}'")
    assert matrix(shown) == confusion_matrix(y, cross_val_predict(GaussianNB(), X, y)).tolist()
    assert shown.by_name("Scores")["accuracy"][:2] == [f"{folds.mean():.4f}", f"{folds.std():.4f}"]
    gates = [f"accuracy>={above}", f"accuracy>={below} on interval", "accuracy>=0.4 on interval"]
    shown = scorefold(line + "".join(f" --gate '{gate}'" for gate in gates), status=1)
    assert [row[0] for row in shown.table("Gates")] == ["failed", "inconclusive", "passed"]


def test_cv_json_is_the_answer_for_the_same_rows(scorefold, training, context):
    shown = scorefold(
        "cv train.csv --target class --feature a --feature b --folds 3 --repeats 2 --seed 4 --json "
        "--positive-label ok --algorithm 'da_wnb form=da2 priors=[0.3,0.7] name=7'"
    )
    request = CvRequest(
        **training,
        positive_label="ok",
        cv={"folds": 3, "repeats": 2, "seed": 4},
        estimator={"algorithm": "da_wnb", "form": "da2", "priors": [0.3, 0.7], "name": "7"},
    )
    assert shown.out == CROSS_VALIDATE(request, context).model_dump_json() + "\n"


def test_compare_estimators(scorefold, training, context):
    line = f"compare {TABLE} --algorithm dummy --algorithm nb --metric recall"
    estimators = [{"algorithm": "dummy"}, {"algorithm": "nb"}]
    request = CvCompareRequest(**training, estimators=estimators, metrics=["recall"])
    expected = COMPARE_ESTIMATORS(request, context)
    assert scorefold(f"{line} --json").out == expected.model_dump_json() + "\n"
    shown = scorefold(line)
    assert shown.by_name("Scores")["nb"][0] == f"{expected.results[1].mean['recall']:.4f}"
    assert '"nb" is better than ' in shown.out


@pytest.mark.parametrize(
    ("workflow", "schema", "fields", "total"),
    [
        (CROSS_VALIDATE, CvRequest, {"cv": {"folds": 2, "repeats": 2}}, 4),
        (COMPARE_ESTIMATORS, CvCompareRequest, {"estimators": [{}, {}], "cv": {"folds": 3}}, 6),
        (TRAIN, TrainRequest, {}, 10),
    ],
)
def test_workflows_report_each_fold(training, tmp_path, workflow, schema, fields, total):
    reports = []
    context = Context(Settings(data_dir=tmp_path), lambda *report: reports.append(report))
    workflow(schema(**training, **fields), context)
    context.close()
    assert reports == [(done, total) for done in range(total + 1)]


def test_the_bar_goes_only_to_a_terminals_stderr(scorefold, training, monkeypatch):
    plain = scorefold(f"cv {TABLE} --json")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    watched = scorefold(f"cv {TABLE} --json")
    assert (plain.err, plain.out) == ("", watched.out)
    assert "5/5 folds" in watched.err
