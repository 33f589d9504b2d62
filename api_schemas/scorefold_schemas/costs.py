"""What each outcome of a decision costs."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, WithJsonSchema, model_validator

from scorefold_schemas.base import Request, optional

# By true class, and then by decision.
OUTCOMES = ("tn", "fp", "fn", "tp")
LARGEST_COST = 1e100


def _check_cost(given: Any) -> Any:
    if isinstance(given, str | list):
        return given
    if type(given) not in (int, float):
        raise ValueError("Give a number, a list with one a row, or the name of a column")
    if not abs(given) <= LARGEST_COST:
        raise ValueError(f"Give a number of at most {LARGEST_COST:g} in size")
    return float(given)


def _check_no_gain(given: Any) -> Any:
    if isinstance(given, float) and given < 0:
        raise ValueError("A mistake costs 0 or more")
    return given


# Untyped in OpenAPI, as generated clients cannot take a union. Lists are checked in tables.
Cost = Annotated[Any, AfterValidator(_check_cost), WithJsonSchema({})]
MistakeCost = Annotated[Cost, AfterValidator(_check_no_gain)]
_FORMS = "A number, a list with one a row, or the name of a table's column."


class Costs(Request):
    """In any one unit, such as euros. A gain is a negative cost."""

    fp: MistakeCost = Field(description=f"The cost of calling a negative positive. {_FORMS}")
    fn: MistakeCost = Field(description=f"The cost of missing a positive. {_FORMS}")
    tp: Cost = optional("The cost of finding a positive, in the same forms. Default: 0.")
    tn: Cost = optional("The cost of clearing a negative, in the same forms. Default: 0.")

    @property
    def by_row(self) -> dict[str, Any]:
        """The outcomes whose costs are lists or columns."""
        return {name: cost for name, cost in self if isinstance(cost, str | list)}

    @property
    def regrets(self) -> tuple[float, float]:
        """Of numbers: how much more a false positive and a miss cost than the right decisions."""
        return self.fp - (self.tn or 0), self.fn - (self.tp or 0)

    @model_validator(mode="after")
    def _check_mistakes_cost(self) -> Self:
        if self.by_row:
            return self
        if min(self.regrets) < 0:
            raise ValueError(
                "A right decision would cost more than the mistake. Give a gain as a negative cost"
            )
        if not any(self.regrets):
            raise ValueError("Give `fp` or `fn` a cost above that of the right decision")
        return self


def _check_numbers(costs: Costs) -> Costs:
    if costs.by_row:
        raise ValueError("Give one number for each cost, as rows that are still to come have none")
    return costs


FixedCosts = Annotated[Costs, AfterValidator(_check_numbers)]


def costs_by_row(request: object) -> dict[str, Any]:
    """By outcome, the lists or the names of columns among any request's costs."""
    costs: Costs | None = getattr(request, "costs", None)
    return {} if costs is None else costs.by_row


def costs_option() -> Any:
    return optional(
        "What each outcome costs, for the positive class. Adds `total_cost` and `mean_cost`; and "
        "with probabilities, `total_saving` and `mean_saving`."
    )
