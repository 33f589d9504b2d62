"""The front page's words, which it asks for by a header that is no part of the API."""

import re

from fastapi import Request

from service.wording import API, Location, Terms

LABELS = {
    "header": "Column names",
    "delimiter": "Delimiter",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "skip_rows": "Lines above the table",
    "null_values": "Text for a missing value",
    "sheet": "Excel sheet",
    "y_true": "True class",
    "y_pred": "Predicted class",
    "y_score": "Score",
    "y_proba": "Probabilities",
    "positive_label": "Positive class",
    "threshold": "Threshold",
    "y_score_of": "Score is of",
    "y_proba_are": "Given as",
    "missing": "Rows with gaps",
    "labels": "Classes",
    "slices": "Slices",
}
# A caller's text is always in quotation marks, and stays. The rest are the API's ways of speaking.
_API_WORDS = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*")
    | (?P<aside>[ ]\([^()"]*`(?:zero_division|resamples|level)`[^()"]*\)
        | (?<!\w[ ])\b(?:confidence|curve_points)(?:\.\w+)?:[ ])
    | \by_proba\[(?P<row>\d+)\]
    | `(?P<field>\w+)(?::[ ](?P<value>"\w+"))?`
    | \b(?P<bare>y_(?:true|pred|score|proba))\b(?:\[0\])?
    | \b(?P<word>(?<=is[ ])null|(?<=are[ ])null|Send(?=[ ]))\b""",
    re.VERBOSE,
)
_PLAIN_WORDS = {"null": "undefined", "Send": "Give"}


class PageTerms(Terms):
    phrases = Terms.phrases | {
        "choose_header": "Set “Column names” to “In the file” or “None in the file”",
        "with_header": "set “Column names” to “In the file”",
        "without_header": "set “Column names” to “None in the file”",
        "drop_missing": "set “Rows with gaps” to “Leave out”",
        "as_gap": "put it in “Text for a missing value”, under the reading options",
        "of_predicted": "set “Score is of” to “The predicted one”",
        "send_again": "Choose it again.",
        **dict.fromkeys(("send_binary", "send_bytes"), ""),
    }

    def field(self, name: str) -> str:
        return f"“{LABELS[name]}”" if name in LABELS else name.replace("_", " ")

    def location(self, loc: Location) -> str:
        return self.field(str(loc[0])) if loc and loc[0] in LABELS else super().location(loc)

    def reword(self, message: str) -> str:
        return _API_WORDS.sub(self._in_place_of, message)

    def _in_place_of(self, found: re.Match[str]) -> str:
        if found["row"]:
            return f"Row {int(found['row']) + 1:,} of {self.field('y_proba')}"
        if name := found["field"] or found["bare"]:
            return self.field(name) + (f" as {found['value']}" if found["value"] else "")
        return _PLAIN_WORDS[found["word"]] if found["word"] else found["quoted"] or ""


def terms_of(request: Request) -> Terms:
    return PageTerms() if request.headers.get("scorefold-terms") == "page" else API
