"""Small files in each format, and queries that name their columns."""

import csv
import gzip
import io
import json

import polars as pl
import xlsxwriter

from scorefold_schemas.roles import Roles
from tests.fuzz import columns

_TARGET = {"target": "y_true", "features": ["amount", "y_score"]}
_COLUMNS = {
    "/metrics/compare": {
        "y_true": "y_true",
        "y_pred": ["y_pred"],
        "candidates": ["same y_pred=y_pred"],
    },
    "/metrics/thresholds": {"y_true": "flag", "y_score": "y_score"},
    "/metrics/calibration": {"y_true": "flag", "y_score": "y_score"},
    "/metrics/regression": {"y_true": "y_score", "y_pred": "p0"},
    "/metrics/multilabel": {"y_true": "y_true", "y_pred": "y_pred", "separator": "|"},
    "/labels/plan": {"y_pred": "y_pred", "n": 8},
    "/labels/needed": {"y_true": "flag", "y_score": "y_score", "metric": "f1", "half_width": 0.1},
    "/cv": _TARGET | {"folds": 2},
    "/cv/compare": _TARGET | {"folds": 2, "estimators": ["nb", "da_wnb"]},
    "/cv/splits": {"target": "y_true", "folds": 2},
    "/models": _TARGET,
    "/predict": {"model": "from-file"},
}
# Generated text never names a column.
_NAMING = {*Roles.model_fields, "slice", "labels", "model", "categorical", "types"}
PLAIN_TABLE = {"y_true": [0, 1, 1, 0], "y_pred": [0, 1, 0, 0]}


def table(rng):
    n, classes = columns.row_count(rng), columns.classes(rng)
    shares = zip(*columns.probabilities(rng, n, len(classes)), strict=True)
    return {
        "y_true": columns.labels(rng, classes, n),
        "y_pred": columns.labels(rng, classes, n),
        "y_score": columns.numbers(rng, n),
        "flag": [row % 2 for row in range(n)],
        "sample_weight": columns.weights(rng, n),
        "groups": columns.groups(rng, n),
        "region": columns.feature(rng, n, numeric=False),
        "amount": columns.feature(rng, n, numeric=True),
        **{f"p{j}": list(column) for j, column in enumerate(shares)},
    }


def probability_columns(table):
    return [name for name in table if name.startswith("p")]


def _rows(table):
    return zip(*table.values(), strict=True)


def as_csv(rng, table):
    text = io.StringIO()
    csv.writer(text, delimiter=rng.choice(",,;\t|")).writerows([table, *_rows(table)])
    return text.getvalue().encode(rng.choice(("utf-8", "utf-8", "utf-8-sig", "utf-16", "gb18030")))


def _as_gzip(rng, table):
    return gzip.compress(as_csv(rng, table), mtime=0)


def _as_json_lines(_rng, table):
    return "\n".join(json.dumps(dict(zip(table, r, strict=True))) for r in _rows(table)).encode()


def as_parquet(_rng, table):
    file = io.BytesIO()
    pl.DataFrame(table, strict=False).write_parquet(file)
    return file.getvalue()


def _as_arrow(_rng, table):
    return pl.DataFrame(table, strict=False).write_ipc(None).getvalue()


def _as_xlsx(_rng, table):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([list(table), *_rows(table)]):
            sheet.write_row(index, 0, row)
    return file.getvalue()


def file_and_query(rng, query, path):
    """Of the generated options, those for reading are mostly dropped: few suit a given file."""
    made = table(rng)
    write = rng.choice((as_csv, as_csv, _as_gzip, _as_json_lines, as_parquet, _as_arrow, _as_xlsx))
    content = write(rng, made)
    if rng.random() < 0.15:
        at = rng.randrange(len(content))
        content = content[:at] + rng.choice((b"", rng.randbytes(1) + content[at + 1 :]))
    reading = ("header", "delimiter", "decimal", "encoding", "null_values", "skip_rows", "sheet")
    query = {k: v for k, v in query.items() if k not in reading or rng.random() < 0.2}
    task = path.partition("/file")[0]
    if task in _COLUMNS:
        query = {k: v for k, v in query.items() if k not in _NAMING and rng.random() < 0.3}
        query |= _COLUMNS[task]
    elif task.startswith(("/metrics", "/evaluations")):
        named = {name: name for name in ("y_pred", "y_score", "sample_weight", "groups")}
        named |= {"y_proba": probability_columns(made), "slice": ["region"]}
        query = {k: v for k, v in query.items() if k not in (*named, "labels")}
        output = rng.choice(("y_pred", "y_score", "y_proba"))
        query |= {k: v for k, v in named.items() if k == output or rng.random() < 0.25}
        query |= {"y_true": "y_true", "positive_label": str(made["y_true"][0])}
    return content, query
