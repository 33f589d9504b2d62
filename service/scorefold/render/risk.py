"""Money and fairness, as sections and as findings for a verdict."""

from scorefold.compute.metrics.risk_table import GROUP_RATES, OF_GROUPS
from scorefold.render.scores import level_of, score_tables
from scorefold.render.sections import (
    Cell,
    Column,
    Limit,
    Name,
    Note,
    Number,
    Phrase,
    Row,
    Section,
    Table,
)
from scorefold.render.text import amount, number
from scorefold.render.words import capital, ends, likely, percent, quoted
from scorefold_schemas.fairness import Fairness, GroupRate, GroupRates
from scorefold_schemas.metrics import MetricsResponse

_MOST_GROUPS = Limit(50, "groups", "with the lowest rates")
_LIMITS = (
    " These figures do not show why groups differ, whether the truth itself was recorded fairly, "
    "or whether a gap is lawful."
)


def fairness(answer: MetricsResponse) -> Section | None:
    if (found := answer.fairness) is None:
        return None
    level = level_of(answer)
    scores = {name: getattr(found, name) for name in OF_GROUPS}
    spans = f" The ranges are {level} intervals." if found.intervals else ""
    note = Note(
        (
            *("Positive means ", quoted(found.favourable), " here. Each ratio and difference is "),
            *("to ", quoted(found.reference), f".{spans}{_LIMITS}"),
        )
    )
    tables = [_rate_table(found, name) for name in GROUP_RATES]
    summary = score_tables(scores, found.intervals, level, {}, main=scores)
    title = ("Fairness of ", quoted(found.favourable), " by ", Name(found.slice, 60))
    return Section("fairness", title, [note, *summary, *tables])


def _rate_table(found: Fairness, name: str) -> Table:
    def row(group: GroupRates) -> Row:
        rate: GroupRate = getattr(group, name)
        own, is_other = rate.intervals or {}, group.group != found.reference
        cells: list[Cell] = [Name(group.group), amount(group.n)]
        cells += [Number(rate.value, own.get("value")), "reference", ""]
        if is_other:
            cells[-2] = Number(rate.ratio, own.get("ratio"))
            cells[-1] = Number(rate.difference, own.get("difference"), signed=True)
        return Row(
            cells,
            rank=(rate.value or 0) if is_other else -1,
            caveat="too small" * group.too_small,
            faint=group.too_small,
        )

    columns: list[Column | str] = [Column(Name(found.slice, 60)), "Rows", "Rate", "Ratio"]
    columns += ["Difference"]
    title = capital(name.replace("_", " "))
    return Table(columns, list(map(row, found.groups)), title=title, limit=_MOST_GROUPS)


def findings(answer: MetricsResponse) -> list[Phrase]:
    level = level_of(answer)
    return [
        *_money(answer, level),
        *(_disparity(answer.fairness, level) if answer.fairness else ()),
    ]


def _money(answer: MetricsResponse, level: str) -> list[Phrase]:
    scores, intervals = answer.scores, answer.intervals or {}
    if (total := scores.get("total_cost")) is None:
        return []
    unit = "unit of weight" if answer.weighted else "row"
    said: list[Phrase] = [
        f"Its decisions cost {number(total)} in all{likely(intervals.get('total_cost'), level)}, "
        f"or {number(scores['mean_cost'])} a {unit}." + " A negative cost is a gain." * (total < 0)
    ]
    if saving := scores.get("total_saving"):
        span = ends(intervals.get("total_saving"))
        change = f"save {number(saving)}" if saving > 0 else f"cost {number(-saving)} more"
        doubt = ", which chance could explain" if span and span[0] <= 0 <= span[1] else ""
        said.append(f"Deciding each row by its expected cost would {change}{doubt}.")
    return said


def _disparity(found: Fairness, level: str) -> list[Phrase]:
    """Of the group whose selection rate is furthest from the reference's, as a ratio."""
    others = [
        (each.too_small, min(ratio, 1 / ratio) if ratio else 0, place)
        for place, each in enumerate(found.groups)
        if each.group != found.reference and (ratio := each.selection_rate.ratio) is not None
    ]
    if not others:
        return []
    group = found.groups[min(others)[-1]]
    rate = group.selection_rate
    sure = likely((rate.intervals or {}).get("ratio"), level)
    return [
        (
            *("Where ", Name(found.slice, 60), " is ", quoted(group.group), ", it says "),
            *(quoted(found.favourable), f" for {percent(rate.value or 0)} of the rows: "),
            *(f"{number(rate.ratio)} times as often as for ", quoted(found.reference), f"{sure}."),
        )
    ]
