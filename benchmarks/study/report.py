"""Results as Markdown, and their places in the page."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from scipy.stats import wilcoxon

from benchmarks.study import claims
from benchmarks.study.datasets import DataSet
from benchmarks.study.experiment import (
    CHOICE,
    EBM,
    MANY_CLASSES,
    MODELS,
    PAPER,
    SCORE_NAMES,
    VARIANTS,
    Experiment,
    Result,
    Results,
    across,
    gain,
    milliseconds,
)
from benchmarks.study.fresh import SOURCES

_BLOCK = re.compile(r"<!-- generated: (\w+) -->\n.*?<!-- end -->", re.DOTALL)
_TESTED = ("learned", "logistic", "forest", "boosting", EBM)


def fill(page: str, blocks: Mapping[str, str]) -> str:
    """Replace what stands between each `<!-- generated: NAME -->` and the next `<!-- end -->`."""
    if unmatched := blocks.keys() ^ set(_BLOCK.findall(page)):
        raise ValueError(f"The page and the report disagree on the blocks {sorted(unmatched)}.")
    return _BLOCK.sub(
        lambda m: f"<!-- generated: {m[1]} -->\n\n{blocks[m[1]]}\n\n<!-- end -->", page
    )


def render(results: Results) -> dict[str, str]:
    return {
        "means": means(results.choice, CHOICE),
        "variants": _variants(results.variants),
        "tests": _tests(results.choice),
        "many_classes": _many_classes(results.many_classes),
        "sets": _sets(results.choice),
        "paper": means(results.paper, PAPER),
        "claims": _table(claims.HEADER, claims.judge(results.paper)),
        "machine": _machine(),
    }


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _name(model: str) -> str:
    if model == EBM:
        return "InterpretML's EBM"
    options = MODELS[model].items()
    return ", ".join(f"`{v}`" if k == "algorithm" else f"`{k}: {v}`".lower() for k, v in options)


def means(results: list[Result], experiment: Experiment) -> str:
    rows = (
        [
            _name(model),
            *(f"{across(results, model, score).mean():.3f}" for score in experiment.scores),
            f"{milliseconds(results, model).mean():,.1f}",
        ]
        for model in experiment.models
    )
    return _table(["model", *map(SCORE_NAMES.__getitem__, experiment.scores), "fit, ms"], rows)


def _variants(results: list[Result]) -> str:
    """The means, and how often each model's log loss is above the constant's."""
    header, rule, *lines = means(results, VARIANTS).splitlines()
    losses = ((gain(results, m, "log_loss", over="prior") > 0).sum() for m in VARIANTS.models)
    rows = (f"{line} {n} of {len(results)} |" for line, n in zip(lines, losses, strict=True))
    return "\n".join([f"{header} behind the constant |", f"{rule}---|", *rows])


def _tests(results: list[Result]) -> str:
    def cell(other: str, score: str) -> str:
        leads = gain(results, "ga2m", score, over=other)
        p = wilcoxon(leads).pvalue if leads.any() else 1
        shown = "< 0.001" if p < 0.001 else f"{p:.3f}"
        return f"{leads.mean() / 100:+.3f}, {(leads > 0).sum()} of {len(leads)}, p {shown}"

    rows = ([_name(other), *(cell(other, score) for score in CHOICE.scores)] for other in _TESTED)
    return _table(["`ga2m` against", *map(SCORE_NAMES.__getitem__, CHOICE.scores)], rows)


def _describe(data: DataSet) -> list[object]:
    source = SOURCES[data.name]
    credit = source.credit if source.package is None else f"{source.credit} ({source.package})"
    return [data.name, credit, f"{len(data.y):,} x {len(data.feature_names)}"]


def _many_classes(results: list[Result]) -> str:
    rows = (
        [
            *_describe(result.data),
            len(set(result.data.y)),
            *(
                " / ".join(f"{result.scores[model][score]:.3f}" for score in MANY_CLASSES.scores)
                for model in MANY_CLASSES.models
            ),
        ]
        for result in results
    )
    return _table(["set", "from", "size", "classes", *MANY_CLASSES.models], rows)


def _sets(results: list[Result]) -> str:
    models = ("ga2m", *_TESTED)
    rows = (
        [
            *_describe(result.data),
            f"{result.data.rare_class[1] / len(result.data.y):.0%}",
            *(f"{result.scores[model]['roc_auc']:.3f}" for model in models),
        ]
        for result in results
    )
    return _table(["set", "from", "size", "rare", *models], rows)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ("numpy", "scipy", "scikit-learn", "imbalanced-learn")
    return (
        f"Measured on {named[1] if named else platform.machine()} ({os.cpu_count()} cores), "
        f"{platform.system()}, Python {platform.python_version()}, with\n"
        f"{', '.join(f'{package} {version(package)}' for package in packages)}."
    )
