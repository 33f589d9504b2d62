"""Linking a folder in a store that is far away, and then also throttles."""

from io import BytesIO
from statistics import median
from time import monotonic

import polars as pl

from benchmarks.faults import bodies
from benchmarks.faults.trial import Row, Trial, ask
from tests.mock_s3 import MockS3

_PARTS, _ROWS, _DELAY_SECONDS, _LINKS = 100, 100, 0.025, 5
_THROTTLED_SHARE = 0.05


def link_through_delays(trial: Trial) -> Row:
    s3, part = trial.stack.enter_context(MockS3(delay=_DELAY_SECONDS)), BytesIO()
    pl.DataFrame(bodies.predictions(trial.seed, _ROWS)).write_parquet(part)
    s3.objects = {f"lake/scores/{number}.parquet": part.getvalue() for number in range(_PARTS)}
    server = trial.serve(pool_workers=1, link_prefixes="default=s3://lake")

    def link() -> float:
        started = monotonic()
        dataset = ask(server, "/datasets/link", {"url": "s3://lake/scores"})
        trial.claim(dataset["rows"] == _PARTS * _ROWS, "every part is linked")
        return monotonic() - started

    def throttle(_method: str, path: str) -> tuple[int, str] | None:
        if trial.random.random() >= _THROTTLED_SHARE:
            return None
        throttled.append(path)
        return 503, "SlowDown"

    # The first starts the worker.
    link()
    s3.requests.clear()
    plain = median(link() for _ in range(_LINKS))
    requests = len(s3.requests) // _LINKS
    throttled: list[str] = []
    s3.fault = throttle
    slowed = median(link() for _ in range(3 * _LINKS))
    return (
        f"a mock of S3 takes {_DELAY_SECONDS * 1000:.0f} ms a request, and then also answers "
        f"{_THROTTLED_SHARE:.0%} with `SlowDown`",
        f"{_PARTS} parts linked by {requests} requests in a median of {plain:.2f} s; then "
        f"{3 * _LINKS} links succeeded through {len(throttled)} `SlowDown`s, in {slowed:.2f} s",
    )
