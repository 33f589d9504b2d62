"""The command's words for a request's fields. A server uses them if the command asks it to."""

from scorefold.flat.names import flag_of, flat_name
from scorefold.wording import Location, Terms

TERMS_HEADER = "scorefold-terms"
# The fields whose place is not the flag of their own name.
_PLACES = {
    "alias": "ALIAS",
    "assignments": "--strategy",
    "candidates": "--model, --y-pred or --y-score",
    "costs": "--cost-fp and --cost-fn",
    "key_name": "NAME",
    "monitor": "NAME",
    "version": "--save",
}
# These have no flag, and keep the API's name.
_NO_FLAGS = {"X", "confusion_matrix", "dataset", "feature_names", "cv"}
_GATE_WORDS = {
    "against": "second name",
    "candidate": "first name",
    "margin": "margin",
    "label": "class",
    "skip_small": "'skipping small'",
    "only_if_significant": "'if significant'",
}


class CommandTerms(Terms):
    phrases = Terms.phrases | {
        "choose_header": "Add --header or --no-header",
        "leave_out": "Leave it out with --ignore.",
        "of_predicted": "add --y-score-of predicted",
        "see_zero_division": " (see --zero-division)",
        "as_abstentions": "add --abstain-undeclared",
        "or_estimators": ", or give --target to compare estimators",
        "or_separate": ", or add --separator",
        "allow_abstentions": "add --abstain wrong, or --abstain skip",
        "without_matrices": "--no-matrices leaves those out",
        "gate_label": "'of CLASS'",
        "gate_slice": "'in each COLUMN'",
        "gate_on_interval": "'on interval'",
        "drop_missing": "add --missing drop",
        "with_header": "add --header",
        "without_header": "add --no-header",
        **dict.fromkeys(("send_again", "send_binary", "send_bytes"), ""),
        "send_features": "Give every feature a column, empty where it is missing.",
        **dict.fromkeys(("list_aliases", "list_models"), "`scorefold models`"),
        "list_evaluations": "`scorefold evaluations`",
        "list_runs": "`scorefold evaluations runs NAME`",
        "set_baseline": "`scorefold evaluations baseline NAME:VERSION`",
        "list_monitors": "`scorefold monitors`",
        "cross_validation": "`cv` and `compare`",
        "needs_assignments": "`predefined` is for HTTP only. Choose another.",
    }

    def field(self, name: str) -> str:
        return super().field(name) if name in _NO_FLAGS else _PLACES.get(name) or flag_of(name)

    def location(self, loc: Location) -> str:
        fields = [step for step in loc if isinstance(step, str)] or [""]
        if fields[0] in ("estimator", "estimators"):
            place = [f"#{step + 1}" for step in loc[1:2] if isinstance(step, int)]
            return " ".join(["--algorithm", *place, *(f for f in fields[1:] if f != "algorithm")])
        if fields[0] == "gates" and fields[-1] in _GATE_WORDS:
            return f"--gate's {_GATE_WORDS[fields[-1]]}"
        if fields == ["candidates", "model"]:
            return f"--model #{int(loc[1]) + 1}"
        if not fields[0] or fields == ["cv"] or fields[0] in _NO_FLAGS - {"cv"}:
            return super().location(loc)
        return self.field(fields[-1] if fields[0] == "candidates" else flat_name(loc))
