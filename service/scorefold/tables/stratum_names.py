"""How the rows of a plan of labels are known again.

A stratum's name holds its sizes, so that a row or a stratum that was deleted is noticed.
"""

import re
from collections.abc import Callable, Collection, Iterable

from scorefold.errors import InvalidInputError
from scorefold.tables.files.source import matching_names, plain_name
from scorefold.wording import show
from scorefold_schemas.codes import Code

# What a plan calls the columns that go with its rows.
PLAN_COLUMNS = {"strata": "stratum", "sample_weight": "sample_weight"}
# A sheet's own columns. Without vowels or digits, a spreadsheet finds no month or number in a tag.
KEY, TRUTH, TAG_LETTERS = "item", "y_true", "bcdfghjkmnpqrstvwxz"
_KEY = re.compile(rf"plan-[{TAG_LETTERS}]{{5}}-\d+")
# The first row may be blank, or have been edited.
CELLS_SEEN = 100
# No spreadsheet takes such a name for a date or a formula.
_NAME = re.compile(r"s\d{1,9}-([1-9]\d{0,11})of([1-9]\d{0,24})(?:-n(\d{1,12}))?", re.ASCII)


def stratum_name(index: int, drawn: int, size: int, n: int = 0) -> str:
    """With `n`, the rows drawn from all strata, none of those may be absent."""
    return f"s{index + 1:02}-{drawn}of{size}" + (f"-n{n}" if n else "")


def sizes_in(name: object) -> list[int]:
    """`drawn`, `size` and `n`; or nothing, if it is no such name."""
    found = _NAME.fullmatch(name) if isinstance(name, str) else None
    return [int(each or 0) for each in found.groups()] if found else []


def is_planned(name: object) -> bool:
    return any(sizes_in(name)[2:])


def roles_of_plan(
    names: Collection[str], firsts_of: Callable[[str], Iterable[object]]
) -> dict[str, str]:
    """Of a table with a plan's rows, whose scores would be wrong if it were taken as random.

    `firsts_of` gives the first `CELLS_SEEN` of each column of that name,
    as joined tables may both have one.
    """

    def having(start: str, is_ours: Callable[[str], object]) -> list[str]:
        # A merge tells two columns of one name apart by an ending, as in `item_x`.
        alike = (name for name in names if plain_name(name).startswith(start))
        return [name for name in alike if any(is_ours(str(cell)) for cell in firsts_of(name))]

    strata = having(PLAN_COLUMNS["strata"], is_planned)
    found = {role: matching_names(name, names) for role, name in PLAN_COLUMNS.items()}
    if [*map(len, found.values())] == [1, 1] and found["strata"][0] in strata:
        return {role: name for role, (name,) in found.items()}
    if signs := having(KEY, _KEY.fullmatch) or strata:
        cause = (
            f"Column {show(signs[0])} shows that a plan of labels chose these rows. They are no "
            "random sample, and their scores would be wrong without the plan's strata and weights."
        )
        remedy = f"Join the sheet on {show(KEY)} with the .plan.parquet that was written beside it."
        if strata:
            remedy = 'Keep the plan\'s columns "stratum" and "sample_weight", under those names.'
        raise InvalidInputError(Code.INVALID_STRATA, cause, remedy)
    return {}
