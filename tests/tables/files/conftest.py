import pytest

from scorefold.settings import Settings
from scorefold.tables.files.reader import open_file
from scorefold_schemas.files import ReadOptions


@pytest.fixture
def read(tmp_path):
    """A file's columns as lists. Its warnings' codes are left in `read.warnings`."""

    def read(content, limit=2**30, **options):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_file(path, ReadOptions(**options), Settings(max_file_bytes=limit)) as source:
            names, left_out = source.usable(source.names)
            read.warnings = [warning.code for warning in [*source.warnings, *left_out]]
            return {name: source.values(name).to_pylist() for name in names}

    return read
