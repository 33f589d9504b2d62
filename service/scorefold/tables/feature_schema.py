"""The features that a model was trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Schema:
    """Feature names in the caller's order, and each categorical one's code for each category."""

    names: list[str]
    categories: dict[str, dict[Any, int]]

    @cached_property
    def numeric(self) -> list[str]:
        return [name for name in self.names if name not in self.categories]

    @property
    def computed_order(self) -> list[str]:
        """The order of `Features`: numeric ones first."""
        return [*self.numeric, *self.categories]

    @property
    def positions(self) -> list[int]:
        """Where each of `names` is in `computed_order`."""
        computed = {name: position for position, name in enumerate(self.computed_order)}
        return [computed[name] for name in self.names]
