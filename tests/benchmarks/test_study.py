"""The study's data, its figures, and the page that shows them."""

import csv
import json
import re

import pytest
from matplotlib.image import imread
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

from benchmarks.study import claims, fresh
from benchmarks.study.__main__ import PAGE, main, publish
from benchmarks.study.datasets import NAMES, DataSet, load
from benchmarks.study.experiment import (
    CHOICE,
    EBM,
    MODELS,
    PAPER,
    SCORE_NAMES,
    Result,
    Results,
    run,
)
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


def test_no_fresh_set_is_one_that_models_were_tuned_on(reference_data):
    tuned = {path.stem for path in reference_data.glob("imbalanced*/*.csv")}
    assert len(tuned) == 25
    assert not tuned & fresh.SOURCES.keys()


def test_scores_are_scikit_learns():
    data = load("haberman")
    result = run(data, PAPER._replace(models=("nb", "uniform")))
    rare, scores = [label == "positive" for label in data.y], [*CHOICE.scores, "recall", "accuracy"]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    for model, priors in (("nb", None), ("uniform", [0.5, 0.5])):
        oracle = GaussianNB(priors=priors, var_smoothing=0)
        found = cross_validate(oracle, data.X, rare, cv=folds, scoring=scores)
        for score in scores:
            assert result.scores[model][score] == pytest.approx(found[f"test_{score}"].mean())
    assert result.fit_seconds.keys() == {"nb", "uniform"}


def made_up(name, rows, **changes):
    """Every score is 0.5 and every fit takes 2 ms, but for `changes`."""
    plain, models = dict.fromkeys(SCORE_NAMES, 0.5), [*MODELS, EBM]
    scores = {model: plain | changes.get(model, {}) for model in models}
    data = DataSet(name, ["x"], [], [[0.0]] * rows, ["rare"] + ["common"] * (rows - 1))
    return Result(data, scores, dict.fromkeys(models, 0.002))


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


def made_up_results():
    names = list(fresh.TWO_CLASSES)[:6]
    ahead = [made_up(name, 10, ga2m={"roc_auc": 0.6 + n / 50}) for n, name in enumerate(names)]
    return Results(ahead, ahead, [made_up("BEPS", 10)], as_in_the_paper())


def test_publishing_replaces_the_figures_and_keeps_the_prose(tmp_path):
    page = tmp_path / "study.md"
    page.write_bytes(PAGE.read_bytes())
    publish(made_up_results(), page)

    text = page.read_text(encoding="utf-8")
    assert "| `ga2m` | 0.500 | 0.650 | 0.500 | 2.0 |" in text
    # Six wins of six have a chance of 2 in 64, either way.
    assert "| InterpretML's EBM | +0.000, 0 of 6, p 1.000 | +0.150, 6 of 6, p 0.031 |" in text
    assert "| vowel0 |" not in text
    assert re.findall("^#.*", text, re.M) == re.findall("^#.*", PAGE.read_text("utf-8"), re.M)
    assert imread(page.with_suffix(".png")).std() > 0


def test_a_page_that_lost_a_block_is_refused():
    with pytest.raises(ValueError, match="claims"):
        fill("No blocks.", render(made_up_results()))


def test_naming_sets_prints_their_means_and_leaves_the_page(monkeypatch, capsys):
    before = PAGE.read_bytes()
    monkeypatch.setattr("benchmarks.study.__main__.run", lambda data, _: made_up(data.name, 10))
    monkeypatch.setattr("sys.argv", ["study", "pima"])
    main()
    assert "| `nb` | 0.500 |" in capsys.readouterr().out
    assert PAGE.read_bytes() == before


def test_the_page_shows_what_the_code_gives_today():
    found = run(fresh.load("winequality-red-4"), CHOICE._replace(models=("ga2m", "learned")))
    row = re.search(r"\| winequality-red-4 \|(.*)\|", PAGE.read_text("utf-8"))[1].split("|")
    scores = [each["roc_auc"] for each in found.scores.values()]
    assert scores == pytest.approx(list(map(float, row[3:5])), abs=0.002), "Run `make study`."
