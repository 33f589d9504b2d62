"""Which class a column is named after, such as `P(cat)`, `prob_yes` or `猫_概率`."""

import re
import unicodedata
from collections.abc import Sequence

from scorefold.tables.labels import Label

# A number with its sign, a run of letters of one case or a capitalised one, or any other letter.
_WORD = re.compile(r"(?<![^\W_])-?\d+(?:\.\d+)?|\d+(?:\.\d+)?|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]")


def words_of(name: str) -> list[str]:
    """A name's words: y, true and 1 of `yTrue_1.0`; in scripts without spaces, its characters."""
    found = _WORD.findall(unicodedata.normalize("NFKC", name))
    return [re.sub(r"\.0+$", "", word).casefold() for word in found]


def class_in(name: str, labels: Sequence[Label]) -> int | None:
    """The index of the one class whose words `name` holds. `not_spam` does not also hold `spam`."""
    return _held([name], [words_of(str(label)) for label in labels])[0]


def _held(names: Sequence[str], classes: Sequence[list[str]]) -> list[int | None]:
    phrases = [f" {' '.join(words)} " for words in classes]

    def one(name: str) -> int | None:
        said = f" {' '.join(words_of(name))} "
        held = [index for index, phrase in enumerate(phrases) if phrase in said and classes[index]]
        widest = [i for i in held if not any(j != i and phrases[i] in phrases[j] for j in held)]
        return widest[0] if len(widest) == 1 else None

    return list(map(one, names))


def _own_words(labels: Sequence[Label]) -> list[list[str]]:
    """Each class's words, less those that all share, as Iris-setosa and Iris-virginica do."""
    classes = [words_of(str(label)) for label in labels]
    shared = set(classes[0]).intersection(*classes) if classes else set()
    return [[word for word in words if word not in shared] for words in classes]


def classes_in(names: Sequence[str], labels: Sequence[Label]) -> list[Label] | None:
    """Each column's class, if every one of `labels` has one column. Further columns give text."""
    if len(names) < max(len(labels), 2):
        return None
    if (found := _by_pattern(names, labels)) is not None:
        return found
    for classes in ([words_of(str(label)) for label in labels], _own_words(labels)):
        if len(names) == len(labels) and set(held := _held(names, classes)) == {
            *range(len(labels))
        }:
            return [labels[index] for index in held if index is not None]
    return None


def misplaced(names: Sequence[str], labels: Sequence[Label]) -> int | None:
    """The first column that is named after another class than that in its place."""
    # Numbers prove nothing: p1, p2 and p3 may well be of the classes 0, 1 and 2.
    classes = [words if any(map(str.isalpha, words)) else [] for words in _own_words(labels)]
    held = {place: index for place, index in enumerate(_held(names, classes)) if index is not None}
    if len(set(held.values())) < len(held):
        return None
    return next((place for place, index in held.items() if place != index), None)


def _by_pattern(names: Sequence[str], labels: Sequence[Label]) -> list[Label] | None:
    """Each column's class, where names differ only in the class, whatever is around it."""
    for spell in (str, lambda text: re.sub(r"[\s_]", " ", str(text).casefold())):
        known, spelled = {spell(label): label for label in labels}, list(map(spell, names))
        first = next(iter(known), "")
        for name in spelled if first and len(known) == len(labels) else ():
            for place in re.finditer(f"(?={re.escape(first)})", name):
                before, after = name[: place.start()], name[place.start() + len(first) :]
                if all(each.startswith(before) and each.endswith(after) for each in spelled):
                    cut = [slice(len(before), len(each) - len(after)) for each in spelled]
                    middles = [each[part] for each, part in zip(spelled, cut, strict=True)]
                    if len(set(middles)) == len(names) and known.keys() <= set(middles):
                        parts = zip(middles, names, cut, strict=True)
                        return [known.get(middle, given[part]) for middle, given, part in parts]
    return None
