"""Which warnings doubt the figures. Reports and the terminal put those above them."""

from collections.abc import Iterable
from dataclasses import replace

from scorefold.notices import in_terms, said_of
from scorefold.render.sections import Document, Warnings
from scorefold.wording import Terms
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

DOUBTS = frozenset(
    {
        *(
            Code.SCORES_LOOK_INVERTED,
            Code.SCORES_CONTRADICT_PREDICTIONS,
            Code.POSITIVE_LABEL_CHANGED,
        ),
        *(Code.LABELS_DIFFER_IN_FORM, Code.NO_SHARED_LABELS, Code.LABEL_LOOKS_MISSING),
        *(Code.ROWS_DROPPED, Code.UNMATCHED_ROWS, Code.COLUMN_IN_BOTH, Code.FRACTIONAL_COUNTS),
        *(
            Code.FEATURE_LOOKS_LIKE_ID,
            Code.NUMBERS_AS_TEXT,
            Code.NO_FEATURES,
            Code.TRAINING_LACKS_CLASS,
        ),
        *(Code.THRESHOLD_NOT_A_PROBABILITY, Code.STRAY_PREDICTIONS, Code.DIFFERENT_ROWS),
        *(Code.SCORED_ON_TRAINING_DATA, Code.PREDICTIONS_OFF_FOLDS, Code.DOUBTFUL_FEATURE),
        *(Code.LOSES_TO_CONSTANT, Code.NO_SIGNAL),
        *(Code.TRUTH_AS_OUTPUT, Code.TARGET_AMONG_FEATURES),
        *(Code.LOGITS_LOOK_LIKE_PROBABILITIES, Code.INDICATOR_ROWS),
    }
)


def split(notices: Iterable[Notice]) -> tuple[Warnings, Warnings]:
    """The doubts, and the other warnings. A message that repeats is kept once."""
    distinct = {each.message: each for each in notices}.values()
    doubts = Warnings([each for each in distinct if each.code in DOUBTS], are_doubts=True)
    return doubts, Warnings([each for each in distinct if each.code not in DOUBTS])


def reworded(document: Document, terms: Terms) -> Document:
    """With its warnings in a surface's own terms."""
    blocks = [
        replace(block, notices=[in_terms(each, terms) for each in block.notices])
        if isinstance(block, Warnings)
        else block
        for block in document.blocks
    ]
    return replace(document, blocks=blocks)


def of_comparison(own: list[Notice], others: Iterable[tuple[str, list[Notice]]]) -> list[Notice]:
    """Its `own`, and its candidates' under their names. What is said of all is said once."""
    named = list(others)
    shared = [each for each in named[0][1] if all(each in warnings for _, warnings in named)]
    repeats = {f"{name}: {each.message}" for name, warnings in named for each in warnings}
    return [
        *(each for each in own if each.message not in repeats),
        *shared,
        *(
            said_of(name, each)
            for name, warnings in named
            for each in warnings
            if each not in shared
        ),
    ]
