"""The layouts of a stored run, of a list of runs, and of a leaderboard."""

from collections.abc import Sequence
from dataclasses import replace

from scorefold.compute.inference.requirements import FAILED, PASSED
from scorefold.compute.metrics.prominence import headline_scores
from scorefold.render import caveats, comparisons, predictions
from scorefold.render.origin import Origin
from scorefold.render.sections import (
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Line,
    Name,
    Number,
    Range,
    Row,
    Score,
    Section,
    Status,
    Table,
    Verdict,
    Warnings,
    listed,
)
from scorefold.render.verdicts import runs as verdicts
from scorefold.render.words import counted, score_name
from scorefold_schemas.evaluations import (
    EvaluationPage,
    Leaderboard,
    Run,
    RunHeader,
    RunPage,
    RunSummary,
)

# A run's own layout says these, or its result's has them.
_NOT_OF_THE_COMPARISON = ("gates", "each")


def run(answer: Run, origin: Origin) -> Document:
    """One verdict, every gate, what changed since the other run, and then its own scores."""
    own = predictions.classification(answer.result, origin).blocks
    compared: Sequence[Block] = ()
    notices, paired = [*answer.warnings, *answer.result.warnings], []
    if (comparison := answer.comparison) is not None:
        compared = comparisons.candidates(comparison, Origin({})).blocks
        # The candidate's warnings are the result's, and the other run's were given when it came.
        named = tuple(f"{each.name}: " for each in comparison.candidates)
        notices += [each for each in comparison.warnings if not each.message.startswith(named)]
        title = ("Gates against ", Name(comparison.against))
        paired = [
            replace(each, title=title) for each in _sections(compared) if each.name == "gates"
        ]
    doubts, warnings = caveats.split(notices)
    of = "" if comparison is None else (" (run ", Name(answer.version), ")")
    blocks = [
        doubts,
        verdicts.run(answer.result, comparison),
        *(each for each in own if isinstance(each, Facts)),
        Facts({key: Name(value) for key, value in answer.tags.items()}, "Tags"),
        *paired,
        *(each for each in _sections(own) if each.name == "gates"),
        warnings,
        *(each for each in _sections(compared) if each.name not in _NOT_OF_THE_COMPARISON),
        *(
            replace(each, title=(each.title, of)) if isinstance(each, Section) else each
            for each in own
            if _is_detail(each)
        ),
    ]
    return Document(("Run ", Name(f"{answer.evaluation}:{answer.version}", 201)), blocks)


def _sections(blocks: Sequence[Block]) -> list[Section]:
    return [each for each in blocks if isinstance(each, Section)]


def _is_detail(block: Block) -> bool:
    if isinstance(block, Section):
        return block.name != "gates"
    return not isinstance(block, Facts | Verdict | Warnings)


def _gates(of: RunHeader | None) -> Cell:
    return "" if of is None or of.passed is None else Status(PASSED if of.passed else FAILED)


def _more(next_cursor: str | None) -> Line | None:
    return None if next_cursor is None else Line(f"The next page has the cursor {next_cursor}.")


def _score(of: RunSummary, metric: str) -> Cell:
    return Number(of.scores[metric], of.intervals.get(metric)) if metric in of.scores else ""


def history(page: RunPage, _origin: Origin) -> Document:
    runs = page.items
    metrics = headline_scores(runs[0].scores) if runs else []
    # Scores on other rows cannot be compared, so such runs must not look alike.
    is_mixed = len({each.test_set for each in runs}) > 1
    rows = [
        Row(
            [
                Name(each.version),
                f"{each.created_at:%Y-%m-%d %H:%M}",
                _gates(each),
                (each.test_set or "none")[:8] if is_mixed else "",
                f"{each.n:,}",
                *(_score(each, metric) for metric in metrics),
            ]
        )
        for each in runs
    ]
    columns: list[Column | str] = ["Version", Column("Stored (UTC)", "words")]
    columns += [Column("Gates", "words"), Column("Test set", "words"), "Rows"]
    columns += [Column(Score(each)) for each in metrics]
    table = Table(columns, rows, complete=True) if rows else Line("No runs found.")
    return Document("Runs", [Section("runs", "Newest first", [table]), _more(page.next_cursor)])


def evaluations(page: EvaluationPage, _origin: Origin) -> Document:
    rows = [
        Row(
            [
                Name(each.name),
                "" if each.baseline is None else Name(each.baseline),
                "" if each.latest is None else Name(each.latest.version),
                "" if each.latest is None else f"{each.latest.created_at:%Y-%m-%d %H:%M}",
                _gates(each.latest),
                f"{each.runs:,}",
            ]
        )
        for each in page.items
    ]
    words = ("Evaluation", "Baseline", "Latest", "Stored (UTC)", "Gates")
    columns: list[Column | str] = [*(Column(each, "words") for each in words), "Runs"]
    table = Table(columns, rows, complete=True) if rows else Line("No evaluations found.")
    blocks = [Section("evaluations", "Newest first", [table]), _more(page.next_cursor)]
    return Document("Evaluations", blocks)


def leaderboard(board: Leaderboard, _origin: Origin) -> Document:
    rows = [
        Row(
            [
                Name(each.version),
                "" if each.rank is None else str(each.rank),
                *(Number(each.score), Range(each)),
                "yes" if each.tied_with_best else "no",
            ],
            rank=place,
        )
        for place, each in enumerate(board.items)
    ]
    columns: list[Column | str] = ["Version", "Rank", Column(Score(board.metric)), "Interval"]
    table = Table([*columns, Column("Tied with the best", "words")], rows, complete=True)
    ranking = Section("leaderboard", "Best first", [table])
    return Document("Leaderboard", [_leader(board), *caveats.split(board.warnings), ranking])


def _leader(board: Leaderboard) -> Verdict:
    ranked = [each for each in board.items if each.score is not None]
    score = score_name(board.metric)
    if not ranked:
        return Verdict(f"No run has a {score} to rank it by.")
    best = (Name(ranked[0].version), f" has the best {score} of {counted(len(ranked), 'run')}.")
    if tied := [each.version for each in ranked[1:] if each.tied_with_best]:
        return Verdict(best, ("These rows do not show that it beats ", listed(tied, 10), "."))
    return Verdict(best, "It beats each of the others by more than chance." * (len(ranked) > 1))
