"""The study's data, its figures, and the page that shows them."""

import csv
import json
import re

import pytest
from matplotlib.image import imread
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from benchmarks.study import claims, experiment
from benchmarks.study.__main__ import PAGE, main, publish
from benchmarks.study.datasets import NAMES, DataSet, load
from benchmarks.study.experiment import CALIBRATION, MODELS, SCORES, Result
from benchmarks.study.report import fill, render


@pytest.mark.parametrize("name", NAMES)
def test_a_set_equals_the_reference_copy(reference_data, name):
    folder, data = reference_data / "imbalanced", load(name)
    categorical = json.loads((folder / "categorical.json").read_text())[name]
    (*names, _), *rows = csv.reader((folder / f"{name}.csv").read_text().splitlines())
    assert (data.feature_names, data.categorical) == (names, categorical)
    assert data.y == [row[-1] for row in rows]
    for index, column in enumerate(names):
        read = str if column in categorical else float
        assert [row[index] for row in data.X] == [read(row[index]) for row in rows]
    expected = json.loads((folder / "expected.json").read_text())[name]
    assert data.rare_class[0] == expected["positive_label"]


def test_categories_that_look_like_numbers_stay_categories():
    assert load("car-good").X[0] == ["vhigh", "vhigh", "2", "2", "small", "low"]
    assert load("abalone9-18").X[0][:2] == ["F", 0.53]


@pytest.fixture
def only_plain_models(monkeypatch):
    monkeypatch.setattr(experiment, "MODELS", {name: MODELS[name] for name in ("nb", "uniform")})
    monkeypatch.setattr(experiment, "CALIBRATION", {})


def test_scores_are_scikit_learns(only_plain_models):
    data = load("haberman")
    result, rare = experiment.run(data), [label == "positive" for label in data.y]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    for model, priors in (("nb", None), ("uniform", [0.5, 0.5])):
        oracle = GaussianNB(priors=priors, var_smoothing=0)
        found = cross_validate(oracle, data.X, rare, cv=folds, scoring=list(SCORES))
        for score in SCORES:
            assert result.scores[model][score] == pytest.approx(found[f"test_{score}"].mean())
    assert result.fit_seconds.keys() == {"nb", "uniform"}


def made_up(name, rows, **changes):
    """Every score is 0.5 and every fit takes 2 ms (the forest's, 60), but for `changes`."""
    plain = dict.fromkeys([*SCORES, "log_loss"], 0.5)
    scores = {model: plain | changes.get(model, {}) for model in MODELS | CALIBRATION}
    data = DataSet(name, ["x"], [], [[0.0]] * rows, ["rare"] + ["common"] * (rows - 1))
    return Result(data, scores, dict.fromkeys(MODELS, 0.002) | {"forest": 0.06})


def as_in_the_paper():
    usual = {"nb": {"recall": 0.2}, "a_wnb": {"accuracy": 0.36}}
    better = {"recall": 0.8, "roc_auc": 0.6, "accuracy": 0.45}
    return [made_up(f"large{i}", 100, da1=better, **usual) for i in range(9)] + [
        made_up(f"small{i}", 10, da1={"recall": 0.1}, **usual) for i in range(4)
    ]


def test_verdicts_follow_the_results():
    assert {verdict for *_, verdict in claims.judge(as_in_the_paper())} == {"yes"}
    contrary = [made_up("only", 10, da1={"accuracy": 0.44})]
    assert {verdict for *_, verdict in claims.judge(contrary)} == {"**no**"}


def test_publishing_replaces_the_figures_and_keeps_the_prose(tmp_path):
    page = tmp_path / "study.md"
    page.write_bytes(PAGE.read_bytes())
    better = {"learned": {"balanced_accuracy": 0.9}, "calibrated": {"log_loss": 0.1}}
    publish([made_up("first", 10, **better), made_up("second", 20)], page)

    text = page.read_text(encoding="utf-8")
    assert "| learned | `learned_wnb` | 0.500 | 0.500 | 0.500 | 0.700 | +0.00 | 2.0 |" in text
    assert "the forest on 1 of 2 sets. It fits 30 times as fast" in text
    assert "beats the prior on 1 of 2 sets; uncalibrated, on 0" in text
    assert "| first | 0.500 | 0.100 | 0.500 |" in text
    assert "| yeast3 |" not in text
    assert re.findall("^#.*", text, re.M) == re.findall("^#.*", PAGE.read_text("utf-8"), re.M)
    assert imread(page.with_suffix(".png")).std() > 0


def test_a_page_that_lost_a_block_is_refused():
    with pytest.raises(ValueError, match="claims"):
        fill("No blocks.", render(as_in_the_paper()))


def test_naming_sets_prints_their_means_and_leaves_the_page(monkeypatch, capsys):
    before = PAGE.read_bytes()
    monkeypatch.setattr("benchmarks.study.__main__.run", lambda data: made_up(data.name, 10))
    monkeypatch.setattr("sys.argv", ["study", "pima"])
    main()
    assert "| nb | `nb` | 0.500 |" in capsys.readouterr().out
    assert PAGE.read_bytes() == before


def test_the_page_shows_what_the_code_gives_today(monkeypatch):
    monkeypatch.setattr(experiment, "MODELS", {"learned": MODELS["learned"]})
    monkeypatch.setattr(experiment, "CALIBRATION", {})
    found = experiment.run(load("haberman")).scores["learned"]["roc_auc"]
    section = PAGE.read_text("utf-8").split("generated: roc_auc")[1]
    shown = re.search(r"\| haberman \|(.*)\|", section)[1].split("|")[list(MODELS).index("learned")]
    assert found == pytest.approx(float(shown), abs=0.002), "Run `make study`."
