from pyarrow import parquet

from scorefold.tables.files import folder
from tests.parts.folders import assert_same, scored_rows, write_parts


def test_commands_take_a_folder_as_they_take_its_rows_in_a_file(scorefold, tmp_path):
    rows = scored_rows(200)
    write_parts(rows, tmp_path / "parts", [50, 120])
    parquet.write_table(rows, tmp_path / "one.parquet")
    for line in (
        "metrics {} --slice shop --positive-label 1 --json",
        "regression {} --y-true truth --y-pred score --json",
        "thresholds {} --y-true truth --y-score score --json",
    ):
        assert_same(*(scorefold(line.format(path)).json for path in ("parts", "one.parquet")))
    assert "no effect on a folder" in scorefold("metrics parts --delimiter ,", 2).err


def test_nothing_is_written_among_the_parts(scorefold, tmp_path):
    part = write_parts(scored_rows(50), tmp_path / "parts", []) / "part-000.parquet"
    before = part.read_bytes()
    for name in (part.name, "report.html"):
        assert (
            "in the folder that is read" in scorefold(f"metrics parts --html parts/{name}", 2).err
        )
    assert list(part.parent.iterdir()) == [part] and part.read_bytes() == before


def test_columns_are_chosen_from_both_ends_of_a_sorted_folder(scorefold, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_BATCH_ROWS", 50)
    write_parts(scored_rows(200).sort_by("truth"), tmp_path / "parts", [])
    assert "--y-true truth --y-score score --positive-label 1" in scorefold("metrics parts").err
