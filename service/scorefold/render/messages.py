"""An event as the body of a webhook's request: JSON for programs, or a message for Slack."""

from datetime import datetime
from html import escape

import orjson

from scorefold.escaping import printable
from scorefold.render.text import label, number
from scorefold_schemas.events import AlertEvent, EventData, JobEvent, RunEvent

# Slack refuses a section of more than 3,000 characters.
_SECTION_CHARACTERS = 2_900
_MOST_SCORES, _MOST_GATES, _LONGEST_LINE = 8, 10, 300
_ENDINGS = {
    "recovered": "It has recovered.",
    "no_rows": "Its rows stopped while it failed.",
    "replaced": "Another model version took over.",
    "withdrawn": "Its rule or its rows were changed, and it no longer holds.",
}


def standard_body(kind: str, at: datetime, data: str) -> bytes:
    return orjson.dumps({"type": kind, "timestamp": at, "data": orjson.Fragment(data)})


def slack_body(kind: str, data: str) -> bytes:
    """Users' text goes only where Slack reads no markup, and is escaped so that it pings nobody."""
    event, lines = _worded(kind, data)
    text = "\n".join(escape(printable(line), quote=False) for line in lines)
    if len(text) > _SECTION_CHARACTERS:
        text = text[:_SECTION_CHARACTERS].rpartition("\n")[0] + "\n…"
    parts = [{"type": "plain_text", "text": text, "emoji": False}]
    # Without a public URL, it is only a path.
    if event.url and event.url.startswith("http"):
        url = escape(event.url, quote=False).replace("|", "%7C")
        parts.append({"type": "mrkdwn", "text": f"<{url}|Open in Scorefold>", "verbatim": True})
        text += f"\n{url}"
    blocks = [{"type": "section", "text": part} for part in parts]
    return orjson.dumps({"text": text, "blocks": blocks, "mrkdwn": False, "unfurl_links": False})


def _worded(kind: str, data: str) -> tuple[EventData, list[str]]:
    if kind.startswith("run."):
        run = RunEvent.model_validate_json(data)
        return run, _run_lines(run, has_failed=kind == "run.failed")
    if kind.startswith("alert."):
        alert = AlertEvent.model_validate_json(data)
        return alert, _alert_lines(alert)
    job = JobEvent.model_validate_json(data)
    ending = "was cancelled" if job.status == "cancelled" else job.status
    return job, [f"Job {job.id} ({job.kind}) {ending}."]


def _run_lines(run: RunEvent, *, has_failed: bool) -> list[str]:
    name = f"{label(run.evaluation, 100)} {label(run.version, 100)}"
    against = "" if run.against is None else f" against {label(run.against, 100)}"
    verdict = f"{'passed' if run.passed else 'did not pass'} its gates{against}"
    saved = "was saved" if run.passed is None else f"was saved, and {verdict}"
    scores = [f"{label(k)} {number(v)}" for k, v in list(run.scores.items())[:_MOST_SCORES]]
    lines = [f"Run {name} {verdict if has_failed else saved}."]
    lines += [f"• {label(gate, _LONGEST_LINE)}" for gate in run.gates[:_MOST_GATES]]
    if len(run.gates) > _MOST_GATES:
        lines.append(f"• and {len(run.gates) - _MOST_GATES:,} more")
    return [*lines, f"{run.n:,} rows: {', '.join(scores)}"]


def _alert_lines(alert: AlertEvent) -> list[str]:
    what = f"{label(alert.monitor, 100)}: {alert.metric}"
    if alert.slice is not None:
        what += f" for {label(alert.slice)}"
        what += "" if alert.value is None else f" = {label(alert.value)}"
    if alert.ended is not None:
        return [f"Alert closed on {what}.", _ENDINGS[alert.ended]]
    bounds = {"at least": alert.min, "at most": alert.max}
    wanted = " and ".join(f"{k} {number(v)}" for k, v in bounds.items() if v is not None)
    standing = f"It was {number(alert.score)} in the last window judged"
    return [
        f"Alert opened on {what}, in the window from {alert.start:%Y-%m-%d %H:%M %Z}.",
        f"{standing}, and should be {wanted or 'as in the reference'}.",
    ]
