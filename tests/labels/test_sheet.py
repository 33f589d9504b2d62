"""From a file of predictions to a sheet, and back to scores."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from sklearn.metrics import f1_score

from scorefold import RefusedError, metrics
from tests.cli.conftest import scorefold, write_csv  # noqa: F401

PLAN = "labels plan rows.csv --n 200 --y-score score --judge judge --out sheet.csv"


@pytest.fixture
def command(scorefold, rows):  # noqa: F811
    places = range(len(rows.truth))
    columns = {"id": [f"{row:020}" for row in places], "text": [f"=é {row}" for row in places]}
    columns |= {name: getattr(rows, name) for name in ("score", "old", "judge", "region")}
    write_csv(Path("rows.csv"), columns | {"item": places})
    return scorefold


def filled(rows):
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    return [header, *([*line[:-1], int(rows.truth[int(line[1])])] for line in lines)]


def save(lines, **dialect):
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(lines)


def test_the_sheet_hides_the_answers_and_survives_a_spreadsheet(command, rows):
    scoring = command(f"{PLAN} --keep text").out.splitlines()[-1].removeprefix("scorefold ")
    header, *lines = filled(rows)
    assert header == ["item", "id", "text", "y_true"] and lines[0][2].startswith("'=é")
    assert "200 of 200 rows" in command(scoring, 2).err

    save([header, *lines])
    expected = command(f"{scoring} --slice region --json").json
    drawn = [int(line[1]) for line in lines]
    plan = command(PLAN.replace("--out sheet.csv", "--json")).json
    assert [each["row"] for each in plan["items"]] == drawn
    weights = [each["sample_weight"] for each in plan["items"]]
    f1 = f1_score(rows.truth[drawn], rows.score[drawn] >= 0.5, sample_weight=weights)
    assert expected["scores"]["f1"] == pytest.approx(f1)
    assert expected["intervals"]["f1"]["method"] == "stratified"

    # Sorted, with its ids turned into numbers, and saved in two other forms.
    lines = sorted([key, f"{float(name):.2E}", *rest] for key, name, *rest in lines)[::-1]
    save([header, *lines, [""] * 4], delimiter=";")
    assert command(f"{scoring} --slice region --json").json == expected
    book = Workbook()
    for line in (header, *lines):
        book.active.append(line)
    book.save("sheet.xlsx")
    assert command(f"{scoring.replace('.csv', '.xlsx')} --slice region --json").json == expected

    comparing = f"{scoring.replace('metrics', 'compare')} --y-score old --json"
    (compared,) = command(comparing).json["comparisons"]
    assert (compared["metric"], compared["test"]) == ("f1", "stratified")
    save([header, *lines[3:]])
    assert "Only 197 of the 200" in command(scoring, 2).err
    dropped = command(f"{scoring} --missing drop --json").json
    assert np.sum(dropped["confusion_matrix"]) == pytest.approx(10_000)


def test_no_labels_are_lost_or_mixed_up(command, rows):
    scoring = command(PLAN).out.splitlines()[-1].removeprefix("scorefold ")
    command(PLAN)
    save(lines := filled(rows))
    assert "labels could be lost" in command(PLAN, 2).err
    assert filled(rows) == lines
    command(PLAN.replace("sheet", "other") + " --seed 1")
    assert "No row has a partner" in command(scoring.replace("sheet.plan", "other.plan"), 2).err


def test_a_sheet_is_not_scored_without_its_plan(command, rows):
    command(PLAN)
    save(filled(rows))
    for files in ("sheet.csv --join rows.csv", "rows.csv --join sheet.csv"):
        refusal = command(f"metrics {files} --on id --y-true y_true --y-score score", 2).err
        assert ".plan.parquet" in refusal
    sheet = pd.read_csv("sheet.csv")
    sheet["score"] = rows.score[sheet["id"]]
    joined = sheet[["item", "y_true"]].merge(pd.read_parquet("sheet.plan.parquet"))
    merged = sheet.drop(columns="score").merge(pd.read_csv("rows.csv"), on="id")
    unweighted = joined[["y_true", "score", "stratum"]]
    for table in (sheet, merged, unweighted):
        with pytest.raises(RefusedError, match="no random sample"):
            metrics("truth", y_score="score", data=table.rename(columns={"y_true": "truth"}))
    for table in (joined, joined.rename(columns=lambda name: name.replace("_", " ").upper())):
        table.to_csv("joined.csv", index=False)
        found = metrics("y_true", y_score="score", data="joined.csv")
        assert found.intervals["f1"].method == "stratified"
    joined.assign(stratum=[None, *joined["stratum"][1:]]).drop(columns="item").to_csv("joined.csv")
    assert '"stratum"' in command("metrics joined.csv --y-true y_true --y-score score", 2).err


def test_a_plans_columns_weigh_the_rows_and_are_no_features(command, rows):
    command(PLAN.replace("200", "600"))
    save(filled(rows))
    files = "sheet.plan.parquet --join sheet.csv --on item"
    folds = command(f"cv {files} --target y_true --feature score --json").json
    assert np.sum(folds["pooled"]["confusion_matrix"]) == pytest.approx(10_000)
    for work in ("cv --target y_true", "weak-slices --y-true y_true --y-score score"):
        assert "stratum" not in command(f"{work} {files}").out


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_command_that_is_printed_scores_words(scorefold, n_classes):  # noqa: F811
    random, words = np.random.default_rng(0), np.array(["fine", "bad", "ugly"][:n_classes])
    proba = random.dirichlet([4, 1, 1][:n_classes], 1000)
    truth = words[(proba.cumsum(1) < random.random((1000, 1))).sum(1)]
    score, of = (proba[:, 1], "") if n_classes == 2 else (proba.max(1), " --y-score-of predicted")
    write_csv(Path("rows.csv"), {"y_pred": words[proba.argmax(1)], "y_score": score})
    said = scorefold(f"labels plan rows.csv --n 1000 --out sheet.csv{of}").out
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(y_true=truth[sheet["row"]]).to_csv("sheet.csv", index=False)
    scores = scorefold(said.splitlines()[-1].removeprefix("scorefold ") + " --json").json["scores"]
    each = f1_score(truth, words[proba.argmax(1)], average=None)
    name, expected = ("f1", each[0]) if n_classes == 2 else ("f1_macro", each.mean())
    assert scores[name] == pytest.approx(expected)


@pytest.mark.parametrize("column", ["score", "judge"])
def test_an_answer_cannot_be_shown(command, column):
    assert "would show" in command(f"{PLAN} --keep {column}", 2).err
    assert not Path("sheet.csv").exists()
