"""The settings that say where things are kept."""

import pytest

from scorefold.errors import InvalidInputError
from scorefold.settings import load_settings
from tests.storage.teams import ask, rows_of, training_on


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATA_DIR", "s3://bucket/prefix"),
        ("DATA_DIR", "postgresql://user:secret@host/database"),
        ("DATA_DIR", "~no-such-user/sf"),
        ("DATASETS_URL", "/a/folder"),
        ("DATASETS_URL", "s3://"),
        ("DATASETS_URL", "s3://id:secret@bucket/prefix"),
        ("DATASETS_URL", "s3://bucket/prefix?secret_key=secret"),
        ("DATASETS_URL", "s3://bucket//prefix"),
        ("DATASETS_URL", "s3://bucket/../other"),
    ],
)
def test_a_place_of_the_wrong_kind_is_refused_and_not_shown(name, value, monkeypatch):
    monkeypatch.setenv(f"SCOREFOLD_{name}", value)
    with pytest.raises(InvalidInputError, match=f"^SCOREFOLD_{name}: ") as refusal:
        load_settings()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["s3://bucket", "s3://my.bucket-1/", "s3://b/env=prod/.sets/"])
def test_a_bucket_needs_no_prefix(url, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_DATASETS_URL", url)
    assert load_settings().datasets_url == url


def test_a_tilde_is_the_home_folder(start_server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    server = start_server(data_dir="~/sf", api_keys="k")
    dataset = ask(server, "k", "POST", "/datasets", content=rows_of("red"))
    ask(server, "k", "POST", "/models", json=training_on(dataset))
    assert (tmp_path / "sf" / "scorefold.db").is_file()
    assert (tmp_path / "sf" / "datasets" / f"{dataset['id']}.parquet").is_file()


@pytest.mark.parametrize("stored", ["scorefold.db", "datasets"])
def test_what_an_earlier_release_stored_under_a_bare_tilde_is_found(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", "~/sf")
    monkeypatch.chdir(tmp_path)
    earlier = tmp_path / "~" / "sf"
    earlier.mkdir(parents=True)
    assert load_settings().data_dir == tmp_path / "home" / "sf"
    (earlier / stored).touch()
    assert load_settings().data_dir == earlier
