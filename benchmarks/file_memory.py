"""The peak memory of the server and its workers while they score a large Parquet file. Linux only.

Run as `python -m benchmarks.file_memory [ROWS]`. It fails if a peak is over 1.5 GB.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.speed import servers

MOST_BYTES = 1.5e9
LABELS: dict[str, list[int] | list[str]] = {"integer": [0, 1], "string": ["legitimate", "fraud"]}


def write_predictions(path: Path, rows: int, labels: list[int] | list[str]) -> None:
    random = np.random.default_rng(0)
    score = random.random(rows)
    classes = {"truth": random.random(rows) < score, "guess": score >= 0.5}
    columns = {name: pl.Series(labels).gather(c.astype(int)) for name, c in classes.items()}
    pl.DataFrame({**columns, "score": score}).write_parquet(path)


def peak_bytes(path: Path, rows: int, positive_label: int | str) -> int:
    """Of a fresh server and its workers, from their start to the answer."""
    query = f"y_true=truth&y_pred=guess&y_score=score&positive_label={positive_label}"
    upload = servers.request(
        f"/metrics/file?{query}", path.read_bytes(), "application/octet-stream"
    )
    with servers.scorefold() as server:
        # Listed first: a worker that grows too large is replaced, and must not go uncounted.
        processes = server.processes()
        if server.send(upload)["n"] != rows:
            raise RuntimeError("Not every row was scored.")
        return servers.peak_bytes(processes)


def main(rows: int = 10_000_000) -> int:
    peaks = []
    for kind, labels in LABELS.items():
        with TemporaryDirectory() as folder:
            path = Path(folder, "predictions.parquet")
            write_predictions(path, rows, labels)
            peaks.append(peak_bytes(path, rows, labels[1]))
        print(f"{rows:,} rows, {kind} labels: peak {peaks[-1] / 1e9:.2f} GB")
    return int(max(peaks) > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
