"""Scoring a file, with its options in a query."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.notices import in_terms
from scorefold.tables.files.binding import Roles
from scorefold.wording import API, Terms
from scorefold.workflows.datasets.rows import Answer, Files, Request, Workflow, run_on_files
from scorefold.workflows.scoring.weak_slices import find_weak_slices
from scorefold_schemas.assessment import ConfidenceOptions
from scorefold_schemas.dataset_columns import ScoringColumns
from scorefold_schemas.files import FileScoring
from scorefold_schemas.metrics import Abstention, MetricsRequest, MetricsResponse
from scorefold_schemas.weak_slices import (
    FileSliceSearch,
    SearchConfidence,
    WeakSliceColumns,
    WeakSlicesRequest,
    WeakSlicesResponse,
)

_ROLES = {*ScoringColumns.model_fields}
_OPTIONS = MetricsRequest.model_fields.keys() - _ROLES - {"confidence", "abstain"}


def roles_of(query: FileScoring) -> Roles:
    return query.model_dump(include=_ROLES) | {"slices": query.slice}


def abstention(
    count_as: Any, values: list[str] | None, undeclared: bool | None
) -> Abstention | None:
    """From options that are all text, which cannot name an empty cell. That is always one."""
    if count_as is None and not values and not undeclared:
        return None
    return Abstention(values=[None, *(values or ())], undeclared=undeclared, count_as=count_as)


def score_file(
    workflow: Workflow[MetricsRequest, MetricsResponse],
    path: Path,
    query: FileScoring,
    context: Context,
    terms: Terms = API,
) -> MetricsResponse:
    request = MetricsRequest(**query.model_dump(include=_OPTIONS))
    if (query.confidence, query.resamples, query.seed) != (None, None, None):
        request.confidence = ConfidenceOptions(
            level=query.confidence, resamples=query.resamples, seed=query.seed
        )
    request.abstain = abstention(query.abstain, query.abstain_values, query.abstain_undeclared)
    answer = _run(workflow, request, Files(path, query), roles_of(query), context)
    answer.warnings = [in_terms(each, terms) for each in answer.warnings]
    return answer


def search_file(path: Path, query: FileSliceSearch, context: Context) -> WeakSlicesResponse:
    roles = query.model_dump(include={*WeakSliceColumns.model_fields})
    options = WeakSlicesRequest.model_fields.keys() - {*roles, "confidence", "abstain"}
    request = WeakSlicesRequest(
        **query.model_dump(include=options),
        confidence=SearchConfidence(level=query.confidence, seed=query.seed),
        abstain=abstention(query.abstain, query.abstain_values, query.abstain_undeclared),
    )
    return _run(find_weak_slices, request, Files(path, query), roles, context)


def _run(
    workflow: Workflow[Request, Answer],
    request: Request,
    file: Files,
    roles: Roles,
    context: Context,
) -> Answer:
    try:
        return run_on_files(workflow, request, file, roles, context)
    except InvalidInputError as error:
        # Its place is in the query or in the file, and not in a body.
        raise replace(error, loc=()) from None
