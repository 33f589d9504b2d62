"""Predicting a whole dataset, batch by batch, into a new one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from api_schemas.files import ColumnSummary
from api_schemas.predict import BatchPredictRequest, PredictedDataset
from service.context import Context
from service.errors import InvalidInputError
from service.storage.spool import spool
from service.tables.features import match_features
from service.tables.files.batch_readings import batches_for_model
from service.tables.files.cells import kind_of
from service.tables.files.columns import FileColumn
from service.tables.files.features import FileFeatures, name_for_model
from service.tables.files.sizes import check_bytes, check_cells
from service.tables.files.source import Source
from service.tables.files.stored import StoredRows
from service.tables.files.writing import Batch, parquet_pieces
from service.workflows.datasets.catalogue import get_dataset
from service.workflows.models.documents import Predictor
from service.workflows.models.predict import (
    check_cuts,
    check_work,
    column_warnings,
    cut_of,
    forecast,
    predictor_of,
)
from service.workflows.models.prediction_columns import label_array, output_names, refuse_clashes
from service.workflows.models.registry import get_model
from service.workflows.models.training_rows import training_data_warnings


def accept(request: BatchPredictRequest, context: Context) -> BatchPredictRequest:
    """With the version that `model` means now: every attempt runs that, wherever aliases go."""
    model, dataset = get_model(request.model, context), get_dataset(request.dataset.id, context)
    check_cuts(request, len(model.labels))
    described = Source([each.name for each in dataset.columns], dataset.rows, lambda _names: ())
    _kept(request, described, output_names(model.labels))
    return request.model_copy(update={"model": model.id})


def _kept(request: BatchPredictRequest, source: Source, outputs: Sequence[str]) -> list[str]:
    kept = []
    for index, wanted in enumerate(request.keep or ()):
        if (name := source.find(wanted)) is None:
            raise source.unknown(wanted, ("keep", index))
        kept.append(name)
    refuse_clashes(kept, outputs)
    return list(dict.fromkeys(kept))


@dataclass
class _Tally:
    """What the batches so far have shown."""

    size: int = 0
    kinds: dict[str, str] = field(default_factory=dict)
    missing: Counter[str] = field(default_factory=Counter)
    unseen: dict[str, tuple[int, Any]] = field(default_factory=dict)

    def add(self, batch: Batch, names: Iterable[str], unseen: dict[str, tuple[int, Any]]) -> None:
        self.size += batch.nbytes
        for name in names:
            self.kinds[name] = kind_of(batch[name])
            self.missing[name] += batch[name].null_count
        for name, (count, example) in unseen.items():
            before, first = self.unseen.get(name, (0, example))
            self.unseen[name] = (before + count, first)


def predict_dataset(request: BatchPredictRequest, context: Context) -> PredictedDataset:
    model_id = context.models.resolve(request.model)
    predictor = predictor_of(model_id, context)
    classes, tally = predictor.classes, _Tally()
    check_cuts(request, len(classes))
    with context.datasets.open(request.dataset.id) as file:
        rows = StoredRows(file)
        whole, outputs = rows.whole, output_names(classes.labels)
        kept = _kept(request, whole, outputs)
        check_work(predictor, whole.n_rows, ("dataset",), context.limits)
        check_cells(whole.n_rows * (len(kept) + len(outputs)), context.settings, "The new dataset")
        found = name_for_model([FileColumn(whole, n) for n in whole.names], predictor.schema.names)
        used = {name: found[name].name for name in predictor.schema.names if name in found}
        batches = _predicted(request, predictor, rows, used, kept, tally, context)
        content = spool(parquet_pieces(batches), "written")
    unused = [name for name in found if name not in used and name not in kept]
    answer = PredictedDataset(
        id=uuid4().hex,
        created_at=datetime.now(UTC),
        rows=whole.n_rows,
        columns=[
            ColumnSummary(name=name, type=kind, missing=tally.missing[name])
            for name, kind in tally.kinds.items()
        ],
        warnings=[
            *training_data_warnings(predictor, request.dataset),
            *column_warnings(unused, tally.unseen, whole.n_rows),
        ],
        model_id=model_id,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=request.threshold,
        y_score_threshold=cut_of(predictor, request),
    )
    with content:
        context.datasets.add_file(answer.id, answer.model_dump_json(), content, context.commit)
    return answer


def _predicted(
    request: BatchPredictRequest,
    predictor: Predictor,
    rows: StoredRows,
    used: dict[str, str],
    kept: list[str],
    tally: _Tally,
    context: Context,
) -> Iterator[Batch]:
    schema, labels = predictor.schema, predictor.classes.labels
    names, choices = output_names(labels), label_array(labels)
    for read, stored in batches_for_model(rows, schema, used, kept, len(names)):
        columns = [FileColumn(read, name) for name in read.names]
        features = FileFeatures(columns, read.n_rows, (), False, read.loc)
        try:
            matched = match_features(features.read(context.limits, schema), schema)
        except InvalidInputError as error:
            if error.loc[:1] != ("X",):
                raise
            raise features.locate(error, error.loc[1:]) from None
        said = forecast(predictor, matched.features, request)
        scores = [said.ranking] if len(labels) == 2 else []
        outputs = [choices.take(said.predicted), *scores, *said.probabilities.T]
        batch = rows.to_store(stored, kept, dict(zip(names, outputs, strict=True)))
        tally.add(batch, [*kept, *names], matched.unseen)
        check_bytes(tally.size, context.settings, "The new dataset")
        yield batch
        context.report(read.first_row + read.n_rows, rows.whole.n_rows)
