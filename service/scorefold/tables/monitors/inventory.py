"""What a monitor's rows hold, so that a batch is checked against them without reading any."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from scorefold.deferred import pl
from scorefold.errors import invalid
from scorefold.tables.monitors.rows import MODEL_VERSION, NUMBER, SLICE, hash_texts
from scorefold.wording import show
from scorefold_schemas.codes import Code

# A row's time, numbers, truth and hash, and the view of its id.
_BYTES_A_ROW = 56
DAYS_A_WEEK = 7


class SliceValue(NamedTuple):
    """A value as first sent, the first and last day that has it, and its last batch's number."""

    value: Any
    first: int
    last: int
    number: int = 0


Slices = dict[str, dict[str, SliceValue]]


def _merged(earlier: Slices, later: Slices) -> Slices:
    slices = dict(earlier)
    for name, values in later.items():
        known = slices[name] = dict(slices.get(name, {}))
        for text, new in values.items():
            old = known.get(text, new)
            first, last = min(old.first, new.first), max(old.last, new.last)
            known[text] = SliceValue(old.value, first, last, max(old.number, new.number))
    return slices


@dataclass(frozen=True)
class Inventory:
    """What a monitor holds: `slices` has values by their text, and `features` their prefixes.

    Every append rewrites the stored one, so that has only the values of batches that wait for
    compaction. The others are in a document for each day: see `within`.

    `backfilled_on` is the last day on which rows came that were past retention already.
    `reuses_ids` tells whether the newest predictions, when last compacted, had ids of earlier ones.
    `ambiguous_truth_on` is the last day on which truth without times was compacted for such ids.
    `days` counts predictions. Until a compaction, it counts one that was sent again twice.
    `id_bytes` is their longest id, and `lone_id_bytes` that of truths and erasures.
    """

    outputs: list[str] = field(default_factory=list)
    are_probabilities: bool = True
    has_non_answers: bool = False
    id_bytes: int = 0
    lone_id_bytes: int = 0
    backfilled_on: int = 0
    reuses_ids: bool = False
    ambiguous_truth_on: int = 0
    slices: Slices = field(default_factory=dict)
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

    @property
    def traits(self) -> tuple[object, ...]:
        """All of it that bears on how a new batch is read, and on its warnings."""
        return self.outputs, self.are_probabilities, self.features, self.reuses_ids

    def row_bytes(self, n_classes: int) -> int:
        """A row's size in memory, where each is as wide as the widest."""
        numbers = len(self.outputs) + (n_classes if "y_proba" in self.outputs else 0)
        return _BYTES_A_ROW + self.id_bytes + 8 * (numbers + len(self.slices) + len(self.features))

    def pending_row_bytes(self, n_classes: int) -> int:
        """The size of a row that waits, whose id may be longer than any stored row's."""
        return self.row_bytes(n_classes) + max(self.lone_id_bytes - self.id_bytes, 0)

    def within(self, first: int, last: int, documents: Mapping[int, str]) -> Self:
        """A copy with the slices' values of those days, whose stored `documents` are given."""
        stored: Slices = {name: {} for name in self.slices}
        for day, document in documents.items():
            for name, values in orjson.loads(document).items():
                known = stored.setdefault(name, {})
                for text, value in values.items():
                    old = known.get(text, (value, day))
                    known[text] = SliceValue(old[0], old[1], day)
        pending = {
            name: {
                t: each for t, each in values.items() if each.first <= last and each.last >= first
            }
            for name, values in self.slices.items()
        }
        return replace(self, slices=_merged(stored, pending))

    def document_of(self, rows: "pl.DataFrame") -> str:
        """What is stored beside a day's rows: the values that they have, and no others."""
        named = {}
        for name, values in self.slices.items():
            present = set(rows[SLICE + name].unique()) if SLICE + name in rows.columns else set()
            hashed = zip(hash_texts(values).tolist(), values.items(), strict=True)
            if found := {text: each.value for key, (text, each) in hashed if key in present}:
                named[name] = found
        return orjson.dumps(named).decode()

    def covers(self, batch: "Inventory") -> bool:
        """Whether it has each of the batch's slices' values on all of that one's days."""
        return all(
            (old := self.slices.get(name, {}).get(text))
            and old.first <= new.first <= new.last <= old.last
            for name, values in batch.slices.items()
            for text, new in values.items()
        )

    def most_slices(self, *, versions: bool) -> int:
        """The most versions, or other slices, in any one week, so that new ones never add up."""
        names = [name for name in self.slices if (name == MODEL_VERSION) == versions]
        seen = [each for name in names for each in self.slices[name].values()]
        firsts = np.sort([each.first for each in seen])
        gone = np.sort([each.last + DAYS_A_WEEK for each in seen]).searchsorted(firsts, "right")
        return int((np.arange(1, len(seen) + 1) - gone).max(initial=0))

    def adding(self, batch: "Inventory", number: int) -> Self:
        """A copy with that batch, which is refused if the rows cannot be scored with it."""
        if self.outputs and batch.outputs and self.outputs != batch.outputs:
            odd = min(set(self.outputs) ^ set(batch.outputs), key=lambda f: f not in batch.outputs)
            cause = f"is {'sent' if odd in batch.outputs else 'missing'}, but the monitor's rows"
            remedy = "Send the same outputs in every batch, or feed another monitor."
            held = f"{cause} have {' and '.join(self.outputs)}."
            raise invalid(Code.CONFLICTING_OUTPUTS, (odd,), held, remedy)
        for name, kind in batch.features.items():
            if self.features.get(name, kind) != kind:
                was = "numbers" if self.features[name] == NUMBER else "categories"
                cause = (
                    f"has another kind of {show(name)} than the monitor's rows, which are {was}."
                )
                remedy = f"Send {was}, or null if missing; or give the feature a new name."
                raise invalid(Code.MIXED_FEATURE_TYPES, ("records",), cause, remedy)
        numbered = {
            name: {text: each._replace(number=number) for text, each in values.items()}
            for name, values in batch.slices.items()
        }
        return replace(
            self,
            outputs=self.outputs or batch.outputs,
            are_probabilities=self.are_probabilities and batch.are_probabilities,
            has_non_answers=self.has_non_answers or batch.has_non_answers,
            id_bytes=max(self.id_bytes, batch.id_bytes),
            lone_id_bytes=max(self.lone_id_bytes, batch.lone_id_bytes),
            slices=_merged(self.slices, numbered),
            features=self.features | batch.features,
            days=self.days | {day: self.days.get(day, 0) + n for day, n in batch.days.items()},
        )

    def recounted(
        self, changes: Mapping[int, int], first_day: int, number: int, slicings: Collection[str]
    ) -> "Inventory":
        """A copy after a compaction up to batch `number`, which changed those days' counts.

        It kept no day before `first_day`, and left rows that have those `slicings`.
        """
        days = Counter(self.days)
        days.update(changes)
        if not (kept := {day: n for day, n in days.items() if n > 0 and day >= first_day}):
            # With no row left, a first batch that was a mistake binds the monitor no longer.
            return Inventory(lone_id_bytes=max(self.id_bytes, self.lone_id_bytes))
        slices = {
            name: left
            for name, values in self.slices.items()
            if (left := {text: each for text, each in values.items() if each.number > number})
            or name in slicings
        }
        return replace(self, slices=slices, days=kept)
