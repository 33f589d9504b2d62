"""What a monitor's rows hold, so that a batch is checked against them without reading any."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from service.errors import invalid
from service.tables.monitors.rows import NUMBER
from service.wording import show

# A row's time, numbers, truth and hash, and the view of its id.
_BYTES_A_ROW = 56
_DAYS_A_WEEK = 7


class SliceValue(NamedTuple):
    """As it was first sent, and the first and last day that has it."""

    value: Any
    first: int
    last: int


@dataclass(frozen=True)
class Inventory:
    """`slices` has each slicing's values by their text, and `features` each one's prefix.

    `days` counts predictions. Until a compaction, it counts one that was sent again twice.
    `id_bytes` is their longest id, and `lone_id_bytes` that of truths and erasures.
    """

    outputs: list[str] = field(default_factory=list)
    are_probabilities: bool = True
    has_non_answers: bool = False
    id_bytes: int = 0
    lone_id_bytes: int = 0
    slices: dict[str, dict[str, SliceValue]] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)
    days: dict[int, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, stored: str) -> Self:
        given = orjson.loads(stored)
        given["days"] = {int(day): rows for day, rows in given.get("days", {}).items()}
        given["slices"] = {
            name: {text: SliceValue(*seen) for text, seen in values.items()}
            for name, values in given.get("slices", {}).items()
        }
        return cls(**given)

    def dump(self) -> str:
        return orjson.dumps(vars(self), tuple, orjson.OPT_NON_STR_KEYS).decode()

    def row_bytes(self, n_classes: int) -> int:
        """In memory, where each row is as wide as the widest."""
        numbers = len(self.outputs) + (n_classes if "y_proba" in self.outputs else 0)
        return _BYTES_A_ROW + self.id_bytes + 8 * (numbers + len(self.slices) + len(self.features))

    def pending_row_bytes(self, n_classes: int) -> int:
        """Of what waits for a compaction or a prediction, whose id may be longer than any row's."""
        return self.row_bytes(n_classes) + max(self.lone_id_bytes - self.id_bytes, 0)

    def most_slices(self) -> int:
        """In any one week, so that a new model version each day never adds up."""
        seen = [each for values in self.slices.values() for each in values.values()]
        firsts = np.sort([each.first for each in seen])
        gone = np.sort([each.last + _DAYS_A_WEEK for each in seen]).searchsorted(firsts, "right")
        return int((np.arange(1, len(seen) + 1) - gone).max(initial=0))

    def adding(self, batch: "Inventory") -> Self:
        """Refuses a batch that the rows cannot be scored together with."""
        if self.outputs and batch.outputs and self.outputs != batch.outputs:
            odd = min(set(self.outputs) ^ set(batch.outputs), key=lambda f: f not in batch.outputs)
            cause = f"is {'sent' if odd in batch.outputs else 'missing'}, but the monitor's rows"
            remedy = "Send the same outputs in every batch, or feed another monitor."
            held = f"{cause} have {' and '.join(self.outputs)}."
            raise invalid("conflicting_outputs", (odd,), held, remedy)
        for name, kind in batch.features.items():
            if self.features.get(name, kind) != kind:
                was = "numbers" if self.features[name] == NUMBER else "categories"
                cause = (
                    f"has another kind of {show(name)} than the monitor's rows, which are {was}."
                )
                remedy = f"Send {was}, or null if missing; or give the feature a new name."
                raise invalid("mixed_feature_types", ("records",), cause, remedy)
        slices = dict(self.slices)
        for name, values in batch.slices.items():
            known = slices[name] = dict(slices.get(name, {}))
            for text, new in values.items():
                old = known.get(text, new)
                known[text] = SliceValue(old[0], min(old[1], new.first), max(old[2], new.last))
        return replace(
            self,
            outputs=self.outputs or batch.outputs,
            are_probabilities=self.are_probabilities and batch.are_probabilities,
            has_non_answers=self.has_non_answers or batch.has_non_answers,
            id_bytes=max(self.id_bytes, batch.id_bytes),
            lone_id_bytes=max(self.lone_id_bytes, batch.lone_id_bytes),
            slices=slices,
            features=self.features | batch.features,
            days=self.days | {day: self.days.get(day, 0) + n for day, n in batch.days.items()},
        )

    def recounted(self, changes: Mapping[int, int], first_day: int) -> "Inventory":
        """After a compaction that changed those days' counts, and kept none before `first_day`."""
        days = Counter(self.days)
        days.update(changes)
        if not (kept := {day: n for day, n in days.items() if n > 0 and day >= first_day}):
            # With no row left, a first batch that was a mistake binds the monitor no longer.
            return Inventory(lone_id_bytes=max(self.id_bytes, self.lone_id_bytes))
        slices = {
            name: left
            for name, values in self.slices.items()
            if (left := {text: each for text, each in values.items() if each.last >= min(kept)})
        }
        return replace(self, slices=slices, days=kept)
