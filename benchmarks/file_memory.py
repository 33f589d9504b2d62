"""The server's peak memory while it scores a large Parquet file. Linux only.

Run as `python -m benchmarks.file_memory [ROWS]`. It fails if a peak is over 1.5 GB.
"""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import polars as pl

MOST_BYTES = 1.5e9
LABELS: dict[str, list[int] | list[str]] = {"integer": [0, 1], "string": ["legitimate", "fraud"]}


def write_predictions(path: Path, rows: int, labels: list[int] | list[str]) -> None:
    random = np.random.default_rng(0)
    score = random.random(rows)
    classes = {"truth": random.random(rows) < score, "guess": score >= 0.5}
    columns = {name: pl.Series(labels).gather(c.astype(int)) for name, c in classes.items()}
    pl.DataFrame({**columns, "score": score}).write_parquet(path)


def peak_bytes(path: Path, rows: int, positive_label: int | str) -> int:
    """Of a fresh server, from its start to its answer."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "service", "serve", "--port", str(port)]
    environment = {**os.environ, "SCOREFOLD_DATA_DIR": str(path.parent / "data")}
    query = f"y_true=truth&y_pred=guess&y_score=score&positive_label={positive_label}"
    # The retries wait for the server to start.
    transport = httpx.HTTPTransport(retries=8)
    with (
        (path.parent / "server.log").open("wb") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
        httpx.Client(transport=transport, timeout=600, trust_env=False) as client,
        path.open("rb") as file,
    ):
        try:
            answer = client.post(f"http://127.0.0.1:{port}/metrics/file?{query}", content=file)
            if answer.raise_for_status().json()["n"] != rows:
                raise RuntimeError("Not every row was scored.")
            status = Path(f"/proc/{server.pid}/status").read_text()
        finally:
            server.terminate()
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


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
