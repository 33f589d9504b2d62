"""Comparing two runs, by the workflow of `/metrics/compare` on the rows that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic import ValidationError

from scorefold.context import Context
from scorefold.errors import InvalidInputError, field_error, invalid
from scorefold.tables.pairing import pair_by_id
from scorefold.tables.sampling import are_unequal
from scorefold.wording import Words, show
from scorefold.workflows.evaluations.entries import (
    Entry,
    Options,
    classes_of,
    joint_request,
    positive_of,
)
from scorefold.workflows.scoring.compare import compare_predictions
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CompareRequest, ComparisonOptions
from scorefold_schemas.evaluations import RunCompareRequest, RunComparison

# Errors in these quote only what the caller sent.
_ASKED = ("gates", "confidence", *ComparisonOptions.model_fields)


def compare_runs(name: str, request: RunCompareRequest, context: Context) -> RunComparison:
    store = context.evaluations
    with context.project.snapshot() as connection:
        new = store.resolve(connection, name, request.candidate)
        old = store.resolve(connection, name, request.against, new.sequence)
    if new.sequence == old.sequence:
        cause = f"holds {show(new.version)} against itself."
        raise invalid(Code.CONFLICTING_FIELDS, ("against",), cause, "Name another run.")
    asked = request.model_dump(exclude={"candidate", "against"}, exclude_none=True)
    candidate, against = (Entry.load(name, each, context) for each in (new, old))
    return compare_entries(candidate, against, asked, context)


def compare_entries(
    candidate: Entry, against: Entry, asked: Options, context: Context
) -> RunComparison:
    """`asked` are fields of a `CompareRequest`."""
    _check_comparable(candidate, against)
    entries = [candidate, against]
    if not any(each.rows.has_ids for each in entries) and any(e.rows.has_gaps for e in entries):
        entries = [replace(each, rows=each.rows.by_position()) for each in entries]
    labels = classes_of(entries)
    sides = {each.version: each.columns(labels, entries) for each in reversed(entries)}
    if not context.caller.may_read:
        sides[against.version] = replace(sides[against.version], slices={})
    names = {"candidate": candidate.version, "against": against.version}
    asked = asked | {"against": against.version}
    with _quoting_no_row(against.version, context):
        columns = pair_by_id(sides)
        shared, is_plain = len(columns.truth or ()), sides[candidate.version].strata is None
        if is_plain and columns.strata is not None and shared == len(candidate.rows.table):
            cause = (
                f"A plan of labels chose these rows for {show(against.version)}. They are no "
                f"random sample, and so the scores of {show(candidate.version)} are wrong."
            )
            remedy = Words("Give it the plan's {strata} and {sample_weight} too.")
            raise InvalidInputError(Code.INVALID_STRATA, cause, remedy)
        try:
            request = joint_request(CompareRequest, entries, columns, asked)
        except ValidationError as error:
            raise field_error(error.errors()[0]) from None
        # Each run's doubts were settled when it was stored, so here they stay warnings.
        answer = compare_predictions(request, columns, context)
    answer.warnings += [each for each in columns.warnings if each not in answer.warnings]
    if request.prevalence is not None or are_unequal(columns.sample_weight):
        answer.mark_weighted()
    counts = {
        "shared_rows": shared,
        "only_in_candidate": len(candidate.rows.table) - shared,
        "only_in_against": len(against.rows.table) - shared,
    }
    return RunComparison(**dict(answer) | names | counts)


def _check_comparable(candidate: Entry, against: Entry) -> None:
    if not against.is_of_class(positive := positive_of([candidate, against])):
        cause = (
            f"The scores of {show(against.version)} are of the class {show(against.scored_class)}, "
            f"but the positive class of {show(candidate.version)} is {show(positive)}."
        )
        raise InvalidInputError(Code.INCOMPARABLE_RUNS, cause, "Give both one positive class.")


@contextmanager
def _quoting_no_row(version: str, context: Context) -> Iterator[None]:
    """An error in the rows may quote a stored id or truth, which not every key may see."""
    try:
        yield
    except InvalidInputError as error:
        is_safe = error.code == Code.LIMIT_EXCEEDED or (error.loc and error.loc[0] in _ASKED)
        if context.caller.may_read or is_safe:
            raise
        cause = f"These rows cannot be compared with those of {show(version)}. {error.code.meaning}"
        raise InvalidInputError(error.code, cause, "A key that may read is told where.") from None


def without_rows(comparison: RunComparison) -> RunComparison:
    """Its figures alone, for a key that may not read what is stored."""
    shown = comparison.model_copy(deep=True)
    if shown.changes is not None:
        shown.changes.rows = []
    stored = next(each for each in shown.candidates if each.name == shown.against)
    # A curve's thresholds are rows' scores, a slice may be of one row, and a doubt quotes values.
    stored.curves = stored.risk_coverage = stored.non_answers = stored.fairness = None
    stored.warnings = []
    for candidate in shown.candidates:
        # Slices come for all candidates or for none. The new run's are in its result.
        candidate.slices = None
    # The first counts the rows without a partner, and the others quote ids.
    quoting = [each for each in shown.warnings if each.code == Code.UNMATCHED_ROWS][1:]
    shown.warnings = [
        each
        for each in shown.warnings
        if not each.message.startswith(f"{shown.against}: ") and each not in quoting
    ]
    return shown
