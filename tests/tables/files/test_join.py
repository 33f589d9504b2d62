"""Keys that two tables write differently."""

import pytest

from scorefold.errors import InvalidInputError
from scorefold.notices import settle
from scorefold.settings import Settings
from scorefold.tables.files.join import Join, pair_rows
from scorefold.tables.files.reader import open_file
from scorefold_schemas.files import ReadOptions


@pytest.fixture
def pair(tmp_path):
    def pair(*tables):
        paths = tmp_path / "a", tmp_path / "b"
        for path, keys in zip(paths, tables, strict=True):
            path.write_text("id,y\n" + "".join(f"{key},1\n" for key in keys.split()))
        first, other = (open_file(path, ReadOptions(), Settings(), ["id"]) for path in paths)
        with first as source, other as joined:
            return pair_rows(source, Join(joined, "id", ("on",)))

    return pair


@pytest.mark.parametrize(("ours", "theirs"), [("08 09 10", "8 9 10"), ("a1 b2 c", "A1 B2 c")])
def test_keys_that_differ_only_in_spelling_are_refused(pair, ours, theirs):
    warnings = pair(ours, theirs).warnings
    with pytest.raises(InvalidInputError, match=f'"{ours[:2]}" and .* 2 rows find no partner'):
        settle(warnings, None)
    settle(warnings, ["unmatched_rows"])


def test_other_keys_without_a_partner_are_left_out(pair):
    pairs = pair("1 2 10", "2 3 100")
    settle(pairs.warnings, None)
    assert [rows.tolist() for rows in pairs.rows] == [[1], [0]]
