"""How far the columns of one table have moved from those of another."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from scorefold.compute.inference.requirements import FAILED, PASSED
from scorefold.compute.inference.results import ROUNDING
from scorefold.compute.monitoring.drift import Drift, of_categories, of_numbers
from scorefold.compute.monitoring.stability import by_category, by_deciles, psi
from scorefold.context import Context
from scorefold.errors import ForbiddenError, invalid
from scorefold.limits import Limits
from scorefold.sources import Stored
from scorefold.tables.drift_tables import SIDES, Pair, Side, pair, shared_names
from scorefold.tables.feature_table import NUMERIC_TYPES
from scorefold.tables.files.source import Source
from scorefold.wording import show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.drift import (
    ColumnShift,
    DriftGate,
    DriftGateResult,
    DriftOptions,
    DriftRequest,
    DriftResponse,
    DriftTable,
)
from scorefold_schemas.roles import Roles

# The least PSI that is customarily taken to matter.
_NOTABLE_PSI = 0.1


def measure_drift(request: DriftRequest, context: Context) -> DriftResponse:
    with ExitStack() as stack:

        def opened(table: DriftTable) -> DriftTable | Source:
            if table.id is None:
                return table
            if not context.caller.may_read:
                remedy = "Send the rows themselves, or use a key with the role `read`."
                cause = "This key may not read a dataset."
                raise ForbiddenError(Code.APPEND_ONLY_KEY, cause, remedy)
            return Stored(table.id, roles=Roles()).open(context, stack)[0]

        tables = [opened(request.reference), opened(request.current)]
        return drift_between(tables, request, context.limits)


def drift_between(
    tables: Sequence[DriftTable | Source], options: DriftOptions, limits: Limits
) -> DriftResponse:
    """`tables` are the reference and the current one."""
    sides = [Side(name, table, limits) for name, table in zip(SIDES, tables, strict=True)]
    names, warnings = shared_names(sides, options)
    for index, gate in enumerate(options.gates or ()):
        if gate.column is not None and gate.column not in names:
            cause = f"is {show(gate.column)}, but the columns compared are {show_some(names)}."
            raise invalid(Code.UNKNOWN_COLUMN, ("gates", index, "column"), cause)
    categorical = set(options.categorical or ())
    for table in tables:
        categorical.update(table.categorical if isinstance(table, Source) else ())
    columns, mixed = [], []
    for name, *both in zip(names, *(side.read(names, categorical) for side in sides), strict=True):
        paired = pair(both, is_categorical=name in categorical)
        columns.append(_shift(name, paired))
        has_numbers = any(not side.types.isdisjoint((int, float)) for side in both)
        has_text = not all(side.types <= NUMERIC_TYPES | {bool} for side in both)
        if has_numbers and has_text and name not in categorical and all(map(len, paired.values)):
            mixed.append(name)
    if mixed:
        message = (
            f"Columns that hold both numbers and text were compared as categories: "
            f"{show_some(mixed)}. If they are amounts, make the text a number or a missing value."
        )
        warnings.append(Notice(code=Code.MIXED_FEATURE_TYPES, message=message))
    if noisy := [each.column for each in columns if _NOTABLE_PSI < each.psi <= each.psi_margin]:
        message = f"With so few rows, chance explains the PSI of {show_some(noisy)}."
        warnings.append(Notice(code=Code.SMALL_SLICE, message=message, metric="psi"))
    columns.sort(key=lambda each: (not each.drifted, -each.psi))
    gates = [_judge(gate, columns) for gate in options.gates or ()]
    return DriftResponse(
        n_reference=sides[0].n_rows,
        n_current=sides[1].n_rows,
        columns=columns,
        gates=gates or None,
        passed=all(gate.status == PASSED for gate in gates) if gates else None,
        warnings=warnings,
    )


def _shift(name: str, column: Pair) -> ColumnShift:
    (old, new), found = column.values, dict[str, Drift]()
    counts = np.array([[len(old)], [len(new)]])
    if len(old) and len(new) and column.categories is None:
        found["numbers"], counts = of_numbers(old := np.sort(old), new), by_deciles(old, new)
    elif column.categories:
        counts = by_category(old, new, column.categories)
        if len(old) and len(new):
            found["categories"] = of_categories(np.unique(old, return_counts=True), new)
    gaps = np.array([len(each) - each.sum() for each in column.present])
    if gaps.any():
        was, now = (each.astype(np.intp) for each in column.present)
        found["missing"] = of_categories(np.unique(was, return_counts=True), now)
    kind = max(found, key=lambda each: found[each].distance)
    index, by_chance = psi(np.column_stack([counts, gaps]))
    return ColumnShift(
        column=name,
        kind=kind,
        distance=found[kind].distance,
        margin=found[kind].margin,
        psi=index,
        psi_margin=by_chance,
        drifted=any(each.drifted for each in found.values()),
        missing_reference=gaps[0] / len(column.present[0]),
        missing_current=gaps[1] / len(column.present[1]),
    )


def _judge(gate: DriftGate, columns: list[ColumnShift]) -> DriftGateResult:
    values = {c.column: getattr(c, gate.metric) for c in columns if gate.column in (None, c.column)}
    over = [name for name, value in values.items() if value > gate.max * (1 + ROUNDING)]
    return DriftGateResult(
        **gate.model_dump(),
        value=max(values.values()),
        status=FAILED if over else PASSED,
        not_passed=sorted(over, key=lambda name: -values[name]) if gate.column is None else None,
    )
