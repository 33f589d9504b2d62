"""The front page's words, which it asks for by a header that is no part of the API."""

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
}


class PageTerms(Terms):
    phrases = Terms.phrases | {
        "choose_header": "Set “Column names” to “In the file” or “None in the file”",
        "with_header": "set “Column names” to “In the file”",
        "without_header": "set “Column names” to “None in the file”",
        **dict.fromkeys(("send_binary", "send_bytes"), ""),
    }

    def field(self, name: str) -> str:
        return f"“{LABELS[name]}”" if name in LABELS else super().field(name)

    def location(self, loc: Location) -> str:
        return self.field(str(loc[0])) if loc and loc[0] in LABELS else super().location(loc)


def terms_of(request: Request) -> Terms:
    return PageTerms() if request.headers.get("scorefold-terms") == "page" else API
