"""S3's refusals and delays, on a mock."""

import shutil
import ssl
import subprocess
from collections import Counter
from contextlib import closing
from io import BytesIO
from threading import Barrier

import pyarrow as pa
import pytest
import yaml
from pyarrow import parquet

import scorefold
from scorefold.context import Context
from scorefold.errors import InvalidInputError, MisconfiguredError, UnavailableError
from scorefold.settings import Settings
from scorefold.sources.links import linked_folder
from scorefold.storage import s3 as clients
from scorefold.storage.bucket import Bucket
from scorefold.workflows.datasets.links import link_dataset
from scorefold_schemas.files import LinkRequest
from tests.mock_s3 import MockS3
from tests.server import ROOT

SLOW_DOWN = 503, "SlowDown"


@pytest.fixture
def s3():
    # A port may come round again, with another key.
    clients._client.cache_clear()
    clients._other_region.cache_clear()
    with MockS3() as running:
        yield running


@pytest.fixture
def context(s3, tmp_path):
    prefixes = "default=s3://lake,default=s3://far,default=s3://none"
    settings = Settings(data_dir=tmp_path, datasets_url="s3://lake/own", link_prefixes=prefixes)
    with closing(Context(settings)) as opened:
        yield opened


def put_parts(s3, folder, count):
    content = BytesIO()
    parquet.write_table(pa.table({"y": [1, None, 0]}), content)
    s3.objects |= {f"{folder}/{number}.parquet": content.getvalue() for number in range(count)}


def link(context, folder):
    return link_dataset(LinkRequest(url=f"s3://{folder}"), context)


def test_retries_never_run_out(s3):
    s3.fault = lambda *_: SLOW_DOWN if len(s3.requests) % 2 else None
    for number in range(130):
        Bucket("s3://lake").write(str(number), BytesIO(b"a"))
    assert set(s3.objects.values()) == {b"a"} and len(s3.objects) == 130


def test_a_part_that_is_throttled_again_and_again_is_read(s3, context):
    put_parts(s3, "lake/a", 3)
    refusals = [None, *[SLOW_DOWN] * 3]
    s3.fault = lambda *asked: refusals.pop() if asked == ("GET", "lake/a/1.parquet") else None
    assert (link(context, "lake/a").rows, refusals) == (9, [])


def test_throttling_that_goes_on_is_an_outage(s3, context):
    put_parts(s3, "lake/a", 1)
    s3.fault = lambda method, path: SLOW_DOWN if (method, path[-1]) == ("GET", "t") else None
    with pytest.raises(UnavailableError, match="object store failed"):
        link(context, "lake/a")


@pytest.mark.parametrize("use", ["write", "read"])
@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ("key", "Check AWS_ACCESS_KEY_ID"),
        ("region", "has lake in the region eu-west-1 .* Check AWS_REGION"),
        ("bucket", "has no bucket lake .* Check SCOREFOLD_DATASETS_URL"),
        ("token", "AWS_SESSION_TOKEN"),
    ],
)
def test_a_wrong_setting_is_named_and_not_waited_out(s3, context, wrong, named, use):
    def add(name):
        context.datasets.add_file(name, "{}", BytesIO(b"rows"), context.commit)

    add("a")
    key = s3.variables["AWS_ACCESS_KEY_ID"]
    if wrong == "key":
        s3.variables["AWS_ACCESS_KEY_ID"] = "another"
    elif wrong == "token":
        s3.fault = lambda *_: (400, "ExpiredToken")
    else:
        s3.regions = {"lake": "eu-west-1"} if wrong == "region" else {}
    with pytest.raises(MisconfiguredError, match=named) as refusal:
        add("b") if use == "write" else context.but(patience_seconds=600).datasets.open("a")
    assert key not in str(refusal.value)
    context.datasets.delete("a")


@pytest.mark.slow
def test_the_client_sends_an_upload_once_to_a_missing_bucket(s3, start_server, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("y\n1\n0\n")
    server = start_server(datasets_url="s3://none/own", pool_workers=1)
    client = scorefold.Client(server.url, trust_env=False)
    with client, pytest.raises(scorefold.ServiceError, match="has no bucket none"):
        client.datasets.upload(rows)
    assert [method for method, _ in s3.requests] == ["PUT"]


def test_a_link_tells_a_missing_bucket_and_a_wrong_key_from_an_empty_folder(s3, context):
    for folder, named in (("none/a", "no such bucket"), ("lake/a", "holds no Parquet file")):
        with pytest.raises(InvalidInputError, match=named):
            link(context, folder)
    s3.variables["AWS_ACCESS_KEY_ID"] = "another"
    with pytest.raises(MisconfiguredError, match="does not know the access key"):
        link(context, "lake/a")


def test_a_linked_bucket_is_read_in_its_own_region(s3, context):
    s3.regions["far"] = "ap-south-1"
    put_parts(s3, "far/a", 2)
    folder = linked_folder(link(context, "far/a").id, context)
    assert folder.whole.read(["y"])["y"].to_pylist() == [1, None, 0] * 2


def test_a_key_that_may_not_ask_about_the_bucket_can_link(s3, context):
    put_parts(s3, "lake/a", 1)
    s3.fault = lambda *asked: (403, "AccessDenied") if asked == ("HEAD", "lake") else None
    assert link(context, "lake/a").rows == 3


def test_each_footer_is_read_once_and_several_at_a_time(s3, context):
    put_parts(s3, "lake/a", 8)
    together = Barrier(8, timeout=3)

    def wait_for_the_others(_method, path):
        if path.startswith("lake/a/"):
            together.wait()

    s3.fault = wait_for_the_others
    assert link(context, "lake/a").columns[0].missing == 8
    asked = Counter(method for method, path in s3.requests if path.startswith("lake/a/"))
    assert asked == {"HEAD": 8, "GET": 8}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_private_authority_is_trusted_once_it_is_named(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    names = ["-subj", "/CN=store", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with MockS3(tls) as s3, monkeypatch.context() as patch:
        s3.objects["lake/a"] = b""
        for bundle in ("", tmp_path / "missing.pem"):
            patch.setenv("AWS_CA_BUNDLE", str(bundle))
            with pytest.raises(MisconfiguredError, match=r"certificate .* AWS_CA_BUNDLE"):
                Bucket("s3://lake").names()
        patch.setenv("AWS_CA_BUNDLE", str(certificate))
        assert Bucket("s3://lake").names() == ["a"]


def test_composes_dask_workers_reach_what_replicas_link_and_not_the_database():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    worker, replica = services["dask-worker"], services["replica-1"]
    own = replica["environment"]
    assert worker["environment"] == {name: own[name] for name in own if name.startswith("AWS_")}
    assert "SCOREFOLD_LINK_PREFIXES" in own
    assert worker["volumes"] == [each for each in replica["volumes"] if ":/linked" in each] != []
    for each in (worker, replica):
        assert {*each["networks"]} & {*services["seaweedfs"]["networks"]}
    assert not {*worker["networks"]} & {*services["postgres"]["networks"]}
