"""Short ways to fill, race and break a store."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from sqlalchemy import func, select

from scorefold.callers import ANONYMOUS
from scorefold.storage.idempotency import Attempt, write_once
from scorefold.storage.project import Project


def project_of(database):
    return Project(database, ANONYMOUS)


def model_fields(name=None, tags=None):
    documents = {"format_version": 1, "summary": "{}", "parameters": "{}"}
    return {"name": name, "tags": tags or {}, "answer": lambda record: record.id, **documents}


def add_model(store, name=None, tags=None):
    return write_once(store._project, None, partial(store.insert, **model_fields(name, tags)))


def add_job(store, request="{}", key=None):
    write = partial(store.insert, "models", request, lambda record: record.id)
    return write_once(store._project, key and Attempt(*key), write)


def count_rows(database, table):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def at_once(threads, call):
    """What `call(0)`, `call(1)`, ... return when they start together."""
    barrier = Barrier(threads)

    def run(index):
        barrier.wait()
        return call(index)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, range(threads)))


def refuse_inserts(database, table):
    """The database's error then mentions `disk_full`."""
    statements = {
        "sqlite": f"CREATE TRIGGER refuse BEFORE INSERT ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'disk_full'); END",
        "postgresql": f"ALTER TABLE {table} ADD CONSTRAINT disk_full CHECK (false) NOT VALID",
    }
    with database.writing() as connection:
        connection.exec_driver_sql(statements[connection.dialect.name])
