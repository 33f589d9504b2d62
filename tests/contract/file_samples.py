"""One seeded table, and its bytes in every format."""

import csv
import gzip
import io
import json

import numpy as np
import polars as pl
from openpyxl import Workbook


def sample_table(rows=40):
    random = np.random.default_rng(0)
    is_fraud = np.arange(rows) % 3 == 0
    score = np.clip(0.3 + 0.3 * is_fraud + random.normal(0, 0.2, rows), 0.01, 0.99).round(2)
    amount = random.uniform(1, 900, rows).round(2)
    return {
        "truth": np.where(is_fraud, "fraud", "ok").tolist(),
        "guess": np.where(score > 0.4, "fraud", "ok").tolist(),
        "score": score.tolist(),
        "rest": (1 - score).round(2).tolist(),
        "amount": amount.tolist(),
        "estimate": (amount + random.normal(0, 30, rows)).round(1).tolist(),
        "visits": [None if row % 7 == 3 else row % 12 for row in range(rows)],
        "city": random.choice(["Zürich", "NA", "01", "São Paulo"], rows).tolist(),
        "member": (random.random(rows) < 0.5).tolist(),
        "weight": random.integers(1, 4, rows).tolist(),
        "shop": [f"s{row % 10}" for row in range(rows)],
    }


def rows_of(table):
    return [list(row) for row in zip(*table.values(), strict=True)]


def as_csv(table, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([table, *rows_of(table)])
    return text.getvalue().encode()


def as_json_lines(table):
    records = (dict(zip(table, row, strict=True)) for row in rows_of(table))
    return "\n".join(map(json.dumps, records)).encode()


def as_workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def by_polars(table, writer, **options):
    file = io.BytesIO()
    getattr(pl.DataFrame(table), writer)(file, **options)
    return file.getvalue()


FORMATS = {
    "csv": as_csv,
    "tsv.gz": lambda table: gzip.compress(as_csv(table, "\t")),
    "jsonl": as_json_lines,
    "xlsx": lambda table: as_workbook(rows=[list(table), *rows_of(table)]),
    "parquet": lambda table: by_polars(table, "write_parquet"),
    "arrow": lambda table: by_polars(table, "write_ipc"),
    "arrow-stream": lambda table: by_polars(table, "write_ipc_stream"),
}


def upload(client, content, **options):
    response = client.post("/datasets", content=content, params=options)
    assert response.status_code == 201, response.text
    return response.json()
