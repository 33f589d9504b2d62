"""How two columns' values go together."""

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.tables.labels import Label
from scorefold.tables.roles.profiles import Profile, key_of

# In standard errors. A table has many columns, and each gets its chance to pass by luck.
_BEYOND_CHANCE = 3
_LEAST_CORRELATION = 0.2
_COMMON_VALUES = {"yes", "no", "y", "n", "t", "f"}


def shares_classes(one: Profile, other: Profile) -> bool:
    """Whether most of `one`'s rows hold a class of `other`."""
    known = set(map(key_of, other.classes))
    held = [key in known for key in one.keys if key]
    if one.is_numeric and len(one.classes) > 2 * len(known) + 2:
        return False
    return bool(one.classes) and 2 * sum(held) >= max(len(held), 1)


def has_telling_classes(column: Profile) -> bool:
    """Whether its classes are distinctive, as cat and dog are. Any flag may hold 0 and 1."""
    keys = map(key_of, column.proper_classes)
    return not all(key in _COMMON_VALUES or key.lstrip("-").isdigit() for key in keys)


def agree(one: Profile, other: Profile) -> bool:
    """Whether two columns of labels match far more often than chance has it."""
    if not shares_classes(one, other):
        return False
    _, codes = np.unique(np.concatenate([one.keys, other.keys]), return_inverse=True)
    first, second = codes.reshape(2, -1)
    n, size = len(first), codes.max() + 1
    chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size) / n**2
    excess = np.mean(first == second) - chance
    noise = _BEYOND_CHANCE * np.sqrt(chance * (1 - chance) / n)
    return bool(excess > max(noise, _LEAST_CORRELATION * (1 - chance)))


def _sides(score: Profile, labels: Profile, label: Label) -> tuple[Floats, Floats]:
    """The scores of the rows of that class, and those of the rest."""
    assert score.numbers is not None
    known, inside = np.isfinite(score.numbers) & (labels.keys != ""), labels.keys == key_of(label)
    return score.numbers[known & inside], score.numbers[known & ~inside]


def leaning(score: Profile, labels: Profile, label: Label) -> int:
    """1 if the class has clearly the higher scores, -1 if the lower, and otherwise 0."""
    inside, outside = _sides(score, labels, label)
    m, n = len(inside), len(outside)
    if not m or not n:
        return 0
    outside = np.sort(outside)
    below = outside.searchsorted(inside, "left") + outside.searchsorted(inside, "right")
    excess = below.mean() / (2 * n) - 0.5
    noise = _BEYOND_CHANCE * np.sqrt((m + n + 1) / (12 * m * n))
    return int(np.sign(excess)) if abs(excess) > max(noise, _LEAST_CORRELATION / 2) else 0


def is_cut_of(labels: Profile, score: Profile) -> bool:
    """Whether some threshold on the score gives these two classes."""
    if len(labels.proper_classes) != 2:
        return False
    one, other = _sides(score, labels, labels.proper_classes[0])
    if not len(one) or not len(other) or score.present.min() == score.present.max():
        return False
    return bool(one.max() <= other.min() or other.max() <= one.min())


def may_be_confidence(score: Profile) -> bool:
    """Whether it is never under a half, like the probability of the likelier of two classes."""
    return score.holds_shares and bool(score.present.min() >= 0.5)


def is_in_order(probabilities: Floats, labels: Profile, classes: list[Label]) -> bool:
    """Whether no two classes would be found more often with their columns swapped."""
    index = {key_of(label): place for place, label in enumerate(classes)}
    true = np.array([index.get(key, -1) for key in labels.keys])
    known = (true >= 0) & np.isfinite(probabilities).all(1)
    counts = np.zeros((len(classes), len(classes)), np.int16)
    np.add.at(counts, (true[known], probabilities[known].argmax(1)), 1)
    right = counts.diagonal()
    # Among many classes, a few rows favour some swap by luck.
    slack = 0 if len(classes) == 2 else np.sqrt(counts + counts.T, dtype=np.float32) * 2
    return bool((counts + counts.T - right - right[:, None] <= slack).all())
