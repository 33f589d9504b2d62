import numpy as np
import pandas as pd
import pytest

import scorefold


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_a_folder_counts_steps_between_the_levels_of_an_ordered_category(tmp_path, confidence):
    true, predicted = np.random.default_rng(0).integers(3, size=(2, 200))
    # The first part lacks the highest level.
    true[:100], predicted[:100] = true[:100] % 2, predicted[:100] % 2
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, [10, 20, 50], ordered=True)
            for name, codes in (("y", true), ("guess", predicted))
        }
    )
    frame[:100].to_parquet(tmp_path / "a.parquet")
    frame[100:].to_parquet(tmp_path / "b.parquet")
    result = scorefold.metrics("y", "guess", data=tmp_path, ordinal=True, confidence=confidence)
    assert result.scores["mean_step_error"] == pytest.approx(np.abs(true - predicted).mean())
