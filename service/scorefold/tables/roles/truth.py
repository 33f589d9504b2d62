"""The column that holds the truth, by its name and by the outputs that go with it."""

from collections.abc import Sequence

from scorefold.tables.class_names import class_in, classes_in
from scorefold.tables.roles import evidence
from scorefold.tables.roles.names import Sense
from scorefold.tables.roles.profiles import ENOUGH_ROWS, Profile, prefer

# How many points the truth needs, and by how many it must lead.
_LEAD = 2
_MOST_CANDIDATES = 50


def possible_truths(columns: Sequence[Profile]) -> list[Profile]:
    """The column with a clear lead, or else those that come close."""
    numeric = [c for c in columns if c.is_numeric and c.has_fractions]
    columns = [column for column in columns if not column.said.is_aside]
    outputs = [column for column in columns if column.said.is_output][:_MOST_CANDIDATES]
    labelled = [c for c in columns if c.classes and not c.said.says(Sense.PREDICTED)]
    # `risk` may well be a class, but `true_score` is no truth beside `label`.
    labelled = prefer(labelled, lambda c: not c.said.is_output)
    candidates = [c for c in labelled if c.can_slice or _name_points(c)]
    candidates = sorted(candidates, key=_name_points, reverse=True)[:_MOST_CANDIDATES]
    scores = [c for c in outputs if c.is_numeric] or [c for c in columns if c.holds_shares]
    points = {c: _name_points(c) + _output_points(c, outputs, numeric, scores) for c in candidates}
    best = max(points.values(), default=0)
    close = [column for column in candidates if points[column] > best - _LEAD]
    if best < _LEAD and len(close) == 1 and close[0].n_rows < ENOUGH_ROWS:
        # So few rows show no agreement beyond chance, and nothing else could be the truth.
        return close if any(evidence.shares_classes(c, close[0]) for c in outputs) else []
    if best < _LEAD:
        return close if len(close) > 1 else []
    if len(close) == 1 and not any(c.said.says(Sense.PREDICTED) and c.classes for c in outputs):
        close += _if_predicted(close[0], candidates, scores)
    if len(close) == 1:
        close += _if_flag(close[0], candidates, outputs, scores)
    return close


def _name_points(column: Profile) -> int:
    plain = column.said.is_only_about()
    if column.said.says(Sense.TRUE):
        return 8 if plain else 3
    return (3 if plain else 1) if column.said.says(Sense.CLASS) else 0


def _output_points(
    column: Profile, outputs: list[Profile], numeric: list[Profile], scores: list[Profile]
) -> int:
    """Points for the signs that the model's outputs are about this column."""
    others, classes = [c for c in outputs if c is not column], column.proper_classes
    subject = column.said.subject
    points = 4 * any(subject and subject == other.said.subject for other in others)
    if evidence.has_telling_classes(column):
        named = [
            c.name for c in numeric if len(classes) <= 50 and class_in(c.name, classes) is not None
        ]
        # A per-row `loss` may stand beside `prob_loss`.
        of_outputs = [c.name for c in numeric if c.said.is_output and c.name in named]
        is_named = classes_in(named, classes) or classes_in(of_outputs, classes)
        points += 4 * bool(_predictions_of(column, outputs) or is_named)
    return points + 2 * _is_followed(column, outputs, scores)


def _predictions_of(column: Profile, outputs: list[Profile]) -> list[Profile]:
    others = (c for c in outputs if c is not column and c.classes)
    return [other for other in others if evidence.shares_classes(other, column)]


def _is_followed(column: Profile, outputs: list[Profile], scores: list[Profile]) -> bool:
    """Whether some output goes with this column beyond chance."""
    classes, scores = column.proper_classes, [s for s in scores[:10] if s is not column]
    if any(evidence.agree(other, column) for other in _predictions_of(column, outputs)):
        return True
    if len(classes) <= 2:
        return len(classes) == 2 and any(evidence.leaning(s, column, classes[0]) for s in scores)
    named_after = ((s, class_in(s.name, classes[:50])) for s in scores)
    return any(evidence.leaning(s, column, classes[i]) > 0 for s, i in named_after if i is not None)


def _if_flag(
    best: Profile, candidates: list[Profile], outputs: list[Profile], scores: list[Profile]
) -> list[Profile]:
    """What else could be the truth, where `is_gold` or `observed` only marks some rows."""
    if not best.said.may_be_flag:
        return []
    is_followed = _is_followed(best, outputs, scores)

    def is_rival(other: Profile) -> bool:
        follows = _is_followed(other, outputs, scores)
        if not (other.said.says(Sense.CLASS) and other.said.is_only_about()):
            return follows and not is_followed
        if evidence.has_telling_classes(best) and evidence.shares_classes(other, best):
            return False
        # `label` may be what the model said.
        if evidence.agree(other, best) and any(map(evidence.may_be_confidence, scores)):
            return False
        if any(evidence.is_cut_of(other, score) for score in scores):
            return not is_followed
        fits = _predictions_of(other, outputs) or (scores and len(other.proper_classes) == 2)
        return follows or (bool(fits) and not is_followed)

    return [other for other in candidates if other is not best and is_rival(other)]


def _if_predicted(best: Profile, candidates: list[Profile], scores: list[Profile]) -> list[Profile]:
    """What else could be the truth, where `label` is what a model said, as in PyCaret 2."""
    if best.said.says(Sense.TRUE):
        return []
    is_binary = len(best.proper_classes) == 2
    if not any(
        evidence.is_cut_of(best, s) or evidence.may_be_confidence(s) or not is_binary
        for s in scores
    ):
        return []
    return [other for other in candidates if other is not best and evidence.agree(other, best)]
