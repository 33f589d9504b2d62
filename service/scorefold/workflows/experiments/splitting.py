"""From a request's `cv` to splits, refusing those that cannot be made."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.compute.folds.splits import ALWAYS_TRAIN, GROUPED, HOLDOUTS, Plan, Split
from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid, no_effect, required
from scorefold.limits import Limits
from scorefold.tables.columns import Column, Columns
from scorefold.tables.doubts import label_doubts
from scorefold.tables.labels import Label, LabelColumn, find_classes, read_labels
from scorefold.tables.numbers import check_length, read_whole_numbers
from scorefold.wording import Text, Words, show
from scorefold.workflows.experiments.fold_warnings import lacking_class_warnings
from scorefold.workflows.experiments.listed_splits import look_ahead, read_splits
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import CvOptions, FoldRows, SplitsRequest, SplitsResponse

_FOLDED = {"folds": 5, "repeats": 1, "shuffle": False, "seed": 0}
_HELD_OUT = {"test_size": 0.25, "repeats": 1, "shuffle": True, "seed": 0}
# Each strategy's options, with their defaults.
_OPTIONS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("stratified", "kfold", *GROUPED), _FOLDED),
    **dict.fromkeys(HOLDOUTS, _HELD_OUT),
    "time_series": {"folds": 5},
    "leave_one_out": {},
    "predefined": {"assignments": None},
}
_LISTED = ("predefined", "time_series")
# Trying one group in one fold takes scikit-learn about as long as this many steps of fitting.
_STEPS_A_PLACEMENT = 5_000


@dataclass(frozen=True)
class Splitting:
    """A plan with its labels, coded in sorted order as scikit-learn's splitters see them."""

    options: CvOptions
    plan: Plan
    y: Ints

    @property
    def count(self) -> int:
        return self.plan.count

    @property
    def scatters_copies(self) -> bool:
        """Whether equal rows fall on both sides of a split without the caller having said so."""
        return self.plan.strategy not in (*GROUPED, "predefined", "time_series")

    def __iter__(self) -> Iterator[Split]:
        for split in self.plan.split(self.y):
            # scikit-learn's greedy stratifying of groups can leave a fold out.
            if len(split.test) == 0 or len(split.train) == 0:
                cause = f"is {self.plan.folds:,}, but stratifying these groups leaves a fold empty."
                raise _impossible("folds", cause, "Use fewer folds, or the strategy `group`.")
            yield split


def _impossible(option: str, cause: str, remedy: Text) -> InvalidInputError:
    return invalid(Code.IMPOSSIBLE_SPLIT, ("cv", option), cause, remedy)


def _resolve_options(given: CvOptions | None, *, has_groups: bool) -> CvOptions:
    chosen = {} if given is None else {name: value for name, value in given if value is not None}
    strategy = chosen.pop("strategy", "stratified_group" if has_groups else "stratified")
    if has_groups and strategy not in GROUPED:
        reason = f"under `{strategy}`; only `group` and `stratified_group` keep groups together"
        raise no_effect(("groups",), reason)
    if strategy in GROUPED and not has_groups:
        raise invalid(Code.MISSING_FIELD, ("groups",), f"is needed by `{strategy}`.")
    for option in sorted(chosen.keys() - _OPTIONS[strategy].keys()):
        if option != "shuffle" or chosen["shuffle"]:
            raise no_effect(("cv", option), f"under `{strategy}`")
    if chosen.get("shuffle") is False:
        if strategy in HOLDOUTS:
            raise no_effect(("cv", "shuffle"), "on a holdout, which always shuffles")
        if "seed" in chosen or chosen.get("repeats", 1) > 1:
            option = "seed" if "seed" in chosen else "repeats"
            raise no_effect(("cv", option), Words("when {shuffle} is false"))
    elif "seed" in chosen or "repeats" in chosen:
        chosen["shuffle"] = True
    resolved = _OPTIONS[strategy] | chosen
    if not resolved.get("shuffle"):
        resolved.pop("seed", None)
    return CvOptions(strategy=strategy, **resolved)


def read_groups(groups: Column, y: LabelColumn, rows: Ints) -> Ints:
    check_length(("groups",), groups, len(y.codes), "y")
    return read_labels("groups", groups).sorted_codes()[rows]


def plan_splits(
    given: CvOptions | None,
    y: LabelColumn,
    groups: Column | None,
    rows: Ints,
    limits: Limits,
    sent: Bools | None = None,
) -> Splitting:
    """Splits of `rows`, which number them from 0. `sent` is as in `Columns`."""
    sent = np.ones(len(y.codes), dtype=bool) if sent is None else sent
    if given is not None and given.splits is not None:
        return _plan_listed(given, y, groups, rows, limits, sent)
    options = _resolve_options(given, has_groups=groups is not None)
    strategy, folds = str(options.strategy), options.folds or 1
    group_codes, assignments = None if groups is None else read_groups(groups, y, rows), None
    if strategy == "leave_one_out":
        folds = len(rows)
    elif strategy == "predefined":
        assignments = _read_assignments(options.assignments, len(sent), np.flatnonzero(sent)[rows])
        folds = len(np.unique(assignments[assignments != ALWAYS_TRAIN]))
    plan = Plan(
        strategy,
        folds,
        options.repeats or 1,
        options.seed,
        options.test_size,
        assignments,
        group_codes,
    )
    splitting = Splitting(options, plan, y.sorted_codes()[rows])
    if plan.test_size is None:
        _check_folds(plan, splitting.y)
    else:
        _check_holdout(plan.test_size, splitting.y, sorted(y.distinct), strategy)
    limits.check("max_folds", splitting.count, "splits (folds x repeats)", ("cv",))
    if strategy != "leave_one_out":
        limits.check("max_cells", splitting.count * len(rows), "indices (splits x rows)", ("cv",))
    if strategy == "stratified_group" and group_codes is not None:
        placements = len(np.unique(group_codes)) * splitting.count
        steps = placements * (_STEPS_A_PLACEMENT + folds * len(y.distinct))
        what = "steps of stratifying (groups x splits; the strategy `group` needs none)"
        limits.check("max_work", steps, what, ("cv",))
    return splitting


def _plan_listed(
    given: CvOptions, y: LabelColumn, groups: Column | None, rows: Ints, limits: Limits, sent: Bools
) -> Splitting:
    for option, value in given:
        if value is not None and option != "splits" and value not in _LISTED:
            raise no_effect(("cv", option), "beside a list of splits")
    listed = given.splits or []
    limits.check("max_folds", len(listed), "splits", ("cv",))
    limits.check("max_cells", len(listed) * len(rows), "indices (splits x rows)", ("cv",))
    group_codes = None if groups is None else read_groups(groups, y, rows)
    splits = read_splits(listed, len(sent), np.flatnonzero(sent)[rows], group_codes)
    strategy = "time_series" if look_ahead(splits) else given.strategy or "predefined"
    folds, repeats = max(split.fold for split in splits) + 1, splits[-1].repeat + 1
    plan = Plan(strategy, folds, repeats, groups=group_codes, listed=splits)
    return Splitting(CvOptions(strategy=strategy), plan, y.sorted_codes()[rows])


def _read_assignments(values: list[Any] | None, n: int, rows: Ints) -> Ints:
    loc = ("cv", "assignments")
    if values is None:
        raise invalid(Code.MISSING_FIELD, loc, Words("{needs_assignments}"))
    check_length(loc, values, n, "y")
    assignments = read_whole_numbers(loc, values, least=ALWAYS_TRAIN)[rows]
    if (assignments == ALWAYS_TRAIN).all():
        raise _impossible("assignments", "tests no row.", "Give some a fold number of 0 or more.")
    if (assignments == assignments[0]).all():
        remedy = "Give some another fold number, or -1."
        raise _impossible("assignments", "leaves no row to train on.", remedy)
    return assignments


def _check_folds(plan: Plan, y: Ints) -> None:
    bounds = [(len(y) - (plan.strategy == "time_series"), f"there are {len(y):,} rows")]
    if plan.groups is not None:
        n_groups = len(np.unique(plan.groups))
        bounds.append((n_groups, f"there are {n_groups:,} groups"))
    if plan.strategy.startswith("stratified"):
        largest = int(np.bincount(y).max())
        bounds.append((largest, f"the largest class has {largest:,} rows"))
    most, cause = min(bounds)
    if plan.folds > most:
        other = Words("Give more, or change {strategy}.")
        mend = f"Use {most:,} folds at most." if most > 1 else other
        raise _impossible("folds", f"is {plan.folds:,}, but {cause}.", mend)


def _check_holdout(test_size: float, y: Ints, labels: list[Label], strategy: str) -> None:
    sizes = np.bincount(y)
    stratified = strategy == "stratified_holdout"
    if stratified and (sizes == 1).any():
        lone = show(labels[int((sizes == 1).argmax())])
        raise _impossible(
            "strategy", f"cannot divide the one row of class {lone}.", "Use `holdout`."
        )
    n_test = ceil(test_size * len(y))
    least = np.count_nonzero(sizes) if stratified else 1
    if min(n_test, len(y) - n_test) < least:
        sides = f"{len(y) - n_test:,} training and {n_test:,} test rows"
        cause = f"leaves {sides}, but each side needs {least}."
        raise _impossible("test_size", cause, "Change it, or give more rows.")


def list_splits(request: SplitsRequest, columns: Columns, context: Context) -> SplitsResponse:
    limits, y = context.limits, read_labels("y", required(columns.truth, "y"))
    classes = find_classes([y], None, None, limits)
    codes = classes.encode(y)
    every_row = np.arange(len(codes))
    splitting = plan_splits(request.cv, y, columns.groups, every_row, limits, columns.sent)
    limits.check("max_answer_values", splitting.count * len(codes), "indices (splits x rows)")
    splits, sent = list(splitting), columns.as_sent(every_row)
    trained, tested = (
        np.array([np.bincount(codes[rows], minlength=len(classes)) > 0 for rows in side])
        for side in ([split.train for split in splits], [split.test for split in splits])
    )
    return SplitsResponse(
        folds=[
            FoldRows(
                repeat=s.repeat,
                fold=s.fold,
                train=sent[s.train].tolist(),
                test=sent[s.test].tolist(),
            )
            for s in splits
        ],
        cv=splitting.options,
        warnings=label_doubts(classes.labels)
        + lacking_class_warnings(splitting.plan, codes, classes.labels, trained, tested),
    )
