"""The layouts of a cross-validation and of a stored model."""

from collections.abc import Mapping, Sequence

from scorefold.compute.folds.splits import GROUPED
from scorefold.compute.metrics.prominence import headline_scores
from scorefold.render import bars, caveats, mistakes, risk, scores
from scorefold.render.clock import readable
from scorefold.render.gates import gates
from scorefold.render.origin import Origin
from scorefold.render.scores import data_facts, given, level_of, source
from scorefold.render.sections import (
    BARS,
    Bar,
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Figure,
    Folded,
    Limit,
    Line,
    Lines,
    Name,
    Note,
    Number,
    Row,
    Section,
    Table,
    listed,
)
from scorefold.render.terms import Term, directions, heaviest_terms, pairs_that_matter, partners
from scorefold.render.text import amount, choice, options
from scorefold.render.verdicts import models as verdicts
from scorefold.render.words import counted, joined
from scorefold_schemas.cv import CvResponse
from scorefold_schemas.models import Feature, Model, Validation


def named(title: str, values: Mapping[str, str]) -> Facts:
    return Facts({key: Name(value) for key, value in values.items()}, title)


def fold_facts(answer: CvResponse) -> Facts:
    splits = amount(len(answer.folds)) if answer.folds else None
    return data_facts(answer, {"Held-out rows": amount(answer.pooled.n)}, {"Splits": splits})


def cross_validation(answer: CvResponse, origin: Origin) -> Document:
    pooled, several = answer.pooled, len(answer.folds) > 1
    doubts, warnings = caveats.split(answer.warnings + pooled.warnings)
    headlines = headline_scores(answer.mean, brief=True)
    tables = scores.score_tables(
        answer.mean,
        answer.intervals,
        level_of(answer),
        {("Always ", Name(pooled.baseline_label, 40)): pooled.baseline},
        title="Mean" if several else "Value",
        std=answer.std if several else None,
    )
    note = "Means over the folds" if several else "Of all held-out predictions together"
    note += ". An orange mark is the baseline: always answering the largest class."
    title = f"Scores over {len(answer.folds):,} folds" if several else "Scores"
    rows = f" of {pooled.n:,} held-out rows" + " of the first repeat" * (
        (answer.cv.repeats or 1) > 1
    )
    chosen = [
        Row([amount(each.folds), Name(choice(each.estimator, answer.estimator), 1000)])
        for each in answer.choices or ()
    ]
    settings: list[Block] = [
        named("Estimator", options(answer.estimator)),
        named("Splits", options(answer.cv)),
        Table(
            ["Folds", Column("Options", "words prose")],
            chosen,
            title="Chosen within the training rows",
            complete=True,
        ),
    ]
    blocks: list[Block] = [
        source(origin, answer.labels),
        doubts,
        verdicts.cross_validation(answer),
        fold_facts(answer),
        scores.cards(answer.mean, answer.intervals, {"baseline": pooled.baseline}),
        gates(answer.gates),
        warnings,
        Figure("fold_spread", (answer, headlines)) if several and headlines else None,
        Section("all-scores", title, [Note(note), *tables]),
        Note("The sections below pool the held-out predictions of the first repeat."),
        mistakes.confusion(pooled, rows),
        mistakes.non_answers(pooled),
        Figure("curves", (pooled, several)),
        scores.per_class(pooled.per_class),
        risk.fairness(pooled),
        scores.slices(pooled, pooled.scores),
        Section("options", "Options", settings),
    ]
    name = answer.estimator.name or answer.estimator.algorithm
    return Document(("Cross-validation of ", Name(name)), blocks)


def ref_of(stored: Model) -> str:
    return stored.id if stored.name is None else f"{stored.name}:{stored.version}"


def model(stored: Model, origin: Origin) -> Document:
    doubts, warnings = caveats.split(stored.warnings)
    found, terms = stored.validation, heaviest_terms(stored)
    more = {
        "Features": amount(len(stored.features)),
        "Algorithm": given((stored.chosen or stored.estimator).algorithm),
        "Threshold on y_score": given(stored.y_score_threshold),
        "Stored": readable(stored.created_at),
    }
    identity = {"Id": stored.id, "Trained on dataset": stored.dataset_id}
    details = [
        Facts({**identity, "Classes": listed(stored.labels, 100)}),
        named("Estimator", options(stored.estimator)),
        named("Chosen", options(stored.chosen) if stored.chosen else {}),
        named("Tags", stored.tags),
    ]
    blocks: list[Block] = [
        source(origin, stored.labels),
        doubts,
        verdicts.model(stored),
        data_facts(stored, {"Rows": amount(stored.n)}, more),
        scores.cards(found.scores, None, {"plain naive Bayes": found.nb_scores}) if found else None,
        warnings,
        _features(stored, terms),
        Figure("model_terms", (stored, pairs_that_matter(terms))),
        _validation(found),
        Section("details", "Details", details),
    ]
    return Document(f"Model {ref_of(stored)}", blocks)


def _features(stored: Model, terms: Sequence[Term]) -> Section:
    scale, paired = bars.up_to(each.effect for each in terms), partners(terms)
    has_pairs = stored.pairs is not None

    def pointing(term: Term) -> Cell:
        lines = directions(term.shape, stored.labels) if term.shape and term.matters else []
        if others := paired.get(term.of.name):
            lines.append(("depends on ", joined([Name(each, 40) for each in others])))
        if not term.matters and term.effect is not None and not lines:
            lines.append("little effect")
        return Lines(lines, [], 0) if lines else ""

    def row(term: Term) -> Row:
        of, effect = term.of, term.effect
        kind: list[Cell] = ["pair", ""]
        if isinstance(of, Feature):
            kind = [str(of.type), Number(of.auc, bar=Bar(bars.UNIT, of.auc, mark=0.5))]
        size = "" if has_pairs or effect is None else Number(effect)
        bar = "" if effect is None else Bar(scale, effect, filled=True)
        cells = [Name(of.name), *kind, Number(of.weight), size, bar, pointing(term)]
        is_used = getattr(of, "selected", True) or of.name in paired
        return Row(cells, caveat="" if is_used else "not used")

    note = "A weight multiplies the feature's log-likelihood, and is not how much it matters."
    if has_pairs:
        note = "A weight is how far a feature or a pair typically moves the log-odds."
    elif stored.shapes:
        note += " The effect says that: how far its values typically move the log-odds."
    note += (
        " The AUC is that of naive Bayes on the feature alone, over the training rows, which "
        "flatters one with many categories; the orange mark is guessing."
    )
    columns: list[Column | str] = ["Feature", Column("Type", "words"), "AUC", "Weight", "Effect"]
    columns += [BARS, Column("Values point to", "words story")]
    shown = [row(each) for each in terms if each.matters or isinstance(each.of, Feature)]
    table = Table(columns, shown, limit=Limit(100, "features", "the heaviest"))
    slight = [row(each) for each in terms if not each.matters and not isinstance(each.of, Feature)]
    more = Folded(f"{counted(len(slight), 'pair')} with little effect", [Table(columns, slight)])
    return Section(
        "features", "Features, heaviest first", [Note(note), table, more if slight else None]
    )


def _validation(found: Validation | None) -> Block:
    if found is None:
        line = Line("This model was not cross-validated.")
        return Section("validation", "Cross-validation", [line])
    whole = ", each group kept whole" * (found.cv.strategy in GROUPED)
    note = Note(
        f"Means over {found.cv.folds or 'the'} folds of the training rows{whole}. The orange mark "
        "is plain naive Bayes on the same folds. A constant model always answers with the class "
        "shares."
    )
    tables = scores.score_tables(
        found.scores,
        None,
        "",
        {"Plain naive Bayes": found.nb_scores, "Constant": found.constant_scores},
        title="This model",
    )
    title = "Cross-validation" + ", by group" * (found.cv.strategy in GROUPED)
    return Section("validation", title, [note, *tables])
