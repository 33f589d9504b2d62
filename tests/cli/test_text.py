"""Users' text stays text."""

import sys

import polars as pl

from tests.cli.conftest import read_csv, write_csv

LABELS = ["[bold]a[/x]", "\x1b[31mb\x07", "c\x9b\u202e", "d\ne", ":smile:"]
COLUMN = "[red]\x1b]0;x\x07"


def is_plain(text):
    return text.replace("\n", "").isprintable()


def test_no_markup_or_control_character_reaches_the_terminal(scorefold, tmp_path):
    columns = {"y": LABELS * 6, COLUMN: LABELS * 6, "z": LABELS[::-1] * 6}
    write_csv(tmp_path / "odd.csv", columns)
    scored = scorefold(
        f"metrics odd.csv --y-true y --y-pred z --gate 'accuracy>=1 in each {COLUMN}'", status=1
    )
    spelled = {"[bold]a[/x]", r"\x1b[31mb\x07", r"c\x9b\u202e", r"d\ne", ":smile:"}
    assert set(scored.by_name("Per class")) == spelled
    others = [
        scorefold(f"compare odd.csv --y-true y --y-pred z --y-pred '{COLUMN}' --resamples 100"),
        scorefold("train odd.csv --target y --name m --as-is target_among_features"),
        scorefold("predict m odd.csv --keep y --explain"),
        scorefold("metrics odd.csv --y-true y --y-pred z --positive-label no", status=2),
        scorefold(f"metrics '{COLUMN}'", status=2),
    ]
    for shown in (scored, *others):
        assert is_plain(shown.out + shown.err)


def test_json_on_a_terminal_is_escaped_and_means_the_same(scorefold, tmp_path, monkeypatch):
    write_csv(tmp_path / "odd.csv", {"y_true": LABELS * 2, "y_pred": LABELS * 2})
    piped = scorefold("metrics odd.csv --json")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = scorefold("metrics odd.csv --json")
    assert shown.json == piped.json
    assert is_plain(shown.out)
    assert not is_plain(piped.out)


def test_csv_neutralises_text_and_leaves_numbers(scorefold, tmp_path):
    notes = ["=1+1", "+a", "-a", "@a", "\ta", "\ra", "a=b", "plain"]
    columns = {"=note": notes, "n": [-1, -2, -3, -4, 5, 6, 7, 8], "y": ["=a"] * 4 + ["b"] * 4}
    pl.DataFrame(columns).write_parquet(tmp_path / "in.parquet")
    scorefold("train in.parquet --target y --feature n --name m --positive-label b")
    scorefold("predict m in.parquet --keep =note --keep n --out out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert written["'=note"] == [f"'{note}" for note in notes[:6]] + notes[6:]
    assert written["y_pred"] == ["'=a"] * 4 + ["b"] * 4
    assert list(map(int, written["n"])) == columns["n"]
    assert float(written["y_score"][0]) < 0
