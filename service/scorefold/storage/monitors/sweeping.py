"""Removing blobs that no longer count, one to a transaction so that appends get their turn."""

from sqlalchemy import delete, select

from scorefold.storage.columns import AnySelect
from scorefold.storage.database import Database
from scorefold.storage.schema import monitor_days as days
from scorefold.storage.schema import monitor_parts as parts
from scorefold.storage.schema import monitors


def _remove(database: Database, monitor_id: str, query: AnySelect) -> None:
    with database.reading() as connection:
        unwanted = connection.scalars(query.where(parts.c.monitor == monitor_id)).all()
    for part in unwanted:
        with database.writing() as connection:
            connection.execute(delete(parts).filter_by(monitor=monitor_id, id=part))


def remove_replaced(database: Database, monitor_id: str) -> None:
    """Removes replaced blobs, and a dead compaction's. A live one has a later generation."""
    generation = select(monitors.c.generation).filter_by(id=monitor_id).scalar_subquery()
    unused = parts.c.id.not_in(select(days.c.part).filter_by(monitor=monitor_id))
    _remove(
        database, monitor_id, select(parts.c.id).where(unused, parts.c.generation <= generation)
    )


def purge(database: Database, monitor_id: str) -> None:
    """Removes all that is left of a monitor that has lost its name."""
    _remove(database, monitor_id, select(parts.c.id))
    with database.writing() as connection:
        connection.execute(delete(monitors).filter_by(id=monitor_id))


def purge_deleted(database: Database) -> None:
    """Finishes the deletions that a crash cut short."""
    with database.reading() as connection:
        deleted = connection.scalars(select(monitors.c.id).filter_by(name=None)).all()
    for monitor_id in deleted:
        purge(database, monitor_id)
