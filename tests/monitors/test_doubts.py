"""What `/metrics` would refuse as a doubt costs a monitor neither a batch nor a window."""

import numpy as np

from tests.monitors.driver import ago, codes


def test_a_doubted_batch_is_kept_and_its_window_scored(lone):
    y = [0, 1] * 15
    mirrored = np.where(y, 0.1, 0.7) + np.linspace(0, 0.1, 30)
    lone.put()
    rows = {"y_true": y, "y_pred": y, "y_score": mirrored.tolist()}
    assert lone.predictions(ids=list(range(30)), times=[ago(1)] * 30, **rows)["n"] == 30
    [window] = (each for each in lone.windows() if "scores_look_inverted" in codes(each))
    assert window["scores"]["roc_auc"] == 0
