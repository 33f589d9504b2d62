"""Runs Schemathesis over every operation of a server of its own. See docs/contributing.md."""

import argparse
import re
import secrets
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis.configuration import set_hypothesis_home_dir

from tests.fixtures.record_links import FOLDER
from tests.postgres import Postgres
from tests.receiver import Receiver
from tests.server import Server

# So that no case takes long.
LIMITS = {
    "pool_workers": 1,
    "max_folds": 40,
    "max_resamples": 2_000,
    "max_work": 200_000_000,
    "max_job_work": 200_000_000,
    "max_file_bytes": 2**24,
    "max_queued_jobs": 100_000,
    "max_webhooks": 100_000,
}


def read_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--examples", type=int, default=20, help="valid cases an operation")
    parser.add_argument("--tables", type=int, default=1, help="tables under each valid case")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern of operations, such as 'POST /cv'")
    parser.add_argument("--postgres", action="store_true", help="store in PostgreSQL, not SQLite")
    return parser.parse_args()


def show_counts(label, statuses):
    counts = "  ".join(f"{status}: {statuses[status]}" for status in sorted(statuses, key=str))
    print(f"{label:<40}{counts}", flush=True)


def fuzz(server, arguments):
    # Importing Schemathesis already writes to Hypothesis' folder, which by now is a temporary one.
    from tests.fuzz.document import load_operations
    from tests.fuzz.run import Run

    operations = [each for each in load_operations(server) if re.search(arguments.only, each.label)]
    if not operations:
        sys.exit(f"No method and path match {arguments.only!r}.")
    run = Run(server, arguments.examples, arguments.tables, arguments.seed)
    for operation in operations:
        run.exercise(operation)
        show_counts(operation.label, run.statuses[operation.label])
    faults = run.finish(operations)
    show_counts("Jobs, once finished", run.job_outcomes)
    for fault in faults:
        print(f"\nFAULT: {fault}")
    print(f"\n{run.sent:,} requests to {len(operations)} operations, {len(faults)} faults")
    return bool(faults)


def main():
    arguments = read_arguments()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="scorefold-fuzz-")))
        set_hypothesis_home_dir(folder / "hypothesis")
        settings = {"api_keys": secrets.token_hex(16), **LIMITS}
        settings["link_prefixes"] = f"default={FOLDER}/may"
        receiver = stack.enter_context(Receiver())
        settings["webhook_prefixes"] = f"default={receiver.url}"
        if arguments.postgres:
            settings["database_url"] = stack.enter_context(Postgres()).new_database()
        server = Server(folder, **settings)
        server.receiver_url = receiver.url
        stack.callback(server.stop)
        return fuzz(server, arguments)


if __name__ == "__main__":
    sys.exit(main())
