"""The tests, ranking and gates of a comparison, for classes and for sets of labels alike."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

from scorefold.compute.inference.bootstrap import Confidence, steps_a_resample
from scorefold.compute.inference.derivatives import is_smooth
from scorefold.compute.inference.paired import Side, resampled_rows
from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.inference.standings import best_of
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Classified
from scorefold.compute.metrics.table import METRICS
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.predicted_sets import SetTable
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.slices import Slicing
from scorefold.workflows.scoring.comparisons import compare_pairs, different_rows, find_metrics
from scorefold.workflows.scoring.confidence import (
    check_resampling,
    class_caveats,
    echo,
    resolve_confidence,
    sample_caveats,
)
from scorefold.workflows.scoring.paired_gates import (
    Duel,
    check_duels,
    judge_duels,
    place_of,
    read_duels,
    tie_warnings,
)
from scorefold.workflows.scoring.ranking import Contest, default_score, shared_scores
from scorefold.workflows.scoring.score_doubts import named_doubts
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CandidateScores, CompareRequest, CompareResponse

# Among more candidates, only the best is tested against each other one.
_ALL_PAIRS_UP_TO = 10

Pair = tuple[int, int]


class PairedTests:
    """Checks all that a request asks for when it is made, and does the work in `answer`."""

    def __init__(
        self,
        request: CompareRequest,
        columns: Columns,
        tables: Mapping[str, PredictionTable | SetTable],
        evidence: list[Evidence],
        slicings: Mapping[str, Slicing],
        limits: Limits,
    ) -> None:
        self._request, self._slicings, self._evidence = request, slicings, evidence
        self._names, self._classes = list(tables), next(iter(tables.values())).classes
        self._rows = rows = [table.predictions for table in tables.values()]
        self.shared = shared = shared_scores(evidence)
        default = default_score(shared, columns, of_sets=bool(request.multilabel))
        self._wanted = request.metrics or [default]
        self.metrics = metrics = find_metrics(self._wanted, shared)
        duels = read_duels(request.gates or (), request.against, tables, slicings, shared)
        self._duels = duels
        self._tested = _distinct([*metrics, *(duel.metric for duel in duels if duel.label is None)])
        self.confidence = resolve_confidence(request.confidence, limits)
        self._contest = Contest(list(map(Side, rows, evidence)), self.confidence)
        held = held_pairs(request, self._names)
        self._pairs, self._unlisted = _pairs(request, held, self._contest, metrics[0])
        tests = _n_tests(self._pairs, duels, len(rows))
        _check_size(request, rows, self._tested, tests, self.confidence, limits)
        check_duels(duels, self._contest, slicings, limits)

    def answer(self, candidates: list[CandidateScores]) -> CompareResponse:
        names, metrics, contest, rows = self._names, self.metrics, self._contest, self._rows
        differences = {}
        for a, b in self._pairs:
            gated = (d.metric for d in self._duels if d.is_whole and {a, b} == set(d.pair))
            differences[a, b] = contest.test(a, b, _distinct([*metrics, *gated]))
        level = self.confidence.level
        comparisons, winner = compare_pairs(names, metrics, differences, level, self._unlisted)
        ranking = contest.rank(names, metrics[0])
        is_alone = sum(each.tied_with_best for each in ranking) == 1
        if len(self._pairs) < comb(len(names), 2) and is_alone:
            winner = ranking[0].name
        for each in ranking if winner is not None else ():
            each.tied_with_best = each.name == winner
        gates = judge_duels(self._duels, contest, self._classes, self._slicings)
        return CompareResponse(
            candidates=candidates,
            metrics=self._wanted,
            confidence=echo(self.confidence),
            comparisons=comparisons,
            winner=winner,
            against=self._request.against,
            ranking=ranking,
            gates=gates or None,
            passed=all(gate.status == PASSED for gate in gates) if gates else None,
            warnings=[
                *(each for c in candidates for each in named_doubts(c.name, c.warnings)),
                *(sample_caveats(rows[0]) or _class_caveats(rows, self._evidence, self._tested)),
                *_test_warnings(rows, self._tested, contest),
                *tie_warnings(gates),
            ],
        )


def held_pairs(request: CompareRequest, names: Sequence[str]) -> list[Pair]:
    """The places of each candidate whose changes are given, and of the one that it is held to."""
    if request.against is not None:
        against = place_of(request.against, names, ("against",))
    elif len(names) == 2:
        against = 0 if {gate.against for gate in request.gates or ()} == {names[0]} else 1
    else:
        return []
    return [(place, against) for place in range(len(names)) if place != against]


def _pairs(
    request: CompareRequest, held: list[Pair], contest: Contest, metric: Metric
) -> tuple[list[Pair], int]:
    """The pairs to list, and how many more there were to pick them from."""
    places = range(len(contest.sides))
    if request.against is not None:
        return held, 0
    if len(places) <= _ALL_PAIRS_UP_TO:
        return list(combinations(places, 2)), 0
    best = best_of(contest.scores(metric), metric)
    return [(best, place) for place in places if place != best], comb(len(places) - 1, 2)


def _n_tests(pairs: list[Pair], duels: list[Duel], candidates: int) -> int:
    """The pairs that are tested on all rows, at most: those listed, gated or ranked."""
    known = {tuple(sorted(pair)) for pair in pairs} | {d.pair for d in duels if d.is_whole}
    return min(len(known) + candidates - 1, comb(candidates, 2))


def _distinct(metrics: list[Metric]) -> list[Metric]:
    return list({metric.name: metric for metric in metrics}.values())


def _test_warnings(rows: list[Classified], metrics: list[Metric], contest: Contest) -> list[Notice]:
    warnings = different_rows(rows, metrics)
    differences, confidence = contest.found, contest.confidence
    found = {m.name: [p[m.name] for p in differences.values() if m.name in p] for m in metrics}
    for name in (name for name, pairs in found.items() if any(p.test is None for p in pairs)):
        why = "it is undefined, or its spread is unknown"
        if rows[0].design is not None and not is_smooth(METRICS[name]):
            why = "with strata, no test of this kind of score holds its level"
        message = f"A pair was not tested on {name}: {why}."
        warnings.append(Notice(code=Code.NO_TEST, message=message, metric=name))
    for name, pairs in found.items():
        if undefined := max((pair.undefined for pair in pairs), default=0):
            message = (
                f"A difference in {name} is undefined in up to {undefined:,} of "
                f"{confidence.resamples:,} resamples. Its test covers the rest."
            )
            warnings.append(Notice(code=Code.UNDEFINED_RESAMPLES, message=message, metric=name))
    for metric in (metric for metric in metrics if metric.gaps and rows[0].design is None):
        message = (
            f"{metric.name} is the size of a gap, whose spread a bootstrap gauges poorly. Its test "
            "can raise false alarms somewhat more often than its level says."
        )
        warnings.append(Notice(code=Code.ROUGH_TEST, message=message, metric=metric.name))
    return warnings


def _class_caveats(
    rows: list[Classified], evidence: list[Evidence], metrics: list[Metric]
) -> list[Notice]:
    """One for each score that is in doubt for any candidate."""
    sides = zip(rows, evidence, strict=True)
    doubted = {w.metric: w for side in sides for w in class_caveats(*side, metrics)}
    return list(doubted.values())


def _check_size(
    request: CompareRequest,
    rows: list[Classified],
    metrics: list[Metric],
    tests: int,
    confidence: Confidence,
    limits: Limits,
) -> None:
    """Limits the resampling, of which McNemar's and DeLong's tests need none."""
    for predictions in rows:
        tested = resampled_rows(predictions, metrics)
        if request.confidence is not None:
            more = 0 if tested is None else 2 * tests * steps_a_resample(tested)
            check_resampling(predictions, confidence, limits, times=len(rows), more=more)
        elif tested is not None:
            check_resampling(tested, confidence, limits, times=2 * tests)
