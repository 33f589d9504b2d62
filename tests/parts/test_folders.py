"""Folders as writers leave them, and their faults."""

import pickle
from contextlib import contextmanager
from io import BytesIO
from tempfile import gettempdir

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from sklearn.metrics import roc_auc_score

import scorefold
from scorefold.errors import InvalidInputError, UnavailableError
from scorefold.mapper import Threads
from scorefold.operations import SCORE
from scorefold.storage.places import Disk
from scorefold.tables.files.folder import open_folder
from tests.parts.folders import CONTEXT, assert_same, by_parts, in_memory, scored_rows, write_parts
from tests.storage.test_datasets import files_limited_to

ROWS = scored_rows(300)
ROLES = {"y_true": "truth", "y_score": "score"}


def with_value(table, name, row, value):
    values = table[name].to_pylist()
    values[row] = value
    return table.set_column(table.column_names.index(name), name, pa.array(values))


def refusal(folder, roles=ROLES, **fields):
    with pytest.raises(InvalidInputError) as raised:
        by_parts(SCORE, folder, roles, **fields)
    return str(raised.value)


@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_hive_partitions_are_columns(tmp_path, writer):
    shops = np.array(["a/b", "50% é", None])[np.arange(300) % 3].tolist()
    table, folder = ROWS.set_column(2, "shop", pa.array(shops)), tmp_path / "hive"
    if writer == "polars":
        pl.from_arrow(table).write_parquet(folder, partition_by=["shop", "truth"])
    else:
        parquet.write_to_dataset(table, folder, partition_cols=["shop", "truth"])
    (folder / "_SUCCESS").touch()
    (folder / ".part.crc").write_text("x")
    parquet.write_table(table.select(["score"])[:0], folder / "part-00000.parquet")
    roles = ROLES | {"slices": ["shop"]}
    assert_same(by_parts(SCORE, folder, roles), in_memory(SCORE, table, tmp_path / "one", roles))


def test_writers_may_lay_out_the_same_columns_differently(tmp_path):
    folder = write_parts(ROWS[:100], tmp_path / "parts", [])
    encoded = ROWS[100:200].set_column(2, "shop", ROWS["shop"][100:200].dictionary_encode())
    parquet.write_table(encoded.select([2, 1, 0]), folder / "part-001.parquet")
    parquet.write_table(ROWS[200:].set_column(2, "shop", pa.nulls(100)), folder / "part-2")
    table = ROWS.set_column(2, "shop", pa.array(ROWS["shop"][:200].to_pylist() + [None] * 100))
    roles = ROLES | {"slices": ["shop"]}
    assert_same(by_parts(SCORE, folder, roles), in_memory(SCORE, table, tmp_path / "one", roles))


@pytest.mark.parametrize(
    ("name", "value", "roles", "said"),
    [
        ("truth", None, ROLES, "is empty."),
        ("score", float("inf"), ROLES, "is inf."),
        ("score", -1.0, ROLES | {"sample_weight": "score"}, "is -1."),
    ],
)
def test_a_faulty_value_is_named_by_its_part_and_row(tmp_path, name, value, roles, said):
    folder = write_parts(with_value(ROWS, name, 234, value), tmp_path, [100, 200])
    assert f'Part "part-002.parquet", row 35, column "{name}": {said}' in refusal(folder, roles)


def test_a_label_that_is_not_declared_is_named_by_its_part_and_row(tmp_path):
    folder = write_parts(with_value(ROWS, "truth", 100, 2), tmp_path, [100, 200])
    assert 'Part "part-001.parquet", row 1, column' in refusal(folder, labels=["0", "1"])


@pytest.mark.parametrize(
    ("odd", "said"),
    [
        (ROWS.drop_columns("shop"), 'lacks the column "shop"'),
        (ROWS.append_column("more", ROWS["shop"]), 'has the column "more"'),
        (ROWS.set_column(1, "score", ROWS["score"].cast("float32")), 'has "score" as float'),
    ],
)
def test_a_part_with_another_schema_is_named(tmp_path, odd, said):
    parquet.write_table(odd, write_parts(ROWS, tmp_path, [100]) / "z.parquet")
    assert f'The part "z.parquet" {said}, unlike "part-000.parquet"' in refusal(tmp_path)


@pytest.mark.parametrize(
    "spoil", [lambda b: b[:-9], lambda b: b[:4] + bytes(400) + b[404:], lambda b: b""]
)
def test_a_damaged_part_is_named(tmp_path, spoil):
    part = write_parts(ROWS, tmp_path, [100, 200]) / "part-001.parquet"
    part.write_bytes(spoil(part.read_bytes()))
    assert 'The part "part-001.parquet" is damaged' in refusal(tmp_path)


@pytest.mark.parametrize("target", ["may", "may/part-000.parquet"])
def test_no_link_makes_rows_count_twice(tmp_path, target):
    write_parts(ROWS, tmp_path / "may", [])
    (tmp_path / "latest").symlink_to(tmp_path / target)
    assert '"may/part-000.parquet" are one file' in refusal(tmp_path)


def test_pandas_may_keep_its_index_in_only_some_parts(tmp_path):
    frame = ROWS.to_pandas()
    frame[:100].to_parquet(tmp_path / "0.parquet")
    frame[frame.score > 0.5].to_parquet(tmp_path / "1.parquet")
    kept = pa.concat_tables([ROWS[:100], ROWS.filter(frame.score.to_numpy() > 0.5)])
    found = by_parts(SCORE, tmp_path, ROLES)["scores"]["roc_auc"]
    assert found == pytest.approx(roc_auc_score(kept["truth"], kept["score"]))


@pytest.mark.parametrize(
    ("written", "labels"), [(("0.0", "1.0"), [0, 1]), (("1.1", "1.10"), ["1.1", "1.10"])]
)
def test_partitions_of_sparks_labels_are_numbers(tmp_path, written, labels):
    for label, text in enumerate(written):
        own = ROWS.filter(ROWS["truth"].to_numpy() == label).drop_columns("truth")
        write_parts(own, tmp_path / f"truth={text}", [])
    found = scorefold.metrics(data=tmp_path, positive_label=labels[1], **ROLES).model_dump()
    assert found["labels"] == labels
    assert found["scores"]["roc_auc"] == pytest.approx(roc_auc_score(ROWS["truth"], ROWS["score"]))


def test_a_few_rows_of_a_huge_row_group_are_read_without_the_rest(tmp_path):
    table = pa.table({"score": np.random.default_rng(0).random(1_500_000)})
    write_parts(table, tmp_path, [], row_group_size=len(table), use_dictionary=False)
    read = []

    class Counting(BytesIO):
        def read(self, size=-1):
            read.append(size)
            return super().read(size)

    class Watched(Disk):
        @contextmanager
        def opened(self, name):
            with super().opened(name) as (file, listed):
                yield Counting(file.read()), listed

    first = open_folder(Watched(str(tmp_path))).stretches(100_000)[0]
    assert first.read(["score"]) == table[:100_000] and 0 < sum(read) < table.nbytes / 2


def test_a_full_scratch_disk_names_its_folder(tmp_path):
    write_parts(ROWS, tmp_path, [100])
    with files_limited_to(2000), pytest.raises(UnavailableError, match=gettempdir()):
        by_parts(SCORE, tmp_path, ROLES)


@pytest.mark.parametrize(("kind", "most"), [("distinct", 1300), ("ascending", 1300), ("equal", 0)])
def test_no_range_holds_many_more_rows_than_a_task_reads(tmp_path, kind, most):
    table, held = scored_rows(10_000), []
    if kind == "equal":
        table = table.set_column(1, "score", pa.array(np.full(10_000, 0.5)))

    class Watched(Threads):
        def _reduce_partition(self, partition, task):
            def watch(pieces):
                held.append(sum(len(pickle.loads(piece)[1].scores) for piece in pieces))
                return task(pieces)

            return super()._reduce_partition(partition, watch)

    write_parts(table.sort_by("score") if kind == "ascending" else table, tmp_path, [])
    answer = by_parts(SCORE, tmp_path, ROLES, 1000, CONTEXT.but(mapper=Watched))
    assert len(held) == 10 and max(held) <= most
    assert answer["scores"]["roc_auc"] == pytest.approx(
        roc_auc_score(table["truth"], table["score"])
    )


@pytest.mark.parametrize(
    ("guess", "roles", "code"),
    [
        (1 - ROWS["score"].to_numpy().round(), ROLES, "scores_look_inverted"),
        (np.arange(300) % 2, ROLES, "scores_contradict_predictions"),
        (np.arange(300) % 3, {"y_true": "truth"}, "stray_predictions"),
    ],
)
def test_doubts_that_rest_on_many_rows_are_raised_alike(tmp_path, guess, roles, code):
    table, roles = ROWS.append_column("guess", pa.array(guess)), roles | {"y_pred": "guess"}
    found = by_parts(SCORE, write_parts(table, tmp_path / "parts", [70]), roles, as_is=[code])
    assert code in [each["code"] for each in found["warnings"]]
    assert_same(found, in_memory(SCORE, table, tmp_path / "one", roles, as_is=[code]))


def test_a_report_gets_its_additions(tmp_path):
    found = by_parts(SCORE.in_detail, write_parts(ROWS, tmp_path / "parts", [70]), ROLES)
    expected = in_memory(SCORE.in_detail, ROWS, tmp_path / "one", ROLES)
    for field in ("curves", "risk_coverage", "worst_rows", "top_confusions", "per_class"):
        assert_same(found[field], expected[field])


def test_python_takes_a_folder_or_a_file(tmp_path, capsys):
    roles = {"y_true": "truth", "y_score": "score", "slices": "shop", "positive_label": 1}
    expected = scorefold.metrics(data=ROWS, **roles).model_dump()
    write_parts(ROWS, tmp_path / "parts", [100])
    parquet.write_table(ROWS, tmp_path / "one.parquet")
    for path in (str(tmp_path / "parts"), tmp_path / "one.parquet"):
        assert_same(scorefold.metrics(data=path, progress=True, **roles).model_dump(), expected)
    assert "Scoring [" in capsys.readouterr().err
    with pytest.raises(ValueError, match="y_true: must name columns"):
        scorefold.metrics([0, 1], y_score="score", data=tmp_path / "parts")
    with pytest.raises(ValueError, match="nowhere: Cannot be read"):
        scorefold.metrics(data=tmp_path / "nowhere", **roles)
