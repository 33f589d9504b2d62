"""A run's ids, and the hash that tells whether two runs are of the same test set.

The hash is stored, and so must never change. Polars' own may, and hashlib would need the rows
sorted first, which takes longer than scoring them.
"""

from __future__ import annotations

from array import array
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorefold.deferred import pa, pc, pl
from scorefold.tables.columns import Column
from scorefold.tables.files.cells import Array, every, kind_of
from scorefold.tables.files.columns import FileColumn, to_numpy
from scorefold.tables.labels import as_text
from scorefold.tables.monitors.cells import LONGEST_ID, read_ids
from scorefold.tables.pairing import sort_ids

Hashes = NDArray[np.uint64]

# Few enough for the working arrays to stay in the processor's cache.
_CHUNK_ROWS = 2**14
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def label_key(label: Any) -> str:
    """One text for a label, however it was sent: 1, 1.0, "1" and true are alike."""
    return as_text(int(label) if isinstance(label, bool) else label)


def read_run_ids(column: Column) -> Array:
    """Integers if every id is one, as a number or as its plain digits, and otherwise text."""
    ids = _ids_of_file(column) if isinstance(column, FileColumn) else _ids_of_list(column.cells())
    if ids is None or ids.null_count or not _are_of_a_length(ids):
        ids = read_ids(column).to_arrow(compat_level=pl.CompatLevel.oldest())
    if kind_of(ids) == "integer":
        return ids
    for tried in map(pl.Series, (ids[:1], ids)):
        integers = tried.cast(pl.Int64, strict=False)
        if not integers.cast(pl.String).equals(tried):
            return ids.cast(pa.large_string())
    return integers.to_arrow()


def _ids_of_file(column: FileColumn) -> Array | None:
    """The ordinary cases, which `read_ids` would take far longer over."""
    kind, cells = kind_of(column.values), column.source.cells(column.name)
    if kind == "integer" and cells.has_own_text:
        return column.values if every(pc.invert(pc.starts_with(cells.written, "+"))) else None
    is_text = kind == "text" and not cells.has_own_text and kind_of(cells.values) == "text"
    return column.values if kind == "integer" or is_text else None


def _ids_of_list(cells: list[Any]) -> Array | None:
    with suppress(TypeError, OverflowError, UnicodeError):
        if type(cells[0]) is str:
            return pa.array(cells, pa.large_string())
        integers = np.frombuffer(array("q", cells), np.int64)
        # Only these can have been false and true.
        if bool not in (type(cells[row]) for row in np.flatnonzero(integers >> 1 == 0)[:3]):
            return pa.array(integers)
    return None


def _are_of_a_length(ids: Array) -> bool:
    if kind_of(ids) == "integer":
        return True
    shortest, longest = pc.min_max(pc.binary_length(ids)).as_py().values()
    return bool(shortest > 0 and longest <= LONGEST_ID)


def _mix(words: Hashes) -> Hashes:
    """The last step of SplitMix64, which is one to one. It overwrites `words`."""
    words ^= words >> 30
    words *= 0xBF58476D1CE4E5B9
    words ^= words >> 27
    words *= 0x94D049BB133111EB
    words ^= words >> 31
    return words


def _hash_ids(ids: Array) -> Hashes:
    if kind_of(ids) == "integer":
        return _mix(to_numpy(ids).astype(np.uint64))
    offsets = np.frombuffer(ids.buffers()[1], np.int64)[ids.offset : ids.offset + len(ids) + 1]
    text = ids.buffers()[2][offsets[0] : offsets[-1]].to_pybytes() + bytes(8)
    # The eight bytes from each position on.
    words: Hashes = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    hashes = _mix(lengths.astype(np.uint64))
    for done in range(0, lengths.max(), 8):
        rows = slice(None) if lengths.min() > done else np.flatnonzero(lengths > done)
        word = words[starts[rows] + done] & _FIRST_BYTES[np.minimum(lengths[rows] - done, 8)]
        hashes[rows] = _mix(hashes[rows] ^ word)
    return hashes


def _hash_label(label: Any) -> int:
    return int.from_bytes(blake2b(label_key(label).encode(), digest_size=8).digest())


def hash_test_set(ids: Array, sent: Column | None, truths: list[Any], codes: Any) -> str:
    """Of each row's id with its truth, `truths[code]`, in any order. Refuses a repeat in `sent`."""
    ids = pa.chunked_array(ids).combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids
    of_truths = np.array(list(map(_hash_label, truths)), np.uint64)
    of_ids, sums = np.empty(len(ids), np.uint64), np.zeros(2, np.uint64)
    for start in range(0, len(ids), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        of_ids[rows] = _hash_ids(ids[rows])
        mixed = _mix(of_ids[rows] + of_truths[codes[rows]])
        sums += np.array([mixed.sum(), _mix(mixed).sum()])
    if sent is not None and _may_repeat(ids, of_ids):
        sort_ids(sent)
    return sums.astype(">u8").tobytes().hex()


def _may_repeat(ids: Array, hashes: Hashes) -> bool:
    if kind_of(ids) == "integer" and ((numbers := to_numpy(ids))[1:] > numbers[:-1]).all():
        return False
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())
