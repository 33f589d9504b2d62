"""JSON Lines and JSON arrays. Python's own parser, or the data that was written, is the oracle."""

import json
import math
import time
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scorefold.errors import InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.formats import json_rows, json_text
from scorefold.tables.files.reader import open_file
from scorefold.tables.files.readings import as_key, as_number_lists
from scorefold_schemas.files import ReadOptions

# Enough to fill the first block, after which the native pass takes over.
MANY = 2000


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


FORMS = {
    "lines": lines,
    "unescaped": lambda rows: "\r\n\r\n".join(json.dumps(r, ensure_ascii=False) for r in rows),
    "array": lambda rows: json.dumps(rows, separators=(",", ":")),
    "pretty": lambda rows: "\n \t" + json.dumps(rows, indent=2) + "\n",
    "spaced": lambda rows: "[ " + " , ".join(map(json.dumps, rows)) + " ]",
}


@pytest.fixture
def source(tmp_path):
    with ExitStack() as stack:

        def source(text):
            (tmp_path / "file").write_text(text)
            return stack.enter_context(open_file(tmp_path / "file", ReadOptions(), Settings()))

        yield source


@pytest.mark.parametrize("form", FORMS)
def test_each_form_keeps_values_and_types(read, form):
    row = {
        "n": 1,
        "x": 2,
        "d": "2024-01-02",
        "猫": 'a"],{\\',
        "ok": True,
        "p": [1, 0],
        "no": None,
    }
    last = {"x": 0.5, "p": [0.25, math.nan], "n": math.nan, "late": "NaN"}
    table = read(FORMS[form]([row] * MANY + [last]))
    expected = {name: [value] * MANY + [None] for name, value in row.items()}
    expected |= {"x": [2.0] * MANY + [0.5], "p": [[1.0, 0.0]] * MANY + [[0.25, None]]}
    assert repr(table) == repr(expected | {"late": [None] * MANY + ["NaN"]})


COLUMNS = [
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.booleans(),
    st.text('aN"\\[]{},:\n猫\u2028 ') | st.just("NaN"),
    st.lists(st.floats(allow_nan=False) | st.none(), max_size=3),
    st.lists(st.text("a]"), max_size=2),
    st.lists(st.lists(st.integers(0, 9), max_size=2), max_size=2),
]
ROW = st.fixed_dictionaries(
    {"id": st.just(1)}, optional={f'é"{i}': c | st.none() for i, c in enumerate(COLUMNS)}
)


@given(st.lists(ROW, min_size=1, max_size=12), st.sampled_from(list(FORMS)), st.integers(1, 200))
@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_table_comes_back_wherever_its_blocks_end(read, monkeypatch, rows, form, size):
    monkeypatch.setattr(json_text, "_FIRST_BLOCK", size)
    monkeypatch.setattr(json_text, "_BLOCK", size)
    names = {name for row in rows for name in row}
    assert read(FORMS[form](rows)) == {name: [row.get(name) for row in rows] for name in names}


def test_python_parses_only_the_start_of_a_regular_file(source, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        json_rows, "parse", lambda b, *rest: sizes.append(len(b)) or json_text.parse(b, *rest)
    )
    rows = [{"真": 1, "x": math.nan, "m": {"a": [{"b": 1}]}}, {"x": 0.5, "p": [0.5, 1]}] * MANY
    table = source(lines(rows))
    assert table.values("x").to_pylist() == [None, 0.5] * MANY
    assert table.values("p", as_number_lists).to_pylist() == [None, [0.5, 1]] * MANY
    assert len(sizes) == 1


@pytest.mark.parametrize("big", [2**63, -(2**63) - 1, 10**30])
def test_long_integers_become_text(read, big):
    table = read(lines([{"a": 2**63 - 1, "b": 1}] * MANY + [{"a": -(2**63), "b": big}]))
    assert table == {"a": [2**63 - 1] * MANY + [-(2**63)], "b": ["1"] * MANY + [str(big)]}


def test_numbers_are_keys_as_written(source):
    numbers = ["1.1", "1.10", "1e5", "NaN"]
    table = source("".join(f'{{"a":"\\" 1","b":true,"v":{n},"c":-Infinity}}\n' for n in numbers))
    assert table.values("v", as_key).to_pylist() == ["1.1", "1.10", "1e5", None]


@pytest.mark.parametrize(("form", "unit"), [("lines", "Line"), ("pretty", "Row")])
def test_a_mixed_key_is_refused_unless_taken_as_text(read, source, form, unit):
    text = FORMS[form]([{"a": 1}] * MANY + [{"a": "x"}, {"a": True}])
    with pytest.raises(InvalidInputError, match=f'{unit} {MANY + 1}, column "a" is text, but on'):
        read(text)
    expected = ["1"] * MANY + ["x", "true"]
    assert read(text, types=["a:text"]) == {"a": expected}
    assert source(text).values("a", as_key).to_pylist() == expected


ODD = {
    "mixed": '"a"',
    "object": '{"y": "a"}',
    "mixed list": '[1, "a", [2]]',
    "surrogate": r'"\ud800"',
    "digits": "9" * 5000,
    "large": json.dumps("x" * 3_000_000),
    "lists": "[" * 200 + "]" * 200,
    "objects": '{"a":' * 200 + '"]"' + "}" * 200,
}


@pytest.mark.parametrize("frame", ["{}\n{}\n", "[{},{}]"])
@pytest.mark.parametrize("odd", ODD)
def test_an_unused_key_stops_nothing(source, odd, frame):
    started = time.process_time()
    table = source(frame.format(f'{{"z":{ODD[odd]},"y":1}}', '{"y":0,"z":1}'))
    assert table.values("y").to_pylist() == [1, 0]
    if odd != "digits":
        with pytest.raises(InvalidInputError, match='"z"'):
            table.values("z")
    assert time.process_time() - started < 5


@pytest.mark.parametrize("form", FORMS)
def test_nested_fields_are_columns_named_with_dots(read, form):
    row = {"in": {"y": "a", "at": {"n": 1}}, "out": {"p.1": [0.5], ".q": 2}, "chat": [{"by": "me"}]}
    table = read(FORMS[form]([row] * MANY + [{"in": None, "out": {"late": True}}]))
    first = {"in.y": "a", "in.at.n": 1, "out.p.1": [0.5], "out..q": 2, "chat": [{"by": "me"}]}
    expected = {name: [value] * MANY + [None] for name, value in first.items()}
    assert table == expected | {"out.late": [None] * MANY + [True]}


def test_irregular_objects_are_left_out(read):
    odd = {"none": {}, "lists": [{}], "tokens": dict.fromkeys(map(str, range(101)), 1)}
    rows = [{"m": {"k": k, "y": 0}, "m.y": 1, **odd} for k in (1, "a")]
    assert read(lines(rows)) == {"m.y": [1, 1]}
    assert read.warnings == ["unsupported_column"] * 4


def test_a_key_that_began_as_null_takes_the_type_that_follows(read):
    table = read(lines([{"a": None, "b": []}] * MANY + [{"a": 2**60 + 1, "b": [1]}]))
    assert repr((table["a"][-1], table["b"][-1])) == repr((2**60 + 1, [1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"y":[1,0],"p":[1,1]}', 'object of columns: "y", "p"'),
        ('{"y":{"0":1,"1":0},"p":{"0":1,"1":1}}', "object of columns"),
        (json.dumps({"y": [1, 0], "p": [1, 1]}, indent=1), "object of columns"),
        ('{"columns":["y"],"data":[[1],[0]]}', 'rows under "data"'),
        ('{\n"y":1\n}\n{\n"y":0\n}', "spans several lines"),
        ("[[1,0],[0,1]]", "array of arrays"),
        (json.dumps([[1, 0]] * 9000, indent=1), "array of arrays"),
        ("[" * 100_000 + "]" * 100_000, "Row 1 is nested too deeply"),
        ("[1, 0, 1]", "array of plain values"),
        ("[1,0]\n[0,1]\n", "has several"),
        ("[]", "no rows"),
        ('[{"y":1},{"y":0}', "never closed"),
        ('[{"y":1},{"y":0}}', "stray bracket"),
        ('[{"y":1},\n{"y":}]', "Row 2 is not valid JSON"),
        ('[{"y":1},7]', "Row 2 is 7"),
        ('{"y":' + "[" * 100_000, "Line 1 is nested too deeply"),
        ('{"y":1}\n' * 3000 + '\n{"y":01}\n', "Line 3002, column"),
        ('{"y":1}\n' * 3000 + '{"y":1}{"y":1}\n', "Line 3001, column"),
        ('{"y":1}\n' * 3000 + "null\n", "Line 3001 is null"),
        (r'{"\ud800":1}', "half a character"),
        (r'{"y":"\ud800"}', "half a character"),
        ('{"y":[[1]]}\n{"y":[["a"]]}', "mixes types in its lists"),
    ],
    ids=lambda text: text[:30],
)
def test_other_shapes_and_faults_are_named(read, text, message):
    with pytest.raises(InvalidInputError, match=message):
        read(text)


@pytest.mark.parametrize("first", ["[id]", "[1]", "[[a]]", "[ x", "[0.2 0.8]"])
def test_a_csv_may_start_with_a_bracket(read, first):
    assert read(f"{first},y\n1,2\n3,4\n") == {first: [1, 3], "y": [2, 4]}


UNTYPED = {
    "scalars": lambda i: {"x": [1, 'a", "x": "b', -2.5e-3, None, True, math.nan][i % 6]},
    "containers": lambda i: {"x": [1, {"n": [1, {"x": "}"}]}, [], ["a", [2]]][i % 4]},
    "a mapping": lambda i: {"x": {f"word{i}": 0.5}},
    "within lists": lambda i: {"turns": [{"role": "user", "x": ["a", [{"text": "b"}]][i % 2]}]},
}


@pytest.mark.parametrize("extra", UNTYPED.values(), ids=UNTYPED)
def test_a_key_of_no_one_type_leaves_the_rest_to_arrow(source, monkeypatch, extra):
    parsed = []
    parse = json_rows.parse
    monkeypatch.setattr(json_rows, "parse", lambda *given: parsed.append(1) or parse(*given))
    table = source(lines(extra(i) | {"n": i} for i in range(MANY)))
    assert table.values("n").to_pylist() == list(range(MANY))
    assert len(parsed) == 1


@pytest.mark.parametrize("start", [0, MANY - 1])
def test_a_mixed_key_blanks_none_of_its_namesakes(source, start):
    def row(i):
        return {"x": ["a", 1][i % 2]} | ({"inner": {"x": i}, 'a"x': i} if i >= start else {})

    table = source(lines(map(row, range(MANY))))
    for name in ("inner.x", 'a"x'):
        assert table.values(name).to_pylist() == [None] * start + list(range(start, MANY))
    assert table.cells("x").written.to_pylist() == ["a", "1"] * (MANY // 2)


@pytest.mark.parametrize("value", ["01", "[1,]", '{"a"}', '"\\q"', "1 2", "tru"])
def test_a_fault_in_a_mixed_key_is_still_named(source, value):
    text = lines({"n": i, "x": [{}, 1][i % 2]} for i in range(MANY)) + f'{{"x": {value}}}\n'
    with pytest.raises(InvalidInputError, match=f"Line {MANY + 1}, "):
        source(text)
