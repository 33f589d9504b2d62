"""Paging through a list."""

from typing import Annotated

from pydantic import ConfigDict, Field

from scorefold_schemas.base import Count, Request, optional

_PAGE_SIZE = 50


class PageQuery(Request):
    # A query's values are all text.
    model_config = ConfigDict(strict=False)

    limit: Annotated[Count, Field(ge=1, le=1000)] | None = optional("Page size. Default: 50.")
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,18}$")] | None = optional(
        "The `next_cursor` of the page before."
    )

    @property
    def size(self) -> int:
        return self.limit or _PAGE_SIZE

    @property
    def before(self) -> int | None:
        return None if self.cursor is None else int(self.cursor)
