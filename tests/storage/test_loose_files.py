"""What a crash leaves is swept, and nothing else is."""

import sqlite3
from contextlib import closing, suppress
from io import BytesIO
from unittest.mock import DEFAULT, patch

import pytest

from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.settings import Settings
from scorefold.storage.loose_files import GRACE_SECONDS, LooseFiles
from scorefold.storage.schema import loose_files
from tests.storage.stores import count_rows

LONG_ENOUGH = GRACE_SECONDS + 121


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def context(request, tmp_path, database_url):
    url = request.getfixturevalue("seaweed").new_url() if request.param == "s3" else None
    settings = Settings(data_dir=tmp_path, database_url=database_url, datasets_url=url)
    with closing(Context(settings)) as opened:
        yield opened


def add(context, name, commit=None):
    context.datasets.add(name, "{}", lambda file: file.write(b"rows"), commit or context.commit)


def dying():
    """As after a kill, nothing is tidied."""
    return patch.multiple(LooseFiles, settle=DEFAULT, discard=DEFAULT)


def after_sweep(context):
    context.loose_files.sweep()
    return sorted(context.files.names())


def test_the_file_of_a_killed_upload_goes_but_not_at_once(context, clock):
    add(context, "whole")
    context.files.write("anothers.parquet", BytesIO(b"rows"))
    with dying():
        add(context, "unlisted", lambda _write: "")
        add(context, "listed")
    assert "unlisted.parquet" in after_sweep(context)
    clock.advance(LONG_ENOUGH)
    assert after_sweep(context) == ["anothers.parquet", "listed.parquet", "whole.parquet"]
    assert count_rows(context.database, loose_files) == 0


def test_the_file_of_a_killed_deletion_goes(context):
    add(context, "a")
    with dying():
        context.datasets.delete("a")
    assert context.files.names() == ["a.parquet"]
    assert after_sweep(context) == []


def test_an_upload_that_the_sweep_overtakes_is_refused(context, clock):
    def commit(write):
        clock.advance(LONG_ENOUGH)
        context.loose_files.sweep()
        return context.commit(write)

    with pytest.raises(UnavailableError, match="Send it again"):
        add(context, "a", commit)
    assert (context.datasets.page(None, 1)[0], context.files.names()) == ([], [])


def test_a_commit_that_only_seems_to_fail_keeps_its_file(context):
    def commit(write):
        context.commit(write)
        raise UnavailableError("storage_unavailable", "The answer was lost.")

    with suppress(UnavailableError):
        add(context, "a", commit)
    assert context.files.names() == ["a.parquet"]


def test_a_backup_from_mid_upload_does_not_sweep_the_finished_file(tmp_path):
    def back_up_then_commit(write):
        with closing(sqlite3.connect(tmp_path / "live" / "scorefold.db")) as database:
            database.execute("VACUUM INTO ?", [str(tmp_path / "scorefold.db")])
        return live.commit(write)

    with closing(Context(Settings(data_dir=tmp_path / "live"))) as live:
        add(live, "a", back_up_then_commit)
    with closing(Context(Settings(data_dir=tmp_path))) as restored:
        with restored.database.writing() as connection:
            due = loose_files.update().values(due_at=restored.database.now(connection))
            assert connection.execute(due).rowcount == 1
        LooseFiles(restored.database, live.files, 0).sweep()
        assert count_rows(restored.database, loose_files) == 0
    assert live.files.names() == ["a.parquet"]
