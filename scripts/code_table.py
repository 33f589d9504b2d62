"""docs/codes.md, from the codes in the source and their meanings."""

from scripts.code_meanings import ERRORS, WARNINGS
from scripts.find_codes import Codes

_ERRORS = """\
# Error and warning codes

Look up the `code` of an error or a warning here. Codes are stable, so match on them and not on the
text; a later release may add more. [Requests](requests.md#warnings-and-errors) shows the shape of
both. `make generated` writes this page from the source and `scripts/code_meanings.py`.

## Errors

The request was not answered, and `detail` gives the cause and the remedy. After a 503,
[try again](operations.md#overload). A failed [job](jobs.md) holds its error in `error`.

| code | HTTP status | meaning |
|---|---|---|"""

_WARNINGS = """
## Warnings

The request was answered, but read `message` before you trust the answer.

| code | meaning |
|---|---|"""


def render(codes: Codes) -> str:
    lines = [_ERRORS]
    for code, statuses in sorted(codes.errors.items()):
        status = ", ".join(map(str, sorted(statuses))) or "varies"
        lines.append(f"| `{code}` | {status} | {ERRORS[code]} |")
    lines += [_WARNINGS, *(f"| `{code}` | {WARNINGS[code]} |" for code in sorted(codes.warnings))]
    return "\n".join(lines) + "\n"
