"""The types of columns, tables, and the dicts that options such as `gates` take."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from typing import Any, Literal, NotRequired, Protocol, Required, TypeAlias, TypedDict

from scorefold_schemas.files import Dataset


# Protocols, so that a caller needs neither pandas nor its stubs.
class _Array(Protocol):
    def __array__(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class _SparseMatrix(Protocol):
    def toarray(self) -> Any: ...


class _LazyFrame(Protocol):
    def collect(self) -> Any: ...


class Classifier(Protocol):
    """A scikit-learn classifier, or a pipeline that ends in one."""

    def fit(self, X: Any, y: Any, /) -> Any: ...


class Splitter(Protocol):
    """A scikit-learn splitter, such as `StratifiedKFold`."""

    def get_n_splits(self, *args: Any, **kwargs: Any) -> Any: ...


Label: TypeAlias = str | int | float | bool
"""A class."""
Labels: TypeAlias = Sequence[Label] | _Array
"""Classes, as a list or an array."""
Names: TypeAlias = Sequence[str] | _Array
"""Names of columns."""
Column: TypeAlias = str | Sequence[Any] | _Array
"""One value a row, as a list, an array or a series; or the name of a column of `data`."""
Table: TypeAlias = (
    Mapping[Any, Any] | Sequence[Any] | _Array | _ArrowStream | _SparseMatrix | _LazyFrame
)
"""A pandas or polars frame, an Arrow table, a dict of columns, a 2-D array, or a list of rows."""
FilePath: TypeAlias = str | PathLike[str]
"""The path of a file or a folder."""
Data: TypeAlias = Table | FilePath | Dataset
"""A table, a path, or on a `Client` a stored dataset."""
Time: TypeAlias = datetime | str
"""A moment with a zone, or its RFC 3339 text."""


class Confidence(TypedDict, total=False):
    """How intervals are computed."""

    level: float
    resamples: int
    seed: int


class SearchConfidence(TypedDict, total=False):
    """How weak slices are confirmed."""

    level: float
    seed: int


class Abstention(TypedDict, total=False):
    """Which predictions mean no answer, and how they count."""

    values: Sequence[Label | None]
    undeclared: bool
    count_as: Literal["wrong", "skip"]


class Costs(TypedDict):
    """What each outcome costs: a number, or a column with one a row."""

    fp: float | Column
    fn: float | Column
    tp: NotRequired[float | Column]
    tn: NotRequired[float | Column]


class Fairness(TypedDict, total=False):
    """Which groups to compare, to which of them, and on which decision."""

    slice: Required[str]
    reference: Label | Sequence[Label]
    favourable: Label


class Constraint(TypedDict, total=False):
    """Bounds on a score that a threshold must keep."""

    metric: Required[str]
    min: float
    max: float
    on_interval: bool


class DriftGate(TypedDict, total=False):
    """A bound on the drift of one column, or of every one."""

    metric: Required[Literal["psi", "distance"]]
    max: Required[float]
    column: str


class FoldGate(Constraint, total=False):
    """Bounds on a cross-validated score."""

    label: Label


class Gate(FoldGate, total=False):
    """Bounds on a score, overall or in each value of a slice."""

    slice: str
    skip_small: bool
    only_if_significant: bool


class RunGate(Gate, total=False):
    """Bounds on a run's score; or with `margin`, the demand that it is no worse than another's."""

    margin: float


class PairedGate(TypedDict, total=False):
    """The demand that one candidate is no worse than another."""

    metric: Required[str]
    candidate: str
    against: str
    margin: float
    slice: str
    label: Label
    skip_small: bool


class Candidate(TypedDict, total=False):
    """One model's outputs, or on a `Client` a stored `model`. In a list it needs a `name`."""

    name: str
    y_pred: Column
    y_score: Column | Table
    y_proba: Table
    y_score_of: Literal["positive", "predicted"]
    y_proba_are: Literal["probabilities", "logits"]
    threshold: float
    model: str


class Folds(TypedDict, total=False):
    """How the rows are split."""

    strategy: str
    folds: int
    repeats: int
    shuffle: bool
    seed: int
    test_size: float
    assignments: Column
    splits: Sequence[Mapping[str, Column]]


class EstimatorOptions(TypedDict, total=False):
    """A built-in algorithm and its parameters, or the out-of-fold outputs of an external one."""

    algorithm: str
    name: str
    variant: Literal["binned", "paper"]
    form: Literal["da1", "da2"]
    sharpening: Literal["std", "density", "none"]
    feature_auc: Literal["in_sample", "out_of_fold"]
    weights: Sequence[float] | Mapping[str, float]
    priors: str | Sequence[float]
    max_pairs: int
    var_smoothing: float
    search: Mapping[str, Sequence[Any]]
    metric: str
    resampling: Literal["over", "under", "smote"]
    calibrate: bool
    threshold_objective: str
    threshold_costs: Costs
    seed: int
    C: float
    max_iter: int
    class_weight: Literal["none", "balanced"]
    n_estimators: int
    max_depth: int
    min_samples_leaf: int
    learning_rate: float
    n_neighbors: int
    alpha: float
    y_pred: Column
    y_score: Column
    y_proba: Table
    threshold: float


Estimator: TypeAlias = Classifier | str | EstimatorOptions
"""A scikit-learn classifier, a built-in algorithm's name, or a dict of its options."""


class AlertRule(TypedDict, total=False):
    """A score that a monitor watches."""

    metric: Required[str]
    min: float
    max: float
    tolerance: float
    slice: str


class Reference(TypedDict, total=False):
    """A monitor's baseline: a dataset's `id` and columns, or its own rows from `start` to `end`."""

    id: str
    join: Mapping[str, str]
    y_true: str
    y_pred: str
    y_score: str
    y_proba: Sequence[str]
    slices: Sequence[str]
    records: Sequence[str]
    times: str
    start: Time
    end: Time
