"""What a request's fields are called in a query, and on the command line."""

from scorefold.wording import Location

# Objects whose fields are options of their own, each with the prefix of its fields' names.
FLATTENED = {"abstain": "abstain_", "confidence": "", "costs": "cost_", "cv": "", "fairness": ""}
_RENAMED = {("abstain", "count_as"): "abstain", ("confidence", "level"): "confidence"}
_RENAMED |= {("fairness", "slice"): "fairness"}
# A flag that is repeated to give a list names one item.
_SINGULAR = {
    *("abstain_values", "candidates", "constraints", "cross_slices", "features", "gates"),
    *("ignore_labels", "labels", "metrics", "null_values", "records", "slices", "tags"),
}
_FLAGS = {"estimator": "algorithm", "estimators": "algorithm", "y": "target"}


def flat_name(loc: Location) -> str:
    """("cv", "folds") is `folds`, and ("gates", 0, "min") is `gates`."""
    field, *inner = (step for step in loc if isinstance(step, str))
    if field not in FLATTENED or not inner:
        return field
    return _RENAMED.get((field, inner[0]), FLATTENED[field] + inner[0])


def flag_of(name: str) -> str:
    spelled = name.removesuffix("s") if name in _SINGULAR else _FLAGS.get(name, name)
    return "--" + spelled.replace("_", "-")
