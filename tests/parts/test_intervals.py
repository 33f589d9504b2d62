"""Intervals of a folder: the same where they have a formula, and as wide where resampled."""

import numpy as np
import pyarrow as pa
import pytest

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE, SCORE_REGRESSION
from scorefold.settings import Settings
from tests.parts.folders import assert_same, by_parts, in_memory, scored_rows, write_parts

RANDOM = np.random.default_rng(1)
ROWS = scored_rows(3000).append_column("w", pa.array(RANDOM.exponential(size=3000)))
ROWS = ROWS.append_column("user", pa.array(RANDOM.integers(1500, size=3000).astype(str)))
ROWS = ROWS.append_column("band", pa.array((ROWS["score"].to_numpy() * 5).astype(int).clip(1, 3)))
ROLES = {"y_true": "truth", "y_score": "score"}
RESAMPLED = ["average_precision", "ks", "log_loss", "brier_score", "ece", "observed_over_expected"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_parts(ROWS, tmp_path_factory.mktemp("parts"), [700, 1900])


def both(operation, folder, tmp_path, roles, **fields):
    expected = in_memory(operation, ROWS, tmp_path / "one", roles, **fields)
    return by_parts(operation, folder, roles, 1000, **fields), expected


def assert_as_wide(found, expected, names):
    for name in names:
        margin = 0.25 * (expected[name]["high"] - expected[name]["low"])
        for end in ("low", "high"):
            assert found[name][end] == pytest.approx(expected[name][end], abs=margin), name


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
        assert_as_wide(own["intervals"], other["intervals"], RESAMPLED)
        for name in other["intervals"].keys() - {*RESAMPLED}:
            assert_same(own["intervals"][name], other["intervals"][name], (name,))


@pytest.mark.parametrize("more", [{"sample_weight": "w"}, {"groups": "user"}])
def test_rows_are_resampled_in_bundles_that_no_split_changes(folder, tmp_path, more):
    roles = ROLES | more | {"slices": ["band"]}
    gates = [{"metric": "ks", "min": 0.1, "label": 0, "on_interval": True}]
    found, expected = both(SCORE, folder, tmp_path, roles, confidence={}, gates=gates)
    for own, other in zip([found, *found["slices"]], [expected, *expected["slices"]], strict=True):
        assert_as_wide(own["intervals"], other["intervals"], ["roc_auc", "accuracy", *RESAMPLED])
    assert_as_wide(*({"ks": each["gates"][0]["interval"]} for each in (found, expected)), ["ks"])
    assert_same(by_parts(SCORE, folder, roles, 450, confidence={}, gates=gates), found)


def test_a_group_that_spans_parts_is_one_unit(folder, tmp_path):
    found, expected = both(SCORE, folder, tmp_path, ROLES | {"groups": "shop"}, confidence={})
    assert "worth only 3 independent groups" in str(found["warnings"])
    assert found["warnings"] == expected["warnings"]


@pytest.mark.parametrize("more", [{}, {"sample_weight": "score"}])
def test_estimates_have_their_intervals(folder, tmp_path, more):
    roles = {"y_true": "w", "y_pred": "score"} | more
    found, expected = both(SCORE_REGRESSION, folder, tmp_path, roles, confidence={})
    names = ["r2", "mae", "rmse", "mean_error", "median_absolute_error"]
    assert_as_wide(found["intervals"], expected["intervals"], names)


def test_a_folder_of_one_task_has_every_interval(folder, tmp_path):
    fields = {"confidence": {"resamples": 100}}
    expected = in_memory(SCORE, ROWS, tmp_path / "one", ROLES, **fields)
    assert_same(by_parts(SCORE, folder, ROLES, 3000, **fields), expected)


def test_a_folder_of_one_task_that_does_not_fit_is_scored_by_parts(tmp_path):
    folder = write_parts(scored_rows(20_000), tmp_path, [9000])
    small = Context(Settings.model_construct(max_cells=60_000))
    found = by_parts(SCORE, folder, ROLES, 20_000, small, confidence={})
    assert all(each["low"] < each["high"] for each in found["intervals"].values())


def test_numbers_as_text_take_all_rows_or_are_refused(tmp_path):
    rows = ROWS.set_column(1, "score", ROWS["score"].cast(pa.string()))
    folder = write_parts(rows, tmp_path / "parts", [700])
    assert_same(
        by_parts(SCORE, folder, ROLES, 1000), in_memory(SCORE, rows, tmp_path / "one", ROLES)
    )
    small = Context(Settings.model_construct(max_cells=5000))
    with pytest.raises(InvalidInputError, match="needs all rows in memory") as refusal:
        by_parts(SCORE, folder, ROLES, 1000, small)
    assert refusal.value.loc == ("y_score",)
