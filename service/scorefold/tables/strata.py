"""The strata of a sample: whether its weights fit them, and whether any of its rows were lost."""

from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.metrics.table import METRICS
from scorefold.errors import InvalidInputError, invalid
from scorefold.notices import Worded
from scorefold.tables.columns import Column, Columns
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.incomplete import leave_out_rows, rows_left_out
from scorefold.tables.labels import Label, read_labels
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length, refuse_where
from scorefold.tables.stratum_names import is_planned, sizes_in, stratum_name
from scorefold.wording import Words, show, show_some
from scorefold_schemas.codes import Code

_WEIGHTS = ("sample_weight",)
_AS_PLANNED = "Give each row its stratum's rows over those drawn from it, as the plan has it."


@dataclass(frozen=True)
class _Sample:
    """Each row's stratum; by stratum its name, rows `drawn` and size; and all that were drawn.

    `n` is 0 for rows that were checked before, and may since have become fewer.
    """

    codes: Ints
    names: list[Label]
    drawn: Floats
    sizes: Floats
    n: int

    def refuse(self, faulty: Bools, cause: str, remedy: str, field: str = "strata") -> None:
        """`cause` may name the first faulty stratum's `drawn`, `size` and `sent` rows."""
        if faulty.any():
            first = int(faulty.argmax())
            sent, size = np.count_nonzero(self.codes == first), self.sizes[first]
            said = cause.format(drawn=f"{self.drawn[first]:,.0f}", size=f"{size:,.10g}", sent=sent)
            where = (field, int((self.codes == first).argmax()))
            cause = f"is in the stratum {show(self.names[first])}, {said}."
            raise invalid(Code.INVALID_STRATA, where, cause, remedy)


def _rounding(weights: Floats) -> Floats:
    """How far off each may be, if a spreadsheet saved it with only the decimals that it showed."""
    decimals = np.arange(10)[:, None]
    scaled = weights * 10.0**decimals
    is_exact = np.abs(scaled - scaled.round()) < 1e-7
    # A float32 has seven digits.
    return np.asarray((0.5 * is_exact * 10.0**-decimals).max(0) + 1e-6 * weights)


def _read(strata: Column, given: Column) -> _Sample:
    column, weights = read_labels("strata", strata), given.numbers(_WEIGHTS)
    refuse_where(
        (weights < 1) | (weights > 1e15), weights, _WEIGHTS, Code.INVALID_STRATA, _AS_PLANNED
    )
    codes, names = column.sorted_codes(), sorted(column.distinct)
    first = np.unique(codes, return_index=True)[1]
    own = weights[first]
    if (differs := np.abs(weights - own[codes]) > 1e-6 * weights).any():
        row = int(differs.argmax())
        name, other = show(names[codes[row]]), own[codes[row]]
        cause = f"is {weights[row]:.10g}, but another row of the stratum {name} has {other:.10g}."
        raise invalid(Code.INVALID_STRATA, (*_WEIGHTS, row), cause, _AS_PLANNED)
    sent = np.bincount(codes).astype(np.float64)
    if not all(map(sizes_in, names)):
        drawn = sent
        sample = _Sample(codes, names, drawn, drawn * own, int(drawn.sum()))
        is_whole = np.abs(sample.sizes - sample.sizes.round()) <= drawn * _rounding(own)
        cause = "whose {drawn} weights add up to {size}, which is no number of rows"
        sample.refuse(~is_whole, cause, f"{_AS_PLANNED} Send rows without a label too.", *_WEIGHTS)
        cause = "which has only this row for {size}, and so no variance"
        sample.refuse((drawn == 1) & (own > 1), cause, "Merge it with a stratum that is like it.")
        return sample
    drawn, sizes, plans = np.array(list(map(sizes_in, names)), np.float64).T
    sample = _Sample(codes, names, drawn, sizes, int(plans[0]))
    once = "Give the rows of one plan, each once."
    sample.refuse(
        (plans != plans[0]) | ((drawn.cumsum() > plans) & (plans > 0)),
        "which is of another plan",
        once,
    )
    sample.refuse(sent > drawn, "which has {sent} rows here, though {drawn} were drawn", once)
    misfits = (np.abs(own - sizes / drawn) > _rounding(own)) | (sizes < drawn)
    sample.refuse(
        misfits, "but is not its {size} rows over the {drawn} drawn", _AS_PLANNED, *_WEIGHTS
    )
    return sample


def with_strata(columns: Columns, request: object) -> Columns:
    """As `leave_out_rows`, for a stratified sample.

    The others of its stratum stand in for a row without a label. A row that is ignored had its
    label, and is merely outside of what is scored, as if of another slice. The strata get names
    that say how many rows were labelled, so that any subset, stored or paired, keeps its design.
    """
    assert columns.strata is not None
    if columns.sample_weight is None:
        raise invalid(Code.MISSING_FIELD, _WEIGHTS, Words("is needed with {strata}."), _AS_PLANNED)
    if columns.groups is not None:
        cause = Words("cannot go with {strata}, whose rows were drawn one by one.")
        raise invalid(Code.CONFLICTING_FIELDS, ("groups",), cause, "Leave it out.")
    if not columns.truth:
        return columns
    for loc, column in columns.by_location().items():
        check_length(loc, column, len(columns.truth), "y_true")
    _refuse_counts(request)
    sample = _read(columns.strata, columns.sample_weight)
    if not sample.n:
        return leave_out_rows(columns, request)
    gaps, ignored, _ = rows_left_out(columns, request)
    labelled = np.bincount(sample.codes, ~gaps).astype(np.float64)
    if getattr(request, "missing", None) != "drop":
        _refuse_lost(sample, columns.truth)
    if not labelled.all() or sample.drawn.sum() < sample.n:
        empty = show_some([sample.names[index] for index in np.flatnonzero(labelled == 0)])
        fault = f"No row of a whole stratum has its label{empty and ': '}{empty}."
        remedy = "Nothing then stands for its rows. Label two of them at least."
        raise InvalidInputError(Code.UNLABELLED_ROWS, fault, remedy, ("strata",))
    kept, codes = leave_out_rows(columns, request), sample.codes[~gaps & ~ignored]
    # The rows of a joined table that were never drawn are not meant to have a partner.
    told = [Code.ROWS_DROPPED, *[Code.UNMATCHED_ROWS] * is_planned(sample.names[0])]
    warnings = [w for w in kept.warnings if w.code not in told or isinstance(w, Worded)]
    if lost := sample.n - int(labelled.sum()):
        warnings.append(_dropped(sample, labelled, lost))
    sizes = sample.sizes.round()
    names = list(map(stratum_name, range(len(sizes)), labelled.astype(int), sizes.astype(int)))
    weights, strata = (ListColumn(np.array(v)[codes].tolist()) for v in (sizes / labelled, names))
    return replace(kept, sample_weight=weights, strata=strata, warnings=warnings)


def _refuse_counts(request: object) -> None:
    """The top 100 would be taken among the sample's rows, and not among all."""
    for name in (*extra_scores_of(request), getattr(request, "metric", "")):
        if (metric := METRICS.get(name)) and metric.point and metric.point.is_count:
            cause = Words("{name} counts rows, of which {strata} hold only a sample.", name=name)
            remedy = f"Give a share of all rows, as in {name.partition('=')[0]}=1%."
            raise InvalidInputError(Code.CONFLICTING_FIELDS, cause, remedy)


def _refuse_lost(sample: _Sample, truth: Column) -> None:
    blank, absent = truth.lacking(), sample.n - len(sample.codes)
    remedy = Words(
        "Label every row that was drawn, as those that are passed over are seldom like the rest. "
        "Or {drop_missing} to score without them."
    )
    if blank.any():
        cause = f"has no label. That is so of {blank.sum() + absent:,} of {sample.n:,} rows drawn."
        raise invalid(Code.UNLABELLED_ROWS, ("y_true", int(blank.argmax())), cause, remedy)
    if absent:
        cause = f"Only {len(sample.codes):,} of the {sample.n:,} rows that were drawn are here."
        raise InvalidInputError(Code.UNLABELLED_ROWS, cause, remedy, ("strata",))


def _dropped(sample: _Sample, labelled: Floats, lost: int) -> Worded:
    share = (1 - labelled / sample.drawn) @ sample.sizes / sample.sizes.sum()
    words = Words(
        "{lost:,} of the {n:,} rows drawn lack their label or a prediction, and were left out. "
        "They stood for {share:.1%} of all rows, and the rest of their strata stand in for them. "
        "If they were the hard ones, scores are too good and intervals can miss the truth: "
        "accuracy by up to that share, and a rare class's scores by far more.",
        lost=lost,
        n=sample.n,
        share=share,
    )
    return Worded(Code.ROWS_DROPPED, words)
