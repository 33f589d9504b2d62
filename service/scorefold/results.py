"""The HTTP API's answers, which can also be a data frame, a page, or a notebook's output."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from html import escape
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast

from pydantic import BaseModel

from scorefold.api.applying import apply_map
from scorefold.api.errors import TERMS, GateError, RefusedError, warn
from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.risk_table import GROUP_RATES, OF_GROUPS
from scorefold.notices import in_terms
from scorefold.render import lay_out
from scorefold.render.checks import failures_of
from scorefold.render.text import number
from scorefold.reports import as_html
from scorefold.reports.markdown import as_markdown
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.calibration import CalibrationResponse
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.cv import CvCompareResponse, CvResponse
from scorefold_schemas.drift import DriftResponse
from scorefold_schemas.evaluations import Leaderboard, Run, RunComparison
from scorefold_schemas.labels import NeededResponse, PlanResponse
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.models import Model
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse

Row = dict[str, Any]
Answer = TypeVar("Answer", bound=BaseModel)
_MOST_WARNINGS = 5
_FACTS: tuple[str, ...] = ("name", "version", "n", "positive_label", "threshold", "metric", "score")
_FACTS += ("weighted", "feasible", "winner", "passed")
_NO_CELLS: tuple[str, ...] = ("warnings", "confusion_matrix", "per_class", "baseline", "conditions")
_NO_CELLS += ("slices", "slice_gaps", "fairness")


def warn_of(answer: Answer, found_here: Sequence[Notice] = ()) -> Answer:
    """One Python warning for all of an answer's: few callers would look at `.warnings`."""
    if found_here:
        vars(answer)["warnings"][:0] = [in_terms(each, TERMS) for each in found_here]
    said = {each.message: each.code for each in getattr(answer, "warnings", None) or ()}
    if isinstance(answer, Run):
        compared = [] if answer.comparison is None else answer.comparison.warnings
        said |= {each.message: each.code for each in (*answer.result.warnings, *compared)}
    for part in (*getattr(answer, "candidates", ()), *getattr(answer, "results", ())):
        name = getattr(part, "estimator", part).name
        said |= {f"{name}: {w.message}": w.code for w in part.warnings if w.message not in said}
    lines = [f"{message} [{code}]" for message, code in said.items()]
    if len(lines) > _MOST_WARNINGS:
        lines[_MOST_WARNINGS:] = [f"The result's `warnings` has all {len(lines)}."]
    if lines:
        warn("\n".join(lines))
    return answer


class Result(BaseModel):
    @classmethod
    def of(cls, answer: BaseModel) -> Self:
        fields = dict(answer)
        notices: list[Notice] = fields["warnings"]
        fields["warnings"] = [in_terms(each, TERMS) for each in notices]
        return cast(Self, cls.model_construct(**fields))

    def to_frame(
        self, part: str | None = None, *, library: Literal["pandas", "polars"] | None = None
    ) -> Any:
        """The main table, or a `part` such as "slices". In pandas if installed, or else polars."""
        rows = self._rows() if part is None else self._part(part)
        if library not in (None, "pandas", "polars"):
            raise RefusedError(f"library: is {library!r}. Pass 'pandas' or 'polars'.")
        if library != "polars":
            with nullcontext() if library else suppress(ModuleNotFoundError):
                return import_module("pandas").DataFrame(rows)
        return import_module("polars").DataFrame(rows, infer_schema_length=None, strict=False)

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The report as a self-contained page, which is also written to any `path`."""
        page = as_html(lay_out(self))
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def to_markdown(self, path: str | PathLike[str] | None = None) -> str:
        """The verdict and the main tables, as GitHub's Markdown, also written to any `path`."""
        written = as_markdown(lay_out(self), getattr(self, "url", None))
        if path is not None:
            Path(path).write_text(written, encoding="utf-8")
        return written

    def raise_for_gates(self) -> Self:
        """Raise `GateError` if a gate did not pass or no threshold will do, or else return it."""
        if failures := failures_of(self):
            raise GateError("\n".join(failures), self)
        return self

    def _repr_html_(self) -> str:
        # In a frame, or the report's styles would restyle the whole notebook.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    def __bool__(self) -> bool:
        """False if a gate did not pass, so that `assert result` holds a model to its gates."""
        return getattr(self, "passed", None) is not False

    def __repr__(self) -> str:
        rows = self._rows()
        table = [list(rows[0]), *([_text(v) for v in row.values()] for row in rows)] if rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        # First, as pytest shows only the two ends of what an assertion found.
        failures = failures_of(self)
        return "\n".join([*failures, f"{type(self).__name__}({facts})", *lines])

    __str__ = __repr__

    def _facts(self) -> Row:
        return {name: value for name in _FACTS if (value := getattr(self, name, None)) is not None}

    def _part(self, name: str) -> list[Row]:
        parts = [
            key for key, v in self if isinstance(v, list) and v and isinstance(v[0], BaseModel)
        ]
        if name not in parts and getattr(self, name, None) != []:
            raise RefusedError(f"part: is {name!r}, but this result has {parts}.")
        return [_flat(each.model_dump()) for each in getattr(self, name)]

    def _rows(self) -> list[Row]:
        return self._by_metric(value="scores")

    def _by_metric(self, **fields: str) -> list[Row]:
        columns = {name: getattr(self, field) or {} for name, field in fields.items()}
        intervals = getattr(self, "intervals", None)
        rows = []
        for metric in next(iter(columns.values())):
            row = {"metric": metric} | {name: each.get(metric) for name, each in columns.items()}
            if intervals is not None:
                row |= {end: getattr(intervals.get(metric), end, None) for end in ("low", "high")}
            rows.append(row)
        return rows


def _text(value: Any) -> str:
    return number(value) if value is None or isinstance(value, float) else str(value)


def _flat(row: Row) -> Row:
    """A column for each score, and for each end of its interval."""
    flat = {name: value for name, value in row.items() if name not in _NO_CELLS}
    if "estimator" in flat and "mean" in flat:
        flat = {"name": flat["estimator"]["name"], "scores": flat["mean"]}
        flat["intervals"] = row["intervals"]
    if "name" in flat:
        flat = {"name": flat["name"]} | flat
    intervals = flat.pop("intervals", None) or {}
    flat |= flat.pop("scores", None) or {}
    ends = ("low", "high")
    return flat | {f"{name}_{end}": each[end] for name, each in intervals.items() for end in ends}


class MetricsResult(Result, MetricsResponse):
    def _facts(self) -> Row:
        parity = {name: getattr(self.fairness, name, None) for name in OF_GROUPS}
        return super()._facts() | {n: round(v, 3) for n, v in parity.items() if v is not None}

    def _part(self, name: str) -> list[Row]:
        if name != "fairness" or self.fairness is None:
            return super()._part(name)
        return [
            {"group": each.group, "n": each.n, "rate": rate}
            | _flat(getattr(each, rate).model_dump())
            for rate in GROUP_RATES
            for each in self.fairness.groups
        ]


class CompareResult(Result, CompareResponse):
    def _rows(self) -> list[Row]:
        return self._part("comparisons")


class ThresholdResult(Result, ThresholdResponse):
    def _rows(self) -> list[Row]:
        return self._by_metric(value="scores", cross_fitted="cross_fitted_scores")


class CalibrationResult(Result, CalibrationResponse):
    def apply(self, scores: Any) -> Floats:
        """Recalibrate new rows' outputs, of the kind that was fitted, and keep their shape."""
        return apply_map(self.map, scores)

    def _facts(self) -> Row:
        return super()._facts() | {"method": self.method}

    def _rows(self) -> list[Row]:
        intervals = self.after.intervals
        return [
            {"metric": name, "before": self.before.scores[name], "after": value}
            | (intervals[name].model_dump(include={"low", "high"}) if intervals else {})
            for name, value in self.after.scores.items()
        ]


class WeakSlicesResult(Result, WeakSlicesResponse):
    def _rows(self) -> list[Row]:
        return self._part("slices")


class DriftResult(Result, DriftResponse):
    def _rows(self) -> list[Row]:
        return self._part("columns")


class RegressionResult(Result, RegressionResponse):
    pass


class MultilabelResult(Result, MultilabelResponse):
    pass


class PlanResult(Result, PlanResponse):
    def _rows(self) -> list[Row]:
        return self._part("items")

    def __repr__(self) -> str:
        return f"PlanResult(n={self.n}, rows={self.rows}, strata={len(self.strata)})"

    __str__ = __repr__


class NeededResult(Result, NeededResponse):
    def _rows(self) -> list[Row]:
        figures = {"value", "half_width", "rows_needed", "planned_rows_needed"}
        return [self.model_dump(include={"metric"}) | self.model_dump(include=figures)]


class CvResult(Result, CvResponse):
    def _rows(self) -> list[Row]:
        return self._by_metric(mean="mean", std="std")


class CvCompareResult(Result, CvCompareResponse):
    def _rows(self) -> list[Row]:
        return self._part("comparisons")


class ModelResult(Result, Model):
    def _rows(self) -> list[Row]:
        return self._part("features")


class RunComparisonResult(CompareResult, RunComparison):
    pass


class RunResult(Result, Run):
    result: MetricsResult
    comparison: RunComparisonResult | None

    @property
    def scores(self) -> Scores:
        return self.result.scores

    def _facts(self) -> Row:
        return {"evaluation": self.evaluation} | super()._facts() | {"url": self.url}

    def _rows(self) -> list[Row]:
        return self.result._rows()


class LeaderboardResult(Result, Leaderboard):
    def _rows(self) -> list[Row]:
        return self._part("items")
