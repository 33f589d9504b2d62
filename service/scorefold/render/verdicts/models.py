"""The verdicts on a cross-validation and on a stored model."""

from dataclasses import replace

from scorefold.render.scores import level_of
from scorefold.render.sections import Name, Phrase, Verdict
from scorefold.render.terms import heaviest_terms
from scorefold.render.text import number
from scorefold.render.verdicts.predictions import (
    GUESSING,
    against_constant,
    finds,
    finds_but,
    performance,
    ranking,
)
from scorefold.render.verdicts.requirements import gated, outcomes
from scorefold.render.words import ends, joined, percent
from scorefold_schemas.cv import CvResponse
from scorefold_schemas.models import Model

_UNSEEN = "Each row was predicted by a model that was trained without it."


def cross_validation(answer: CvResponse) -> Verdict:
    # Pooled scores of ranking mix the folds' scales, so those are the folds' means.
    verdict = performance(answer.pooled, answer.mean, answer.intervals)
    findings = list(verdict.findings)
    metric = "recall" if answer.positive_label is not None else "balanced_accuracy"
    if span := ends((answer.intervals or {}).get(metric)):
        low, high = (percent(min(max(end, 0), 1)) for end in span)
        of = "the positive class's" if metric == "recall" else "an average class's"
        sure = f"with {level_of(answer)} confidence"
        findings.insert(0, f"Trained again, it would find {low} to {high} of {of} cases, {sure}.")
    return gated(replace(verdict, findings=[*findings, _UNSEEN]), outcomes(answer.gates))


def model(stored: Model) -> Verdict:
    leading = [Name(term.of.name, 60) for term in heaviest_terms(stored)[:3] if term.matters]
    relies: list[Phrase] = [("It relies most on ", joined(leading), ".")] if leading else []
    if (found := stored.validation) is None:
        why = "It was not cross-validated. Score it on rows that it was not trained on."
        return Verdict("How good this model is has not been measured.", why, relies)
    scores, constant = found.scores, found.constant_scores or {}
    recall, mean = scores.get("recall"), scores.get("balanced_accuracy")
    headline: Phrase = f"It has a log loss of {number(scores.get('log_loss'))}."
    others = scores.get("specificity")
    if recall is not None and others is not None and others < GUESSING and len(stored.labels) == 2:
        other = next(each for each in stored.labels if each != stored.positive_label)
        headline = (finds_but(stored.positive_label, recall, other, others), ".")
    elif recall is not None:
        headline = ("It ", finds(stored.positive_label, recall, scores.get("precision")), ".")
    elif mean is not None:
        headline = f"It finds {percent(mean)} of a class's cases on average."
    findings: list[Phrase | None] = []
    if recall is not None and others is not None:
        findings.append(f"It raises a false alarm on {percent(1 - others)} of the other cases.")
    if (accuracy := scores.get("accuracy")) is not None:
        findings.append(against_constant(accuracy, constant.get("accuracy"), "the largest class"))
    findings += [ranking(scores, None, ""), *relies]
    why = f"These are means over folds of the training rows. {_UNSEEN}"
    return Verdict(headline, why, list(filter(None, findings)))
