import pytest

from tests.cli.conftest import read_csv, write_csv


@pytest.fixture
def two_files(tmp_path):
    (tmp_path / "sent.csv").write_text("Id;y_pred\nc;1\na;1\nb;0\nz;0\nd;NA\n")
    (tmp_path / "truth.txt").write_text("id y_true\na 1\nb 0\nc 0\nd 1\n")
    return "metrics sent.csv --join truth.txt --on id"


def test_files_are_joined_and_gaps_dropped(scorefold, two_files):
    refusal = scorefold(two_files, status=2).err
    assert 'Line 6, column "y_pred": is "NA"' in refusal and "--missing drop" in refusal
    answer = scorefold(f"{two_files} --missing drop --json").json
    assert answer["confusion_matrix"] == [[1, 1], [0, 1]]
    assert {"rows_dropped", "unmatched_rows"} <= {each["code"] for each in answer["warnings"]}


def test_files_without_a_key_are_paired_by_position(scorefold, tmp_path):
    (tmp_path / "said.txt").write_text("2\n0\n1\n3\n4\n")
    (tmp_path / "true.txt").write_text("2\n0\n1\n4\n3\n")
    line = "metrics said.txt --join true.txt --y-true c0 --y-pred c0 --by-position --json"
    assert scorefold(line).json["scores"]["accuracy"] == 0.6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--join truth.txt", "give --by-position"),
        ("--by-position", "--by-position: has no effect"),
        ("--join truth.txt --by-position", "has 5 rows, but the joined one 4"),
        ("--on id", "--on: has no effect"),
        ("--join truth.txt --on key", '--on: is "key"'),
        ("--join truth.txt --on id --html truth.txt", "Is the input"),
        ("--types Id", "--types: Write COLUMN:text"),
        ("--missing skip", "--missing: "),
    ],
)
def test_a_faulty_option_is_named(scorefold, two_files, options, words):
    assert words in scorefold(f"metrics sent.csv {options}", status=2).err


def test_kept_columns_are_as_written(scorefold, training, tmp_path):
    scorefold("train train.csv --target class --ignore id --name m")
    kept = {"key": ["1.1", "1.10", "1e5"], "change": ["-3", "-0.50", "NA"]}
    write_csv(tmp_path / "new.csv", {**kept, "a": ["$1", "$2", "$3"], "b": [0, 1, 2]})
    scorefold("predict m new.csv --keep key --keep change --out out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert {name: written[name] for name in kept} == kept


def test_types_and_logits(scorefold, tmp_path):
    (tmp_path / "f.csv").write_text('y_true,z\n01,"[2,-1]"\n1,"[0,3]"\n1,"[1,0]"\n')
    line = "metrics f.csv --y-proba z --y-proba-are logits --as-is labels_differ_in_form --json"
    assert scorefold(line).json["labels"] == ["01", "1"]
    assert scorefold(line).json["confusion_matrix"] == [[1, 0], [1, 1]]
    assert scorefold(f"{line} --types y_true:number").json["labels"] == [0, 1]
