"""Datasets that a release stored survive an upgrade. Never regenerate the fixtures."""

import json
from contextlib import closing
from datetime import date

import numpy as np
import polars as pl
import pytest

from scorefold.context import Context
from scorefold.errors import NotFoundError
from scorefold.run import Work, run
from scorefold.settings import Settings
from scorefold.sources import source_of
from scorefold.tables.files.stored import open_table
from scorefold.workflows.datasets import catalogue
from scorefold.workflows.scoring.multilabel import score_label_sets
from scorefold_schemas.cv import CvRequest
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.multilabel import MultilabelRequest
from tests.server import ROOT
from tests.storage.released import WAYS, settings_for
from tests.storage.test_releases import assert_holds
from tests.tables.files.arrow_samples import as_parquet

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted({"0.1.0-datasets", *(folder.name for folder in FIXTURES.glob("*-datasets"))})


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture(params=RELEASES)
def stored(request, way, tmp_path):
    release = FIXTURES / request.param
    settings = settings_for(way, release / "data", tmp_path, request)
    recorded = json.loads((release / "recorded.json").read_text())
    with closing(Context(Settings(**settings))) as context:

        def stored(name):
            dataset = catalogue.get_dataset(recorded[name]["id"], context)
            assert_holds(dataset.model_dump(mode="json"), recorded[name])
            return context.datasets.open(dataset.id)

        yield stored


def test_a_text_file_keeps_its_values_and_how_they_were_written(stored):
    with stored("text") as file:
        source = open_table(file)
        values = {name: source.values(name).to_pylist() for name in source.names}
        assert values == {"version": [1.9, 1.1, None], "price": [3.5, 4, 5], "code": list("787")}
        assert source.cells("version").written.to_pylist() == ["1,9", "1,10", "NA"]
        assert (source.categorical, source.cells("code").decimal) == (("code",), ",")


def test_a_typed_file_keeps_its_index_and_precision(stored):
    with stored("typed") as file:
        source = open_table(file)
        assert source.index == ("id",)
        scores = source.values("score").to_numpy()
        np.testing.assert_array_equal(scores, np.float32([0.7, 0.9, 0.1]), strict=True)
        assert source.values("tags").to_pylist() == [["a", "b"], [], ["a"]]


def test_a_dataset_that_polars_wrote_has_its_index_and_its_dates_as_labels(context):
    days = [[date(2020, 1, 2)], [date(2021, 3, 4)]]
    table = pl.DataFrame({"true": days, "guess": days[:1] * 2, "__index_level_0__": [1, 0]})
    context.datasets.add("by-polars", "{}", table.write_parquet, context.commit)
    request = MultilabelRequest(dataset={"id": "by-polars", "y_true": "true", "y_pred": "guess"})
    assert run(Work(workflow=score_label_sets), request, source_of(request), context).labels == [
        "2020-01-02",
        "2021-03-04",
    ]
    with context.datasets.open("by-polars") as file:
        assert open_table(file).index == ("__index_level_0__",)
    context.datasets.delete("by-polars")


def test_a_dataset_that_is_deleted_in_use_is_read_to_the_end(context, tmp_path):
    table = {"x": [0.5, 1.5], "\0x": [7, 8], "y": ["a", "b"]}
    (tmp_path / "file").write_bytes(as_parquet(table))
    dataset = catalogue.create_dataset(tmp_path / "file", ReadOptions(), context)

    def delete_then_read(_request, columns, context):
        catalogue.delete_dataset(dataset.id, context)
        return [column.cells() for column in columns.features.columns]

    request = CvRequest(dataset={"id": dataset.id, "target": "y"})
    assert run(Work(workflow=delete_then_read), request, source_of(request), context) == [
        [0.5, 1.5],
        [7, 8],
    ]
    with pytest.raises(NotFoundError):
        run(Work(workflow=delete_then_read), request, source_of(request), context)
