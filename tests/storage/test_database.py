import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select

from service.errors import UnavailableError
from service.storage.database import Database
from service.storage.schema import metadata, model_names


@pytest.fixture
def database(tmp_path):
    opened = Database(tmp_path)
    yield opened
    opened.close()


def test_the_migrations_build_the_declared_tables(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_write_that_fails_leaves_nothing(database):
    def write_then_fail():
        with database.writing() as connection:
            connection.execute(insert(model_names).values(name="a", last_version=1))
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()
    with database.reading() as connection:
        assert connection.execute(select(model_names)).all() == []


def test_a_database_of_a_newer_release_is_refused(database, tmp_path):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer release"):
        Database(tmp_path)


def test_a_damaged_file_is_reported_and_left_as_it_is(tmp_path):
    file = tmp_path / "scorefold.db"
    file.write_text("not a database" * 100)
    with pytest.raises(UnavailableError, match="SCOREFOLD_DATA_DIR"):
        Database(tmp_path)
    assert file.read_text() == "not a database" * 100


def test_a_data_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="SCOREFOLD_DATA_DIR"):
        Database(tmp_path / "file" / "data")


def test_any_folder_name_will_do(tmp_path):
    folder = tmp_path / "100% ?a=b #猫"
    Database(folder).close()
    assert (folder / "scorefold.db").is_file()
