"""Datasets that are a folder of someone else's files, linked and not copied."""

from datetime import UTC, datetime
from io import BytesIO
from uuid import uuid4

import orjson

from scorefold.context import Context
from scorefold.sources.links import allowed_place
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.folder import Stretch, open_folder
from scorefold.tables.files.source import unreadable
from scorefold.wording import show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ColumnSummary, Dataset, LinkRequest


def _gaps(whole: Stretch) -> dict[str, int | None]:
    """Each column's missing values, as the files' footers count them; None if one does not."""
    gaps: dict[str, int | None] = dict.fromkeys(whole.schema.names, 0)
    for span in whole.spans:
        own = dict(span.nulls)
        own |= {name: len(span) * (value is None) for name, value in span.constants.items()}
        for name, known in gaps.items():
            more = own.get(name)
            gaps[name] = None if known is None or more is None else known + more
    return gaps


def link_dataset(request: LinkRequest, context: Context) -> Dataset:
    place = allowed_place(request.url, context)
    folder = open_folder(place, count_nulls=True)
    described, gaps = folder.whole.described(), _gaps(folder.whole)
    names, warnings = described.usable(described.names)
    if not names:
        raise unreadable("The folder holds no rows of plain values.", code=Code.EMPTY_INPUT)
    if uncounted := [name for name in names if gaps[name] is None]:
        message = (
            f"The parts do not say how many values {show_some(uncounted)} lack, so 0 is given."
        )
        warnings.append(Notice(code=Code.MISSING_NOT_COUNTED, message=message))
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
