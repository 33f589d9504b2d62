"""What there is to know about a score."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import Any, Literal

import numpy as np

from scorefold.compute.arrays import Bools, Floats, lazy
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.points import Point
from scorefold.compute.metrics.proportion import Proportion
from scorefold.compute.metrics.rates import Side
from scorefold.compute.metrics.rows import Classified, Task
from scorefold.wording import Mention, Text, Words

# Evenly over the classes that occur anywhere, or in y_true; or by their support.
OverClasses = Literal["occurring", "true", "weighted"]
# The option of a score that is computed only where a request names it.
ON_REQUEST = "extra_scores"


class Needs(StrEnum):
    LABELS = "predicted labels"
    ANY = "any prediction"
    POSITIVE = "predicted labels and a positive label"
    BINARY_SCORES = "y_score or y_proba, for two classes"
    CLASS_SCORES = "y_proba, for more than two classes"
    PROBABILITIES = "y_proba, or y_score within [0, 1]"
    POSITIVE_PROBABILITIES = "probabilities of two classes, and a positive label"
    SETS = "a list of labels a row"
    LABEL_SCORES = "y_score, for sets of labels"
    ERRORS = "true and estimated numbers"


_EVIDENCE_COMPONENT = {
    Needs.LABELS: "confusion",
    Needs.ANY: "coverage",
    Needs.POSITIVE: "confusion",
    Needs.BINARY_SCORES: "sweep",
    Needs.CLASS_SCORES: "rankings",
    Needs.PROBABILITIES: "losses",
    Needs.POSITIVE_PROBABILITIES: "losses",
    Needs.SETS: "confusion",
    Needs.LABEL_SCORES: "rankings",
    Needs.ERRORS: "residuals",
}


@dataclass(frozen=True)
class Metric:
    """`formula` takes the component of the evidence that `needs` names.

    It also takes the positive class's index if the score is `of_positive` class. A score with an
    `option` is listed only on that request. One that is the size of a vector of `gaps` says so,
    with the `norm`, because its interval needs that. So does an average `over_classes`.
    """

    name: str
    meaning: str
    needs: Needs
    formula: Callable[..., Floats]
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True
    of_positive: bool = False
    undefined: str = "it is 0/0 for these rows"
    tasks: tuple[Task, ...] = (Task.CLASSIFICATION,)
    option: str | None = None
    ideal: float | None = None
    # Neither way is better, as for the share of rows that are flagged.
    is_neutral: bool = False
    point: Point | None = None
    reads: str | None = None
    gaps: Callable[..., Floats] | None = None
    norm: float = 1
    tested_on: Side | None = None
    over_classes: OverClasses | None = None
    # Resamples of 5 rows a class show only part of such an average's bias, so it is multiplied.
    bias_factor: float = 1.5
    # For plain counts, these give an interval or a test that needs no resampling.
    proportion: Proportion | None = None
    mcnemar: Callable[[Classified], Bools | None] | None = None
    delong: bool = False
    has_interval: bool = True
    # It is the mean of each row's own score.
    is_mean: bool = False
    # It is also given for answering with the classes' shares as probabilities.
    in_baseline: bool = False
    # Its place among the few scores that are shown first. A `minor` one is shown last, if at all.
    headline: int | None = None
    minor: bool = False
    # Its name within a sentence, if spaces for underscores will not do.
    title: str = ""
    # What it is, in a few words for a reader outside the field.
    gloss: str = ""

    @property
    def plain_name(self) -> str:
        return self.title or self.name.replace("_", " ")

    @lazy
    def component(self) -> str:
        return self.reads or _EVIDENCE_COMPONENT[self.needs]

    @property
    def direction(self) -> str:
        """Which way is better."""
        if self.ideal is not None:
            return "one" if self.ideal else "zero"
        if self.is_neutral:
            return "neither"
        return "higher" if self.higher_is_better else "lower"

    @property
    def is_directed(self) -> bool:
        """Whether the sign of a difference says which of two is the better."""
        return self.ideal is None and not self.is_neutral

    @property
    def input_needed(self) -> Text:
        if self.needs is Needs.CLASS_SCORES and Task.MULTILABEL in self.tasks:
            return f"{self.needs}; or {Needs.LABEL_SCORES}"
        if self.option in (None, ON_REQUEST):
            return self.needs.value
        return Words("{needs}, with {option}", needs=self.needs, option=Mention(str(self.option)))

    def has_input(self, evidence: Evidence) -> bool:
        unnamed = self.of_positive and evidence.positive is None
        return getattr(evidence, self.component) is not None and not unnamed

    def compute(self, evidence: Evidence) -> Floats:
        component = getattr(evidence, self.component)
        if component is None or (self.of_positive and evidence.positive is None):
            return np.array(nan)
        return (
            self.formula(component, evidence.positive)
            if self.of_positive
            else self.formula(component)
        )

    def measure(self, evidence: Evidence) -> Floats:
        """As `compute`, but NaN where the positive class's 0/0, or r2's, would be filled in."""
        by_convention = self.needs in (Needs.POSITIVE, Needs.ERRORS)
        return self.compute(evidence.unfilled if by_convention else evidence)

    def distance(self, first: Evidence, second: Evidence) -> Floats:
        assert self.gaps is not None
        apart = self.gaps(getattr(first, self.component)) - self.gaps(
            getattr(second, self.component)
        )
        return np.asarray(np.linalg.norm(apart, self.norm, axis=-1))

    def of_auc(self, auc: float) -> float:
        """A score with DeLong's interval is the ROC AUC, stretched over its own range."""
        return self.low + (self.high - self.low) * auc

    def goodness(self, value: Any) -> Any:
        """The value, turned so that higher is better."""
        if self.ideal == 1 and self.low == 0:
            # A ratio of a half is as far off as one of 2.
            return -abs(np.log(np.maximum(value, 1e-300)))
        if self.ideal is not None:
            return -abs(value - self.ideal)
        return value if self.higher_is_better else -value
