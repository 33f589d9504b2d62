"""How much of each kind a project holds."""

from sqlalchemy import func

from scorefold.storage.project import Project
from scorefold.storage.schema import datasets, evaluations, models, runs


def count_stored(project: Project) -> dict[str, int]:
    """By the table's name."""
    with project.reading() as connection:
        return {
            table.name: connection.scalar(project.select(table, func.count())) or 0
            for table in (evaluations, runs, models, datasets)
        }
