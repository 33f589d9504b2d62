"""Formats that are not read. Each is refused by its name, with the way to convert it."""

import re
from pathlib import Path

from scorefold.errors import InvalidInputError
from scorefold.tables.files.source import unreadable

_UNPACK = "Unpack it, and send the table itself. Only gzip and zip are unpacked here."
_EXPORT = "Export the table as CSV or Parquet."
# By how libmagic's description begins: the format's name, and what reads it into a data frame.
_READERS = {
    "NumPy": ("a NumPy array", "pandas.DataFrame(numpy.load(path))"),
    "Stata": ("Stata data", "pandas.read_stata(path)"),
    "SPSS": ("SPSS data", "pandas.read_spss(path)"),
    "SAS": ("SAS data", "pandas.read_sas(path)"),
    "R R": ("R data", "pyreadr.read_r(path).popitem()[1]"),
    "Apache ORC": ("ORC", "pandas.read_orc(path)"),
    "Apache Avro": ("Avro", "polars.read_avro(path).to_pandas()"),
    "Hierarchical Data": ("HDF5", "pandas.read_hdf(path)"),
    "OLE 2|Composite Document|CDFV2": (
        "an old .xls workbook, or another Office file that is old or has a password",
        "pandas.read_excel(path)",
    ),
}
# pandas' own defaults, which libmagic does not know.
_SIGNATURES = {rb"[\x71-\x73][\x01\x02]\x01\x00": "Stata", rb"\x80[\x02-\x05][\x95c(\]}]": "pickle"}
_ARCHIVE = re.compile("archive|compress", re.I)
_LIBSVM = re.compile(r"[-+]?[\d.,]+(?:[ \t]+(?:\d+|qid):[-+.\deE]+)*[ \t]*(?:#.*)?")
_MARKUP = re.compile(r"\s*<(?:(\?xml\s)|!doctype html|html[\s>]|table[\s>])", re.I)
_LOOKED_AT = 2**16


def refusal_of(name: str, reader: str = "", remedy: str = _EXPORT) -> InvalidInputError:
    remedy = f'Convert it, as with `{reader}.to_csv("table.csv")`.' if reader else remedy
    return unreadable(f"The file is {name}, which is not read.", remedy)


def refuse_binary_format(path: Path) -> None:
    """Refuses a file that is no text, if its format is known."""
    from pure_magic_rs import MagicDb

    with path.open("rb") as file:
        start = file.read(_LOOKED_AT)
    signed = (name for signature, name in _SIGNATURES.items() if re.match(signature, start))
    said = next(signed, None) or MagicDb().best_magic_buffer(start).message
    for beginning, (name, reader) in _READERS.items():
        if re.match(beginning, said):
            raise refusal_of(name, reader)
    if said == "pickle":
        raise refusal_of("a Python pickle")
    if said != "data" and "text" not in said:
        # What follows a comma may be quoted from the file.
        name = f"of the type {said.partition(',')[0][:60]!r}"
        raise refusal_of(name, remedy=_UNPACK if _ARCHIVE.search(said) else _EXPORT)


def refuse_text_format(head: str) -> None:
    """Refuses text that would pass for delimited columns. `head` has its first lines."""
    if (markup := _MARKUP.match(head)) and head.strip().partition("\n")[0].rstrip().endswith(">"):
        raise refusal_of(*(("XML", "") if markup[1] else ("HTML", "pandas.read_html(path)[0]")))
    if head.startswith("%PDF-"):
        raise refusal_of("a PDF document")
    if head.startswith("version https://git-lfs."):
        raise refusal_of("a Git LFS pointer", remedy="Fetch the table itself with `git lfs pull`.")
    rows = [line for line in head.splitlines() if line.strip() and not line.startswith("#")]
    if rows and all(map(_LIBSVM.fullmatch, rows)) and any(map(_has_indexed_values, rows)):
        remedy = "Read it with `sklearn.datasets.load_svmlight_file`, and save it as CSV."
        raise refusal_of("in LIBSVM's sparse format", remedy=remedy)


def _has_indexed_values(row: str) -> bool:
    """Whether it has values such as 1:0.7, and not only times of day."""
    return any(":" in word and not re.fullmatch(r"\d\d?:[0-5]\d", word) for word in row.split())
