"""A model's terms by weight: its features, and the pairs of them that matter."""

from dataclasses import dataclass

from scorefold_schemas.models import Feature, Model
from scorefold_schemas.shapes import PairShape

# A term under this share of the heaviest is within what fitting noise gives.
_LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Term:
    """`size` is how far the term typically moves the log-odds, or else the feature's weight."""

    of: Feature | PairShape
    size: float
    matters: bool

    @property
    def name(self) -> str:
        return self.of.name


def heaviest_terms(model: Model) -> list[Term]:
    terms: list[Feature | PairShape] = sorted(model.features, key=lambda each: -each.auc)
    terms += model.pairs or ()
    least = _LEAST_SHARE * max((each.weight for each in terms), default=0)
    found = [Term(each, each.weight, each.weight > least) for each in terms]
    return sorted(found, key=lambda term: -term.size)
