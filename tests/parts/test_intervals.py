"""Intervals of merged rows: the same where they have a formula, and as wide where resampled."""

import numpy as np
import pyarrow as pa
import pytest

from service.context import Context
from service.errors import InvalidInputError
from service.operations import SCORE, SCORE_REGRESSION
from service.settings import Settings
from tests.parts.folders import assert_same, by_parts, in_memory, scored_rows, write_parts

ROWS = scored_rows(3000).append_column(
    "w", pa.array(np.random.default_rng(1).exponential(size=3000))
)
ROLES = {"y_true": "truth", "y_score": "score"}
OF_ORDER = ["average_precision", "ks"]
SUMS = ["log_loss", "brier_score", "ece"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_parts(ROWS, tmp_path_factory.mktemp("parts"), [700, 1900])


def both(operation, folder, tmp_path, roles, **fields):
    expected = in_memory(operation, ROWS, tmp_path / "one", roles, **fields)
    return by_parts(operation, folder, roles, 1000, **fields), expected


def assert_as_wide(found, expected, names):
    for name in names:
        margin = 0.2 * (expected[name]["high"] - expected[name]["low"])
        for end in ("low", "high"):
            assert found[name][end] == pytest.approx(expected[name][end], abs=margin), name


def lacking(answer):
    named = [name for name, each in answer["intervals"].items() if each["low"] is None]
    said = " ".join(each["message"] for each in answer["warnings"] if each["code"] == "no_interval")
    assert all(name in said for name in named)
    return named


def test_counts_have_the_intervals_and_tests_that_they_have_in_memory(folder, tmp_path):
    gates = [
        {"metric": "roc_auc", "min": 0.74, "slice": "shop", "on_interval": True, "label": 0},
        {"metric": "recall", "min": 0.72, "slice": "shop", "only_if_significant": True},
        {"metric": "roc_auc", "min": 0.8, "only_if_significant": True},
    ]
    roles = ROLES | {"slices": ["shop"]}
    found, expected = both(SCORE, folder, tmp_path, roles, confidence={"seed": 3}, gates=gates)
    for field in ("per_class", "gates"):
        assert_same(found[field], expected[field])
    for own, other in zip([found, *found["slices"]], [expected, *expected["slices"]], strict=True):
        assert lacking(own) == OF_ORDER
        assert_as_wide(own["intervals"], other["intervals"], SUMS)
        for name in other["intervals"].keys() - {*OF_ORDER, *SUMS}:
            assert_same(own["intervals"][name], other["intervals"][name], (name,))


def test_weighted_rows_are_resampled_in_bundles_that_no_split_changes(folder, tmp_path):
    roles = ROLES | {"sample_weight": "w"}
    found, expected = both(SCORE, folder, tmp_path, roles, confidence={})
    assert lacking(found) == ["roc_auc", *OF_ORDER]
    given = found["intervals"].keys() - set(lacking(found))
    assert_as_wide(found["intervals"], expected["intervals"], given)
    assert_same(by_parts(SCORE, folder, roles, 450, confidence={}), found)


def test_estimates_have_intervals_but_for_their_order(folder, tmp_path):
    roles = {"y_true": "w", "y_pred": "score"}
    found, expected = both(SCORE_REGRESSION, folder, tmp_path, roles, confidence={})
    assert lacking(found) == ["median_absolute_error", "max_error"]
    assert_as_wide(found["intervals"], expected["intervals"], ["r2", "mae", "rmse", "mean_error"])


def test_a_folder_of_one_task_has_every_interval(folder, tmp_path):
    fields = {"confidence": {"resamples": 100}}
    expected = in_memory(SCORE, ROWS, tmp_path / "one", ROLES, **fields)
    assert_same(by_parts(SCORE, folder, ROLES, 3000, **fields), expected)


def test_a_folder_of_one_task_that_does_not_fit_is_scored_by_parts(folder):
    small = Context(Settings.model_construct(max_cells=20_000))
    assert lacking(by_parts(SCORE, folder, ROLES, 3000, small, confidence={})) == OF_ORDER


@pytest.mark.parametrize(
    ("roles", "fields", "place"),
    [
        ({"groups": "shop"}, {"confidence": {"resamples": 100}}, ("groups",)),
        ({}, {"abstain": {}}, ("abstain",)),
        ({}, {"gates": [{"metric": "ks", "min": 0.1, "on_interval": True}]}, ("gates", 0)),
    ],
)
def test_what_does_not_merge_takes_all_rows_or_is_refused(folder, tmp_path, roles, fields, place):
    assert_same(*both(SCORE, folder, tmp_path, ROLES | roles, **fields))
    small = Context(Settings.model_construct(max_cells=5000))
    with pytest.raises(InvalidInputError, match="needs all rows in memory") as refusal:
        by_parts(SCORE, folder, ROLES | roles, 1000, small, **fields)
    assert refusal.value.loc == place
