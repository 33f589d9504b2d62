"""Labels to class indices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.errors import InvalidInputError, invalid
from scorefold.limits import Limits
from scorefold.tables.columns import Column
from scorefold.tables.distinct import Integers
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import LARGEST_EXACT_INTEGER, check_not_empty, first_outside
from scorefold.wording import Location, Mention, Text, Words, show, show_some
from scorefold_schemas.codes import Code

Label = str | int | bool

_KINDS = {str: "a string", int: "an integer", float: "a number", bool: "a boolean"}


def as_text(value: object) -> str:
    """One spelling for what systems send differently: 7, 7.0 and "7" are alike."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class LabelColumn:
    """Labels, of which `distinct[codes[row]]` is a row's. `types` are their JSON types as sent."""

    field: str
    distinct: list[Label]
    codes: Integers
    types: frozenset[type]
    is_scalar: bool = False
    parent: Location = ()

    def locate(self, label: Label) -> Location:
        """Where `label` first occurs."""
        if self.is_scalar:
            return (self.field,)
        return (*self.parent, self.field, int((self.codes == self.distinct.index(label)).argmax()))

    def count(self, label: Label) -> int:
        return int(np.count_nonzero(self.codes == self.distinct.index(label)))

    def occurring(self, rows: Bools | None = None) -> list[Label]:
        if rows is None:
            return self.distinct
        return [self.distinct[code] for code in np.bincount(self.codes[rows]).nonzero()[0]]

    def sorted_codes(self) -> Ints:
        """Codes in the order of the labels, on which some of scikit-learn's splitters depend."""
        rank = {label: index for index, label in enumerate(sorted(self.distinct))}
        return np.array([rank[label] for label in self.distinct], dtype=np.intp)[self.codes]


def read_labels(
    field: str, given: Column, *, is_scalar: bool = False, parent: Location = ()
) -> LabelColumn:
    """A column as labels. `parent` is where it lies, for later errors but not for these."""
    check_not_empty(field, given)
    try:
        distinct, codes, types = given.factorise()
    except TypeError:
        types = frozenset(map(type, given.cells()))

    def refuse(code: Code, row: int, fault: str, remedy: Text) -> InvalidInputError:
        loc: Location = (field,) if is_scalar else (field, row)
        return invalid(code, loc, f"is {given.quote(row)}{fault}.", remedy)

    if not types <= _KINDS.keys():
        row = first_outside(given.cells(), _KINDS)
        raise refuse(Code.INVALID_LABEL, row, "", "Give a string, an integer or a boolean.")
    if str in types and len(types) > 1:
        values = given.cells()
        row = first_outside(values, {str} if isinstance(values[0], str) else types - {str})
        kinds = f", {_KINDS[type(values[row])]}, but {field}[0] is {_KINDS[type(values[0])]}"
        raise refuse(Code.MIXED_LABEL_TYPES, row, kinds, "Give all labels in one type.")
    for value in distinct if float in types else ():
        if isinstance(value, float) and not value.is_integer():
            remedy: Text = Words("Give a string, an integer or a boolean; scores go in {y_score}.")
            raise refuse(Code.INVALID_LABEL, given.cells().index(value), ", a fraction", remedy)
        if isinstance(value, float) and abs(value) > LARGEST_EXACT_INTEGER:
            fault, remedy = ", too large to be exact", "Give such labels as strings."
            raise refuse(Code.INVALID_LABEL, given.cells().index(value), fault, remedy)
    if float in types or len(types) > 1:
        distinct = [int(label) for label in distinct]
    return LabelColumn(field, distinct, codes, types, is_scalar, parent)


@dataclass(frozen=True)
class Classes:
    """The classes in order, and the index of the positive one."""

    labels: list[Label]
    positive: int | None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def positive_label(self) -> Label | None:
        return None if self.positive is None else self.labels[self.positive]

    def encode(self, column: LabelColumn) -> Ints:
        """Each row's class. A label that is none, as only a row of weight 0 may hold, is -1."""
        index = {label: position for position, label in enumerate(self.labels)}
        return np.array([index.get(label, -1) for label in column.distinct], np.intp)[column.codes]

    def decode(self, codes: Ints) -> list[Label]:
        labels: list[Label] = np.array(self.labels, dtype=object)[codes].tolist()
        return labels


def find_classes(
    columns: list[LabelColumn],
    labels: list[Any] | None,
    positive_label: Any,
    limits: Limits,
    rows: Bools | None = None,
    *,
    are_sets: bool = False,
) -> Classes:
    """The classes of `columns`, counting only `rows` if given."""
    declared = None if labels is None else read_labels("labels", ListColumn(labels))
    named = None
    if positive_label is not None:
        named = read_labels("positive_label", ListColumn([positive_label]), is_scalar=True)
    given = columns if declared is None else [*columns, declared]
    _check_one_type(given if named is None else [*given, named])
    for column in given:
        limits.check("max_classes", len(column.distinct), "classes", (*column.parent, column.field))

    if declared is None:
        seen = {label for column in columns for label in column.occurring(rows)}
        found = complete(seen, None if named is None else named.distinct[0])
        limits.check("max_classes", len(found), "classes", (columns[-1].field,))
    else:
        _check_declared(declared, columns, rows, may_ignore=not are_sets)
        found = declared.distinct
    types = {kind for column in given for kind in column.types}
    if str not in types:
        found = list(map(bool if types == {bool} else int, found))
    return Classes(found, _find_positive(found, named))


def positions_of(classes: Classes, *, declared: bool) -> Floats:
    """Ordered classes on a line: one step apart if `declared`, or else where their integers are."""
    if declared:
        return np.arange(len(classes), dtype=np.float64)
    if isinstance(classes.labels[0], str):
        cause = Words("is needed with {ordinal}, as text has no order of its own.")
        remedy = f"List {show_some(classes.labels)} from the lowest to the highest."
        raise invalid(Code.MISSING_FIELD, ("labels",), cause, remedy)
    return np.array([int(label) - int(classes.labels[0]) for label in classes.labels], np.float64)


def _check_one_type(columns: list[LabelColumn]) -> None:
    first = columns[0]
    for column in columns[1:]:
        if (str in column.types) != (str in first.types):
            label, other = column.distinct[0], first.distinct[0]
            cause = (
                f"is {show(label)}, {_KINDS[type(label)]}, but {first.field}[0] is {show(other)}, "
                f"{_KINDS[type(other)]}."
            )
            remedy = "Give all labels in one type."
            raise invalid(Code.MIXED_LABEL_TYPES, column.locate(label), cause, remedy)
    if boolean := next((Mention(c.field) for c in columns if bool in c.types), None):
        for column in columns:
            for label in column.distinct:
                if label not in (0, 1):
                    words = Words(
                        "is {n}, an integer, but {other} holds a boolean.",
                        n=show(label),
                        other=boolean,
                    )
                    remedy = "Booleans mix with 0 and 1 only; give all labels in one type."
                    raise invalid(Code.MIXED_LABEL_TYPES, column.locate(label), words, remedy)


def complete(seen: set[Label], positive: Label | None) -> list[Label]:
    """The classes that these labels imply: a batch may lack one, yet its matrix keeps its shape."""
    if len(seen) == 1 and positive is not None:
        seen = seen | {positive}
    if seen in ({0}, {1}):
        seen = {0, 1}
    elif seen == {-1}:
        seen = {-1, 1}
    return sorted(seen)


def _check_declared(
    declared: LabelColumn, columns: list[LabelColumn], rows: Bools | None, *, may_ignore: bool
) -> None:
    if len(declared.distinct) < len(declared.codes):
        index = int((declared.codes != np.arange(len(declared.codes))).argmax())
        repeated = show(declared.distinct[declared.codes[index]])
        raise invalid(
            Code.DUPLICATE_LABEL, ("labels", index), f"repeats {repeated}.", "List it once."
        )
    known = set(declared.distinct)
    for column in columns:
        for label in column.occurring(rows):
            if label not in known:
                cause = Words("is {label}, which {labels} does not list.", label=show(label))
                remedy: Text = "Add it there."
                if may_ignore and column.field in ("y_true", "y"):
                    remedy = Words(
                        "If such rows are not to be scored, name it in {ignore_labels}. If it is "
                        "a class, list it."
                    )
                raise invalid(Code.UNKNOWN_LABEL, column.locate(label), cause, remedy)


def _find_positive(labels: list[Label], named: LabelColumn | None) -> int | None:
    if named is None:
        return labels.index(1) if set(labels) in ({0, 1}, {-1, 1}) else None
    if named.distinct[0] not in labels:
        cause = f"is {show(named.distinct[0])}, but the classes are {show_some(labels)}."
        remedy = Words("Name one of them{or_declare}.")
        raise invalid(Code.UNKNOWN_LABEL, ("positive_label",), cause, remedy)
    return labels.index(named.distinct[0])
