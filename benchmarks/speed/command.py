"""The command on a small file, as a whole process, which is mostly its imports."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.speed.race import Race

_ROWS = 200
_SCRIPT = """
import json, sys
import pandas as pd
from sklearn import metrics

rows = pd.read_csv(sys.argv[1])
true, p = rows["truth"], rows["p"]
print(json.dumps({
    "accuracy": metrics.accuracy_score(true, p >= 0.5),
    "f1": metrics.f1_score(true, p >= 0.5),
    "roc_auc": metrics.roc_auc_score(true, p),
}))
"""


def _output(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)


def _agree(ours: str, theirs: str) -> None:
    for name, value in json.loads(theirs).items():
        assert any(name in line and f"{value:.4f}" in line for line in ours.splitlines()), name


def races() -> Iterator[Race]:
    random = np.random.default_rng(0)
    true = (random.random(_ROWS) < 0.3).astype(int)
    rows = pd.DataFrame({"truth": true, "p": expit(random.normal(size=_ROWS) + 1.5 * true - 1)})
    with TemporaryDirectory() as folder:
        rows.to_csv(path := str(Path(folder, "rows.csv")), index=False)
        flags = "--y-true", "truth", "--y-score", "p"
        yield Race(
            f"`scorefold metrics` on {_ROWS} rows, the whole process",
            "a script with pandas and scikit-learn",
            2.5,
            partial(_output, "-m", "scorefold", "metrics", path, *flags),
            partial(_output, "-c", _SCRIPT, path),
            _agree,
        )
