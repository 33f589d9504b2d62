"""Reading the record of a project's writes."""

from scorefold.context import Context
from scorefold_schemas.audit import AuditPage, AuditQuery


def list_entries(query: AuditQuery, context: Context) -> AuditPage:
    entries, last = context.project.records(query.before, query.size)
    return AuditPage(items=entries, next_cursor=str(last) if last else None)
