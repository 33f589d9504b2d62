"""The front page and the command ask for their words by a header that is no part of the API."""

from fastapi import Request

from scorefold.flat.names import FLATTENED, flat_name
from scorefold.flat.terms import TERMS_HEADER, CommandTerms
from scorefold.wording import API, Location, Terms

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
    "abstain": "No answer",
    "labels": "Classes",
    "slices": "Slices",
    "ids": "Row ids",
    "version": "Version",
}


class QueryTerms(Terms):
    """The names of a file's query, which spells objects such as `abstain` out as parameters."""

    phrases = Terms.phrases | {
        "as_abstentions": "set `abstain_undeclared` to true",
        "leave_out": "Leave it out, or name it in `ignore`.",
        "allow_abstentions": 'set `abstain` to "wrong" or "skip"',
    }

    def location(self, loc: Location) -> str:
        return flat_name(loc) if loc and loc[0] in FLATTENED else super().location(loc)


class PageTerms(Terms):
    phrases = Terms.phrases | {
        **dict.fromkeys(
            ("as_abstentions", "allow_abstentions"), "set “No answer” to “Count as wrong”"
        ),
        "without_matrices": "choose fewer slices",
        "choose_header": "Set “Column names” to “In the file” or “None in the file”",
        "with_header": "set “Column names” to “In the file”",
        "without_header": "set “Column names” to “None in the file”",
        "drop_missing": "set “Rows with gaps” to “Leave out”",
        "of_predicted": "set “Score is of” to “The predicted one”",
        "or_as_missing": " Or put its text in “Text for a missing value”, and set “Rows with gaps” "
        "to “Leave out”.",
        "or_declare": "",
        "send_again": "Choose it again.",
        **dict.fromkeys(("send_binary", "send_bytes", "see_zero_division", "fewer_resamples"), ""),
    }

    def field(self, name: str) -> str:
        return f"“{LABELS[name]}”" if name in LABELS else name.replace("_", " ")

    def location(self, loc: Location) -> str:
        return self.field(str(loc[0])) if loc and loc[0] in LABELS else super().location(loc)


def terms_of(request: Request) -> Terms:
    if (asked := request.headers.get(TERMS_HEADER)) in ("page", "command"):
        return PageTerms() if asked == "page" else CommandTerms()
    return QueryTerms() if "/file" in request.scope["route"].path else API
