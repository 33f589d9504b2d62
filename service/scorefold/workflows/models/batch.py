"""Predicting a whole dataset, batch by batch, into a new one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.limits import Limits
from scorefold.storage.spool import spool
from scorefold.tables.features import Strays, match_features
from scorefold.tables.files.batch_readings import reading_for_model
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.features import FileFeatures, name_for_model
from scorefold.tables.files.folder import Stretch
from scorefold.tables.files.folder_rows import FolderRows, batch_of
from scorefold.tables.files.sizes import check_bytes, check_cells
from scorefold.tables.files.source import Source
from scorefold.tables.files.stored import StoredRows, to_store
from scorefold.tables.files.writing import Batch, parquet_pieces
from scorefold.workflows.datasets.catalogue import get_dataset
from scorefold.workflows.datasets.content import opened_rows
from scorefold.workflows.models.documents import Predictor
from scorefold.workflows.models.predict import (
    check_cuts,
    check_work,
    column_warnings,
    cut_of,
    forecast,
    predictor_of,
)
from scorefold.workflows.models.prediction_columns import label_array, output_names, refuse_clashes
from scorefold.workflows.models.registry import get_model
from scorefold.workflows.models.training_rows import training_data_warnings
from scorefold_schemas.files import ColumnSummary
from scorefold_schemas.predict import BatchPredictRequest, PredictedDataset

# A batch of the new dataset, and the categories in it that the model has not seen.
_Predicted = tuple[Batch, Strays]


def accept(request: BatchPredictRequest, context: Context) -> BatchPredictRequest:
    """The checked request, with its model pinned: all attempts run that, wherever aliases go."""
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
    strays: Strays = field(default_factory=dict)

    def add(self, batch: Batch, names: Iterable[str], strays: Strays) -> None:
        self.size += batch.nbytes
        for name in names:
            self.kinds[name] = kind_of(batch[name])
            self.missing[name] += batch[name].null_count
        for key, (count, example) in strays.items():
            before, first = self.strays.get(key, (0, example))
            self.strays[key] = (before + count, first)


def predict_dataset(request: BatchPredictRequest, context: Context) -> PredictedDataset:
    model_id = context.models.resolve(request.model)
    predictor = predictor_of(model_id, context)
    classes, tally = predictor.classes, _Tally()
    check_cuts(request, len(classes))
    with opened_rows(request.dataset.id, context) as rows:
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
            *column_warnings(unused, tally.strays, whole.n_rows),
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
    rows: StoredRows | FolderRows,
    used: dict[str, str],
    kept: list[str],
    tally: _Tally,
    context: Context,
) -> Iterator[Batch]:
    outputs = output_names(predictor.classes.labels)
    names, done = list(dict.fromkeys([*used.values(), *kept])), 0
    reading = reading_for_model(rows, predictor.schema, used)
    limits = context.limits.only("max_cells", "max_features")
    predict = partial(_predict, request, predictor, reading, kept, limits)
    with ExitStack() as stack:
        if isinstance(rows, FolderRows):
            stretches = rows.stretches(names, len(outputs))
            tasks = [partial(_read_first, predict, each, names) for each in stretches]
            predicted = context.mapper(stack).map(tasks)
        else:
            predicted = map(predict, rows.batches(names, len(outputs)))
        for batch, strays in predicted:
            tally.add(batch, [*kept, *outputs], strays)
            check_bytes(tally.size, context.settings, "The new dataset")
            yield batch
            context.report(done := done + len(batch), rows.whole.n_rows)


def _read_first(
    predict: Callable[[Source], _Predicted], stretch: Stretch, names: Sequence[str]
) -> _Predicted:
    return predict(batch_of(stretch, names))


def _predict(
    request: BatchPredictRequest,
    predictor: Predictor,
    reading: Callable[[Source], Source],
    kept: list[str],
    limits: Limits,
    stored: Source,
) -> _Predicted:
    schema, labels, read = predictor.schema, predictor.classes.labels, reading(stored)
    columns = [FileColumn(read, name) for name in read.names]
    features = FileFeatures(columns, read.n_rows, (), False, read.loc)
    try:
        matched = match_features(features.read(limits, schema), schema)
    except InvalidInputError as error:
        if error.loc[:1] != ("X",):
            raise
        raise features.locate(error, error.loc[1:]) from None
    said = forecast(predictor, matched.features, request)
    scores = [said.ranking] if len(labels) == 2 else []
    outputs = [label_array(labels).take(said.predicted), *scores, *said.probabilities.T]
    added = dict(zip(output_names(labels), outputs, strict=True))
    return to_store(stored, kept, added), matched.strays
