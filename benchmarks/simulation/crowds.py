"""Populations of many classes, which differ in how hard they are."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import softmax

from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.rows import PredictedSets, Predictions
from scorefold.compute.metrics.table import score

Random = np.random.Generator
# Rows that stand for the population; fewer where each holds a value for every class.
_POPULATION = {"labels": 2_000_000, "probabilities": 200_000, "sets": 500_000}


def evidence_of(rows: Predictions | PredictedSets) -> Evidence:
    return gather(rows)


@dataclass(frozen=True)
class Crowd:
    """`rows` is the mean size of a class. With `tail`, the class of rank r has a share of 1 / r,
    and rare classes are the harder. Class sizes are random unless `fixed`.
    """

    classes: int
    rows: int
    fixed: bool = False
    tail: bool = False
    output: Literal["labels", "probabilities", "sets"] = "labels"
    paired: bool = False
    runs: int = 1000

    @property
    def _shares(self) -> np.ndarray:
        shares = 1 / np.arange(1, self.classes + 1) if self.tail else np.ones(self.classes)
        return np.asarray(shares / shares.sum())

    @property
    def _recalls(self) -> np.ndarray:
        return np.linspace(0.95, 0.5 if self.tail else 0.65, self.classes)

    def draw(self, random: Random, n: int | None = None) -> list[Predictions | PredictedSets]:
        """One candidate's predictions, or two's for the same rows."""
        n = n or self.classes * self.rows
        if self.output == "sets":
            return [self._sets(random, n)]
        true = np.arange(n) % self.classes if self.fixed else self._any(random, n)
        if self.output == "probabilities":
            outputs = [
                self._probabilities(random, true, gain) for gain in (3, 2)[: 1 + self.paired]
            ]
        else:
            outputs = [
                {"predicted": each} for each in self._labels(random, true)[: 1 + self.paired]
            ]
        return [Predictions(n_classes=self.classes, true=true, **o) for o in outputs]

    def truth(self) -> dict[str, float]:
        """Each score of the population; if `paired`, the first candidate's less the second's."""
        first, *others = (
            score(evidence_of(rows))
            for rows in self.draw(np.random.default_rng(0), _POPULATION[self.output])
        )
        return {name: value - sum(other[name] for other in others) for name, value in first.items()}

    def _any(self, random: Random, n: int) -> np.ndarray:
        return random.choice(self.classes, n, p=self._shares)

    def _labels(self, random: Random, true: np.ndarray) -> list[np.ndarray]:
        """The first errs towards a neighbour or any class, the second always towards one of five.

        So their averages are biased by different amounts, which a difference does not cancel.
        """
        n, recalls = len(true), self._recalls[true]
        luck, near = random.random(n), (true + 1) % self.classes
        mistakes = np.where(random.random(n) < 0.5, near, self._any(random, n))
        other_luck = np.where(random.random(n) < 0.7, luck, random.random(n))
        return [
            np.where(luck < recalls, true, mistakes),
            np.where(other_luck < recalls, true, random.integers(5, size=n)),
        ]

    def _probabilities(self, random: Random, true: np.ndarray, gain: float) -> dict[str, Any]:
        margins = random.normal(size=(len(true), self.classes))
        margins[np.arange(len(true)), true] += gain * self._recalls[true]
        chances = softmax(2 * margins + np.log(self._shares), axis=1)
        return {"predicted": chances.argmax(1), "ranking": chances, "probabilities": chances}

    def _sets(self, random: Random, n: int) -> PredictedSets:
        """Half as many rows, with two labels each; a label that is missed is mistaken for any."""
        true = self._any(random, n)
        predicted = np.where(random.random(n) < self._recalls[true], true, self._any(random, n))
        shape = (n // 2, self.classes)
        sets = (
            sparse.csr_array((np.ones(n), (np.arange(n) // 2, labels)), shape).sign()
            for labels in (true, predicted)
        )
        return PredictedSets(true=next(sets), predicted=next(sets))


CROWDS = {
    "77 x 40, fixed": Crowd(77, 40, fixed=True),
    "300 x 10": Crowd(300, 10),
    "300 x 10, fixed": Crowd(300, 10, fixed=True),
    "1,000 x 5": Crowd(1000, 5),
    "1,000 x 5, fixed": Crowd(1000, 5, fixed=True),
    "100 x 30, long tail": Crowd(100, 30, tail=True),
    "300 x 10, long tail": Crowd(300, 10, tail=True),
    "50 x 10, probabilities": Crowd(50, 10, output="probabilities"),
    "20 x 100, probabilities": Crowd(20, 100, output="probabilities"),
    "300 x 10, multilabel": Crowd(300, 10, output="sets"),
    "100 x 30, multilabel, long tail": Crowd(100, 30, tail=True, output="sets"),
    "300 x 10, paired": Crowd(300, 10, paired=True),
    "100 x 30, paired, long tail": Crowd(100, 30, tail=True, paired=True),
}
