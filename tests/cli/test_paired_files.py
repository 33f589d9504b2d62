"""`compare OLD NEW`."""

import numpy as np
import pytest

from scorefold.operations import COMPARE
from tests.cli.conftest import write_csv
from tests.workflows.scoring.test_changes import NEW, OLD, REGION, TRUE, N, request_of

_SHUFFLED = np.random.default_rng(0).permutation(N)


@pytest.fixture
def write(tmp_path):
    def file(name, rows, **columns):
        columns = {"id": np.arange(N), "y_true": TRUE} | columns
        kept = {key: own[rows].tolist() for key, own in columns.items() if own is not None}
        write_csv(tmp_path / name, kept)

    file("old.csv", slice(None), y_score=OLD, region=REGION)
    return file


def test_two_files_give_the_answer_for_their_joined_rows(scorefold, write, context):
    write("new.csv", _SHUFFLED[5:], y_score=NEW)
    line = "compare old.csv new.csv --on id --gate 'f1 no worse by 0.1 in each region'"
    found, rows = scorefold(f"{line} --json", 1).json, np.sort(_SHUFFLED[5:])
    request = request_of(
        {"old": OLD, "new": NEW},
        rows,
        ids=rows.tolist(),
        against="old",
        slices={"region": REGION[rows].tolist()},
        gates=[{"metric": "f1", "margin": 0.1, "slice": "region"}],
    )
    assert found.pop("unmatched") == {"old": 5, "new": 0}
    assert found["warnings"].pop()["code"] == "unmatched_rows"
    assert found == COMPARE(request, context).model_dump(mode="json")
    shown = scorefold(line, 1)
    assert shown.table("Slices where roc_auc changed")[0][:4] == ["region", "=", '"w"', "worse"]
    assert shown.table("Broken rows")[0][0] == str(found["changes"]["rows"][0]["id"])


def test_other_columns_are_searched_and_the_truth_may_be_joined(scorefold, write):
    write("truth.csv", _SHUFFLED[::-1])
    write("a.csv", slice(None), y_true=None, y_score=OLD, region=REGION)
    write("b.csv", _SHUFFLED, y_true=None, y_score=NEW, region=REGION)
    found = scorefold("compare a.csv b.csv --join truth.csv --on id --json").json
    assert [each["description"] for each in found["changed_slices"]] == ['region = "w"']


@pytest.mark.parametrize(
    ("columns", "flags", "said"),
    [
        ({"y_true": np.r_[1 - TRUE[:2], TRUE[2:]]}, "--on id", "truths differ in 2 of 4,000"),
        ({"id": np.arange(N) // 2}, "--on id", 'column "id": repeats the id'),
        ({"y_score": np.r_[None, NEW[1:]]}, "--on id", f"new.csv, line {_SHUFFLED.argmin() + 2},"),
        ({"id": None}, "--on id", "That is in new.csv"),
        ({}, "", "--on: is needed"),
        ({}, "--by-position", "give each an id"),
    ],
)
def test_refusals(scorefold, write, columns, flags, said):
    write("new.csv", _SHUFFLED, **{"y_score": NEW} | columns)
    assert said in scorefold(f"compare old.csv new.csv {flags}", 2).err
