"""A stratum's name holds its sizes, so that a row or a stratum that was deleted is noticed."""

import re

# What a plan calls the columns that go with its rows.
PLAN_COLUMNS = {"strata": "stratum", "sample_weight": "sample_weight"}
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
