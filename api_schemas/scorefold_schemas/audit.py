"""The record of a project's writes."""

from datetime import datetime

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, optional
from scorefold_schemas.paging import PageQuery


class AuditEntry(BaseModel):
    at: datetime = Field(description="When it was committed, in UTC.")
    key: str = Field(
        description="The name of the key that asked. In brackets: a key from the settings, the "
        "command, or a caller without a key."
    )
    action: str = Field(
        description="`create_model`, `delete_model`, `set_alias`, `delete_alias`, "
        "`create_dataset`, `delete_dataset`, `create_job`, `cancel_job`, `create_monitor`, "
        "`change_monitor`, `erase_from_monitor`, `delete_monitor`, "
        "`create_run`, `delete_run`, `set_baseline`, `delete_evaluation`, "
        "`create_share_link`, `revoke_share_link`, "
        "`create_key` or `revoke_key`. "
        "Webhooks have `create_webhook` and `delete_webhook`. The set may grow."
    )
    target: str = Field(description="What it was done to: `name:3`, `name@alias`, an id or a name.")
    old_version: Count | None = optional("The version that an alias pointed to, if it was set.")
    new_version: Count | None = optional("The version that an alias was pointed to.")


class AuditQuery(PageQuery):
    pass


class AuditPage(BaseModel):
    items: list[AuditEntry] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
