"""The layouts of the answers about one model's predictions."""

from collections.abc import Sequence
from dataclasses import replace

from scorefold.compute.metrics.prominence import main_scores
from scorefold.render import bars, caveats, cuts, mistakes, risk, scores
from scorefold.render.gains import gains_table
from scorefold.render.gates import gates
from scorefold.render.origin import Origin
from scorefold.render.scores import data_facts, given, level_of, source
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Column,
    Document,
    Figure,
    Name,
    Note,
    Number,
    PValue,
    Range,
    Row,
    Score,
    Section,
    Table,
)
from scorefold.render.text import amount
from scorefold.render.verdicts import predictions as verdicts
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse

_DOT = "A dot is the score, and a band its interval."


def classification(answer: MetricsResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    rows = "Answered rows" if mistakes.skips_rows(answer) else "Rows"
    cut = None if answer.threshold is None else str(answer.threshold)
    if cut is not None and answer.scores.get("log_loss") is None:
        cut += " on scores that are not probabilities"
    more = {"Intervals": level_of(answer) if answer.confidence else None, "Threshold": cut}
    blocks = [
        source(origin, answer.labels),
        doubts,
        verdicts.classification(answer),
        data_facts(answer, {rows: amount(answer.n)}, more),
        scores.cards(answer.scores, answer.intervals, {"baseline": answer.baseline}),
        gates(answer.gates),
        warnings,
        mistakes.confusion(answer),
        cuts.explorer(answer),
        mistakes.non_answers(answer),
        mistakes.worst_rows(answer.worst_rows),
        Figure("curves", (answer,)),
        gains_table(answer),
        *scores_in_full(answer),
    ]
    return Document("Classification report", blocks)


def scores_in_full(answer: MetricsResponse) -> list[Block]:
    """Overall, by class and by slice."""
    always = ("Always ", Name(answer.baseline_label, 40))
    mark = " An orange mark is the baseline: always answering the largest class."
    note = Note(_DOT + mark * bool(answer.baseline))
    # Without predicted labels, their scores are all undefined.
    known = [name for name, value in answer.scores.items() if answer.per_class or value is not None]
    tables = scores.score_tables(
        answer.scores,
        answer.intervals,
        level_of(answer),
        {always: answer.baseline} if answer.baseline else {},
        main=main_scores(known),
    )
    return [
        Section("all-scores", "Scores", [note, *tables]),
        scores.per_class(answer.per_class),
        risk.fairness(answer),
        scores.slices(answer, answer.scores),
    ]


def regression(answer: RegressionResponse, origin: Origin) -> Document:
    heading: list[Block] = [
        verdicts.regression(answer),
        data_facts(answer, {"Rows": amount(answer.n)}, {}),
    ]
    worst = mistakes.worst_rows(answer.worst_rows, are_numbers=True)
    body = _assessed(answer, heading, ["mae", "rmse", "r2"], worst)
    return Document("Regression report", [source(origin, (), "value"), *body])


def multilabel(answer: MultilabelResponse, origin: Origin) -> Document:
    labels = {
        "Classes": None,
        "Labels": amount(len(answer.labels)),
        "Threshold": given(answer.threshold),
    }
    heading: list[Block] = [
        verdicts.multilabel(answer),
        data_facts(answer, {"Rows": amount(answer.n)}, labels),
    ]
    per_label = scores.per_class(answer.per_class, "label")
    shown = ("f1_micro", "f1_macro", "accuracy", "roc_auc_macro", "average_precision_macro")
    body = _assessed(answer, heading, [each for each in shown if each in answer.scores], per_label)
    return Document("Multilabel report", [source(origin, (), "labels"), *body])


def _assessed(
    answer: RegressionResponse | MultilabelResponse,
    heading: Sequence[Block],
    headlines: list[str],
    own: Block,
) -> list[Block]:
    doubts, warnings = caveats.split(answer.warnings)
    tables = scores.score_tables(
        answer.scores, answer.intervals, level_of(answer), {}, main=answer.scores
    )
    return [
        doubts,
        *heading,
        scores.cards(answer.scores, answer.intervals, {}, headlines),
        gates(answer.gates),
        warnings,
        Section("all-scores", "Scores", [Note(_DOT), *tables]),
        own,
        scores.slices(answer, answer.scores, headlines),
    ]


def threshold(answer: ThresholdResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    objective = {"Objective": answer.objective or "least cost"}
    facts = data_facts(answer, {"Rows": amount(answer.n)}, objective)
    blocks: list[Block] = [source(origin, answer.labels), doubts, verdicts.threshold(answer), facts]
    if answer.scores is None or answer.confusion_matrix is None:
        return Document("Threshold", [*blocks, warnings])
    here, fresh = dict(answer.scores), dict(answer.cross_fitted_scores or {})
    note = Note(
        f"{_DOT} An orange mark is what to expect on fresh rows: each fold is cut where the other "
        "folds chose."
    )
    tables = scores.score_tables(
        here, answer.intervals, level_of(answer), {"To expect": fresh}, title="On these rows"
    )
    blocks += [
        scores.cards(answer.scores, answer.intervals, {"to expect": fresh}),
        warnings,
        mistakes.plain_matrix(answer.confusion_matrix, answer.labels),
        Section("all-scores", "Scores", [note, *tables]),
    ]
    return Document("Threshold", blocks)


def weak_slices(answer: WeakSlicesResponse, origin: Origin) -> Document:
    doubts, warnings = caveats.split(answer.warnings)
    origin = replace(origin, roles={**origin.roles, "features": answer.features})
    more = {
        "Threshold": given(answer.threshold),
        "Features searched": amount(len(answer.features)),
        "Seed": given(answer.confidence.seed),
        answer.metric: Number(answer.score),
    }
    facts = data_facts(answer, {"Rows": amount(answer.n)}, more)
    heading: list[Block] = [
        source(origin, answer.labels),
        doubts,
        verdicts.weak_slices(answer),
        facts,
    ]
    found = _weak_slices(answer) if answer.slices else None
    return Document("Weak slices", [*heading, found, warnings])


def _weak_slices(answer: WeakSlicesResponse) -> Section:
    ends = (end for each in answer.slices for end in (each.low, each.score, each.high, each.rest))
    scale = bars.of_score(answer.metric, ends)
    rows = [
        Row(
            [
                Name(each.description, 300),
                amount(each.n),
                *(Number(each.score), Range(each), Number(each.rest), Number(each.harm)),
                PValue(each.p_adjusted),
                Bar(scale, each.score, each, each.rest),
            ]
        )
        for each in answer.slices
    ]
    columns: list[Column | str] = ["Slice", "Rows", Column(Score(answer.metric), "strong")]
    columns += [f"{level_of(answer)} interval", "Rest", "Harm", "p (Holm)", BARS]
    note = Note(
        "The most harmful comes first. Harm is about what the whole score would gain if the slice "
        "scored like the rest of the rows, which the orange mark shows."
    )
    title = f"Weak slices, on the {answer.n_confirming:,} rows that took no part in finding them"
    return Section("weak", title, [note, Table(columns, rows, complete=True, style="scores")])
