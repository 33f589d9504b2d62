"""Datasets that are a folder of someone else's files, linked and not copied."""

import os
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

import orjson

from scorefold.context import Context
from scorefold.errors import ForbiddenError, invalid
from scorefold.limits import NoLimits
from scorefold.settings import S3_URL, link_prefixes
from scorefold.storage.places import Disk, Prefix
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.folder import Folder, Stretch, open_folder, opened_part
from scorefold.tables.files.formats.parquet_table import ParquetTable
from scorefold.tables.files.source import Source, unreadable
from scorefold.wording import show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.files import ColumnSummary, Dataset, LinkRequest

# The least that any workflow holds for a row.
_CELLS_A_ROW = 3


def whole_of(folder: Folder, context: Context) -> Source:
    """For work that needs all rows in memory, which is refused before any is read."""
    cells, what = _CELLS_A_ROW * len(folder.whole), f"cells ({_CELLS_A_ROW} x rows)"
    context.limits.check("max_cells", cells, what, folder.whole.loc)
    return folder.whole.source(None if isinstance(context.limits, NoLimits) else context.settings)


def _place(url: str, context: Context) -> Disk | Prefix:
    """Compared step by step, and a path as the links in it lead."""
    allowed = link_prefixes(context.settings.link_prefixes).get(context.caller.project, [])
    if not allowed:
        cause = "This project may not link folders."
        raise ForbiddenError(
            "link_not_allowed",
            cause,
            "The operator lists those that it may in SCOREFOLD_LINK_PREFIXES.",
        )
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    if url.startswith("s3://") and S3_URL.fullmatch(url):
        if any(f"{url}/".startswith(f"{prefix}/") for prefix in allowed):
            return Prefix(url.rstrip("/"))
    elif path.startswith("/") and path.isprintable() and ".." not in Path(path).parts:
        real = Path(os.path.realpath(path))
        roots = (os.path.realpath(prefix) for prefix in allowed if prefix.startswith("/"))
        if any(map(real.is_relative_to, roots)):
            return Disk(str(real), confined=True)
    else:
        remedy = "Send s3://bucket/prefix or an absolute path, without `..`."
        raise invalid("invalid_field", ("url",), f"is {show(url)}.", remedy)
    cause = f"{show(url)} is not under a prefix that this project may link: {show_some(allowed)}."
    raise ForbiddenError(
        "link_not_allowed", cause, "The operator lists them in SCOREFOLD_LINK_PREFIXES."
    )


def _gaps(whole: Stretch) -> dict[str, int | None]:
    """As the parts' footers count them; None if one does not."""
    gaps: dict[str, int | None] = dict.fromkeys(whole.schema.names, 0)
    for span in whole.spans:
        with opened_part(whole.place, span.listed) as file:
            own = ParquetTable(file).null_counts()
        own |= {name: len(span) * (value is None) for name, value in span.constants.items()}
        for name, known in gaps.items():
            more = own.get(name)
            gaps[name] = None if known is None or more is None else known + more
    return gaps


def link_dataset(request: LinkRequest, context: Context) -> Dataset:
    place = _place(request.url, context)
    folder = open_folder(place)
    described, gaps = folder.whole.described(), _gaps(folder.whole)
    names, warnings = described.usable(described.names)
    if not names:
        raise unreadable("The folder holds no rows of plain values.", code="empty_input")
    if uncounted := [name for name in names if gaps[name] is None]:
        message = (
            f"The parts do not say how many values {show_some(uncounted)} lack, so 0 is given."
        )
        warnings.append(Notice(code="missing_not_counted", message=message))
    dataset = Dataset(
        id=uuid4().hex,
        created_at=datetime.now(UTC),
        rows=len(folder.whole),
        columns=[
            ColumnSummary(name=name, type=kind_of(described.values(name)), missing=gaps[name] or 0)
            for name in names
        ],
        warnings=warnings,
        url=place.url,
        parts=len(folder.files),
    )
    # The list takes the place of a dataset's file, and so is moved and deleted like one.
    listing = BytesIO(orjson.dumps(folder.files))
    answer = context.datasets.add_file(
        dataset.id, dataset.model_dump_json(), listing, context.commit
    )
    return Dataset.model_validate_json(answer)


def url_of(dataset_id: str, context: Context) -> str | None:
    url: str | None = orjson.loads(context.datasets.get(dataset_id)).get("url")
    return url


def linked_folder(dataset_id: str, context: Context) -> Folder | None:
    """None if the dataset is stored. A prefix that is no longer listed is no longer read."""
    if (url := url_of(dataset_id, context)) is None:
        return None
    place = _place(url, context)
    with context.datasets.open(dataset_id) as file:
        recorded = [(name, size, time) for name, size, time in orjson.loads(file.read())]
    return open_folder(place, recorded, ("dataset",))
