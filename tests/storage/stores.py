"""Short ways to fill, race and break a store."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from sqlalchemy import func, select


def model_fields(name=None, tags=None):
    documents = {"format_version": 1, "summary": "{}", "parameters": "{}"}
    return {"name": name, "tags": tags or {}, "answer": lambda record: record.id, **documents}


def add_model(store, name=None, tags=None):
    return store.add(**model_fields(name, tags))


def add_job(store, request="{}", key=None):
    return store.add("models", request, lambda record: record.id, key)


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
