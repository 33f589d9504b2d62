"""A file's columns, in the roles that a request gives them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from service.errors import InvalidInputError, invalid
from service.tables.columns import Columns, Outputs
from service.tables.files.features import read_features
from service.tables.files.source import FileColumn, FileColumns, Source
from service.wording import Location, show

# The fields of a request's `dataset`, less its id: the column or columns for each role.
Roles = Mapping[str, Any]

_ONE_COLUMN = ("target", "y_true", "y_pred", "y_score", "sample_weight", "groups")


class Binding:
    """Finds the columns that `roles`, at `loc` in the request, name."""

    def __init__(self, source: Source, roles: Roles, loc: Location) -> None:
        self._source, self._roles, self._loc = source, roles, loc
        # By the location that errors in them have.
        self._bound: dict[Location, Any] = {}
        self._candidates: dict[Location, Roles] = {
            ("candidates", index): each for index, each in enumerate(roles.get("candidates", ()))
        }
        for place, named in [((), roles), *self._candidates.items()]:
            for role, wanted in named.items():
                if wanted is not None:
                    self._bind(place, role, wanted)
        taken = {each.name for each in self._bound.values() if isinstance(each, FileColumn)}
        rest = [FileColumn(source, name) for name in source.types if name not in taken]
        self._bound.setdefault(("X",), FileColumns(source, rest))

    def _bind(self, place: Location, role: str, wanted: Any) -> None:
        source, loc = self._source, (*self._loc, *place, role)
        if role in _ONE_COLUMN:
            self._bound[*place, "y" if role == "target" else role] = source.column(wanted, loc)
        elif role in ("y_proba", "slices", "features"):
            if not wanted:
                raise invalid("empty_input", loc, "is empty.", "Name a column at least.")
            found = FileColumns(source, [source.column(n, (*loc, i)) for i, n in enumerate(wanted)])
            if len(set(found.names)) < len(wanted):
                raise invalid("duplicate_feature", loc, "names a column twice.")
            if role == "features" and (target := self._bound["y",].name) in found.names:
                cause = f"includes the target, {show(target)}."
                raise invalid("conflicting_fields", loc, cause, "Leave it out.")
            if role == "slices":
                self._bound |= {(role, n): c for n, c in zip(wanted, found.columns, strict=True)}
            else:
                self._bound[*place, "X" if role == "features" else role] = found

    @property
    def _truth(self) -> FileColumn | None:
        return self._bound.get(("y_true",), self._bound.get(("y",)))

    def align_labels(self) -> None:
        """Where one column has 1, 2 and "other", the 1 and 2 of another are text too."""
        keys = [
            key for key in self._bound if key[0] != "slices" and key[-1] in ("y_true", "y_pred")
        ]
        if {self._bound[key].type for key in keys} == {"text", "integer"}:
            self._bound |= {key: replace(self._bound[key], as_text=True) for key in keys}

    def read_label(self, text: str) -> Any:
        """A label from a query or a command line, in the type that the truth has."""
        if self._truth is None or self._truth.type == "text":
            return text
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        is_whole = re.fullmatch(r"[-+]?[0-9]{1,19}(\.0*)?", text)
        return int(text.partition(".")[0]) if is_whole else text

    def _outputs(self, place: Location, threshold: float | None, name: str = "") -> Outputs:
        y_pred, y_score, y_proba = (
            self._bound.get((*place, role)) for role in ("y_pred", "y_score", "y_proba")
        )
        return Outputs(y_pred, y_score, y_proba, threshold, name)

    def columns(self, threshold: float | None, categorical: list[str]) -> Columns:
        source, bound = self._source, self._bound
        categorical = [source.column(n, ("categorical", i)).name for i, n in enumerate(categorical)]
        kept = [source.column(name, ("keep",)) for name in self._roles.get("keep", ())]
        candidates = [
            self._outputs(place, each.get("threshold"), each["name"])
            for place, each in self._candidates.items()
        ]
        return Columns(
            truth=self._truth,
            outputs=self._outputs((), threshold),
            candidates=candidates or None,
            features=partial(read_features, bound["X",], categorical),
            categorical=categorical,
            sample_weight=bound.get(("sample_weight",)),
            groups=bound.get(("groups",)),
            slices={name: bound["slices", name] for name in self._roles.get("slices") or ()},
            kept={column.name: column for column in kept},
        )

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """An error at ("y_pred", 5) becomes one of: Line 7, column "guess"."""
        try:
            yield
        except InvalidInputError as error:
            for key, found in self._bound.items():
                if error.loc[: len(key)] == key:
                    place = self._place(found, error.loc[len(key) :])
                    subject = place or ("The table" if key == ("X",) else error.subject)
                    raise replace(error, loc=self._loc, subject=subject) from None
            raise

    def _place(self, found: FileColumn | FileColumns, steps: Location) -> str:
        where = [self._source.place(steps[0])] if steps and isinstance(steps[0], int) else []
        if isinstance(found, FileColumn):
            where.append(f"column {show(found.name)}")
        elif len(steps) > 1:
            name = found.names[steps[1]] if isinstance(steps[1], int) else steps[1]
            where.append(f"column {show(name)}")
        place = ", ".join(where)
        return place[:1].upper() + place[1:]
