"""Feature tables, as the routes that fit or predict take them."""

from typing import Annotated, Any

from pydantic import WithJsonSchema

from scorefold_schemas.base import (
    Cell,
    Label,
    Missing,
    Names,
    Number,
    Request,
    missing_option,
    optional,
)
from scorefold_schemas.dataset_columns import TrainingColumns, in_place_of
from scorefold_schemas.doubts import DoubtedLabels

Row = Annotated[Cell, WithJsonSchema({"type": "array", "items": {}})]
Record = Annotated[Cell, WithJsonSchema({"type": "object", "additionalProperties": True})]

EXAMPLE_TABLE: dict[str, Any] = {
    "feature_names": ["amount", "channel"],
    "X": [
        *([amount, "shop"] for amount in (12.5, 30, 8, 22, 41, 17)),
        *([amount, "web"] for amount in (25, 64, None, 19, 310, 95, 480, 220)),
        [150, "shop"],
    ],
    "y": ["ok"] * 10 + ["fraud"] * 5,
}

GROUPS = "A string or integer a row, marking rows that must stay together, such as one patient's."


class FeatureRows(Request):
    X: list[Row] | None = optional(
        "Rows of numbers, strings, booleans or null (missing). Give this or `records`."
    )
    feature_names: Names | None = optional("The names of the columns of `X`. Default: x0, x1, ...")
    records: list[Record] | None = optional(
        "Rows as objects keyed by feature name; an absent key is a missing value."
    )


class LabelledRows(DoubtedLabels, FeatureRows):
    dataset: TrainingColumns | None = in_place_of("the table and `y`")
    categorical: Names | None = optional(
        "Features to treat as categories. Columns of strings or booleans always are."
    )
    y: list[Label] | None = optional("Each row's class: strings, integers or booleans.")
    labels: list[Label] | None = optional("The classes, in order. Default: those seen, sorted.")
    positive_label: Label = optional(
        "Default, of two classes: that of a model's last version; or else the one that affirms, "
        "such as 1, true, `yes` or `positive`; or else the rarer."
    )
    sample_weight: list[Number] | None = optional(
        "Each row's importance in fitting and scoring. A row of weight 0 is the same as no row."
    )
    missing: Missing | None = missing_option()
