"""Folders whose Parquet files are not just a table's rows, as a log says which of them count."""

import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath

import orjson

_REWRITE = "Read it with the program that wrote it, and write its rows to a new Parquet folder."
_WAIT = "Wait for it, or write the folder again."
_VACUUM = "Wait for any write to end and run VACUUM, or write its rows to a new folder."
_DELETED = "whose files also hold rows that were replaced or deleted"
# The end of a path that gives each format away.
_MARKERS = {
    r"_delta_log": f"a Delta table, {_DELETED}",
    r"\.hoodie(_partition_metadata.*)?": f"a Hudi table, {_DELETED}",
    r"metadata/((v\d+|\d+-.+)\.metadata\.json(\.gz)?|v\d+\.gz\.metadata\.json|snap-.+\.avro)": (
        f"an Iceberg table, {_DELETED}"
    ),
    r"(base|(delete_)?delta_\d{7})_\d{7}(_\d{4})?(_v\d+)?": f"a Hive ACID table, {_DELETED}",
    r"snapshot/snapshot-\d+": f"a Paimon table, {_DELETED}",
    r"ducklake-[-0-9a-f]{36}(-delete)?\.parquet": f"a DuckLake table, {_DELETED}",
    r"_spark_metadata": "a Spark stream's output, whose files hold a retried batch's rows twice",
}
_LOGS = ("_delta_log", ".hoodie", "_spark_metadata")
_COMMIT = re.compile(r"(.*/|)_committed_(\d+)")
_START = re.compile(r"(.*/|)_started_(\d+)")
_COMMITS_AT_ONCE = 16

# The cause of a refusal, and its remedy.
Fault = tuple[str, str]


def paths_around(folder: str, names_in: Callable[[str], list[str]]) -> Iterator[str]:
    """The paths outside `folder` that would show it to be part of a table.

    `names_in` lists a folder. It raises `OSError` if there is none, or no right to look.
    """
    path = PurePosixPath(folder)
    yield path.name
    is_partition = True
    for child, parent in zip((path, *path.parents), path.parents, strict=False):
        if parent == PurePosixPath():
            return
        logs = list(_LOGS)
        logs += ["metadata"] * (child.name == "data")
        logs += ["snapshot"] * path.name.startswith("bucket-")
        for log in logs:
            with suppress(OSError):
                yield from [log, *(f"{log}/{name}" for name in names_in(str(parent / log)))]
        # A write that is under way marks the table, and not each of its partitions.
        if is_partition := is_partition and "=" in child.name:
            with suppress(OSError):
                yield from [parent.name, *names_in(str(parent))]


def table_fault(paths: Collection[str], verb: str) -> Fault | None:
    """Why a folder with these paths cannot be read as plain Parquet. `verb` begins the cause."""
    listing = "\n".join(paths)
    for marker, what in _MARKERS.items():
        if re.search(rf"(?m)(^|/)({marker})(/|$)", listing):
            return f"{verb} {what}.", _REWRITE
    if re.search(r"(?m)(^|/)_temporary(/|$)", listing):
        return f"{verb} a table with `_temporary`, so its writer has not finished.", _WAIT
    started, committed = (
        {found.groups() for found in map(marker.fullmatch, paths) if found}
        for marker in (_START, _COMMIT)
    )
    if unfinished := started - committed:
        mark = "{}_started_{}".format(*min(unfinished))
        return f"{verb} a Databricks table whose write `{mark}` was never committed.", _VACUUM
    return None


def stale_part(paths: Collection[str], read: Callable[[str], bytes]) -> Fault | None:
    """The fault of a Databricks table that holds a discarded file.

    Those of an overwritten table, or of a failed task, stay until a VACUUM.
    """
    commits = [found for found in map(_COMMIT.fullmatch, paths) if found]
    written: dict[tuple[str, str], set[str]] = {}
    for path in paths:
        if part := re.fullmatch(r"(.*/|)(part-\d+-tid-(\d+)-[^/]*)", path):
            written.setdefault((part[1], part[3]), set()).add(part[2])
    present = set(paths)
    with ThreadPoolExecutor(_COMMITS_AT_ONCE) as pool:
        contents = list(pool.map(read, (commit[0] for commit in commits)))
    for commit, content in zip(commits, contents, strict=True):
        # A marker that is no such JSON lists nothing.
        with suppress(ValueError, LookupError, TypeError):
            listed, own = orjson.loads(content), written.get((commit[1], commit[2]), set())
            stale = {*listed["removed"], *own.difference(listed["added"])}
            if found := present.intersection(commit[1] + name for name in stale):
                cause = f"Is a Databricks table that still holds the discarded part `{min(found)}`."
                return cause, _VACUUM
    return None
