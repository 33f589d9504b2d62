"""Predictions as the columns of a table, named as scoring expects them."""

from collections.abc import Collection, Sequence

from scorefold.deferred import pa
from scorefold.errors import invalid
from scorefold.tables.files.cells import Array
from scorefold.tables.labels import Label, as_text
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code


def output_names(labels: Sequence[Label]) -> list[str]:
    scores = ["y_score"] if len(labels) == 2 else []
    return ["y_pred", *scores, *(f"p_{as_text(label)}" for label in labels)]


def label_array(labels: Sequence[Label]) -> Array:
    """The labels in Arrow. Integers beyond 64 bits are text, as in a file that is read."""
    if all(not isinstance(label, str) and -(2**63) <= label < 2**63 for label in labels):
        return pa.array(labels)
    return pa.array(map(as_text, labels), pa.large_string())


def refuse_clashes(kept: Collection[str], outputs: Collection[str]) -> None:
    if taken := sorted(set(kept) & set(outputs)):
        cause = f"is {show(taken[0])}, which the output has too."
        remedy = Words("Leave it out of {keep}, or rename that column.")
        raise invalid(Code.DUPLICATE_NAME, ("keep",), cause, remedy)
