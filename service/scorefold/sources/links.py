"""The folders that a project may link, and the one that a linked dataset stands for."""

import os
from pathlib import Path
from urllib.parse import unquote

import orjson

from scorefold.context import Context
from scorefold.errors import ForbiddenError, invalid
from scorefold.prefixes import S3_URL, is_under, link_prefixes
from scorefold.storage.places import Disk, Prefix
from scorefold.tables.files.folder import Folder, open_folder
from scorefold.wording import show, show_some
from scorefold_schemas.codes import Code


def allowed_place(url: str, context: Context) -> Disk | Prefix:
    """Compared step by step, and a path as the links in it lead."""
    allowed = link_prefixes(context.settings.link_prefixes).get(context.caller.project, [])
    if not allowed:
        cause = "This project may not link folders."
        raise ForbiddenError(
            Code.LINK_NOT_ALLOWED,
            cause,
            "The operator lists those that it may in SCOREFOLD_LINK_PREFIXES.",
        )
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    if url.startswith("s3://") and S3_URL.fullmatch(url):
        if is_under(url, allowed):
            return Prefix(url.rstrip("/"))
    elif path.startswith("/") and path.isprintable() and ".." not in Path(path).parts:
        real = Path(os.path.realpath(path))
        roots = (os.path.realpath(prefix) for prefix in allowed if prefix.startswith("/"))
        if any(map(real.is_relative_to, roots)):
            return Disk(str(real), confined=True)
    else:
        remedy = "Send s3://bucket/prefix or an absolute path, without `..`."
        raise invalid(Code.INVALID_FIELD, ("url",), f"is {show(url)}.", remedy)
    cause = f"{show(url)} is not under a prefix that this project may link: {show_some(allowed)}."
    raise ForbiddenError(
        Code.LINK_NOT_ALLOWED, cause, "The operator lists them in SCOREFOLD_LINK_PREFIXES."
    )


def url_of(dataset_id: str, context: Context) -> str | None:
    url: str | None = orjson.loads(context.datasets.get(dataset_id)).get("url")
    return url


def linked_folder(dataset_id: str, context: Context) -> Folder | None:
    """None if the dataset is stored. A prefix that is no longer listed is no longer read."""
    if (url := url_of(dataset_id, context)) is None:
        return None
    place = allowed_place(url, context)
    with context.datasets.open(dataset_id) as file:
        recorded = [(name, size, time) for name, size, time in orjson.loads(file.read())]
    return open_folder(place, recorded, ("dataset",))
