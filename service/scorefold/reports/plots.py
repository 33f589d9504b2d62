"""Plots, as SVG images.

No user's text enters matplotlib, which would need a font for it and would read `$x$` as a formula
and `_x` as hidden. Legends are HTML, matched to lines by colour or by number.
"""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from scorefold.render.sections import Some, some
from scorefold_schemas.base import Label
from scorefold_schemas.curves import CalibrationCurve, ClassCurves, RiskCurve
from scorefold_schemas.cv import CvResponse
from scorefold_schemas.metrics import MetricsResponse

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The first six are Okabe and Ito's, which stay apart under colour blindness.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#1c2733", "#7a4fb5", "#8c6239", "#8a9a00"),
)
GREY, _MUTED = "#c5ccd4", "#5b6773"
_MOST_CURVES = 50
_COLOURED_OF_MANY = 5
MOST_DOTS = 100
# If no bin of a calibration curve claims more, its axes are logarithmic.
_RARE = 0.1
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "scorefold",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": _MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#edf0f3",
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
}
# Matplotlib's settings and font cache are shared by all threads.
_DRAWING = Lock()


def image(draw: Callable[["Axes"], None], width: float, height: float) -> str:
    with _DRAWING:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _STYLE]):
            figure, svg = Figure((width, height), layout="constrained"), BytesIO()
            draw(figure.add_subplot())
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


@dataclass(frozen=True)
class CurvePlots:
    images: dict[str, str]
    legend: list[tuple[Label, str]]
    classes: Some[ClassCurves]


def _roc_area(curves: ClassCurves) -> float:
    return np.inf if curves.roc is None else float(np.trapezoid(curves.roc.tpr, curves.roc.fpr))


def curves(given: Sequence[ClassCurves], risk: RiskCurve | None = None) -> CurvePlots:
    """With more classes than colours, the weakest are coloured and the rest are grey."""
    drawn = some(given, _MOST_CURVES, _roc_area)
    few = len(given) <= len(COLOURS)
    chosen = drawn.shown if few else some(drawn.shown, _COLOURED_OF_MANY, _roc_area).shown
    colours = {each.label: colour for each, colour in zip(chosen, COLOURS, strict=False)}

    def look(each: ClassCurves) -> dict[str, Any]:
        if each.label in colours:
            return {"color": colours[each.label], "linewidth": 1.6, "zorder": 3}
        return {"color": GREY, "linewidth": 0.6}

    def roc(axes: "Axes") -> None:
        _unit_square(axes, "False positive rate", "True positive rate", diagonal=True)
        for each in drawn.shown:
            if each.roc:
                axes.plot(each.roc.fpr, each.roc.tpr, **look(each))

    def precision_recall(axes: "Axes") -> None:
        _unit_square(axes, "Recall", "Precision", diagonal=False)
        for each in drawn.shown:
            if line := each.precision_recall:
                # Steps, as average precision sums them: a straight line would overstate it.
                recall, precision = [0, *line.recall], [line.precision[0], *line.precision]
                axes.plot(recall, precision, drawstyle="steps-pre", **look(each))

    def gains(axes: "Axes") -> None:
        _unit_square(axes, "Share of rows, highest first", "Share of positives", diagonal=True)
        for each in chosen:
            if table := each.gains:
                axes.plot([0, *table.share], [0, *table.recall], marker=".", **look(each))

    def calibration(axes: "Axes") -> None:
        # A stored answer may have only the bins of equal width.
        found = ((each.calibration_by_count or each.calibration, look(each)) for each in chosen)
        _calibration(axes, [(bins, style) for bins, style in found if bins])

    images = {
        draw.__name__: image(draw, 3.5, 3.3)
        for draw in (roc, precision_recall, gains, calibration)
        if any(getattr(each, draw.__name__) for each in drawn.shown)
    }
    if risk is not None:
        images["risk_coverage"] = _risk_by_coverage([risk], [_MUTED])
    return CurvePlots(images, list(colours.items()), drawn)


def _calibration(axes: "Axes", lines: Sequence[tuple[CalibrationCurve, dict[str, Any]]]) -> None:
    _unit_square(axes, "Predicted probability", "Observed share", diagonal=True)
    is_rare = max(max(bins.mean_probability) for bins, _ in lines) < _RARE
    for bins, style in lines:
        claimed, sizes = bins.mean_probability, 6 + 24 * np.array(bins.support) / max(bins.support)
        # Among several classes, lines through sparse bins would drown the dots.
        alpha = 1 if len(lines) == 1 else 0.3
        # On a logarithmic axis, a bin without a positive has only its interval.
        seen = [np.nan if is_rare and not rate else rate for rate in bins.observed_rate]
        axes.plot(claimed, seen, alpha=alpha, **style)
        axes.scatter(claimed, seen, sizes, **style)
        if bins.low and bins.high:
            axes.vlines(claimed, bins.low, bins.high, style["color"], alpha=alpha / 2)
    if is_rare:
        shown = np.concatenate(
            [[*b.mean_probability, *(b.high or b.observed_rate)] for b, _ in lines]
        )
        if len(shown := shown[shown > 1e-15]):
            limits = shown.min() / 3, min(shown.max() * 3, 1.1)
            axes.set(xlim=limits, ylim=limits)
            axes.set(xscale="log", yscale="log")


def recalibrated(before: CalibrationCurve | None, after: CalibrationCurve) -> str:
    lines = [
        (bins, {"color": c}) for bins, c in zip((after, before), COLOURS, strict=False) if bins
    ]
    return image(lambda axes: _calibration(axes, lines), 3.5, 3.3)


def compared_curves(
    answers: Sequence[MetricsResponse],
) -> tuple[dict[str, str], list[tuple[int, str]]]:
    """Candidates in one plot, with each one's place and colour. Of many classes, only the risk."""
    places = [place for place, each in enumerate(answers) if each.curves][: len(COLOURS)]
    own = [answers[place].curves or [] for place in places]
    images = {}
    if own and all(len(each) == 1 for each in own):
        as_classes = [each[0].model_copy(update={"label": n}) for n, each in enumerate(own)]
        images = curves(as_classes).images
    if any(risks := [answers[place].risk_coverage for place in places]):
        images["risk_coverage"] = _risk_by_coverage(risks, COLOURS)
    return images, list(zip(places, COLOURS, strict=False))


def _risk_by_coverage(lines: Sequence[RiskCurve | None], colours: Sequence[str]) -> str:
    def draw(axes: "Axes") -> None:
        for line, colour in zip(lines, colours, strict=False):
            if line is not None:
                axes.plot(line.coverage, line.risk, "-o", color=colour, markevery=[-1], ms=4)
        axes.set(xlabel="Share of rows answered", ylabel="Share of answers wrong")
        top = max(axes.get_ylim()[1], 0.01)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03 * top, top))

    return image(draw, 3.5, 3.3)


def _unit_square(axes: "Axes", x: str, y: str, *, diagonal: bool) -> None:
    axes.set(xlabel=x, ylabel=y, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    if diagonal:
        axes.plot([0, 1], [0, 1], color=_MUTED, linewidth=0.8, linestyle=(0, (4, 4)))


def fold_spread(result: CvResponse, metrics: Sequence[str]) -> str:
    return _spread({name: _by_fold(result, name) for name in metrics}, "Score")


def fold_spread_by_estimator(results: Sequence[CvResponse], metric: str) -> str:
    by_place = {f"No. {n}": _by_fold(result, metric) for n, result in enumerate(results, start=1)}
    return _spread(by_place, metric)


def _by_fold(result: CvResponse, metric: str) -> list[float]:
    return [score for fold in result.folds if (score := fold.scores.get(metric)) is not None]


def _spread(rows: dict[str, list[float]], x: str) -> str:
    def draw(axes: "Axes") -> None:
        for place, by_fold in enumerate(rows.values()):
            if not by_fold:
                continue
            mean, scores = np.mean(by_fold), np.array(by_fold)
            axes.plot([mean, mean], [place - 0.35, place + 0.35], color=COLOURS[1], linewidth=2)
            if len(scores) > MOST_DOTS:
                scores = np.quantile(scores, np.linspace(0, 1, MOST_DOTS))
            # Staggered, so that equal scores do not hide each other.
            heights = place + 0.1 * ((np.arange(len(scores)) + 2) % 5 - 2)
            axes.plot(scores, heights, "o", color=COLOURS[0], alpha=0.6, markersize=5, mew=0)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set(xlabel=x, ylim=(len(rows) - 0.5, -0.5))

    return image(draw, 10.5, 0.7 + 0.4 * len(rows))
