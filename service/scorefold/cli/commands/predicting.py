"""`predict`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from scorefold.cli.commands.flags import flags_of
from scorefold.cli.commands.options import InputFile, Json, Project, Ref, column, given
from scorefold.cli.commands.paths import refuse
from scorefold.cli.commands.reading import Reader
from scorefold.cli.commands.running import remote
from scorefold.cli.views.page import Page
from scorefold.cli.views.streams import print_json
from scorefold.context import Context
from scorefold.deferred import pa
from scorefold.errors import no_effect
from scorefold.flat.options import unflatten
from scorefold.operations import PREDICT
from scorefold.render.sections import Cell, Name, Number
from scorefold.tables.columns import Columns
from scorefold.tables.files.cells import Array
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.readings import as_distinct
from scorefold.tables.files.writing import PIECES
from scorefold.wording import show
from scorefold.workflows.models.prediction_columns import label_array, output_names, refuse_clashes
from scorefold_schemas.predict import PredictRequest, PredictResponse
from scorefold_schemas.roles import Roles

Arrays = dict[str, Array]

# Under such a name, CSV would pass for a damaged file of another format.
_NOT_CSV = {".arrow", ".feather", ".gz", ".json", ".jsonl", ".tsv", ".xls", ".xlsx"}
_ROWS_SHOWN = 20
_COLUMNS_SHOWN = 10


def predict(
    *,
    model: Ref,
    file: InputFile,
    flags: Annotated[Any, flags_of(PREDICT, without="model")],
    out: Annotated[
        Path | None,
        Option("--out", metavar="OUT", help="Write every row, as CSV or to a .parquet."),
    ] = None,
    keep: Annotated[
        list[str] | None, column("Copy it beside the predictions, such as an id. Repeatable.")
    ] = None,
    json: Json = False,
    project: Project = None,
) -> None:
    if keep and json and out is None:
        raise no_effect(("keep",), "on --json")
    if out is not None and out.suffix.lower() in _NOT_CSV:
        raise refuse(
            out, "Predictions are written as CSV or Parquet.", "End the name in .csv or .parquet."
        )
    form = "parquet" if out is not None and out.suffix.lower() == ".parquet" else "csv"
    kept: Arrays = {}

    def predict_and_keep(
        request: PredictRequest, rows: Columns, context: Context
    ) -> PredictResponse:
        for name, each in rows.kept.items():
            assert isinstance(each, FileColumn)
            kept[name] = (replace(each, reading=as_distinct) if form == "parquet" else each).values
        if (server := remote(project)) is None:
            return PREDICT.workflow(request, rows, context)
        with server:
            return server.answer(PREDICT, named, request, reader.source(Roles()))

    named = given(flags) | {"model": model}
    request, _ = unflatten(PredictRequest, named)
    reader = Reader(file, [] if out is None else [out], project)
    answer = reader.run(predict_and_keep, request, Roles(keep=keep))
    columns = _tabulate(answer, kept)
    if out is not None:
        with out.open("wb") as written:
            written.writelines(PIECES[form]([pa.table(columns)]))
    if json:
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
        page.warnings(answer.warnings)


def _tabulate(answer: PredictResponse, kept: Arrays) -> Arrays:
    codes = {label: code for code, label in enumerate(answer.labels)}

    def labels(found: Iterable[Any]) -> Array:
        return label_array(answer.labels).take([codes[each] for each in found])

    scores = [] if answer.y_score is None else [answer.y_score]
    numbers = map(pa.array, [*scores, *zip(*answer.probabilities, strict=True)])
    outputs = [labels(answer.predictions), *numbers]
    columns = dict(zip(output_names(answer.labels), outputs, strict=True))
    if explained := answer.explanations:
        columns["explained"] = labels(each.label for each in explained)
        columns["against"] = labels(each.against for each in explained)
        columns["base"] = pa.array(each.base for each in explained)
        for feature in explained[0].contributions:
            columns[f"from_{feature}"] = pa.array(e.contributions[feature] for e in explained)
    refuse_clashes(kept, columns)
    return kept | columns


def _preview(page: Page, columns: Arrays, n_rows: int) -> None:
    # However many columns are kept, the prediction shows.
    names = list(columns)[: max(_COLUMNS_SHOWN, list(columns).index("y_pred") + 1)]
    rows = zip(*(columns[name][:_ROWS_SHOWN].to_pylist() for name in names), strict=True)
    cells: list[list[Cell]] = [
        [str(place), *(Number(cell) if isinstance(cell, float) else Name(cell) for cell in row)]
        for place, row in enumerate(rows, start=1)
    ]
    page.table("Predictions", ["row", *names], cells)
    if n_rows > _ROWS_SHOWN or len(names) < len(columns):
        page.line(
            f"{len(cells)} of {n_rows:,} rows and {len(names)} of {len(columns):,} columns are "
            "shown. --out writes them all."
        )
