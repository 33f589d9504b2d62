"""Keys and the audit trail, as tables."""

from collections.abc import Sequence

from scorefold.cli.views.page import Page
from scorefold.storage.keys import KeyRecord
from scorefold_schemas.audit import AuditEntry, AuditPage

_MINUTE = "%Y-%m-%d %H:%M"


def keys(found: Sequence[KeyRecord]) -> None:
    rows = [
        [
            *(key.name, key.project, key.role, key.created_at.strftime(_MINUTE)),
            key.revoked_at.strftime(_MINUTE) if key.revoked_at else "",
        ]
        for key in found
    ]
    with Page() as page:
        headers = ["name", "project", "role", "made (UTC)", "revoked (UTC)"]
        page.table("Keys", headers, rows, left=5, complete=True)
        if not rows:
            page.line("No keys found.")


def _move(entry: AuditEntry) -> str:
    versions = entry.old_version, entry.new_version
    return " -> ".join(str(version or "unset") for version in versions) if any(versions) else ""


def audit(page: Page, found: AuditPage) -> None:
    rows = [[f"{e.at:%Y-%m-%d %H:%M:%S}", e.key, e.action, e.target, _move(e)] for e in found.items]
    headers = ["at (UTC)", "key", "action", "target", "version"]
    page.table("Writes, newest first", headers, rows, left=5, complete=True)
    if not rows:
        page.line("No writes found.")
    if found.next_cursor is not None:
        page.line(f"For more, add --cursor {found.next_cursor}")
