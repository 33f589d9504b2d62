"""Linked datasets: who may link what, and what becomes of a folder that changes."""

import shutil
from contextlib import closing
from io import BytesIO
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from scorefold.callers import Caller
from scorefold.context import Context
from scorefold.errors import ConflictError, InvalidInputError, ScorefoldError, TooSlowError
from scorefold.limits import Limits
from scorefold.operations import PREDICT, PREDICT_DATASET, SCORE, TRAIN
from scorefold.settings import Settings
from scorefold.tables.files import folder_rows
from scorefold.workflows.datasets.catalogue import delete_dataset
from scorefold.workflows.datasets.content import download
from scorefold.workflows.datasets.links import link_dataset
from scorefold_schemas.files import Dataset, LinkRequest
from tests.fixtures import record_links
from tests.parts.folders import assert_same, scored_rows, write_parts

ROWS = scored_rows(120)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    with closing(Context(Settings(data_dir=tmp_path_factory.mktemp("data")))) as opened:
        yield opened


@pytest.fixture
def context(stores, tmp_path):
    write_parts(ROWS, tmp_path / "lake" / "may", [50])
    prefixes = f"default={tmp_path}/lake, default=s3://lake/ours/,red={tmp_path}/lake-red"
    return stores.but(settings=Settings(data_dir=stores.settings.data_dir, link_prefixes=prefixes))


def link(url, context):
    return link_dataset(LinkRequest(url=str(url)), context)


def score(dataset, context):
    request = SCORE.request(dataset={"id": dataset.id, "y_true": "truth", "y_score": "score"})
    return SCORE(request, context).model_dump()


def rows_of(dataset, context):
    return parquet.read_table(BytesIO(b"".join(download(dataset.id, "parquet", context))))


def code_of(url, context):
    with pytest.raises(ScorefoldError) as refusal:
        link(url, context)
    return refusal.value.code


def test_a_linked_folder_is_read_where_it_is_and_outlives_its_dataset(context, tmp_path):
    gaps = ROWS[:7].set_column(2, "shop", pa.nulls(7, pa.string()))
    parquet.write_table(gaps, tmp_path / "lake/may/z.parquet")
    dataset = link(f"file://{tmp_path}/lake/may/", context)
    assert (dataset.rows, dataset.parts, dataset.url) == (127, 3, f"{tmp_path}/lake/may")
    described = [(each.name, each.type, each.missing) for each in dataset.columns]
    assert described == [("truth", "integer", 0), ("score", "number", 0), ("shop", "text", 7)]
    assert rows_of(dataset, context).to_pylist() == ROWS.to_pylist() + gaps.to_pylist()
    assert_same(score(dataset, context.but(by_parts=True)), score(dataset, context))
    delete_dataset(dataset.id, context)
    assert len(list(tmp_path.glob("lake/may/*"))) == 3


def test_only_folders_under_the_projects_prefixes_are_linked(context, stores, tmp_path):
    lake, other = tmp_path / "lake", write_parts(ROWS, tmp_path / "lake-red", [])
    (lake / "door").symlink_to(other)
    for url in (
        other,
        lake / "door",
        tmp_path,
        tmp_path / "absent",
        "s3://lake/ours2",
        "s3://lake",
    ):
        assert code_of(url, context) == "link_not_allowed", url
    for url in (
        f"{lake}/../lake-red",
        f"file://{lake}/%2e%2e/lake-red",
        "s3://lake/ours/../x",
        "may",
        f"{lake}/\0",
    ):
        assert code_of(url, context) == "invalid_field", url
    red = context.but(caller=Caller("ci", "red"))
    assert link(other, red).rows == 120
    assert code_of(lake / "may", red) == code_of(lake / "may", stores) == "link_not_allowed"


def test_no_link_within_a_folder_leads_out_of_it_then_or_later(context, stores, tmp_path):
    folder, dataset = tmp_path / "lake/may", link(tmp_path / "lake/may", context)
    with pytest.raises(ScorefoldError, match="may not link"):
        score(dataset, stores)
    (folder / "part-000.parquet").rename(tmp_path / "outside.parquet")
    (folder / "part-000.parquet").symlink_to(tmp_path / "outside.parquet")
    assert code_of(folder, context) == "unusable_path"
    with pytest.raises(InvalidInputError, match="leads out of it"):
        score(dataset, context)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda part: part.unlink(), '"part-001.parquet" was removed'),
        (lambda part: shutil.copy(part, part.with_name("new")), '"new" was added'),
        (lambda part: parquet.write_table(ROWS[:70], part), '"part-001.parquet" has changed'),
    ],
)
def test_a_change_to_the_folder_is_an_error(context, tmp_path, change, said):
    dataset = link(tmp_path / "lake/may", context)
    change(tmp_path / "lake/may/part-001.parquet")
    for by_parts in (False, True):
        with pytest.raises(ConflictError, match=said):
            score(dataset, context.but(by_parts=by_parts))


def test_a_route_that_is_too_small_leaves_it_to_the_job(context, tmp_path):
    dataset = link(tmp_path / "lake/may", context)
    small = context.but(limits=Limits(context.settings.model_copy(update={"max_cells": 400})))
    with pytest.raises(TooSlowError, match="A job scores"):
        score(dataset, small)
    tiny = context.but(limits=Limits(context.settings.model_copy(update={"max_cells": 100})))
    with pytest.raises(InvalidInputError, match="/jobs/predict"):
        PREDICT(PREDICT.request(model="any", dataset={"id": dataset.id}), tiny)
    assert score(dataset, small.but(by_parts=True))["n"] == 120


def test_a_folder_is_predicted_as_its_rows_are_at_once(context, tmp_path):
    # Only the last id is too long for an integer.
    ids = np.append(np.arange(119, dtype=np.uint64), np.uint64(2**64 - 1))
    dataset = link(
        write_parts(ROWS.append_column("id", pa.array(ids)), tmp_path / "lake/ids", [50]), context
    )
    trained = {"id": dataset.id, "target": "truth", "ignore": ["id"]}
    asked = {
        "model": TRAIN(TRAIN.request(dataset=trained), context).id,
        "dataset": {"id": dataset.id},
    }
    with patch.object(folder_rows, "_BATCH_ROWS", 40):
        made = PREDICT_DATASET(PREDICT_DATASET.request(**asked, keep=["id"]), context)
    found, expected = rows_of(made, context).to_pydict(), PREDICT(PREDICT.request(**asked), context)
    assert found["id"] == list(map(str, ids))
    assert_same([found["y_pred"], found["y_score"]], [expected.predictions, expected.y_score])


def test_a_recorded_link_still_opens(context, tmp_path):
    record_links.date_parts(
        parts := shutil.copytree(record_links.FOLDER / "may", tmp_path / "lake/old")
    )
    description = (record_links.FOLDER / "description.json").read_text()
    dataset = Dataset.model_validate_json(description)
    with (record_links.FOLDER / "file").open("rb") as file:
        moved = description.replace(record_links.URL, str(parts))
        context.datasets.add_file(dataset.id, moved, file, context.commit)
    assert rows_of(dataset, context).to_pylist() == parquet.read_table(parts).to_pylist()
