"""How a file would be read, and what its columns seem to be for."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from scorefold.context import Context
from scorefold.deferred import pc
from scorefold.notices import Worded, in_terms
from scorefold.tables.class_names import class_in
from scorefold.tables.files.cells import Array, kind_of
from scorefold.tables.files.reader import open_file
from scorefold.tables.roles.guess import Rivals, guess_roles
from scorefold.tables.roles.profiles import Profile, profile_columns
from scorefold.wording import API, Terms, Words
from scorefold.workflows.answers import warn_of_each
from scorefold.workflows.datasets.catalogue import summarise
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ColumnChoices, ColumnPreview, FilePreview, PreviewQuery

_EXAMPLES = 10
_ROWS_FOR_EXAMPLES = 10_000
# Each name is held against each class.
_MOST_PAIRS = 20_000


def _examples(values: Array) -> list[Any]:
    if kind_of(values) == "list":
        return []
    head = values[:_ROWS_FOR_EXAMPLES]
    head = head.filter(pc.is_finite(head)) if kind_of(head) == "number" else head.drop_null()
    return list(dict.fromkeys(head.unique()[: _EXAMPLES + 1].to_pylist()))[:_EXAMPLES]


def _stray_text(column: Profile) -> Notice:
    assert column.fault is not None
    words = Words(
        "{place}: {cause} Most of that column is numbers. Mend the cell, or put its text in "
        "{null_values}.",
        place=column.fault.subject,
        cause=column.fault.cause,
    )
    return Worded(Code.STRAY_TEXT, words, feature=column.name)


def _choices(profiles: list[Profile], y_true: str | None, rivals: Rivals) -> ColumnChoices:
    classes = next((column.proper_classes for column in profiles if column.name == y_true), [])
    numeric = [column.name for column in profiles if column.is_numeric]
    searched = numeric if len(numeric) * len(classes) <= _MOST_PAIRS else []
    named = {name: class_in(name, classes) for name in searched}
    return ColumnChoices(
        classes=classes,
        numbers=numeric,
        shares=[column.name for column in profiles if column.is_numeric and column.is_within_unit],
        lists={column.name: column.width for column in profiles if column.width},
        slices=[column.name for column in profiles if column.can_slice],
        named_after={name: classes[index] for name, index in named.items() if index is not None},
        rivals=rivals,
    )


def preview_file(
    path: Path, query: PreviewQuery, context: Context, terms: Terms = API
) -> FilePreview:
    wanted = [] if query.y_true is None else [query.y_true]
    with open_file(path, query, context.settings, wanted) as source:
        summaries, warnings = summarise(source)
        columns = [
            ColumnPreview(**dict(summary), examples=_examples(source.values(summary.name)))
            for summary in summaries
        ]
        truth = None
        if query.y_true is not None and (truth := source.find(query.y_true)) is None:
            raise source.unknown(query.y_true, ("y_true",))
        profiles = profile_columns(source)
    roles, rivals = guess_roles(profiles, truth)
    # Codes such as 12 and 12b are no fault, so whole numbers must be named like a score.
    stray = [c for c in profiles if c.fault and (c.has_fractions or c.name == roles.y_score)]
    warnings += warn_of_each(stray, _stray_text)
    return FilePreview(
        rows=source.n_rows,
        columns=columns,
        roles=roles,
        choices=_choices(profiles, roles.y_true, rivals),
        warnings=[in_terms(each, terms) for each in warnings],
    )
