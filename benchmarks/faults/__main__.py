"""Runs the scenarios, prints the table of docs/methods/faults.md, and fails if a claim does."""

import os
import shutil
import signal
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from time import monotonic

from benchmarks.faults import cluster, disk, kills, latency, load, runs, slow_s3, storage
from benchmarks.faults.monitors.scenario import kill_in_appends_and_compactions
from benchmarks.faults.monitors.stores import InPostgres, InSqlite
from benchmarks.faults.trial import Row, Trial

SCENARIOS: dict[str, Callable[[Trial], Row]] = {
    "kills": kills.kill_at_random,
    "monitors": kill_in_appends_and_compactions,
    "runs": partial(runs.kill_while_saving_and_sending, InSqlite),
    "runs-postgres": partial(runs.kill_while_saving_and_sending, InPostgres),
    "replica": cluster.kill_a_replica,
    "dask": cluster.kill_a_dask_worker,
    "parts": cluster.kill_a_scoring_worker,
    "postgres": cluster.restart_postgres,
    "s3": storage.lose_s3,
    "slow-s3": slow_s3.link_through_delays,
    "migrate": storage.kill_a_migration,
    "disk": disk.fill_the_data_folder,
    "tmpdir": disk.fill_tmpdir,
    "load": load.mixed_clients,
    "health": latency.health_under_load,
}


def _options() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("scenario", nargs="*", help=f"of {', '.join(SCENARIOS)}; by default all")
    parser.add_argument("--seed", type=int, default=0, help="of the rows, victims and pauses")
    parser.add_argument("--kills", type=int, default=50, help="in `kills`, `monitors` and `runs`")
    parser.add_argument("--sqlite", action="store_true", help="run `monitors` on one SQLite folder")
    parser.add_argument("--clients", type=int, default=64, help="in `load`")
    parser.add_argument("--seconds", type=float, default=60, help="of `load`")
    parser.add_argument("--no-mount", action="store_true", help="limit file sizes; mount no tmpfs")
    options = parser.parse_args()
    if unknown := set(options.scenario) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    return options


def _passes(name: str, options: Namespace) -> bool:
    folder, started = Path(mkdtemp(prefix=f"scorefold-faults-{name}-")), monotonic()
    with ExitStack() as stack:
        trial = Trial(options, folder, stack)
        try:
            fault, outcome = SCENARIOS[name](trial)
        except Exception as error:
            traceback.print_exc()
            fault, outcome = "cut short", "none"
            trial.claim(False, f"it runs to its end ({type(error).__name__})")
    verdict = "".join(f" **FAILED: {claim}.**" for claim in trial.broken)
    print(f"| `{name}` | {fault} | {outcome}.{verdict} |", flush=True)
    print(f"{name}: {monotonic() - started:.0f} s", file=sys.stderr)
    if trial.broken:
        print(f"{name}: its logs are in {folder}", file=sys.stderr)
    else:
        shutil.rmtree(folder)
    return not trial.broken


def main() -> int:
    options = _options()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Unwinding stops the servers and unmounts the disks.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    print("| scenario | fault | measured |\n|---|---|---|", flush=True)
    passed = [_passes(name, options) for name in options.scenario or SCENARIOS]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
