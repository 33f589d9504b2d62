"""How a score follows from a proportion of rows, which gives it an exact interval and test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Link(NamedTuple):
    """From the proportion to the score, and back."""

    to_score: Callable[[Any], Any]
    to_proportion: Callable[[Any], Any]
    rises: bool = True


SAME = Link(lambda p: p, lambda score: score)
COMPLEMENT = Link(lambda p: 1 - p, lambda score: 1 - score, rises=False)
# F1 is 2J / (1 + J) of Jaccard's J.
F1_OF_JACCARD = Link(lambda j: 2 * j / (1 + j), lambda f1: f1 / (2 - f1))
JACCARD_OF_F1 = Link(F1_OF_JACCARD.to_proportion, F1_OF_JACCARD.to_score)


@dataclass(frozen=True)
class Proportion:
    """`of` is a rate, "accuracy", or a component of the evidence that has `hits` and `misses`.

    Some scores follow from it only with `one_label` a row. Some also need `every_answer`, so that
    each miss is another class's false positive.
    """

    of: str
    link: Link = SAME
    one_label: bool = False
    every_answer: bool = False
