"""A folder in S3, linked through a real server whose jobs run on Dask."""

from contextlib import ExitStack
from functools import partial

import pytest
from pyarrow import parquet

import scorefold
from scorefold.errors import InvalidInputError
from scorefold.jobs.cluster_parts import Cluster
from scorefold.operations import SCORE
from scorefold.storage.places import Prefix
from scorefold.storage.s3 import reaching_s3
from tests.contract.calls import post
from tests.dask_cluster import DaskCluster
from tests.jobs.calls import reaches, result, submit
from tests.parts.folders import CONTEXT, assert_same, by_parts, in_memory, scored_rows, write_parts
from tests.server import Server

pytestmark = pytest.mark.slow

ROWS = scored_rows(600)
ROLES = {"y_true": "truth", "y_score": "score", "slices": ["shop"]}


@pytest.fixture(scope="module")
def cluster(seaweed):
    """After `seaweed`, whose address its workers inherit."""
    with ExitStack() as stack:
        stack.callback((running := DaskCluster()).stop)
        yield running


def test_dask_moves_the_pieces_of_many_ranges(cluster, tmp_path):
    context = CONTEXT.but(mapper=partial(Cluster, cluster.address))
    found = by_parts(
        SCORE, write_parts(ROWS, tmp_path / "parts", [90]), ROLES, 100, context, curves=True
    )
    assert_same(found, in_memory(SCORE, ROWS, tmp_path / "one", ROLES, curves=True))


def test_jobs_work_on_a_folder_in_s3(seaweed, cluster, tmp_path, request):
    url = seaweed.new_url()

    def put(name, rows):
        with reaching_s3(url, "the test") as s3:
            parquet.write_table(rows, f"{url.removeprefix('s3://')}/may/{name}", filesystem=s3)

    put("day=1/0.parquet", ROWS[:250])
    put("day=2/0.parquet", ROWS[250:])
    settings = {"link_prefixes": f"default={url}", "dask_scheduler": cluster.address}
    server = Server(tmp_path, max_cells=2900, pool_workers=1, **settings)
    request.addfinalizer(server.stop)
    with scorefold.Client(server.url, trust_env=False) as client:
        dataset = client.datasets.link(f"{url}/may")
        body = {"dataset": {"id": dataset.id, **ROLES}}
        assert "POST /jobs/metrics" in post(server.client, "/metrics", body, 422)["detail"]
        # Each call is too large for its route, and so becomes a job.
        for call, roles in (
            ("metrics", ROLES),
            ("regression", {"y_true": "score", "y_pred": "truth"}),
        ):
            found = getattr(client, call)(data=dataset, **roles)
            assert_same(
                found.model_dump(), getattr(scorefold, call)(data=ROWS, **roles).model_dump()
            )
    trained = {"X": [[0.1], [0.2], [0.8], [0.9]], "y": [0, 0, 1, 1], "feature_names": ["score"]}
    model = post(server.client, "/models", trained | {"validate": False}, 201)
    asked = {"model": model["id"], "dataset": {"id": dataset.id}, "keep": ["day"]}
    made = result(server.client, submit(server.client, "/predict", asked)).json()
    assert (made["rows"], made["columns"][0]["name"]) == (600, "day")
    put("day=2/0.parquet", ROWS[:9])
    failed = reaches(server.client, submit(server.client, "/metrics", body), "failed")
    assert failed["error"]["code"] == "dataset_changed"


def test_a_partition_of_a_delta_table_in_s3_is_refused(seaweed):
    url = seaweed.new_url()
    root, place = url.removeprefix("s3://"), Prefix(f"{url}/day=1")
    with reaching_s3(url, "the test") as s3:
        parquet.write_table(ROWS, f"{root}/day=1/0.parquet", filesystem=s3)
        assert len(place.files()) == 1
        parquet.write_table(ROWS, f"{root}/_delta_log/0.checkpoint.parquet", filesystem=s3)
    with pytest.raises(InvalidInputError, match="deleted"):
        place.files()
