"""A cross-validation's slices."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import scorefold
from scorefold.operations import CROSS_VALIDATE
from scorefold_schemas.cv import CvRequest

_random = np.random.default_rng(0)
Y, PART = _random.integers(2, size=300), _random.choice(["a", "b"], 300)
TABLE = pl.DataFrame({"x": Y * (PART == "a") + _random.normal(size=300), "part": PART, "y": Y})


@pytest.mark.parametrize("cv", [{"seed": 1, "repeats": 2}, {"strategy": "holdout"}])
def test_slices_score_the_held_out_rows_of_the_first_repeat(context, cv):
    request = CvRequest(
        X=TABLE.select("x").to_numpy().tolist(),
        y=[None, *Y[1:].tolist()],
        missing="drop",
        sample_weight=(np.arange(300) % 7 != 3).astype(int).tolist(),
        slices={"part": PART.tolist()},
        cv=cv,
        return_predictions=True,
    )
    answer = CROSS_VALIDATE(request, context)
    assert [each.value for each in answer.pooled.slices] == ["a", "b"]
    for found in answer.pooled.slices:
        own = [p for p in answer.predictions if p.repeat == 0 and PART[p.row] == found.value]
        right = [p.y_pred == Y[p.row] for p in own]
        assert (found.n, found.scores["accuracy"]) == (len(own), pytest.approx(np.mean(right)))


@pytest.mark.filterwarnings("ignore")
def test_slices_neither_add_nor_remove_a_feature(tmp_path):
    TABLE.write_csv(path := tmp_path / "rows.csv")
    plain = scorefold.cv("nb", data=path, y="y")
    for data, slices in ((path, ["part"]), (TABLE, ["part"]), (TABLE, {"leak": Y})):
        found = scorefold.cv("nb", data=data, y="y", slices=slices)
        assert (found.mean, len(found.pooled.slices)) == (plain.mean, 2)
    X = TABLE.select("x", is_a=pl.col("part") == "a")
    found = scorefold.cv(LogisticRegression(), X, Y, slices=["is_a"])
    assert found.mean == scorefold.cv(LogisticRegression(), X, Y).mean
    assert [each.n for each in found.pooled.slices] == [(PART == "b").sum(), (PART == "a").sum()]
