import resource
from contextlib import contextmanager
from functools import partial

import numpy as np
import polars as pl
import pytest

from scorefold.errors import UnavailableError
from scorefold.storage.idempotency import Attempt, write_once
from tests.storage.stores import at_once, refuse_inserts

# 1.6 MB that do not compress.
ROWS = pl.DataFrame({"a": np.random.default_rng(0).random(200_000)})


@contextmanager
def files_limited_to(size):
    """A write past `size` fails, as on a full disk. Python ignores the signal that comes too."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_file_that_cannot_be_written_is_the_stores_fault(context, tmp_path):
    store = context.datasets
    with pytest.raises(UnavailableError, match="SCOREFOLD_DATA_DIR"), files_limited_to(2**20):
        store.add("a", "{}", ROWS.write_parquet, context.commit)
    assert store.page(None, 10) == ([], None)
    assert list((tmp_path / "datasets").iterdir()) == []


def test_a_file_that_cannot_be_listed_is_removed(context, tmp_path):
    refuse_inserts(context.database, "datasets")
    with pytest.raises(UnavailableError, match="disk_full"):
        context.datasets.add("a", "{}", ROWS.head().write_parquet, context.commit)
    assert list((tmp_path / "datasets").iterdir()) == []


def test_repeats_of_a_key_leave_one_file(context, tmp_path):
    store, commit = context.datasets, partial(write_once, context.project, Attempt("key", "body"))
    write = ROWS.head().write_parquet
    [winner] = set(at_once(4, lambda n: store.add(str(n), str(n), write, commit)))
    [file] = (tmp_path / "datasets").iterdir()
    assert (store.get(winner), file.name) == (winner, f"{winner}.parquet")
    assert pl.read_parquet(file).equals(ROWS.head())
