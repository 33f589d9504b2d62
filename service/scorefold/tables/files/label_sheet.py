"""A plan as two files: the sheet that a labeller fills in, and all that must be kept from them."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from scorefold.deferred import pa
from scorefold.errors import invalid
from scorefold.tables.columns import Columns
from scorefold.tables.files.cells import Array
from scorefold.tables.files.columns import FileColumn, FileMatrix
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.files.readings import as_distinct
from scorefold.tables.files.source import plain_name
from scorefold.tables.files.writing import csv_pieces, parquet_pieces
from scorefold.tables.stratum_names import KEY, PLAN_COLUMNS, TAG_LETTERS, TRUTH
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.labels import PlanResponse

_OURS = (KEY, TRUTH, *PLAN_COLUMNS.values())


class Files(NamedTuple):
    sheet: bytes
    plan: bytes


def name_in_plan(name: str) -> str:
    """A file's own column gives way to ours."""
    return f"{name}_of_file" if plain_name(name) in map(plain_name, _OURS) else name


def _in_files(columns: Iterable[object]) -> list[FileColumn]:
    several = (each.columns if isinstance(each, FileMatrix) else [each] for each in columns)
    return [column for each in several for column in each if isinstance(column, FileColumn)]


def write_plan(answer: PlanResponse, columns: Columns) -> Files:
    """The two join on a key that is this plan's alone, and that a spreadsheet leaves as it is."""
    outputs, sent = columns.outputs, np.array([each.row for each in answer.items])
    rows = sent if columns.sent is None else np.flatnonzero(columns.sent).searchsorted(sent)
    hidden = _in_files([outputs.y_pred, outputs.y_score, outputs.y_proba, columns.judge])
    shown = _in_files([columns.ids, *columns.kept.values()])
    for name in {each.name for each in shown} & {each.name for each in hidden}:
        cause = (
            f"would show {show(name)}, and a labeller who sees an answer tends to agree with it."
        )
        raise invalid(Code.CONFLICTING_FIELDS, ("keep",), cause, "Leave it out.")
    assert isinstance(columns.features, FileFeatures)
    others = [c for c in columns.features.columns if c.source.usable([c.name])[0]]
    whole = {c.name: FileColumn(c.source, c.name, as_distinct, c.rows) for c in (*shown, *others)}
    design = {
        PLAN_COLUMNS["strata"]: pa.array(each.stratum for each in answer.items),
        PLAN_COLUMNS["sample_weight"]: pa.array(each.sample_weight for each in answer.items),
    }
    known = design | _taken(whole | {each.name: each for each in hidden}, rows)
    visible = _taken({each.name: each for each in shown}, rows)
    if columns.ids is None and "row" not in visible:
        visible = {"row": pa.array(sent), **visible}
    digest = sha256(b"".join(csv_pieces([pa.table(known | visible)]))).digest()
    tag = "plan-" + "".join(TAG_LETTERS[byte % len(TAG_LETTERS)] for byte in digest[:5])
    keys = {KEY: pa.array(f"{tag}-{n:0{len(str(answer.n))}}" for n in range(1, answer.n + 1))}
    blank = {TRUTH: pa.nulls(answer.n, pa.string())}
    sheet = b"".join(csv_pieces([pa.table(keys | visible | blank)]))
    # Without the mark, Excel reads the text in a local encoding.
    sheet = sheet if sheet.isascii() else BOM_UTF8 + sheet
    return Files(sheet, b"".join(parquet_pieces([pa.table(keys | known)])))


def _taken(columns: Mapping[str, FileColumn], rows: np.ndarray) -> dict[str, Array]:
    return {name_in_plan(name): column.take(rows).values for name, column in columns.items()}
