"""Reading the record of a project's writes."""

from api_schemas.audit import AuditPage, AuditQuery
from service.context import Context


def list_entries(query: AuditQuery, context: Context) -> AuditPage:
    entries, last = context.project.records(query.before, query.size)
    return AuditPage(items=entries, next_cursor=str(last) if last else None)
