"""Tables written as folders, and their answers beside those of the same rows in memory."""

from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.sources import Files, Parts
from scorefold.storage.places import Disk
from scorefold.tables.files.folder import open_folder
from scorefold.workflows.scoring.by_parts import folders
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.roles import Roles

CONTEXT = Context(Settings.model_construct())


def scored_rows(n, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(2, size=n)
    scores = 1 / (1 + np.exp(-random.normal(truth - 0.5)))
    return pa.table({"truth": truth, "score": scores, "shop": random.choice(["a", "b", "c"], n)})


def write_parts(table, folder, cuts, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for index, (start, stop) in enumerate(pairwise([0, *sorted(cuts), len(table)])):
        parquet.write_table(table[start:stop], folder / f"part-{index:03}.parquet", **options)
    return folder


def in_memory(operation, table, path, roles, **fields):
    parquet.write_table(table, path)
    file = Files(path, ReadOptions(), roles=Roles(**roles), labels_are_text=True)
    return operation(operation.request(**fields), CONTEXT, file).model_dump()


def by_parts(operation, folder, roles, rows_a_task=50, context=CONTEXT, **fields):
    request, opened = operation.request(**fields), open_folder(Disk(str(folder)))
    with patch.object(folders, "ROWS_A_TASK", rows_a_task):
        answer = operation(
            request, context, Parts(opened, roles=Roles(**roles), labels_are_text=True)
        )
    return answer.model_dump()


def assert_same(found, expected, place=()):
    if isinstance(expected, dict) and isinstance(found, dict):
        assert list(found) == list(expected), place
        for key in expected:
            assert_same(found[key], expected[key], (*place, key))
    elif isinstance(expected, list) and isinstance(found, list):
        assert len(found) == len(expected), (place, found, expected)
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, (*place, index))
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-9), place
    else:
        assert found == expected, place
