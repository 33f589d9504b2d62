"""The page's figure."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.study.experiment import MODELS, Result, across, gain, milliseconds

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#999999"


def draw(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    scores, times, changes = figure.subplots(1, 3, width_ratios=(3, 2, 3))
    models = sorted(MODELS, key=lambda model: across(results, model, "balanced_accuracy").mean())
    _draw_scores(scores, results, models)
    times.sharey(scores)
    _draw_times(times, results, models)
    _draw_changes(changes, results)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#eeeeee")
        axes.set_axisbelow(True)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)


def _draw_scores(axes: Axes, results: list[Result], models: list[str]) -> None:
    values = np.array([across(results, model, "balanced_accuracy") for model in models])
    axes.scatter(values.ravel(), np.repeat(models, len(results)), 12, _GREY, label="one set")
    axes.scatter(values.mean(1), models, 45, "black", marker="D", label="mean of the sets")
    axes.set(title="Balanced accuracy", xlabel="mean over the folds")


def _draw_times(axes: Axes, results: list[Result], models: list[str]) -> None:
    values = np.array([milliseconds(results, model) for model in models])
    axes.scatter(values.ravel(), np.repeat(models, len(results)), 12, _GREY)
    axes.scatter(values.mean(1), models, 45, "black", marker="D")
    axes.set(title="Fit time", xlabel="CPU milliseconds", xscale="log")
    axes.xaxis.set_major_formatter("{x:g}")


def _draw_changes(axes: Axes, results: list[Result]) -> None:
    ordered = [results[index] for index in gain(results, "da1", "recall").argsort()]
    rows = np.arange(len(ordered))
    for score, shift, colour in (("recall", 0.2, _BLUE), ("accuracy", -0.2, _ORANGE)):
        axes.barh(rows + shift, gain(ordered, "da1", score), 0.4, color=colour, label=score)
    axes.set_yticks(rows, [result.data.name for result in ordered])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(title="The paper's da1 against nb", xlabel="change, in points")
