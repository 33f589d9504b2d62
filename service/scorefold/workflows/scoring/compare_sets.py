"""Comparing models that give each row a set of labels."""

from dataclasses import replace
from typing import cast

from scorefold.errors import InvalidInputError, invalid, moved, no_effect, required
from scorefold.limits import Limits
from scorefold.tables.columns import Column, Columns, Outputs
from scorefold.tables.predicted_sets import SetTable, read_sets
from scorefold.wording import Mention, Text, Words
from scorefold.workflows.scoring.changed_slices import are_chosen
from scorefold.workflows.scoring.comparisons import check_distinct
from scorefold.workflows.scoring.multilabel import assessor_of_sets, report_sets
from scorefold.workflows.scoring.paired_tests import PairedTests
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CandidateScores, CompareRequest, CompareResponse
from scorefold_schemas.multilabel import MultilabelRequest

_OPTIONS = ("labels", "separator", "zero_division", "beta", "as_is", "confidence", "cross_slices")
_ROWS = ("y_true", "candidates", "sample_weight", "groups", "slices", "ids", "dataset", "missing")
_TAKEN = {*_OPTIONS, *_ROWS, "multilabel", "metrics", "against", "gates"}
# Where `/metrics/multilabel` finds a fault, and the field of a candidate that it is then in.
_OF_A_CANDIDATE = {"y_pred": "y_pred", "y_score": "y_proba", "threshold": "threshold"}
# A test resamples, with or without `confidence`.
_CELLS_A_ROW = 48
_WHY = "on sets of labels"


def compare_sets(request: CompareRequest, columns: Columns, limits: Limits) -> CompareResponse:
    given = required(columns.candidates, "candidates")
    check_distinct(names := [each.name for each in given], "candidates")
    _refuse_unused(request, columns)
    own = MultilabelRequest.model_validate({name: getattr(request, name) for name in _OPTIONS})
    limits.check_rows(len(required(columns.truth, "y_true")), _CELLS_A_ROW * len(given))
    tables = [_read(own, columns, place, each, limits) for place, each in enumerate(given)]
    # A label that only one candidate gives must count in the averages of all.
    seen = {label for table in tables for label in table.classes.labels}
    listed = own.model_copy(update={"labels": sorted(seen, key=lambda v: (type(v) is str, v))})
    for place, table in enumerate(tables):
        if len(table.classes) < len(seen):
            again = _read(listed, columns, place, given[place], limits)
            tables[place] = replace(again, warnings=table.warnings)
    # The tests heed the groups, whether or not any interval does.
    assessed = columns if own.confidence else replace(columns, groups=None)
    assessors = [assessor_of_sets(own, assessed, table, limits, len(tables)) for table in tables]
    evidence = [each.whole.evidence for each in assessors]
    named = dict(zip(names, tables, strict=True))
    tests = PairedTests(request, columns, named, evidence, assessors[0].slicings, limits)
    return tests.answer(
        [
            CandidateScores(
                name=name,
                positive_label=None,
                confusion_matrix=None,
                baseline={},
                baseline_label=None,
                **dict(report_sets(own, table, assessor)),
            )
            for name, table, assessor in zip(names, tables, assessors, strict=True)
        ]
    )


def _refuse_unused(request: CompareRequest, columns: Columns) -> None:
    for name, value in request:
        if value is not None and name not in _TAKEN:
            raise no_effect((name,), _WHY)
    if columns.strata is not None:
        raise no_effect(("strata",), _WHY)
    if columns.has_features and are_chosen(columns):
        raise no_effect(("features",), _WHY)
    for place, each in enumerate(columns.candidates or ()):
        if each.y_score is not None:
            remedy = Words("Give a score for each label as {y_proba}.")
            loc = ("candidates", place, "y_score")
            raise invalid(Code.INVALID_FIELD, loc, "is for one score a row.", remedy)
        for name in ("model", "y_score_of", "y_proba_are"):
            if getattr(each, name) is not None:
                raise no_effect(("candidates", place, name), _WHY)


def _read(
    request: MultilabelRequest, columns: Columns, place: int, given: Outputs, limits: Limits
) -> SetTable:
    outputs = replace(given, y_score=cast("Column | None", given.y_proba), y_proba=None)
    try:
        return read_sets(request, replace(columns, outputs=outputs), limits)
    except InvalidInputError as error:
        if error.loc and (field := _OF_A_CANDIDATE.get(str(error.loc[0]))):
            own = moved(error, ("candidates", place, field, *error.loc[1:]))
            raise replace(own, cause=_of_a_candidate(own.cause)) from None
        raise


def _of_a_candidate(text: Text) -> Text:
    return text if isinstance(text, str) else text.filled(y_score=Mention("y_proba"))
