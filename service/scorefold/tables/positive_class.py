"""Which of two classes is positive, where the caller names none."""

from collections.abc import Sequence

from scorefold.compute.arrays import Ints
from scorefold.tables.class_names import words_of
from scorefold.tables.labels import Label

# These say it beside any other class. Without spaces, as `_spelled` gives them.
_YES = {"yes", "true", "positive", "positiv", "positif", "positivo", "阳性", "陽性", "양성"}
# These only as a pair: "t" and "y" may also be letters. Digits in quotes are mere names.
_PAIRS = {
    *(("+", "-"), ("y", "n"), ("t", "f"), ("p", "n"), ("pos", "neg")),
    *(("present", "absent"), ("ja", "nein"), ("ja", "nee"), ("oui", "non"), ("si", "no")),
    *(("sí", "no"), ("sì", "no"), ("sim", "não"), ("sim", "nao"), ("да", "нет"), ("是", "否")),
    *(
        ("有", "无"),
        ("はい", "いいえ"),
        ("wahr", "falsch"),
        ("vrai", "faux"),
        ("verdadero", "falso"),
    ),
}
_NEGATIONS = ("no", "not", "non", "非", "不", "未", "无")
# Beside "ok", the class of interest is "not ok".
_ALL_IS_WELL = {"ok", "okay", "good", "normal", "healthy", "safe", "valid", "正常", "合格"}


def default_positive(labels: Sequence[Label], sizes: Ints) -> int:
    """The index of the class whose name says that it is positive, or else of the rarer one."""
    named = named_positive(labels)
    return int(sizes[1] <= sizes[0]) if named is None else named


def named_positive(labels: Sequence[Label]) -> int | None:
    """The index of the class that affirms what the other denies: 1, `yes`, `churn`."""
    if set(labels) in ({0, 1}, {-1, 1}):
        return labels.index(1)
    first, second = (words_of(str(label)) or [str(label).strip()] for label in labels)
    # As in `tested_positive` and `tested_negative`.
    own = [w for w in first if w not in second], [w for w in second if w not in first]
    for a, b in ((_spelled(first), _spelled(second)), (_spelled(own[0]), _spelled(own[1]))):
        if (is_second := _affirms(b, a)) != _affirms(a, b):
            return int(is_second)
    return None


def _spelled(words: Sequence[str]) -> str:
    return "".join(words)


def _affirms(name: str, other: str) -> bool:
    if any(other == negation + name for negation in _NEGATIONS):
        return bool(name) and name not in _ALL_IS_WELL
    return name in _YES or (name, other) in _PAIRS
