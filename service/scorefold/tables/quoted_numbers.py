"""Numbers that came as text, where it matters whether they are amounts or codes."""

import re

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import Features
from scorefold.notices import Doubt
from scorefold.tables.feature_schema import Schema
from scorefold.tables.features import NUMBER_AS_TEXT
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# Up to this many numbers, categories lose little.
_FEW_NUMBERS = 10
_PADDED_CODE = re.compile(r"0\d+")


def quoted_amounts(schema: Schema, features: Features, y: Ints, quoted: list[str]) -> list[Notice]:
    """A doubt if a `quoted` feature holds many fractions, or integers whose order tells of `y`."""
    codes = dict(zip(schema.categories, features.categorical, strict=True))
    for name in quoted:
        texts = [text.strip() for text in schema.categories[name]]
        if len(texts) <= _FEW_NUMBERS or any(map(_PADDED_CODE.fullmatch, texts)):
            continue
        # The last is for the missing ones.
        numbers = np.array(
            [t if NUMBER_AS_TEXT.fullmatch(t) else "nan" for t in [*texts, ""]], float
        )
        if (numbers > np.floor(numbers)).any() or _order_tells(numbers[codes[name]], y):
            words = Words(
                "Feature {name} holds {count:,} different numbers as text, such as {example}. As "
                "categories they lose their order. Send them as numbers, or name the feature in "
                "{categorical} if they are codes.",
                name=show(name),
                count=len(texts),
                example=show(texts[0]),
            )
            return [Doubt(Code.NUMBERS_AS_TEXT, words, feature=name)]
    return []


def _order_tells(values: Floats, y: Ints) -> bool:
    """Whether the values' order tells of `y`, by the Kruskal-Wallis test at about 0.001."""
    from scipy.stats import kruskal

    present = ~np.isnan(values)
    samples = [values[present & (y == each)] for each in np.unique(y[present])]
    if len(samples) < 2 or values[present].min() == values[present].max():
        return False
    return bool(kruskal(*samples).pvalue < 0.001)
