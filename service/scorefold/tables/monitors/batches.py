"""A request's columns to a batch of rows, checked as a whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.features import MISSING
from scorefold.deferred import pl
from scorefold.errors import InvalidInputError, invalid, required
from scorefold.limits import Limits
from scorefold.tables.abstentions import answer_doubts, find_answers
from scorefold.tables.columns import Column, Columns
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.features import learn_features
from scorefold.tables.files.features import FileFeatures, in_type_of
from scorefold.tables.labels import Classes, as_text
from scorefold.tables.monitors.cells import UNKNOWN, as_versions, ids_and_width, read_classes
from scorefold.tables.monitors.inventory import Inventory, SliceValue
from scorefold.tables.monitors.rows import (
    CATEGORY,
    DAY,
    MODEL_VERSION,
    NUMBER,
    SLICE,
    hash_texts,
)
from scorefold.tables.monitors.scoring import Form
from scorefold.tables.monitors.times import read_times
from scorefold.tables.numbers import check_length, check_not_empty
from scorefold.tables.outputs import are_narrow, check_fields_fit_together, read_outputs
from scorefold.tables.sampling import Sampling
from scorefold.tables.slices import read_slicings
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

Read = TypeVar("Read")


@dataclass(frozen=True)
class Batch:
    rows: pl.DataFrame
    inventory: Inventory
    warnings: list[Notice]


def naming_first_fault(read: Callable[[Columns], Read], columns: Columns) -> Read:
    """Reads `columns`, naming the earliest faulty row though they are checked one by one."""
    try:
        return read(columns)
    except InvalidInputError as error:
        row = next((step for step in error.loc if isinstance(step, int)), 0)
        if row:
            naming_first_fault(read, columns.take(np.arange(row)))
        raise


def check_lengths(columns: Columns) -> int:
    ids = required(columns.ids, "ids")
    check_not_empty("ids", ids)
    for loc, column in columns.by_location().items():
        if loc != ("X",):
            check_length(loc, column, len(ids), "ids")
    return len(ids)


def _identified(columns: Columns, rows: dict[str, Any], held: Inventory) -> Batch:
    ids, longest = ids_and_width(required(columns.ids, "ids"))
    held = replace(held, id_bytes=longest) if held.outputs else Inventory(lone_id_bytes=longest)
    frame = pl.DataFrame({"id": ids, **rows})
    return Batch(frame, held, _repeats(frame) if ids.n_unique() < len(ids) else [])


def _repeats(rows: pl.DataFrame) -> list[Notice]:
    keys = [name for name in ("id", "time", "truth_of", SLICE + MODEL_VERSION) if name in rows]
    if not (repeats := len(rows) - rows.select(keys).n_unique()):
        return []
    if "untimed" in rows:
        outcome = ". Those with equal outputs count once. Send `times` to tell them apart."
    elif keys == ["id"] and "truth" in rows:
        outcome = ". The last counts. If an id was scored more than once, send `times`."
    else:
        outcome = f"{'' if keys == ['id'] else ', with its time'}. The last counts."
    message = f"{repeats:,} of {len(rows):,} rows repeat an id of this batch{outcome}"
    return [Notice(code=Code.REPEATED_IDS, message=message)]


def _with_nulls(values: Any, lacking: Any) -> pl.Series:
    series = pl.Series(values)
    return series.scatter(lacking.nonzero()[0], None) if lacking.any() else series


def _truth(column: Column, classes: Classes) -> pl.Series:
    codes = read_classes("y_true", column, classes, may_lack=True)
    return _with_nulls(codes.astype(np.int32), codes == UNKNOWN)


def read_erasure(columns: Columns) -> Batch:
    return _identified(columns, {}, Inventory())


def read_truth(columns: Columns, times: Ints | None, classes: Classes) -> Batch:
    rows: dict[str, Any] = {"truth": _truth(required(columns.truth, "y_true"), classes)}
    if times is not None:
        rows["truth_of"] = times
    return _identified(columns, rows, Inventory())


def read_predictions(
    columns: Columns, times: Ints, form: Form, known: Inventory, limits: Limits
) -> Batch:
    rows, held, warnings = _read_rows(columns, times, form, known, limits)
    if columns.times is None:
        rows["untimed"] = np.ones(len(times), bool)
    batch = _identified(columns, rows, held)
    if columns.times is None and batch.warnings:
        batch = replace(batch, rows=_one_after_another(batch.rows))
    return replace(batch, warnings=[*batch.warnings, *warnings])


def _one_after_another(rows: pl.DataFrame) -> pl.DataFrame:
    """An id's rows get times a microsecond apart, since rows of one time have one truth."""
    keys = [name for name in ("id", SLICE + MODEL_VERSION) if name in rows]
    later = pl.col("time") + pl.int_range(pl.len()).over(keys)
    # The batch has been counted for the day on which it came.
    return rows.with_columns(later.clip(upper_bound=(pl.col("time") // DAY + 1) * DAY - 1))


def read_reference(columns: Columns, form: Form, known: Inventory, limits: Limits) -> Batch:
    """A reference's rows, which have no ids. Rows without times are all at 0."""
    times = np.zeros(len(required(columns.truth, "y_true")), np.intp)
    if columns.times is not None:
        times = read_times(columns.times)
    rows, held, warnings = _read_rows(columns, times, form, known, limits)
    return Batch(pl.DataFrame(rows), held, warnings)


def _read_rows(
    columns: Columns, times: Ints, form: Form, known: Inventory, limits: Limits
) -> tuple[dict[str, Any], Inventory, list[Notice]]:
    given, days, sampling = columns.outputs, times // DAY, Sampling(len(times))
    check_fields_fit_together(given)
    classes = form.classes
    rows: dict[str, Any] = {"time": times}
    if columns.truth is not None:
        rows["truth"] = _truth(columns.truth, classes)
    y_pred = None if given.y_pred is None else in_type_of(classes.labels, given.y_pred)
    answered, warnings = None, list[Notice]()
    if form.abstain is not None:
        labels = classes.labels
        y_pred, found = find_answers(
            replace(given, y_pred=y_pred), form.abstain, labels, np.array(labels[:1], object)
        )
        answered, warnings = found.answered, answer_doubts(found, labels)
    if y_pred is not None:
        predicted = read_classes("y_pred", y_pred, classes, may_lack=False)
        rows["y_pred"] = predicted.astype(np.int32)
    # The labels were declared at another time, so columns that name classes go by their names.
    read = read_outputs(
        replace(given, y_pred=None), None, classes, sampling, answered, declared=False
    )
    if given.y_score is not None:
        rows["y_score"] = read.ranking
    elif given.y_proba is not None:
        rows["y_proba"] = read.probabilities
    if are_narrow(given):
        rows["narrow"] = np.ones(len(times), bool)
    if answered is not None and not answered.all():
        rows["unanswered"] = _with_nulls(~answered, answered)
        if read.has_gaps:
            scores = given.scores
            assert scores is not None
            rows["unscored"] = _with_nulls(~answered, ~scores.lacking())
    slices = _read_slices(columns, days, rows, limits)
    first = int(days.min())
    held = Inventory(
        outputs=[name for name in OUTPUTS if name in rows],
        are_probabilities=given.y_score is None or read.probabilities is not None,
        has_non_answers="unanswered" in rows,
        slices=slices,
        features=_read_features(columns, known, rows, limits),
        days={first + day: n for day, n in enumerate(np.bincount(days - first).tolist()) if n},
    )
    return rows, held, [*warnings, *read.warnings]


def _hashed(values: list[Any], codes: Ints, lacking: Any) -> pl.Series:
    return _with_nulls(hash_texts(map(as_text, [*values, None]))[codes], lacking)


def _check_names(field: str, names: Iterable[str]) -> None:
    """Refuses a NUL in a name, since the names of Arrow's columns end at one."""
    for name in names:
        if "\0" in name:
            raise invalid(Code.INVALID_FIELD, (field,), f"has a NUL in {show(name)}.", "Rename it.")


def _read_slices(
    columns: Columns, days: Ints, rows: dict[str, Any], limits: Limits
) -> dict[str, dict[str, SliceValue]]:
    """Each slicing's values. Adds their columns to `rows`."""
    given: Mapping[str, Column] = columns.slices
    _check_names("slices", given)
    if columns.model_version is not None:
        if MODEL_VERSION in given:
            cause = Words("is the name of the slicing that {model_version} makes.")
            raise invalid(Code.CONFLICTING_FIELDS, ("slices", MODEL_VERSION), cause, "Send one.")
        given = {**given, MODEL_VERSION: as_versions(columns.model_version)}
    found = {}
    for name, slicing in read_slicings(given, [], Sampling(len(days)), limits).items():
        values, codes = slicing.values, slicing.codes
        if values == [None]:
            continue
        lacking = codes == (len(values) - 1 if values[-1] is None else UNKNOWN)
        rows[SLICE + name] = _hashed(values, codes, lacking)
        firsts, lasts = np.full(len(values), days.max()), np.full(len(values), days.min())
        np.minimum.at(firsts, codes, days)
        np.maximum.at(lasts, codes, days)
        shown = map(as_text, values) if name == MODEL_VERSION else values
        seen = zip(values, map(SliceValue, shown, firsts.tolist(), lasts.tolist()), strict=True)
        found[name] = {as_text(value): each for value, each in seen if value is not None}
    return found


def _read_features(
    columns: Columns, known: Inventory, rows: dict[str, Any], limits: Limits
) -> dict[str, str]:
    """Each feature's kind, unless it has no value at all. Adds their columns to `rows`."""
    given = columns.features
    # A file offers all its other columns as features. Here they count only if they are named.
    if given is None or (isinstance(given, FileFeatures) and not given.chosen):
        return {}
    table = columns.read_features(limits)
    limits.check("max_monitor_features", len(table.columns), "features", ("records",))
    _check_names("records", table.columns)
    declared = [name for name in table.columns if known.features.get(name) == CATEGORY]
    schema, features = learn_features(
        table, [*columns.categorical, *declared], np.arange(table.n_rows)
    )
    kinds = {}
    for name, numbers in zip(schema.numeric, features.numeric, strict=True):
        if not np.isnan(numbers).all():
            kinds[name], rows[NUMBER + name] = NUMBER, pl.Series(numbers, nan_to_null=True)
    for (name, values), codes in zip(schema.categories.items(), features.categorical, strict=True):
        are_flags = {type(value) for value in values} == {bool}
        if are_flags and known.features.get(name) == NUMBER:
            numbers = np.array(list(values), np.float64)[codes]
            kinds[name], rows[NUMBER + name] = NUMBER, _with_nulls(numbers, codes == MISSING)
        elif values:
            kinds[name] = CATEGORY
            rows[CATEGORY + name] = _hashed(list(values), codes, codes == MISSING)
    return kinds
