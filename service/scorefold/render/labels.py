"""The layouts of a plan of labels, and of how many are needed."""

from scorefold.render import caveats
from scorefold.render.origin import Origin
from scorefold.render.scores import given, source
from scorefold.render.sections import Document, Facts, Name, Number, Verdict
from scorefold.render.text import amount, label
from scorefold_schemas.labels import NeededResponse, PlanResponse


def plan(answer: PlanResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    weights = [each.rows / each.n for each in answer.strata]
    facts = {
        "Strata": amount(len(answer.strata)),
        "Rows a label stands for": f"{min(weights):,.1f} to {max(weights):,.1f}",
        "Positive class": None if (positive := answer.positive_label) is None else label(positive),
        "Threshold": given(answer.threshold),
        "Seed": given(answer.seed),
    }
    verdict = Verdict(
        f"Label these {answer.n:,} of the {answer.rows:,} rows.",
        "The intervals hold only if every one gets its label, the hard ones too.",
    )
    return Document("Plan", [source(origin, ()), doubts, verdict, Facts(facts), warnings])


def needed(answer: NeededResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    goal = Name(answer.metric), f" to within {answer.half_width:g}."
    verdict = Verdict(("The pilot cannot tell how many labels would give ", *goal))
    if answer.rows_needed is not None:
        planned = answer.planned_rows_needed
        verdict = Verdict(
            (f"About {answer.rows_needed:,} random labels would give ", *goal),
            "" if planned is None else f"A plan like the pilot's would take about {planned:,}.",
        )
    score = Number(answer.value, answer.interval)
    facts = Facts({"Rows of the pilot": amount(answer.n), "Score": score})
    return Document("Labels needed", [source(origin, ()), doubts, verdict, facts, warnings])
