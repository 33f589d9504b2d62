"""Scoring sets of labels."""

from functools import partial

import numpy as np

from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.compute.metrics.table import score
from scorefold.context import Context
from scorefold.errors import no_effect
from scorefold.notices import Doubt, Worded
from scorefold.tables.columns import Columns
from scorefold.tables.doubts import label_doubts
from scorefold.tables.label_sets import read_label_sets
from scorefold.tables.labels import Classes
from scorefold.tables.lists import ListColumn
from scorefold.tables.predictions import ZERO_DIVISION
from scorefold.tables.sampling import read_sampling
from scorefold.wording import Words
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import with_nulls
from scorefold.workflows.scoring.assessment import Assessor, read_pair
from scorefold.workflows.scoring.coding_doubts import disjoint_labels
from scorefold.workflows.scoring.confidence import wants_intervals
from scorefold.workflows.scoring.metric_warnings import explain_label_sets
from scorefold.workflows.scoring.metrics import per_class
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.multilabel import MultilabelRequest, MultilabelResponse

# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW = 8
_CELLS_A_RESAMPLED_ROW = 48
_CELLS_A_LABEL = 4


def score_label_sets(
    request: MultilabelRequest, columns: Columns, context: Context
) -> MultilabelResponse:
    y_true, y_pred = read_pair(columns)
    if columns.ids is not None:
        raise no_effect(("dataset", "ids"), "on sets of labels")
    if request.separator is not None and isinstance(y_true, ListColumn):
        raise no_effect(("separator",), "on lists, only on a table's text")
    sampling = read_sampling(columns, len(y_true))
    fields = {"y_true": y_true, "y_pred": y_pred}
    classes, (true, predicted), said = read_label_sets(fields, request, sampling, context.limits)
    a_row = _CELLS_A_RESAMPLED_ROW if wants_intervals(request) else _CELLS_A_ROW
    cells = a_row * sampling.n_sent + _CELLS_A_LABEL * (true.nnz + predicted.nnz)
    what = f"cells ({a_row} a row, and {_CELLS_A_LABEL} for each label in it)"
    context.limits.check("max_cells", cells, what, ("y_true",))
    check_results(context.limits, classes.labels)
    zero_division = request.zero_division or "zero"
    rows = PredictedSets(
        true=true,
        predicted=predicted,
        weights=sampling.weights,
        groups=sampling.groups,
        zero_division=ZERO_DIVISION[zero_division],
        beta=request.beta,
    )
    scorer = partial(_score, classes)
    assessor = Assessor(request, columns, rows, sampling, scorer, context.limits, classes.labels)
    answer = MultilabelResponse(
        n=len(rows),
        labels=classes.labels,
        zero_division=zero_division,
        scores=with_nulls(assessor.whole.scores),
        per_class=per_class(assessor.whole.evidence, classes),
        warnings=assessor.whole.warnings,
    )
    seen = [classes.decode(np.flatnonzero(np.bincount(sets.indices))) for sets in (true, predicted)]
    n_labelled = 0 if request.labels is not None else min(true.nnz, predicted.nnz, len(rows))
    answer.warnings += [
        *said,
        *label_doubts(classes.labels, request.labels, predicted=seen[1], are_sets=True),
        *disjoint_labels(seen[0], seen[1], n_labelled),
    ]
    # Wider indicator rows repeat a label, and are refused for that.
    if set(classes.labels) == {0, 1} and true.nnz == 2 * len(rows):
        words = Words(
            "Every row of {y_true} holds both 0 and 1, as 0/1 indicators of two labels would. "
            "List each row's labels by name. If 0 and 1 are the names, list them in {labels}."
        )
        # Labels are listed in one order as a rule, while indicators come in both.
        is_mixed = len({row[0] for sets in fields.values() for row in sets.cells() if row}) > 1
        is_doubt = request.labels is None and predicted.nnz == true.nnz and is_mixed
        kind = Doubt if is_doubt and len(rows) > 1 else Worded
        answer.warnings.append(kind(Code.INDICATOR_ROWS, words))
    assessor.fill(answer, answer.per_class)
    return answer


def _score(classes: Classes, rows: PredictedSets) -> Scored:
    evidence = gather(rows)
    scores = score(evidence)
    warnings = explain_label_sets(scores, evidence, classes)
    for rate, field, sets in (
        ("precision", "y_pred", rows.predicted),
        ("recall", "y_true", rows.true),
    ):
        if empty := np.count_nonzero(np.diff(sets.indptr) == 0):
            message = (
                f"{empty:,} rows of {field} hold no label, so their {rate} is 0/0 "
                "(see `zero_division`)."
            )
            warnings.append(
                Notice(code=Code.ZERO_DIVISION, message=message, metric=f"{rate}_samples")
            )
    return Scored(evidence, scores, warnings)
