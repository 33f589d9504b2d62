"""A run's columns as a Parquet file, and back. They are kept as sent, less any rows left out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, BinaryIO, Self

import numpy as np
import orjson

from scorefold.compute.arrays import Ints
from scorefold.deferred import pa
from scorefold.tables.abstentions import numbers_of
from scorefold.tables.class_names import classes_in
from scorefold.tables.columns import PLAIN_COLUMNS, Column, Columns, Numbers, Outputs
from scorefold.tables.files.cells import Array, Cells, kind_of
from scorefold.tables.files.columns import FileColumn, FileMatrix, to_numpy
from scorefold.tables.files.formats.columnar import refusing_damage
from scorefold.tables.files.source import Source
from scorefold.tables.labels import Label
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length
from scorefold.tables.pairing import sort_ids
from scorefold.tables.runs.identity import hash_test_set, label_key, read_run_ids

_METADATA = b"scorefold"
_SLICE, _CLASS, _COST = "slices:", "y_proba:", "costs:"
# Each row's index as sent, if some were left out.
_POSITIONS = "positions"
_NUMBERS = ("y_score", "sample_weight")
# A logit whose probability is 0.
_LEAST_LOGIT = -1e30


def _numbers(given: Numbers, field: str, *width: int) -> list[Array]:
    """One array a column. A row without an answer may lack its numbers."""
    lacking = given.lacking()
    numbers = numbers_of(given, (field,), ~lacking, *width).astype(given.precision, copy=False)
    mask = lacking if lacking.any() else None
    return [pa.array(each, mask=mask) for each in numbers.reshape(len(lacking), -1).T]


def _values(column: Column) -> tuple[Array, bool]:
    """The values, and whether each is JSON, as they are of several types."""
    if isinstance(column, FileColumn):
        values = column.values
        return values.cast(pa.large_string()) if kind_of(values) == "text" else values, False
    try:
        distinct, codes, types = column.factorise()
    except TypeError:
        distinct, codes, types = column.cells(), np.arange(len(column)), frozenset({list})
    kinds = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    kind, *others = types - {type(None)} or {str}
    if kind in kinds and not others and all(v < 2**63 for v in distinct if type(v) is int):
        return pa.array(distinct, kinds[kind]).take(codes), False
    return pa.array(list(map(orjson.dumps, distinct)), pa.large_string()).take(codes), True


@dataclass(frozen=True)
class RunRows:
    """`labels` are the run's classes, which `y_proba` follows. The columns `in_json` hold JSON."""

    table: Any
    labels: list[Label]
    in_json: list[str]

    @classmethod
    def of(cls, columns: Columns, labels: list[Label], *, are_declared: bool) -> Self:
        """From columns that have been scored, and so are sound but for their ids."""
        given, arrays, in_json = columns.outputs, dict[str, Array](), []
        named = {"y_true": columns.truth, "y_pred": given.y_pred, "y_score": given.y_score}
        named |= {name: getattr(columns, name) for name in PLAIN_COLUMNS}
        named |= {_SLICE + name: column for name, column in columns.slices.items()}
        for name, column in named.items():
            if column is None:
                continue
            if name == "ids":
                check_length((name,), column, len(arrays["y_true"]), "y_true")
                arrays[name] = read_run_ids(column)
            elif name in _NUMBERS:
                arrays[name] = _numbers(column, name)[0]
            else:
                arrays[name], is_json = _values(column)
                in_json += [name] * is_json
        if given.y_proba is not None:
            order = None if are_declared else classes_in(given.y_proba.names, labels)
            by_class = _numbers(given.y_proba, "y_proba", len(labels))
            paired = zip(order or labels, by_class, strict=True)
            arrays |= {_CLASS + label_key(label): each for label, each in paired}
        arrays |= {_COST + k: _numbers(each, "costs")[0] for k, each in columns.costs.items()}
        if columns.sent is not None:
            arrays[_POSITIONS] = pa.array(np.flatnonzero(columns.sent))
        return cls(pa.table(arrays), labels, in_json)

    @classmethod
    def read(cls, file: BinaryIO, *, with_slices: bool = True) -> Self:
        from pyarrow.parquet import ParquetFile

        with refusing_damage("The run's file"):
            stored = ParquetFile(pa.BufferReader(file.read()))
            schema = stored.schema_arrow
            names = [name for name in schema.names if with_slices or not name.startswith(_SLICE)]
            table = stored.read(names, use_threads=False)
        return cls(table, **orjson.loads(schema.metadata[_METADATA]))

    def to_parquet(self) -> BytesIO:
        from pyarrow import parquet

        facts = orjson.dumps({"labels": self.labels, "in_json": self.in_json})
        names = self.table.column_names
        # Looking for repeats among ids and scores would take longer than scoring them.
        unique = [n for n in names if n in ("ids", _POSITIONS, *_NUMBERS) or n.startswith(_CLASS)]
        integers = [name for name in names if kind_of(self.table[name]) == "integer"]
        parquet.write_table(
            self.table.replace_schema_metadata({_METADATA: facts}),
            content := BytesIO(),
            compression={name: "none" if name in _NUMBERS else "lz4" for name in names},
            use_dictionary=[name for name in names if name not in (*unique, *integers)],
            column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
            write_statistics=False,
        )
        content.seek(0)
        return content

    @property
    def has_ids(self) -> bool:
        return "ids" in self.table.column_names

    @property
    def has_gaps(self) -> bool:
        """Whether some of the rows that were sent were left out."""
        return _POSITIONS in self.table.column_names

    @property
    def has_probabilities(self) -> bool:
        return any(name.startswith(_CLASS) for name in self.table.column_names)

    @property
    def keys(self) -> Array:
        """Its ids, or else each row's position as sent."""
        if self.has_ids or self.has_gaps:
            return self.table["ids" if self.has_ids else _POSITIONS]
        return pa.chunked_array([np.arange(len(self.table))])

    def order(self) -> Ints:
        """Its rows in the order of their ids."""
        return sort_ids(_column(self.keys))[1]

    def test_set(self, sent_ids: Column | None) -> str:
        truths, codes, _ = self._column("y_true").factorise()
        return hash_test_set(self.keys, sent_ids, truths, codes)

    def equals(self, other: RunRows) -> bool:
        """Whether they hold the same, in whatever order and form it was sent."""
        names = {*self.table.column_names} - {_POSITIONS}
        if names != {*other.table.column_names} - {_POSITIONS}:
            return False
        ours, theirs = (replace(e, table=e.table.take(e.order())) for e in (self, other))
        unequal = (name for name in names if not ours.table[name].equals(theirs.table[name]))
        return all(_alike(ours._column(name), theirs._column(name)) for name in unequal)

    def is_weighted_as(self, other: RunRows) -> bool:
        """For the same rows in the same order. One may hold its weights in single precision."""
        ours, theirs = (
            to_numpy(table["sample_weight"]) if "sample_weight" in table.column_names else 1.0
            for table in (self.table, other.table)
        )
        return np.allclose(ours, theirs, rtol=1e-6, atol=0)

    def _column(self, name: str) -> Column:
        column = _column(self.table[name])
        if name not in self.in_json:
            return column
        texts, codes, _ = column.factorise()
        return _decoded(list(map(orjson.loads, texts)), codes)

    def _labels(self, name: str, labels: list[Label]) -> Column:
        """Another run may have had "1" or true where this one had 1."""
        column = self._column(name)
        if type(labels[0]) is type(self.labels[0]):
            return column
        distinct, codes, _ = column.factorise()
        spelled = {label_key(label): label for label in labels}
        return _decoded([v if v is None else spelled.get(label_key(v), v) for v in distinct], codes)

    def _probabilities(self, labels: list[Label], absent: float) -> FileMatrix:
        names, known = [_CLASS + label_key(label) for label in labels], self.table.column_names
        kind = self.table[_CLASS + label_key(self.labels[0])].type
        filler = pa.repeat(pa.scalar(absent, kind), len(self.table) * (not {*names} <= {*known}))
        return FileMatrix([_column(self.table[n] if n in known else filler) for n in names])

    def columns(self, options: dict[str, Any], labels: list[Label]) -> Columns:
        """With the `options` that it was sent with, and `labels`, which include its own classes."""
        names = self.table.column_names
        plain = {name: self._column(name) if name in names else None for name in PLAIN_COLUMNS}
        absent = _LEAST_LOGIT if options.get("y_proba_are") == "logits" else 0.0
        outputs = Outputs.of(
            options,
            self._labels("y_pred", labels) if "y_pred" in names else None,
            self._column("y_score") if "y_score" in names else None,
            self._probabilities(labels, absent) if self.has_probabilities else None,
        )
        sent = np.bincount(to_numpy(self.table[_POSITIONS])) > 0 if self.has_gaps else None
        return Columns(
            truth=self._labels("y_true", labels),
            outputs=outputs,
            candidates=None,
            features=None,
            categorical=[],
            slices={n.removeprefix(_SLICE): self._column(n) for n in names if n.startswith(_SLICE)},
            costs={n.removeprefix(_COST): self._column(n) for n in names if n.startswith(_COST)},
            sent=sent,
            **plain,  # type: ignore[arg-type]
        )

    def by_position(self) -> Self:
        """With each row's position as its id."""
        return replace(self, table=self.table.append_column("ids", self.keys))


def _column(values: Array) -> FileColumn:
    return FileColumn(Source([""], len(values), lambda _names: [Cells(values)]), "")


def _decoded(distinct: list[Any], codes: Any) -> ListColumn:
    return ListColumn(np.fromiter(distinct, object, len(distinct))[codes].tolist())


def _alike(first: Column, second: Column) -> bool:
    """Whether they differ only in type, as a file's 1 and JSON's "1" do."""
    (ours, our_codes, _), (theirs, their_codes, _) = first.factorise(), second.factorise()

    def keys(distinct: list[Any]) -> list[str | None]:
        return [value if value is None else label_key(value) for value in distinct]

    return np.array_equal(our_codes, their_codes) and keys(ours) == keys(theirs)
