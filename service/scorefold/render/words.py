"""Scores, shares and counts in words for a reader outside the field."""

from collections.abc import Sequence

from scorefold.compute.metrics.table import METRICS
from scorefold.render.sections import Name, Phrase, Score, plain
from scorefold.render.text import Bounds, amount, number


def score_name(metric: str) -> str:
    """As within a sentence. An imported model may have a score that this release does not."""
    traits = METRICS.get(metric)
    return metric if traits is None else traits.plain_name


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def in_words(phrase: Phrase) -> str:
    """As `plain`, with each score under its plain name."""
    if isinstance(phrase, Score):
        return capital(score_name(phrase))
    return "".join(map(in_words, phrase)) if isinstance(phrase, tuple) else plain(phrase)


def glossed(metric: str) -> str:
    """A score's name, and what it is."""
    traits = METRICS.get(metric)
    return score_name(metric) + (f" ({traits.gloss})" if traits and traits.gloss else "")


def quoted(value: object) -> Phrase:
    return ('"', Name(value, 60), '"')


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    for digits in range(4):
        written = f"{100 * share:.{digits}f}"
        if share in (0, 1) or 1 <= float(written) < 100 or (digits and 0 < float(written) < 1):
            return f"{written}%"
    return "over 99.999%" if share > 0.5 else "under 0.001%"


def beside(value: float, *bounds: float | None) -> str:
    """With the digits that it takes to show on which side of the `bounds` it lies."""
    limits = [each for each in bounds if each is not None]
    for digits in range(3, 13):
        shown = float(number(value, digits=digits).replace(",", ""))
        if all((shown > at, shown < at) == (value > at, value < at) for at in limits):
            return number(value, digits=digits)
    return number(value)


def ends(interval: Bounds | None) -> tuple[float, float] | None:
    if interval is None or interval.low is None or interval.high is None:
        return None
    return interval.low, interval.high


def likely(interval: Bounds | None, level: str, *, as_share: bool = False) -> str:
    """How sure a figure is, to follow it. Without an interval, nothing."""
    if (known := ends(interval)) is None:
        return ""
    low, high = map(percent, known) if as_share else map(number, known)
    return f" (between {low} and {high}, with {level} confidence)"


def required(least: float | None, most: float | None) -> str:
    low, high = (_bound(each or 0) for each in (least, most))
    if least is not None and most is not None:
        return f"{low} to {high}"
    return f"at least {low}" if most is None else f"at most {high}"


def _bound(value: float) -> str:
    return format(value, ",.12g" if abs(value) >= 1e4 else "g")


def counted(count: float, noun: str) -> str:
    return f"{amount(count)} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[Phrase], most: int = 3) -> Phrase:
    """Such as "a, b and c", or "a, b, c and 2 more"."""
    shown = [*parts[:most], f"{len(parts) - most:,} more"] if parts[most:] else list(parts)
    first = tuple(each for part in shown[:-1] for each in (", ", part))[1:]
    return (*first, " and ", shown[-1]) if first else tuple(shown)


def at_most(findings: Sequence[Phrase], most: int, what: str) -> list[Phrase]:
    """`what` is a plural in s."""
    rest = len(findings) - most
    more = f"The tables have {counted(rest, 'more ' + what.removesuffix('s'))}."
    return [*findings[:most], *[more] * (rest > 0)]
