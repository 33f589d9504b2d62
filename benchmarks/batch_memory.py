"""The peak memory of the job's process while it predicts a dataset. Linux only.

Run as `python -m benchmarks.batch_memory [ROWS...]`.
"""

import sys
from io import BytesIO
from time import sleep

import numpy as np
import orjson
import polars as pl

from benchmarks.speed import servers

FEATURES = 10


def upload(server: servers.Server, rows: int) -> str:
    random, file = np.random.default_rng(0), BytesIO()
    y = random.random(rows) < 0.2
    features = {f"x{i}": (random.normal(size=rows) + y).round(3) for i in range(FEATURES)}
    pl.DataFrame({**features, "y": y, "id": np.arange(rows)}).write_parquet(file)
    message = servers.request("/datasets", file.getvalue(), "application/octet-stream")
    return str(server.send(message)["id"])


def peak_bytes(rows: int) -> int:
    with servers.scorefold() as server:
        training = {"dataset": {"id": upload(server, 1000), "target": "y", "ignore": ["id"]}}
        model = server.send(servers.request("/models", orjson.dumps(training)))
        body = {"model": model["id"], "dataset": {"id": upload(server, rows)}, "keep": ["id"]}
        others = set(server.processes())
        job = server.send(servers.request("/jobs/predict", orjson.dumps(body)))
        while not server.send(servers.request(f"/jobs/{job['id']}"))["finished_at"]:
            sleep(0.2)
        if server.send(servers.request(f"/jobs/{job['id']}/result"))["rows"] != rows:
            raise RuntimeError("Not every row was predicted.")
        # The job's process starts with the first job. A pool worker may have been replaced too.
        return max(servers.peak_bytes([each]) for each in set(server.processes()) - others)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100_000, 1_000_000, 5_000_000)):
        print(f"{count:,} rows: peak {peak_bytes(count) / 1e6:.0f} MB")
