"""`predict`."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from api_schemas.predict import PredictRequest, PredictResponse
from service.cli.commands.options import InputFile
from service.cli.commands.paths import refuse
from service.cli.commands.reading import Reader
from service.cli.views.page import Page, label, number
from service.cli.views.streams import print_json
from service.context import Context
from service.errors import invalid
from service.operations import PREDICT
from service.tables.columns import Columns
from service.wording import show

Cells = dict[str, Sequence[Any]]

# A spreadsheet runs a cell that begins with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
# Under such a name, CSV would pass for a damaged file of another format.
_NOT_CSV = {".arrow", ".feather", ".gz", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx"}
_ROWS_SHOWN = 20
_COLUMNS_SHOWN = 10


def classify(
    file: InputFile,
    fields: dict[str, Any],
    keep: list[str],
    out: Path | None,
    as_json: bool,
    project: str | None,
) -> None:
    if out is not None and out.suffix.lower() in _NOT_CSV:
        raise refuse(out, "Predictions are written as CSV.", "End the name in .csv.")
    kept: Cells = {}

    def predict_and_keep(
        request: PredictRequest, rows: Columns, context: Context
    ) -> PredictResponse:
        kept.update({name: column.cells() for name, column in rows.kept.items()})
        return PREDICT.workflow(request, rows, context)

    request = PredictRequest.model_validate(fields)
    answer, _ = Reader(file, out, project).run(predict_and_keep, request, {"keep": keep})
    columns = _tabulate(answer, kept)
    if out is not None:
        _write_csv(columns, out)
    if as_json:
        print_json(answer.model_dump_json())
        return
    with Page() as page:
        page.line(f"{len(answer.predictions):,} rows classified by model {answer.model_id}.")
        if answer.y_score_threshold is not None:
            positive = show(answer.positive_label)
            page.line(f"A row is {positive} when y_score >= {answer.y_score_threshold}.")
        if out is None:
            _preview(page, columns, len(answer.predictions))
        else:
            page.line(f"Wrote {out}.")
        # That a kept column is no feature goes without saying.
        page.warnings(
            [w for w in answer.warnings if w.code != "extra_feature" or w.feature not in kept]
        )


def _tabulate(answer: PredictResponse, kept: Cells) -> Cells:
    """`y_pred` and `y_score` are named as `scorefold metrics` expects them."""
    columns: Cells = {"y_pred": answer.predictions}
    if answer.y_score is not None:
        columns["y_score"] = answer.y_score
    for name, values in zip(answer.labels, zip(*answer.probabilities, strict=True), strict=True):
        columns[f"p_{label(name)}"] = values
    if explained := answer.explanations:
        columns["explained"] = [each.label for each in explained]
        columns["against"] = [each.against for each in explained]
        columns["base"] = [each.base for each in explained]
        for feature in explained[0].contributions:
            columns[f"from_{feature}"] = [each.contributions[feature] for each in explained]
    if taken := sorted(kept.keys() & columns.keys()):
        cause = f"is {show(taken[0])}, which the output has too."
        raise invalid("duplicate_name", ("keep",), cause, "Rename the file's column.")
    return kept | columns


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        is_formula = value.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(value)
        return f"'{value}" if is_formula else value
    return label(value) if isinstance(value, bool) else value


def _write_csv(columns: Cells, out: Path) -> None:
    with out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in zip(*columns.values(), strict=True))


def _preview(page: Page, columns: Cells, n_rows: int) -> None:
    # However many columns are kept, the prediction shows.
    names = list(columns)[: max(_COLUMNS_SHOWN, list(columns).index("y_pred") + 1)]
    rows = zip(*(columns[name][:_ROWS_SHOWN] for name in names), strict=True)
    cells = [
        [str(place), *(number(cell) if isinstance(cell, float) else label(cell) for cell in row)]
        for place, row in enumerate(rows, start=1)
    ]
    page.table("Predictions", ["row", *names], cells)
    if n_rows > _ROWS_SHOWN or len(names) < len(columns):
        page.line(
            f"{len(cells)} of {n_rows:,} rows and {len(names)} of {len(columns):,} columns are "
            "shown. --out writes them all."
        )
