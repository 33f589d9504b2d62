"""Folders of table formats are refused by name, and plain folders that resemble them are read."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from scorefold.errors import InvalidInputError
from scorefold.storage.places import Disk, Prefix
from scorefold.storage.s3 import reaching_s3
from scorefold.tables.files.folder import open_folder

ICEBERG = ["metadata/00001-3f2a.metadata.json", "data/day=1/a.parquet", "data/day=1/b.parquet"]
OLD, NEW = "part-00000-tid-11-ab.parquet", "part-00000-tid-22-cd.parquet"
# The files of a table, the folders that a user may name, and what the refusal says.
TABLES = [
    (["_delta_log/0.json", "day=1/a.parquet", "Xq/b.parquet"], ["day=1", "Xq"], "Delta"),
    ([".hoodie/hoodie.properties", "2026/05/a.parquet"], ["2026", "2026/05"], "Hudi"),
    (["eu/.hoodie_partition_metadata", "eu/a.parquet"], ["eu"], "Hudi"),
    (ICEBERG, ["data", "data/day=1"], "Iceberg"),
    (["metadata/v2.gz.metadata.json", "data/a.parquet"], ["data"], "Iceberg"),
    (
        ["d=1/base_0000001/0_0", "d=1/base_0000002_v0000007/0_0"],
        ["d=1", "d=1/base_0000001"],
        "Hive",
    ),
    (["delta_0000001_0000001_0000/0_0"], ["delta_0000001_0000001_0000"], "Hive ACID"),
    (["snapshot/snapshot-1", "bucket-0/a.parquet"], ["bucket-0"], "Paimon"),
    (["_spark_metadata/0", "day=1/hour=2/a.parquet"], ["day=1", "day=1/hour=2"], "Spark stream"),
    (["_temporary/0/a.parquet", "day=1/a.parquet"], ["day=1"], "not finished"),
    (["d=1/_started_11", f"d=1/{OLD}", "d=2/_committed_11"], ["d=1"], "Databricks"),
    (["_started_22", "_committed_11", f"d=1/{OLD}"], ["d=1"], "_started_22"),
]


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.slow)])
def listing(request, tmp_path):
    """Writes files below a table's folder, and lists one folder of it."""

    def on_disk(files, inner=""):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return Disk(str(tmp_path / inner)).files()

    if request.param == "disk":
        return on_disk
    url = request.getfixturevalue("seaweed").new_url()

    def in_s3(files, inner=""):
        with reaching_s3(url, "the test") as s3:
            for name, content in files.items():
                with s3.open_output_stream(f"{url.removeprefix('s3://')}/{name}") as file:
                    file.write(content.encode())
        return Prefix(f"{url}/{inner}".rstrip("/")).files()

    return in_s3


@pytest.mark.parametrize(("names", "inside", "said"), TABLES, ids=[each[2] for each in TABLES])
def test_a_table_is_refused_at_its_root_and_from_inside(listing, names, inside, said):
    for inner in ["", *inside]:
        with pytest.raises(InvalidInputError, match=said):
            listing(dict.fromkeys(names, "x"), inner)


def commit(added, removed=()):
    return json.dumps({"added": added, "removed": removed})


def test_a_committed_databricks_write_is_read(listing):
    files = {"_started_22": "", "_committed_22": commit([NEW], [OLD]), "_SUCCESS": "", NEW: "x"}
    assert [name for name, *_ in listing(files)] == [NEW]


@pytest.mark.parametrize("stale", [OLD, "part-00000-tid-22-retry.parquet"])
def test_a_part_that_databricks_discarded_is_refused(listing, stale):
    with pytest.raises(InvalidInputError, match=f"Databricks.*{stale}"):
        listing({"_committed_22": commit([NEW], [OLD]), NEW: "x", stale: "x"})


def test_a_plain_folder_that_resembles_a_table_is_read(listing):
    parts = ["data/base_2024/a", "data/base_20240101/a", "data/delta_1_2/a"]
    others = ["metadata/run.metadata.json", "_temporary/0", "other/_delta_log/0.json"]
    assert len(listing(dict.fromkeys(parts + others, "x"), "data")) == 3


def test_dasks_boolean_partitions_are_booleans(tmp_path):
    for flag in (False, True):
        (tmp_path / f"flag={flag}").mkdir()
        parquet.write_table(pa.table({"y": [1]}), tmp_path / f"flag={flag}" / "part.0.parquet")
    rows = open_folder(Disk(str(tmp_path))).whole.source(None)
    assert rows.values("flag").to_pylist() == [False, True]
