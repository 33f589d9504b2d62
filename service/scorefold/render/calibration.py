"""The layout of a recalibration, and its verdict."""

from scorefold.render import caveats, scores
from scorefold.render.origin import Origin
from scorefold.render.scores import data_facts, level_of, source
from scorefold.render.sections import (
    Block,
    Document,
    Figure,
    Limit,
    Line,
    Name,
    Note,
    Phrase,
    Row,
    Section,
    Table,
    Verdict,
)
from scorefold.render.text import amount, number
from scorefold.render.words import likely, percent, quoted
from scorefold_schemas.calibration import CalibrationResponse, RecalibrationMap

_CARDS = ("log_loss", "brier_score", "ece")
# The share of the log loss below which a gain is no news.
_LEAST_GAIN = 0.001


def recalibration(answer: CalibrationResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    before, after = answer.before, answer.after
    note = Note(
        "A dot is the score after recalibration, with each fold mapped as the other folds chose. "
        "An orange mark is the score before."
    )
    tables = scores.score_tables(
        after.scores,
        after.intervals,
        level_of(answer),
        {"Before": before.scores},
        title="After",
        main=after.scores,
    )
    more = {"Method": answer.method, "Folds": amount(answer.folds)}
    blocks: list[Block] = [
        source(origin, answer.labels),
        doubts,
        verdict(answer),
        data_facts(answer, {"Rows": amount(answer.n)}, more),
        scores.cards(after.scores, after.intervals, {"before": before.scores}, _CARDS),
        warnings,
        Figure("recalibrated", (before.curve, after.curve)),
        Section("all-scores", "Scores", [note, *tables]),
        Section("map", "The map", _map(answer.map)),
    ]
    return Document("Recalibration", blocks)


def verdict(answer: CalibrationResponse) -> Verdict:
    before, after = answer.before.scores, answer.after.scores
    old, new = before["log_loss"], after["log_loss"] or 0.0
    sure = likely((answer.after.intervals or {}).get("log_loss"), level_of(answer))
    loss = "On new rows, expect a log loss (how far off its probabilities are) of "
    loss += f"{number(new)}{sure}"
    findings: list[Phrase] = []
    helps = old is None or new < old * (1 - _LEAST_GAIN)
    if old is None:
        headline = "The map turns these scores into probabilities."
    elif helps:
        headline = f"Recalibrating cuts the log loss by {percent(1 - new / old)}."
    elif new < old:
        headline = "This map makes next to no difference."
    else:
        headline = "This map does not help: keep the probabilities as they are."
    if old is not None:
        loss += f", against {number(old)} without the map"
        findings.append(
            f"Stated chances were {number(before['ece'])} off what happened, on average, and "
            f"with the map are {number(after['ece'])} off."
        )
    if ratio := before.get("observed_over_expected"):
        cases = (f"There were {number(ratio)} times as many ", quoted(answer.positive_label))
        findings.append((*cases, " cases as the probabilities expected."))
    if helps:
        findings.append("A threshold that was chosen on the old scores must be chosen again.")
    return Verdict(headline, f"{loss}.", findings)


def _map(fitted: RecalibrationMap) -> list[Block]:
    """Figures are in full, so that they can be copied."""
    if not (classes := fitted.classes):
        what = "logs of the probabilities" if fitted.input == "probabilities" else fitted.input
        return [Line(f"Divide the {what} by a temperature of {fitted.temperature}.")]
    if fitted.method == "sigmoid":
        note = "A probability is 1 / (1 + exp(-slope x - intercept)), where x is a score, or the "
        note += "log-odds of a probability."
        columns, what = ["Class", "Slope", "Intercept"], "classes"
        rows = [Row([Name(c.label), str(c.slope), str(c.intercept)]) for c in classes]
    else:
        note = "The map is linear between these points, and level beyond them."
        columns, what = ["Class", "From", "To"], "points"
        rows = [
            Row([Name(each.label), str(x), str(y)])
            for each in classes
            for x, y in zip(each.x or (), each.y or (), strict=True)
        ]
    return [Note(note), Table(columns, rows, limit=Limit(50, what, "the first; JSON has all"))]
