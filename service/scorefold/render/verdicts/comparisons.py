"""The verdict on a comparison: what got better, what got worse, and how sure that is."""

from collections.abc import Iterator
from dataclasses import replace

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.compute.metrics.table import METRICS
from scorefold.render.scores import level_of
from scorefold.render.sections import Name, Phrase, Verdict
from scorefold.render.text import number
from scorefold.render.verdicts.requirements import gated
from scorefold.render.words import (
    at_most,
    capital,
    counted,
    ends,
    glossed,
    joined,
    quoted,
    score_name,
)
from scorefold_schemas.base import Scores
from scorefold_schemas.compare import CompareResponse, PairedGateResult
from scorefold_schemas.cv import CvCompareResponse
from scorefold_schemas.uncertainty import Comparison

Answer = CompareResponse | CvCompareResponse
_BETTER, _WORSE = "better", "worse"


def candidates(answer: CompareResponse) -> Verdict:
    return gated(differences(answer), outcomes(answer))


def outcomes(answer: CompareResponse) -> list[tuple[str, Phrase]]:
    return [(gate.status, _gate(gate, level_of(answer))) for gate in answer.gates or ()]


def differences(answer: CompareResponse) -> Verdict:
    """The verdict without the gates."""
    scores = {each.name: each.scores for each in answer.candidates}
    if len(scores) > 2:
        return _of_many(answer, scores, answer.against)
    challengers = [name for name in scores if name != answer.against]
    subject = answer.winner or challengers[0]
    if answer.against or answer.gates:
        subject = (
            answer.gates[0].candidate if answer.gates and not answer.against else challengers[0]
        )
    verdict = _of_two(answer, scores, subject)
    return replace(verdict, findings=[*verdict.findings, *_what_changed(answer)])


def _what_changed(answer: CompareResponse) -> Iterator[Phrase]:
    if (changes := answer.changes) is None:
        return
    yield (
        *(quoted(changes.candidate), f" gets {counted(changes.broken, 'row')} wrong that "),
        *(quoted(changes.against), f" got right, and {changes.fixed:,} right that it got wrong."),
    )
    for each in (answer.changed_slices or [])[:3]:
        before, after = number(each.against_score), number(each.candidate_score)
        yield (
            *(f"It is {each.change} where ", Name(each.description, 300)),
            f": {score_name(each.metric)} goes from {before} to {after}, which was confirmed on "
            "other rows.",
        )


def estimators(answer: CvCompareResponse) -> Verdict:
    scores = {str(each.estimator.name): each.mean for each in answer.results}
    subject = answer.winner or next(iter(scores))
    return _of_two(answer, scores, subject) if len(scores) == 2 else _of_many(answer, scores)


def _change(
    answer: Answer, pair: Comparison, subject: str, scores: dict[str, Scores]
) -> str | None:
    """Whether `subject` is better or worse, if the test shows either."""
    level = getattr(getattr(answer, "confidence", None), "level", 0.95)
    if not pair.difference or pair.p_adjusted is None or pair.p_adjusted >= 1 - level:
        return None
    metric = METRICS[pair.metric]
    own, other = (scores[name].get(pair.metric) for name in (pair.a, pair.b))
    is_a_better = (pair.difference > 0) == metric.higher_is_better
    if metric.ideal is not None and own is not None and other is not None:
        is_a_better = metric.goodness(own) > metric.goodness(other)
    return _BETTER if is_a_better == (pair.a == subject) else _WORSE


def _finding(answer: Answer, pair: Comparison, subject: str, scores: dict[str, Scores]) -> Phrase:
    other = pair.b if pair.a == subject else pair.a
    own, others = (number(scores[name].get(pair.metric)) for name in (subject, other))
    figures = (
        f"{capital(glossed(pair.metric))} is {own} for ",
        quoted(subject),
        f" and {others} for ",
    )
    if change := _change(answer, pair, subject, scores):
        sure = f"{change}, by more than chance would explain"
    elif pair.p_adjusted is None:
        sure = "no test can tell whether they differ"
    else:
        sure = "chance could explain the gap" if pair.difference else "the same"
    return (*figures, quoted(other), f": {sure}.")


def _of_two(answer: Answer, scores: dict[str, Scores], subject: str) -> Verdict:
    other = next(name for name in scores if name != subject)
    changes = [(_change(answer, pair, subject, scores), pair) for pair in answer.comparisons]
    changes.sort(key=lambda each: (_WORSE, _BETTER, None).index(each[0]))
    findings = at_most([_finding(answer, p, subject, scores) for _, p in changes], 5, "scores")
    worse, better, unclear = (
        joined([score_name(pair.metric) for change, pair in changes if change == side])
        for side in (_WORSE, _BETTER, None)
    )
    if not (worse or better):
        headline = ("No clear difference between ", quoted(subject), " and ", quoted(other))
        why = "That does not show that they are equal: more rows might tell them apart."
        return Verdict((*headline, " on ", unclear, "."), why, findings)
    first = (quoted(subject), f" is {_WORSE if worse else _BETTER} than ", quoted(other), " on ")
    but = (", but better on ", better) if worse and better else ()
    return Verdict((*first, worse or better, *but, "."), findings=findings)


def _of_many(answer: Answer, scores: dict[str, Scores], against: str | None = None) -> Verdict:
    """Each is held to `against`, or else the best is held to each."""
    metric = answer.metrics[0]
    known = [name for name in scores if scores[name].get(metric) is not None]
    order = sorted(known, key=lambda name: -METRICS[metric].goodness(scores[name][metric]))
    pairs = {frozenset((p.a, p.b)): p for p in answer.comparisons if p.metric == metric}
    findings = [
        _finding(answer, pair, name if against else order[0], scores)
        for name in order
        if (pair := pairs.get(frozenset((against or order[0], name))))
    ]
    findings = at_most(findings, 4, "differences")
    if against is not None:
        return Verdict(_held_to(answer, scores, against), findings=findings)
    if answer.winner is None:
        why = "None is shown to beat all the others. That does not show that they are equal."
        return Verdict(f"No clear winner on {score_name(metric)}.", why, findings)
    why = "It beats each of the others by more than chance would explain."
    return Verdict((f"Winner on {score_name(metric)}: ", Name(answer.winner)), why, findings)


def _held_to(answer: Answer, scores: dict[str, Scores], against: str) -> Phrase:
    metric = answer.metrics[0]
    changes = {
        p.a: _change(answer, p, p.a, scores) for p in answer.comparisons if p.metric == metric
    }
    told = [
        (joined(names), f" {'are' if names[1:] else 'is'} {side}")
        for side in (_WORSE, _BETTER)
        if (names := [quoted(name) for name, change in changes.items() if change == side])
    ]
    found = joined(told) or "none is clearly better or worse"
    return (f"On {score_name(metric)}, compared with ", quoted(against), ", ", found, ".")


def _gate(gate: PairedGateResult, level: str) -> Phrase:
    margin = f" by more than {gate.margin:g}" if gate.margin else ""
    of = () if gate.label is None else (" on ", quoted(gate.label))
    rule: tuple[Phrase, ...] = (glossed(gate.metric), of, " of ", quoted(gate.candidate))
    rule += (" must not be worse than that of ",)
    each = () if gate.slice is None else (" for any ", Name(gate.slice, 60))
    rule = (*rule, quoted(gate.against), margin, each, ".")
    if gate.not_passed:
        rule += (" Not passed for ", joined(list(map(quoted, gate.not_passed))), ".")
    if gate.difference is None:
        return (*rule, " It cannot be computed from these rows.")
    sign = 1 if METRICS[gate.metric].higher_is_better else -1
    it = "It" if gate.slice is None else "In the worst slice it"
    found = f" {it} is {_gain(sign * gate.difference)}"
    if (span := ends(gate)) is None:
        return (*rule, f"{found}, and no test can tell how sure that is.")
    worst, best = sorted(sign * end for end in span)
    sure = {
        PASSED: f"and at worst {_gain(worst)}",
        FAILED: f"and at best {_gain(best)}",
        INCONCLUSIVE: f"but could be anywhere from {_gain(worst)} to {_gain(best)}",
    }[gate.status]
    return (*rule, f"{found}, {sure}, with {level} confidence.")


def _gain(gain: float) -> str:
    return f"{number(abs(gain))} {_BETTER if gain > 0 else _WORSE}" if gain else "the same"
