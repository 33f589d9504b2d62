"""The ways in which a release's data can come to this code."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from scorefold.storage.files import Folder
from scorefold.storage.moving import move

WAYS = ["sqlite", "upgraded-postgresql", "migrated-to-postgresql"]


def settings_for(way, data, folder, request):
    """Puts a copy of `data` in `folder`. The settings that then serve it."""
    data_dir = shutil.copytree(data, folder / "data")
    if way == "sqlite":
        return {"data_dir": data_dir}
    url = request.getfixturevalue("new_schema")()
    if way == "upgraded-postgresql":
        fill_as_released(data_dir / "scorefold.db", url)
    else:
        move(data_dir, url, Folder(data_dir / "datasets"), Path(mkdtemp(dir=folder)))
    (data_dir / "scorefold.db").unlink()
    return {"data_dir": data_dir, "database_url": url}


def fill_as_released(file, url):
    """PostgreSQL at the file's revision, with its rows: what that release would have left."""
    engines = [
        sa.create_engine(address, poolclass=sa.NullPool)
        for address in (f"sqlite:///{file}", url.replace("postgresql:", "postgresql+psycopg:"))
    ]
    with closing(engines[0].connect()) as source, engines[1].begin() as target:
        config = Config(attributes={"connection": target})
        config.set_main_option("script_location", "scorefold.storage:migrations")
        command.upgrade(config, source.scalar(sa.text("SELECT version_num FROM alembic_version")))
        tables = sa.MetaData()
        tables.reflect(target, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            # A migration may have put rows there.
            target.execute(table.delete())
            own = sa.Table(table.name, sa.MetaData(), autoload_with=source)
            for row in source.execute(own.select()):
                target.execute(table.insert(), row._asdict())
            if "sequence" in table.c:
                sequence = sa.func.pg_get_serial_sequence(table.name, "sequence")
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.sequence))))
