"""docs/reference/codes.md, from the enum of codes."""

from scorefold_schemas.codes import WARNING, Code

_HEAD = """\
# Error and warning codes

Look up the `code` of an error or a warning here. Codes are stable, so match on them and not on the
text; a later release may add more. [HTTP](../http.md#errors-and-warnings) shows the shape of
both. In Python they are the members of `scorefold_schemas.codes.Code`, from which `make generated`
writes this page.

After an error, `detail` gives the cause and the remedy. After a 503,
[try again](../http.md#retries). A failed [job](../http.md#jobs) holds its error in `error`. A
warning comes with an answer: read its `message` before you trust the figures.
[Ambiguous input](../data.md#ambiguous-input) is an error, and a warning once `as_is` lists it.

| code | HTTP status | meaning |
|---|---|---|
"""


def render() -> str:
    def statuses(code: Code) -> str:
        return ", ".join("warning" if each == WARNING else str(each) for each in code.statuses)

    rows = "".join(f"| `{code}` | {statuses(code)} | {code.meaning} |\n" for code in Code)
    # A meaning links to pages by their paths from docs/.
    return _HEAD + rows.replace("](", "](../")
