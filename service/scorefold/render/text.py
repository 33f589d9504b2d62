"""Values as a reader sees them. These are plain strings: renderers escape them."""

import json
from typing import Protocol

from pydantic import BaseModel

from scorefold_schemas.estimators import Estimator

UNDEFINED = "\N{EN DASH}"
LONGEST_LABEL = 120


class Bounds(Protocol):
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def label(value: object, longest: int = LONGEST_LABEL) -> str:
    """A class, a slice's value or a name. A long one keeps both ends, as paths differ at one."""
    if value is None:
        return "(missing)"
    if isinstance(value, list):
        written = " \N{MULTIPLICATION SIGN} ".join(map(label, value))
    elif isinstance(value, str) and value.strip():
        written = value
    else:
        written = json.dumps(value, default=str)
    if len(written) <= longest:
        return written
    return f"{written[: longest // 2]}\N{HORIZONTAL ELLIPSIS}{written[1 - longest // 2 :]}"


def number(value: float | None, signed: bool = False, digits: int = 3) -> str:
    if value is None:
        return UNDEFINED
    sign = "+" if signed and value else ""
    # As a sum of money is. Two digits and a power of ten would make unequal sums look alike.
    if 10 ** (digits + 1) <= abs(value) < 1e12:
        return format(value, f"{sign},.0f")
    # Fixed decimals would show a small score as none at all.
    form = f".{digits}f" if value == 0 or 0.5 / 10**digits <= abs(value) < 1e12 else ".1e"
    return format(value + 0.0, sign + form)


def bracketed(interval: Bounds | None, signed: bool = False) -> str:
    """An interval in plain text, or nothing if it lacks an end."""
    if interval is None or interval.low is None or interval.high is None:
        return ""
    return f"[{number(interval.low, signed, 4)}, {number(interval.high, signed, 4)}]"


def amount(value: float) -> str:
    """A count of rows, which is a fraction if they are weighted."""
    if 100 <= value < 1e15 or (value < 100 and value == round(value)):
        return f"{value:,.0f}"
    return f"{value:.3g}"


def brief_amount(value: float) -> str:
    """For a cell with room for about three characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= value < 1000 * size:
            return f"{value / size:.0f}{suffix}"
    return f"{value:.0f}" if 10 <= value < 1000 else f"{value:.2g}"


def options(given: BaseModel) -> dict[str, str]:
    return {
        name: label(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 60)
        for name, value in given.model_dump(exclude_none=True).items()
    }


def choice(chosen: Estimator, among: Estimator) -> str:
    """The options that were searched, or all of them if it was chosen by `auto`."""
    given = chosen.model_dump()
    shown = {name: given.get(name) for name in among.search or given}
    return ", ".join(f"{name} {label(value, 60)}" for name, value in shown.items())
