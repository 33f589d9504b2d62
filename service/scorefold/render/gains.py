"""The gains table by deciles."""

from scorefold.render.sections import Column, Note, Number, Row, Section, Table
from scorefold_schemas.metrics import MetricsResponse

_COLUMNS = ("Lowest score", "Positives", "Positive rate", "Lift", "Found so far", "Lift so far")


def gains_table(answer: MetricsResponse) -> Section | None:
    """Of two classes. More would each need a table, and have the plot alone."""
    if len(answer.curves or ()) != 1 or not answer.curves or not (gains := answer.curves[0].gains):
        return None
    own = zip(gains.positive_rate, gains.lift, gains.recall, gains.cumulative_lift, strict=True)
    rows = [
        Row([str(place + 1), f"{score:.4g}", f"{round(positives, 1):,.10g}", *map(Number, rates)])
        for place, (score, positives, rates) in enumerate(
            zip(gains.thresholds, gains.positives, own, strict=True)
        )
    ]
    note = Note("Each decile is a tenth of the rows, and the first has the highest scores.")
    table = Table(["Decile", *map(Column, _COLUMNS)], rows)
    return Section("gains", "Gains by decile", [note, table])
