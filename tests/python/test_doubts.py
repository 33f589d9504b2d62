"""Input with a likely mistake ends in the right figure or a refusal, on every surface."""

import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as oracle

import scorefold
from scorefold.cli import run

RANDOM = np.random.default_rng(5)
FLAGS = {"labels": "label", "ignore_labels": "ignore-label"}


@dataclass
class Case:
    """The `outcome` is a refusal's code, or some scores. A refusal `says` this."""

    columns: dict
    outcome: str | dict
    options: dict = field(default_factory=dict)
    roles: dict = field(default_factory=lambda: {"y_true": "y", "y_pred": "said"})
    says: str = ""
    needs_names: bool = False


def labelled(true, predicted, outcome, says="", **options):
    true, predicted = (s.split() if isinstance(s, str) else list(s) for s in (true, predicted))
    return Case({"y": true, "said": predicted}, outcome, options, says=says)


def scored(columns, outcome, says="", needs_names=False, **options):
    """The columns after `y` and any `said` are one score, or probabilities."""
    roles = {"y_true": "y"} | ({"y_pred": "said"} if "said" in columns else {})
    rest = [name for name in columns if name not in roles.values()]
    roles |= {"y_score": rest[0]} if len(rest) == 1 else {"y_proba": rest}
    columns = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return Case(columns, outcome, options, roles, says, needs_names)


def forecasts(classes, rows, skill):
    y = np.arange(rows) % classes
    odds = np.exp(RANDOM.normal(size=(rows, classes)) + skill * np.eye(classes)[y])
    return y, odds / odds.sum(1, keepdims=True)


def outputs(shares):
    return {f"out_{chr(97 + j)}": column for j, column in enumerate(shares.T)}


GAPS = "up down NA up down N/A up", "up NA up down down up up"
MIXED = "Spam ham spam Ham ham", "spam ham spam ham Spam"
TOKENS = [-100, 2, 0, -100, 1, 1, 0, 2, -100], [1, 2, 0, 0, 1, 0, 0, 2, 2]
UNLABELLED = [max(each, -1) for each in TOKENS[0]], TOKENS[1]
CHATTY = [*["hot", "cold"] * 11, "I would not know", "It is rather warm"]
Y = np.array([1, 0, 0, 1, 0, 1, 0, 0, 1, 0])
P = np.array([0.8, 0.1, 0.6, 0.7, 0.3, 0.95, 0.25, 0.15, 0.65, 0.45])
SAID = (P > 0.5).astype(int)
TOP = {"y": Y, "said": SAID, "s": np.maximum(P, 1 - P)}
Y3, P3 = forecasts(3, 150, 1.8)
Y11, P11 = forecasts(11, 33, 6)
ANIMALS = np.array(["猫", "狗", "鸟"])
RIGHT3 = {"accuracy": np.mean(P3.argmax(1) == Y3), "log_loss": oracle.log_loss(Y3, P3)}

CASES = {
    "NA": labelled(*GAPS, "label_looks_missing", '"N/A"'),
    "NA dropped": labelled(*GAPS, {"accuracy": 3 / 4}, missing="drop"),
    "NA listed": labelled(*GAPS, {"accuracy": 3 / 7}, labels=["up", "down", "NA", "N/A"]),
    "NA listed, N/A dropped": labelled(
        *GAPS, {"accuracy": 3 / 6}, labels=["up", "down", "NA"], missing="drop"
    ),
    "NA as is": labelled(*GAPS, {"accuracy": 3 / 7}, as_is=["label_looks_missing"]),
    "two spellings in the truth": labelled(*MIXED, "labels_differ_in_form", '"Spam"'),
    "spellings listed": labelled(*MIXED, {"accuracy": 0.8}, labels=["spam", "ham"]),
    "spellings as is": labelled(*MIXED, {"accuracy": 0.4}, as_is=["labels_differ_in_form"]),
    "respelled": labelled("Up Down Up Down", "up down. UP Up", {"recall_macro": 0.75}),
    "wrapped": labelled("0 1 1 0", "LABEL_0 LABEL_1 LABEL_0 LABEL_0", "no_shared_labels"),
    "abbreviated": labelled("good bad bad good", "G B B B", "no_shared_labels"),
    "other words": labelled("oak elm " * 6, "tall short " * 6, "no_shared_labels"),
    "one other word": labelled("a b c " * 12, "a b z " * 12, "no_shared_labels", '"z"'),
    "missed by chance": labelled("cat dog cow", "hen fox hen", {"accuracy": 0}),
    "one row": labelled("cat", "7b", {"accuracy": 0}),
    "always wrong": labelled([0] * 40, [1] * 40, {"accuracy": 0}),
    "-1/1": labelled([*Y, *Y], 2 * np.tile(SAID, 2) - 1, "no_shared_labels", "-1 and 1"),
    "from 1": labelled(Y3, P3.argmax(1) + 1, "no_shared_labels", "lowered by 1"),
    "from 0": labelled(np.tile(Y, 2) + 1, np.tile(SAID, 2), "no_shared_labels", "raised by 1"),
    "shift listed": labelled(Y3, Y3 + 1, {"accuracy": 0}, labels=[0, 1, 2, 3]),
    "-100": labelled(*TOKENS, "label_looks_missing", "ignore"),
    "-100 not listed": labelled(*TOKENS, "unknown_label", "ignore", labels=[0, 1, 2]),
    "-100 ignored": labelled(*TOKENS, {"accuracy": 5 / 6}, ignore_labels=[-100]),
    "-100 listed": labelled(*TOKENS, {"accuracy": 5 / 9}, labels=[-100, 0, 1, 2]),
    "-100 beside scores": scored({"y": [*Y, -100], "s": [*P, 0.5]}, "label_looks_missing"),
    "-1": labelled(*UNLABELLED, "label_looks_missing"),
    "-1 ignored": labelled(*UNLABELLED, {"accuracy": 5 / 6}, ignore_labels=[-1]),
    "255": labelled([0, 1, 255, 2], [0, 1, 1, 2], "label_looks_missing"),
    "a scale with -1": labelled([-1, 0, 1] * 9, [0, 0, 1] * 9, {"accuracy": 2 / 3}),
    "99 on a scale": labelled([1, 2, 3], [1, 99, 3], "stray_predictions", ordinal=True),
    "sentences": labelled(["hot", "cold"] * 12, CHATTY, "stray_predictions", "I would not know"),
    "percentages": scored(
        {"y": Y, "s": 100 * P}, "threshold_not_a_probability", "50", threshold=0.5
    ),
    "margins": scored({"y": Y, "s": 6 * P - 2.5}, {"accuracy": 0.9}, threshold=0.5),
    "the other class's score": scored(
        {"y": Y, "prob_0": 1 - P}, "scores_look_inverted", "prob_0", needs_names=True
    ),
    "and labels": scored({"y": Y, "said": SAID, "p0": 1 - P}, "scores_look_inverted"),
    "backwards": scored({"y": Y, "model_0": 1 - P}, {"roc_auc": 0}),
    "confidence": scored(TOP, "scores_contradict_predictions", "predicted"),
    "confidence named": scored(TOP, {"roc_auc": 1}, y_score_of="predicted"),
    "columns sorted as text": scored(
        {"y": Y11, **outputs(P11[:, sorted(range(11), key=str)])},
        "scores_look_inverted",
        "0, 1, 10, 2",
    ),
    "columns in another order": scored(
        {"y": ANIMALS[Y3], **outputs(P3)}, "scores_look_inverted", '"猫", "狗", "鸟"'
    ),
    "their order listed": scored(
        {"y": ANIMALS[Y3], **outputs(P3)}, RIGHT3, labels=ANIMALS.tolist()
    ),
    "columns against labels": scored(
        {"y": Y3, "said": P3.argmax(1), **outputs(P3[:, [1, 2, 0]])},
        "scores_contradict_predictions",
        "1, 2, 0",
    ),
    "softmax twice": scored(
        {"y": Y3, **outputs(P3.round(3))}, "logits_look_like_probabilities", y_proba_are="logits"
    ),
    "logits": scored({"y": Y3, **outputs(np.log(P3))}, RIGHT3, y_proba_are="logits"),
    "the truth as output": Case(
        {"y": [0, 1]}, "truth_as_output", roles={"y_true": "y", "y_pred": "y"}, needs_names=True
    ),
}


def _from_http(response):
    body = response.json()
    assert response.status_code in (200, 422), body
    return body["scores"] if response.is_success else (body["code"], body["detail"])


def _from_python(**keywords):
    try:
        return scorefold.metrics(**keywords).scores
    except scorefold.RefusedError as error:
        return error.code, str(error)


def _from_command(file, options, capsys):
    line = ["metrics", str(file), "--json"]
    for name, given in options.items():
        flag = "--" + FLAGS.get(name, name.replace("_", "-"))
        values = given if isinstance(given, list) else [given]
        line += [flag if value is True else f"{flag}={value}" for value in values]
    status, (out, err) = run(line), capsys.readouterr()
    return json.loads(out)["scores"] if status == 0 else (None, " ".join((out + err).split()))


@pytest.mark.parametrize("name", CASES)
def test_every_surface_is_right_or_refuses(name, client, tmp_path, capsys):
    case, frame = CASES[name], pd.DataFrame(CASES[name].columns)
    frame.to_csv(file := tmp_path / "rows.csv", index=False)
    named = case.roles | case.options
    found = {
        "file": _from_http(client.post("/metrics/file", params=named, content=file.read_bytes())),
        "frame": _from_python(data=frame, **named),
        "command": _from_command(file, named, capsys),
    }
    if not case.needs_names:
        lists = {role: frame[names].to_numpy().tolist() for role, names in case.roles.items()}
        found["lists"] = _from_http(client.post("/metrics", json=lists | case.options))
    for surface, outcome in found.items():
        if isinstance(case.outcome, dict):
            assert isinstance(outcome, dict), (surface, outcome)
            assert {key: outcome[key] for key in case.outcome} == pytest.approx(case.outcome)
        else:
            assert isinstance(outcome, tuple), surface
            assert outcome[0] in (case.outcome, None) and case.says in outcome[1], surface
    if isinstance(case.outcome, str) and case.outcome != "unknown_label":
        assert case.outcome in found["command"][1]


@pytest.mark.parametrize(
    "name", [name for name, case in CASES.items() if not case.options.get("as_is")]
)
def test_a_folder_fares_as_its_rows_do(name, tmp_path, monkeypatch):
    monkeypatch.setattr("scorefold.workflows.scoring.by_parts.folders.ROWS_A_TASK", 64)
    case, frame = CASES[name], pd.DataFrame(CASES[name].columns)
    for part, rows in enumerate((frame[:1], frame[1:])):
        rows.to_parquet(tmp_path / f"{part}.parquet", index=False) if len(rows) else None
    found = _from_python(data=tmp_path, **case.roles, **case.options)
    if isinstance(case.outcome, dict):
        assert {key: found[key] for key in case.outcome} == pytest.approx(case.outcome)
    else:
        assert found[0] == case.outcome


@pytest.mark.parametrize("name", ["from 1", "confidence", "softmax twice", "-100"])
def test_as_is_turns_a_doubt_into_its_warning(name):
    case = CASES[name]
    result = scorefold.metrics(
        data=case.columns, **case.roles, **case.options, as_is=[case.outcome]
    )
    assert case.outcome in {warning.code for warning in result.warnings}


def test_every_operation_ignores_labels_and_doubts_them(frame):
    frame["y"] = np.where(frame["old"] < 0.2, -100, frame["truth"] == "fraud")
    frame = frame[["y", "p", "old", "amount"]]
    folded = {"y": "y", "features": ["amount"], "cv": {"folds": 3, "seed": 0}}
    calls = {
        scorefold.compare: {"y_true": "y", "candidates": {c: {"y_score": c} for c in ("p", "old")}},
        scorefold.thresholds: {"y_true": "y", "y_score": "p"},
        scorefold.weak_slices: {"y_true": "y", "y_score": "p", "features": ["amount"]},
        scorefold.cv: folded | {"estimator": "nb"},
    }
    for operation, keywords in calls.items():
        clean = operation(data=frame[frame["y"] >= 0], **keywords)
        assert repr(operation(data=frame, ignore_labels=[-100], **keywords)) == repr(clean)
        with pytest.raises(scorefold.RefusedError, match="ignore_labels"):
            operation(data=frame, **keywords)


def test_labels_chosen_against_the_class_shares_do_not_contradict_the_probabilities():
    skewed = P3 * [200, 1, 1] / (P3 @ [200, 1, 1])[:, None]
    assert np.mean(skewed.argmax(1) == P3.argmax(1)) < 0.5
    result = scorefold.metrics(Y3, (skewed / skewed.mean(0)).argmax(1), y_proba=skewed)
    assert "scores_contradict_predictions" not in {warning.code for warning in result.warnings}


def test_worst_rows_keep_their_places_among_ignored_rows():
    result = scorefold.metrics(*TOKENS, ignore_labels=[-100], worst_rows=3)
    assert (result.n, [each.row for each in result.worst_rows]) == (6, [5])


def test_predictions_take_the_truths_spelling_everywhere():
    true, said = ["Up", "Down"] * 6, ["up", "Down.", "UP", "up"] * 3
    answered = scorefold.metrics(true, [*said[:-1], "pass"], abstain={"undeclared": True})
    assert (answered.scores["accuracy"], answered.scores["coverage"]) == (0.75, 11 / 12)
    assert '"up" as "Up"' in answered.warnings[-1].message
    compared = scorefold.compare(true, {"a": {"y_pred": said}, "b": {"y_pred": true}})
    assert [each.scores["accuracy"] for each in compared.candidates] == [0.75, 1]
    sets = scorefold.multilabel([[each] for each in true], [[each] for each in said])
    assert sets.scores["accuracy"] == 0.75
    external = {"algorithm": "external", "y_pred": said}
    assert scorefold.cv(y=true, estimator=external, cv=2).pooled.scores["accuracy"] == 0.75


@pytest.mark.parametrize(
    "make",
    [
        lambda values, order: pd.Series(pd.Categorical(values, order, ordered=True)),
        lambda values, order: pl.Series(list(map(str, values)), dtype=pl.Enum(map(str, order))),
        lambda values, order: pa.array(pd.Categorical(values, order, ordered=True)),
    ],
)
@pytest.mark.parametrize("order", [[1, 5, 50, 51], ["poor", "fair", "good", "best"]])
def test_an_ordered_category_gives_its_order(make, order):
    true, said = [0, 1, 3, 3, 1, 0], [1, 1, 3, 1, 0, 0]
    kappa = oracle.cohen_kappa_score(true, said, labels=range(4), weights="quadratic")
    columns = (make([order[step] for step in steps], order) for steps in (true, said))
    result = scorefold.metrics(*columns, ordinal=True)
    assert result.scores["cohen_kappa_quadratic"] == pytest.approx(kappa)


@pytest.mark.parametrize(
    "matrix", [[[0.9, 0.1], [0.33, 0.67]], [[0.75, 0.4], [0.25, 0.6]], [[97.5, 2.5], [40, 60]]]
)
def test_a_matrix_of_rates_is_refused(matrix):
    with pytest.raises(scorefold.RefusedError, match="counts") as refusal:
        scorefold.metrics(confusion_matrix=matrix, labels=[0, 1])
    assert refusal.value.code == "fractional_counts"


def test_sums_of_weights_are_no_rates():
    result = scorefold.metrics(confusion_matrix=[[2.5, 0.5], [0.25, 0.75]], labels=[0, 1])
    assert result.scores["accuracy"] == 3.25 / 4


def test_indicator_rows_are_refused_unless_0_and_1_are_listed():
    rows = [[0, 1], [1, 0], [0, 1]], [[1, 0], [1, 0], [0, 1]]
    with pytest.raises(scorefold.RefusedError) as refusal:
        scorefold.multilabel(*rows)
    assert refusal.value.code == "indicator_rows"
    assert scorefold.multilabel(*rows, labels=[0, 1]).scores["accuracy"] == 1


def test_mape_is_undefined_at_a_true_zero():
    result = scorefold.regression([0, 4, 8], [1, 5, 6], slices={"half": ["a", "b", "b"]})
    assert result.scores["mape"] is None
    assert [each.scores["mape"] for each in result.slices] == [None, 0.25]
    assert [w.code for w in result.warnings if w.metric == "mape"] == ["undefined_score"]


def test_weighted_figures_say_so(tmp_path, capsys):
    frame = pd.DataFrame({"y": Y, "p": P, "amount": np.arange(10) + 1, "same": 2})
    named = {"data": frame, "y_true": "y", "y_score": "p"}
    weighted = scorefold.metrics(**named, sample_weight="amount")
    assert "weighted=True" in repr(weighted) and "weighted, not by row" in weighted.to_html()
    assert scorefold.metrics(**named, sample_weight="same").weighted is None
    assert scorefold.thresholds(**named, sample_weight="amount", costs={"fp": 1, "fn": 5}).weighted
    frame.to_csv(file := tmp_path / "rows.csv", index=False)
    assert (
        run(["thresholds", str(file), "--y-true=y", "--y-score=p", "--sample-weight=amount"]) == 0
    )
    assert "not by row" in capsys.readouterr().out


def test_a_result_is_false_unless_its_gates_pass():
    assert scorefold.metrics(Y, SAID)
    assert scorefold.metrics(Y, SAID, gates=[{"metric": "accuracy", "min": 0.9}])
    with pytest.raises(AssertionError, match=r"Gate failed: accuracy.*0\.95.*0\.900"):
        assert scorefold.metrics(Y, SAID, gates=[{"metric": "accuracy", "min": 0.95}])


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *dict.fromkeys(["tp", "tpr", "lift", "detection_rate", "f2", "f2_macro"]).items(),
        *{"acuracy": "accuracy", "ROC-AUC": "roc_auc", "recall_marco": "recall_macro"}.items(),
    ],
)
def test_only_a_slip_of_spelling_gets_a_suggestion(name, meant):
    with pytest.raises(scorefold.RefusedError) as refusal:
        scorefold.metrics(Y, y_score=P, gates=[{"metric": name, "min": 0}])
    suggested = str(refusal.value).partition("nearest available one is ")[2]
    assert suggested == ("" if meant is None else f"`{meant}`.")


@pytest.mark.parametrize(("name", "meant"), [("tp", ""), ("gini", ""), ("lables", "`labels`.")])
def test_so_too_an_unknown_field(name, meant):
    with pytest.raises(scorefold.RefusedError) as refusal:
        scorefold.metrics(Y, SAID, **{name: 1})
    assert str(refusal.value).partition("nearest known one is ")[2] == meant
