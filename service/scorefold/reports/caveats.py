"""Which warnings doubt the figures. Reports and the terminal put those above them."""

from collections.abc import Iterable

from scorefold.notices import said_of
from scorefold_schemas.base import Notice

DOUBTS = frozenset(
    {
        *("scores_look_inverted", "scores_contradict_predictions", "positive_label_changed"),
        *("labels_differ_in_form", "no_shared_labels", "label_looks_missing"),
        *("rows_dropped", "unmatched_rows", "column_in_both", "fractional_counts"),
        *("feature_looks_like_id", "numbers_as_text", "no_features", "training_lacks_class"),
        *("threshold_not_a_probability", "stray_predictions", "different_rows"),
        *("scored_on_training_data", "predictions_off_folds", "doubtful_feature"),
        *("loses_to_constant", "no_signal"),
        *("truth_as_output", "target_among_features"),
        *("logits_look_like_probabilities", "indicator_rows"),
    }
)


def doubts(warnings: Iterable[Notice]) -> list[Notice]:
    return [each for each in warnings if each.code in DOUBTS]


def others(warnings: Iterable[Notice]) -> list[Notice]:
    return [each for each in warnings if each.code not in DOUBTS]


def of_comparison(own: list[Notice], entrants: Iterable[tuple[str, list[Notice]]]) -> list[Notice]:
    """Its `own`, and its entrants' under their names. What is said of all is said once."""
    named = list(entrants)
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
