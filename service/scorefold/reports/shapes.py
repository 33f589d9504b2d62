"""A model's terms: lines for numbers, bars for categories, and heat maps for pairs.

Bars and heat maps are tables, so that users' text stays out of matplotlib.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from scorefold.render.bars import Scale
from scorefold.render.terms import heaviest_terms, places
from scorefold.reports.plots import COLOURS, GREY, image
from scorefold_schemas.models import Model
from scorefold_schemas.shapes import PairShape, Shape

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TICKS = 5


def heaviest_first(model: Model) -> list[Shape]:
    return [term.shape for term in heaviest_terms(model) if term.shape]


def scale_of(terms: Sequence[Shape | PairShape]) -> Scale:
    """One for all, and never under 1 in log-odds, so that a small effect looks small."""
    reach = max((abs(each) for term in terms for row in term.effects for each in row), default=0)
    return Scale(-max(reach, 1), max(reach, 1))


def line(shape: Shape, scale: Scale) -> str:
    """Bins are evenly spaced: on its own scale, a skewed feature's rows would crowd one edge."""
    written = places(shape.axis)
    ticks = np.unique(np.linspace(0, len(written) - 1, _TICKS).round().astype(int))

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=GREY, linewidth=1)
        for effects, colour in zip(shape.effects, COLOURS, strict=False):
            axes.plot(effects, "-o", color=colour, linewidth=1.6, markersize=2.5)
        axes.set_xticks(ticks, [written[tick] for tick in ticks])
        axes.set_ylim(1.05 * scale.low, 1.05 * scale.high)

    return image(draw, 3.5, 2.2)


def shade(effect: float, scale: Scale) -> str:
    """The positive colour, or the negative one, as opaque as the effect is large."""
    return f"{COLOURS[effect < 0]}{round(255 * abs(effect) / scale.high):02x}"
