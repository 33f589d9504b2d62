"""Where rows come from: a request's lists, a dataset, files, a folder or a table in memory."""

from scorefold.sources.base import InMemory, Lists, RowSource, TableSource
from scorefold.sources.datasets import Stored, source_of
from scorefold.sources.paths import Files, Parts, open_path

__all__ = [
    "Files",
    "InMemory",
    "Lists",
    "Parts",
    "RowSource",
    "Stored",
    "TableSource",
    "open_path",
    "source_of",
]
