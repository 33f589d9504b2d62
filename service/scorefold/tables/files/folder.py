"""A table that is a folder of Parquet files, its parts. Their rows count in the order of names."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Protocol

from scorefold.deferred import pa
from scorefold.errors import ConflictError, InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.cells import Cells
from scorefold.tables.files.formats.columnar import UNNAMED_INDEX, refusing_damage, to_source
from scorefold.tables.files.formats.parquet_table import ParquetBatch, ParquetTable
from scorefold.tables.files.formats.plain import is_list
from scorefold.tables.files.partitions import partition_of, typed
from scorefold.tables.files.sizes import check_cells
from scorefold.tables.files.source import Source, unreadable
from scorefold.wording import Location, show, show_some
from scorefold_schemas.codes import Code

# A file's path within the folder, its size, and when it was written.
Listed = tuple[str, int, int]

# Footers are small, and may be far away.
_FOOTERS_AT_ONCE = 16
_BATCH_ROWS = 2**18
_GLIMPSED_PARTS = 64
# Without a buffer, a column of a row group is read whole, however large it is.
_BUFFER_BYTES = 2**22


class Place(Protocol):
    @property
    def url(self) -> str: ...

    def files(self) -> list[Listed]: ...

    def opened(self, name: str) -> AbstractContextManager[tuple[Any, Listed]]:
        """The file, and how it would be listed now."""


def changed(name: str, how: str) -> ConflictError:
    cause = f"The part {show(name)} {how} since the folder was listed."
    return ConflictError(Code.DATASET_CHANGED, cause, "Link it, or score it, again.")


@contextmanager
def opened_part(place: Place, listed: Listed) -> Iterator[Any]:
    with place.opened(listed[0]) as (file, found):
        if found != listed:
            raise changed(listed[0], "has changed")
        try:
            with refusing_damage(f"The part {show(listed[0])}"):
                yield file
        except InvalidInputError as error:
            remedy = "Write it again, or move it out of the folder if it is no Parquet file."
            raise replace(error, remedy=remedy) from None


def _reader(file: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(
        file,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
        arrow_extensions_enabled=True,
    )


@dataclass(frozen=True)
class Span:
    """Rows `start` to `stop` of a part, and the values of its partition."""

    listed: Listed
    start: int
    stop: int
    constants: Mapping[str, Any]
    # The whole part's nulls by column, if they were asked for and its footer has them.
    nulls: Mapping[str, int]

    def __len__(self) -> int:
        return self.stop - self.start

    def read(self, place: Place, schema: Any) -> Any:
        names = [name for name in schema.names if name not in self.constants]
        columns = {
            field.name: pa.repeat(pa.scalar(self.constants[field.name], field.type), len(self))
            for field in schema
            if field.name in self.constants
        }
        with opened_part(place, self.listed) as file:
            if names:
                table = pa.Table.from_batches(list(self._batches(_reader(file), names)))
                # The reader trusts the offsets, indices and text in a file.
                table.validate(full=True)
                if len(table) != len(self):
                    raise pa.ArrowInvalid("A column is not as long as the table.")
                columns |= {name: table[name].cast(schema.field(name).type) for name in names}
        return pa.table([columns[name] for name in schema.names], schema=schema)

    def _batches(self, reader: Any, names: list[str]) -> Iterator[Any]:
        for group, (at, end) in enumerate(pairwise(_group_edges(reader))):
            if at >= self.stop or end <= self.start:
                continue
            size = min(_BATCH_ROWS, self.stop - at)
            for batch in reader.iter_batches(size, [group], names, use_threads=False):
                if at + len(batch) > self.start:
                    yield batch[max(self.start - at, 0) : self.stop - at]
                if (at := at + len(batch)) >= self.stop:
                    break


def _group_edges(reader: Any) -> list[int]:
    sizes = [reader.metadata.row_group(group).num_rows for group in range(reader.num_row_groups)]
    if min(sizes, default=0) < 0:
        raise pa.ArrowInvalid("The number of rows is negative.")
    return [0, *accumulate(sizes)]


@dataclass(frozen=True)
class Stretch:
    """Rows that follow each other in a folder, from its `first_row`. It holds none of them."""

    place: Place
    schema: Any
    spans: Sequence[Span]
    first_row: int
    loc: Location

    def __len__(self) -> int:
        return sum(map(len, self.spans))

    def read(self, names: Sequence[str]) -> Any:
        schema = pa.schema(list(map(self.schema.field, names)))
        return pa.concat_tables([span.read(self.place, schema) for span in self.spans])

    def where(self, row: int) -> str:
        ends = list(accumulate(map(len, self.spans)))
        if not 0 <= row < ends[-1]:
            return f"row {self.first_row + row + 1} of the folder"
        index = bisect_right(ends, row)
        span = self.spans[index]
        return f"part {show(span.listed[0])}, row {span.stop - (ends[index] - row) + 1}"

    def source_of(self, rows: Any, where: Callable[[int], str] | None = None) -> Source:
        """A source of `rows`. `where` gives their places, unless they are this stretch's."""
        # Levels are asked only of all rows, or of exemplars, which have every class.
        source = to_source(ParquetBatch(self.schema, rows), "The folder", None, is_whole=True)
        return replace(source, loc=self.loc, where=where or self.where)

    def described(self) -> Source:
        """Its columns, without a row."""
        return self.source_of(self.schema.empty_table())

    def source(self, settings: Settings | None) -> Source:
        """A source whose columns are read when used, within the limits of any `settings`."""
        loaded: list[str] = []

        def read(names: Sequence[str]) -> list[Cells]:
            loaded.extend(names)
            if settings is not None:
                check_cells(len(set(loaded)) * len(self), settings)
            return list(self.source_of(self.read(names)).read(names))

        return replace(self.described(), n_rows=len(self), read=read)


@dataclass(frozen=True)
class Folder:
    """A table of Parquet files: `whole` spans those with rows, `groups` has row groups' starts."""

    files: Sequence[Listed]
    whole: Stretch
    groups: Sequence[Sequence[int]]

    def stretches(self, most: int) -> list[Stretch]:
        """Stretches of up to `most` rows each. Row groups stay whole where they fit."""
        found: list[Stretch] = []
        spans: list[Span] = []
        done = held = 0
        for part, edges in zip(self.whole.spans, self.groups, strict=True):
            for start, stop in pairwise(_cuts(edges, most)):
                if held + stop - start > most:
                    found.append(replace(self.whole, spans=spans, first_row=done))
                    spans, done, held = [], done + held, 0
                is_more = bool(spans) and spans[-1].listed == part.listed
                spans.append(
                    replace(part, start=spans.pop().start if is_more else start, stop=stop)
                )
                held += stop - start
        return [*found, replace(self.whole, spans=spans, first_row=done)]

    def glimpse(self) -> Source:
        """The first rows of parts from all over it; and its last, as it may be sorted by class."""
        spans = self.whole.spans[:: -(-len(self.whole.spans) // _GLIMPSED_PARTS)]
        heads = [replace(span, stop=min(span.stop, _BATCH_ROWS // len(spans))) for span in spans]
        last = self.whole.spans[-1]
        seen = heads[-1].stop if spans[-1] is last else 0
        tail = replace(last, start=max(seen, last.stop - _BATCH_ROWS // len(spans)))
        return replace(self.whole, spans=list(filter(len, [*heads, tail]))).source(None)


def _cuts(edges: Sequence[int], most: int) -> Iterator[int]:
    for start, stop in pairwise(edges):
        yield from range(start, stop, most)
    yield edges[-1]


def _footer(
    place: Place, count_nulls: bool, listed: Listed
) -> tuple[Any, list[int], dict[str, int]]:
    with opened_part(place, listed) as file:
        reader = _reader(file)
        nulls = ParquetTable(file, reader.metadata).null_counts() if count_nulls else {}
        return reader.schema_arrow, _group_edges(reader), nulls


def _common(kind: Any) -> Any:
    """The type, less what only tells how a writer laid its values out."""
    if pa.types.is_dictionary(kind):
        return _common(kind.value_type)
    if isinstance(kind, pa.JsonType):
        return pa.large_string()
    if is_list(kind):
        return pa.large_list(_common(kind.value_type))
    return pa.large_string() if str(kind) in ("string", "string_view") else kind


def _differs(name: str, first: str, how: str) -> InvalidInputError:
    cause = f"The part {show(name)} {how}, unlike {show(first)}."
    return unreadable(cause, "Give all parts the same columns and types.", Code.PARTS_DIFFER)


def _without_stray_indexes(schemas: Sequence[Any]) -> list[Any]:
    """The schemas less pandas' index, which it writes only in files where it is no range."""
    shared = set.intersection(*(set(schema.names) for schema in schemas))
    return [
        pa.schema(
            [
                each
                for each in schema
                if each.name in shared or not UNNAMED_INDEX.fullmatch(each.name)
            ],
            schema.metadata,
        )
        for schema in schemas
    ]


def _shared_schema(names: Sequence[str], schemas: Sequence[Any]) -> Any:
    """The schema of all the files. A column of nothing but nulls goes with any type."""
    fields: dict[str, tuple[str, Any]] = {}
    for name, schema in zip(names, schemas, strict=True):
        if len(set(schema.names)) < len(schema):
            raise unreadable(f"The part {show(name)} has two columns of one name.")
        for verb, these, those in (("lacks", schemas[0], schema), ("has", schema, schemas[0])):
            if odd := sorted(set(these.names) - set(those.names)):
                raise _differs(name, names[0], f"{verb} the column {show_some(odd)}")
        for field in schema:
            own = pa.field(field.name, _common(field.type), metadata=field.metadata)
            first, known = fields.setdefault(field.name, (name, own))
            if pa.types.is_null(known.type):
                fields[field.name] = name, own
            elif own.type not in (known.type, pa.null()):
                how = f"has {show(field.name)} as {field.type}"
                raise _differs(name, first, how)
    return pa.schema([field for _, field in fields.values()], schemas[0].metadata)


def _partitions(names: Sequence[str]) -> dict[str, Any]:
    found = list(map(partition_of, names))
    for name, own in zip(names, found, strict=True):
        if own.keys() != found[0].keys():
            raise _differs(name, names[0], f"is partitioned by {show_some([*own]) or 'nothing'}")
    return {key: typed([own[key] for own in found]) for key in found[0]}


def open_folder(
    place: Place,
    recorded: Sequence[Listed] | None = None,
    loc: Location = (),
    *,
    count_nulls: bool = False,
) -> Folder:
    """Reads every part's footer. If its files were `recorded`, they must still be just those."""
    files = place.files()
    if recorded is not None and (odd := set(files) ^ set(recorded)):
        name = min(odd)[0]
        was_there, is_there = (name in {each[0] for each in own} for own in (recorded, files))
        how = (
            "has changed" if was_there and is_there else "was removed" if was_there else "was added"
        )
        raise changed(name, how)
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as pool:
        footers = list(pool.map(partial(_footer, place, count_nulls), files))
    # Spark leaves a part without rows at the top of a partitioned folder.
    parts = [
        (listed, *footer) for listed, footer in zip(files, footers, strict=True) if footer[1][-1]
    ]
    if not parts:
        cause = f"The folder {place.url} holds no Parquet file with rows."
        raise unreadable(cause, code=Code.EMPTY_INPUT)
    names = [listed[0] for listed, *_ in parts]
    schema = _shared_schema(names, _without_stray_indexes([schema for _, schema, *_ in parts]))
    # Some writers keep these columns in the files as well.
    added = {key: values for key, values in _partitions(names).items() if key not in schema.names}
    for key, values in added.items():
        schema = schema.append(pa.field(key, values.type))
    spans = [
        Span(
            listed,
            0,
            edges[-1],
            {key: values[index].as_py() for key, values in added.items()},
            nulls,
        )
        for index, (listed, _, edges, nulls) in enumerate(parts)
    ]
    return Folder(files, Stretch(place, schema, spans, 0, loc), [edges for _, _, edges, _ in parts])
