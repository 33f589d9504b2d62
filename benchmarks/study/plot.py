"""The page's figure."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.study.experiment import CHOICE, SCORE_NAMES, Result, gain, milliseconds


def draw(results: list[Result], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    *panels, times = figure.subplots(1, len(CHOICE.scores) + 1, sharey=True)
    models = list(CHOICE.models)[::-1]
    shown = [[gain(results, m, score, over="forest") for m in models] for score in CHOICE.scores]
    shown.append([milliseconds(results, model) for model in models])
    for axes, values in zip(figure.axes, np.array(shown), strict=True):
        axes.scatter(values.ravel(), np.repeat(models, len(results)), 12, "#999999")
        axes.scatter(values.mean(1), models, 40, "#0072b2", marker="D")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#eeeeee")
        axes.set_axisbelow(True)
    for axes, score in zip(panels, CHOICE.scores, strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(title=SCORE_NAMES[score], xlabel="points above the forest")
    times.set(title="fit time", xlabel="CPU milliseconds", xscale="log")
    times.xaxis.set_major_formatter("{x:g}")
    figure.legend(times.collections, ["one set", "mean"], loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)
