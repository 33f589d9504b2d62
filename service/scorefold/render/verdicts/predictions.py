"""The verdicts on one model's predictions.

None is headed by accuracy, which is high for a model that finds nothing of a rare class.
"""

from collections.abc import Sequence

from scorefold.compute.inference import stratified
from scorefold.compute.metrics.prominence import headline_scores
from scorefold.render import risk
from scorefold.render.mistakes import skips_rows
from scorefold.render.scores import Intervals, level_of
from scorefold.render.sections import Name, Phrase, Verdict
from scorefold.render.text import amount, number
from scorefold.render.verdicts.requirements import gated, outcomes
from scorefold.render.words import (
    at_most,
    capital,
    counted,
    ends,
    glossed,
    likely,
    percent,
    quoted,
    score_name,
)
from scorefold_schemas.assessment import Assessment
from scorefold_schemas.base import Label, Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import ClassScores, MetricsResponse
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse

GUESSING = 0.5


def finds(label: Label, recall: float, precision: float | None) -> Phrase:
    """Precision is None if the class is never predicted."""
    found = (f"finds {percent(recall) if recall else 'none'} of the ", quoted(label), " cases")
    if not recall or precision is None:
        return found
    return (*found, f", and is right {percent(precision)} of the time when it says ", quoted(label))


def finds_but(label: Label, recall: float, other: Label, its_recall: float) -> Phrase:
    """For a class that is mostly missed. The positive one may be the common one, and easy."""
    few = f"only {percent(its_recall)}" if its_recall else "none"
    but = "but" if recall >= GUESSING else "and"
    return ("It ", finds(label, recall, None), f", {but} {few} of the ", quoted(other), " cases")


def ranking(scores: Scores, intervals: Intervals, level: str) -> str | None:
    metric = next(
        (n for n in ("roc_auc", "roc_auc_ovr", "roc_auc_macro") if scores.get(n) is not None), ""
    )
    if (value := scores.get(metric)) is None:
        return None
    sure = likely((intervals or {}).get(metric), level, as_share=True)
    return (
        f"Its scores rank a real case above another row {percent(value)} of the time{sure}. "
        "Guessing would reach 50%."
    )


def classification(answer: MetricsResponse) -> Verdict:
    return gated(performance(answer, answer.scores, answer.intervals), outcomes(answer.gates))


def performance(answer: MetricsResponse, ranked: Scores, intervals: Intervals) -> Verdict:
    """Counts are the answer's. `ranked` and its `intervals` say how well it orders the rows."""
    level = level_of(answer)
    order = ranking(ranked, intervals, level)
    gap = _widest_gap(answer, headline_scores(answer.scores), ("recall", "balanced_accuracy"))
    present = [each for each in answer.per_class if each.support]
    if not present:
        why = "No classes were predicted, and no threshold turns these scores into classes."
        return Verdict(order or "These rows cannot show how good it is.", why, gap)
    weakest = min(present, key=lambda each: (_recall(each), each.support))
    unnamed = weakest if len(present) > 2 else min(present, key=lambda each: each.support)
    lead = next((each for each in present if each.label == answer.positive_label), unnamed)
    flagged = lead.tp + lead.fp
    headline: Phrase = (
        "It ",
        finds(lead.label, _recall(lead), lead.precision if flagged else None),
    )
    if len(present) > 2 and lead.label != answer.positive_label:
        mean = sum(map(_recall, present)) / len(present)
        headline = f"It finds {percent(mean)} of a class's cases on average"
        if _recall(lead) < 1:
            headline = (headline, f", and {percent(_recall(lead))} of its weakest class, ")
            headline = (*headline, quoted(lead.label))
    elif weakest is not lead and _recall(weakest) < GUESSING:
        headline = finds_but(lead.label, _recall(lead), weakest.label, _recall(weakest))
        lead = weakest
    findings = [
        *risk.findings(answer),
        _accuracy(answer),
        _coverage(answer.scores),
        order,
        _calibration(answer),
        *gap,
    ]
    return Verdict((headline, "."), _counts(answer, lead, level), list(filter(None, findings)))


def _recall(each: ClassScores) -> float:
    return float(each.tp / each.support)


def _counts(answer: MetricsResponse, each: ClassScores, level: str) -> Phrase:
    counts: Phrase = (
        "By weight, of " if answer.weighted else "Of ",
        *(f"{amount(each.support)} ", quoted(each.label), " case" + "s" * (each.support != 1)),
        f" it found {amount(each.tp)} and missed {amount(each.fn)}, with ",
        f"{counted(each.fp, 'false alarm')}.",
    )
    if (span := ends(interval := (each.intervals or {}).get("recall"))) is None:
        return counts
    low, high = map(percent, span)
    finds = "On more rows like these it would find"
    if interval is not None and interval.method == stratified.METHOD:
        finds = "Among all the rows that these were drawn from, it finds"
    return counts, f" {finds} {low} to {high}, with {level} confidence."


def against_constant(
    accuracy: float, constant: float | None, answer: Phrase, rows: str = "all rows"
) -> Phrase:
    right = f"It is right on {percent(accuracy)} of {rows}"
    if constant is None:
        return f"{right}."
    if accuracy <= constant:
        return (f"{right}, no more than always answering ", answer, f" ({percent(constant)}).")
    return (f"{right}. Always answering ", answer, f" would be right on {percent(constant)}.")


def _accuracy(answer: MetricsResponse) -> Phrase | None:
    if (accuracy := answer.scores.get("accuracy")) is None:
        return None
    constant = answer.baseline.get("accuracy")
    rows = "the rows that it answered" if skips_rows(answer) else "all rows"
    return against_constant(accuracy, constant, quoted(answer.baseline_label), rows)


def _calibration(answer: MetricsResponse) -> str | None:
    ratio = answer.scores.get("observed_over_expected")
    if not ratio or all(each.code != Code.MISCALIBRATED for each in answer.warnings):
        return None
    how = f"{ratio:,.0f} times too low" if ratio > 1 else f"{1 / ratio:,.0f} times too high"
    return f"Its probabilities cannot be taken as chances: on the whole they are {how}."


def _coverage(scores: Scores) -> str | None:
    share = scores.get("coverage")
    return (
        None if share in (None, 1) else f"It gave no answer for {percent(1 - share)} of the rows."
    )


def _widest_gap(answer: Assessment, shown: Sequence[str], best: Sequence[str]) -> list[Phrase]:
    """Between the slices of one slicing, on the first of the `best` scores that is `shown`."""
    metric = next((each for each in best if each in shown), next(iter(shown), None))
    gaps = [each for each in answer.slice_gaps or () if each.metric == metric and each.gap]
    if not gaps:
        return []
    widest = max(gaps, key=lambda each: each.gap)
    return [
        (
            *("It does worst where ", Name(widest.name, 60), " is ", quoted(widest.worst)),
            f": {score_name(widest.metric)} is {number(widest.gap)} worse than for ",
            *(quoted(widest.best), ". This gap was not tested, and may be chance."),
        )
    ]


def regression(answer: RegressionResponse) -> Verdict:
    scores, level = answer.scores, level_of(answer)
    error, r2, bias = (scores.get(name) for name in ("mae", "r2", "mean_error"))
    sure = likely((answer.intervals or {}).get("mae"), level)
    findings: list[Phrase] = []
    if r2 is not None and r2 > 0:
        findings.append(f"It accounts for {percent(r2)} of the variation in the true values.")
    elif r2 is not None:
        findings.append("It does no better than always answering with the average true value.")
    if bias:
        side = "high" if bias > 0 else "low"
        findings.append(f"On balance its estimates are {number(abs(bias))} too {side}.")
    findings += _widest_gap(answer, ["mae"], ())
    headline = f"Its estimates are off by {number(error)} on average{sure}."
    return gated(Verdict(headline, findings=findings), outcomes(answer.gates))


def multilabel(answer: MultilabelResponse) -> Verdict:
    found, missed, wrong = (
        sum(getattr(c, n) for c in answer.per_class) for n in ("tp", "fn", "fp")
    )
    headline = "No row has a true label, so there was nothing to find."
    if found + missed:
        headline = f"It finds {percent(found / (found + missed))} of the true labels"
        right = (
            f", and {percent(found / (found + wrong))} of those it gives are right" if found else ""
        )
        headline += f"{right}."
    findings: list[Phrase] = []
    if span := ends((answer.intervals or {}).get("recall_micro")):
        low, high = map(percent, span)
        sure = f"with {level_of(answer)} confidence"
        findings.append(f"On more rows like these it would find {low} to {high}, {sure}.")
    if missing := [each for each in answer.per_class if each.fn]:
        weakest = min(missing, key=_recall)
        share = f", of which it finds {percent(_recall(weakest))}."
        findings.append(("Its weakest label is ", quoted(weakest.label), share))
    if (exact := answer.scores.get("accuracy")) is not None:
        findings.append(f"Every label is right in {percent(exact)} of the rows.")
    if order := ranking(answer.scores, answer.intervals, level_of(answer)):
        findings.append(order)
    findings += _widest_gap(answer, ["f1_micro"], ())
    return gated(Verdict(headline, findings=findings), outcomes(answer.gates))


def threshold(answer: ThresholdResponse) -> Verdict:
    if answer.scores is None:
        why = "None keeps all the constraints."
        return Verdict("No threshold was found.", why, status="failed")
    label = answer.positive_label
    rule = ("A row is ", Name(label), f" when its score >= {answer.threshold}.")
    findings: list[Phrase] = []
    for opening, scores in (
        ("On new rows, expect that it ", answer.cross_fitted_scores or {}),
        ("On these rows, which chose the threshold and so flatter it, it ", answer.scores),
    ):
        if (recall := scores.get("recall")) is not None:
            findings.append((opening, finds(label, recall, scores.get("precision")), "."))
    if answer.cross_fitted_cost is not None:
        unit = "unit of weight" if answer.weighted else "row"
        findings.append(f"Expect a cost of {number(answer.cross_fitted_cost)} a {unit}.")
    aim = f"the best {glossed(answer.objective)}" if answer.objective else "the least cost"
    return Verdict(rule, f"Of the thresholds allowed, this one gives {aim}.", findings)


def weak_slices(answer: WeakSlicesResponse) -> Verdict:
    if not answer.slices:
        return Verdict("No weak slice was confirmed.", "That does not show that there is none.")
    name, level = capital(score_name(answer.metric)), level_of(answer)
    findings = [
        (
            *("Where ", Name(each.description, 300), f", {score_name(answer.metric)} is "),
            f"{number(each.score)}{likely(each, level)}, against {number(each.rest)} elsewhere.",
        )
        for each in answer.slices
    ]
    where = Name(answer.slices[0].description, 300)
    others = len(answer.slices) - 1
    more = f", and in {counted(others, 'other slice')}" if others else ""
    why = "Each was confirmed on rows that took no part in finding it, so chance is unlikely."
    return Verdict(
        (f"{name} is worse where ", where, f"{more}."), why, at_most(findings, 3, "slices")
    )
