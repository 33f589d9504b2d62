"""A folder's sums, as intervals, slices and gates ask for them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.merging.sums import SummedSample
from scorefold.workflows.scoring.by_parts.counting import Key
from scorefold.workflows.scoring.scopes import AGAINST_THE_REST
from scorefold.workflows.scoring.scored import Scored
from scorefold.workflows.scoring.subsets import Subset, score_subset


@dataclass(frozen=True)
class FolderScopes:
    """`numbers` has the scopes of each slicing, and scope 0 under None."""

    samples: Mapping[Key, SummedSample]
    numbers: Mapping[str | None, range]
    score: Callable[[SummedSample], Scored]

    def sample(self, slicing: str | None, label: int | None, index: int) -> SummedSample:
        return self.samples[self.numbers[slicing][index], label]

    def subsets(
        self, slicing: str | None, label: int | None, confidence: Confidence | None
    ) -> list[Subset]:
        def score(sample: SummedSample) -> Scored:
            if label is None:
                return self.score(sample)
            return Scored.of_evidence(sample.evidence(), AGAINST_THE_REST, None)

        samples = (self.samples[scope, label] for scope in self.numbers[slicing])
        return [score_subset(sample, score(sample), confidence) for sample in samples]

    @property
    def whole(self) -> SummedSample:
        return self.samples[0, None]
