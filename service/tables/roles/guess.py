"""The guess itself. A wrong one gives a believable wrong number, so in doubt there is none."""

from collections.abc import Callable, Sequence

from api_schemas.files import GuessedRoles
from service.tables.class_names import class_in, classes_in
from service.tables.files.source import plain_name
from service.tables.labels import Label
from service.tables.positive_class import named_positive
from service.tables.roles import evidence
from service.tables.roles.names import Sense
from service.tables.roles.probabilities import are_logits, find_probabilities, pair_with_classes
from service.tables.roles.profiles import Profile, key_of

# The columns that each open role could be, where there are several.
Rivals = dict[str, list[str]]

# How many points the truth needs, and by how many it must lead.
_LEAD = 2
_MOST_CANDIDATES = 50
_ENOUGH_ROWS = 30
# These are positive beside any other class, and alone.
_POSITIVE = {
    *("1", "yes", "y", "t", "pos", "positive", "spam", "fraud", "ja", "oui", "si", "sí", "sim"),
    *("да", "是", "阳性", "陽性", "はい"),
}


def guess_roles(
    columns: Sequence[Profile], y_true: str | None = None, *, abstains: bool = False
) -> tuple[GuessedRoles, Rivals]:
    """`y_true` is the truth's column, if known. If the model `abstains`, much may be junk."""
    truths = _truths(columns) if y_true is None else [c for c in columns if c.name == y_true]
    if len(truths) != 1 or not truths[0].classes:
        return GuessedRoles(y_true=y_true), _rivals(y_true=truths)
    [truth] = truths
    rest = [column for column in columns if column is not truth]
    others = [_answers(c, truth, abstains=abstains) for c in _usable(rest, truth)]
    roles = GuessedRoles(y_true=truth.name)

    predictions = _named_predictions(others, truth)
    predicted = _only(predictions)
    others = [column for column in others if column not in predictions]
    groups = _named_probabilities(rest, truth) or find_probabilities(others, truth.proper_classes)
    scores = [] if groups else _scores(others, truth, predicted)
    score = _only(scores)
    if not predictions:
        predictions = _unnamed_predictions(others, truth, score, alone=not groups and not scores)
        predicted = _only(predictions)
    roles.y_pred = None if predicted is None else predicted.name

    if len(groups) == 1:
        roles.y_proba = [column.name for column in groups[0]]
        roles.labels = pair_with_classes(groups[0], truth, predicted)
        roles.y_proba_are = "logits" if are_logits(groups[0]) else None
    if score is not None and _is_confidence(score, predicted):
        roles.y_score, roles.y_score_of, score = score.name, "predicted", None
    elif score is not None and (predicted is not None or not _lacks_its_labels(score)):
        roles.y_score = score.name
    if len(roles.labels or truth.proper_classes) <= 2:
        roles.positive_label = _positive(truth, score)
    return roles, _rivals(y_pred=predictions, y_score=scores, y_proba=[g[0] for g in groups])


def _usable(columns: list[Profile], truth: Profile) -> list[Profile]:
    """Without bookkeeping. A bare `loss` stays that, even beside a class of its name."""
    read = ((column, column.about(truth).said) for column in columns)
    return [c for c, said in read if not c.said.is_aside or (said.is_output and not said.is_aside)]


def _named_probabilities(columns: list[Profile], truth: Profile) -> list[list[Profile]]:
    """Sets that are named after the classes, where some class is called like bookkeeping."""
    classes = truth.proper_classes
    possible = [c for c in columns if c.said.is_output or not c.about(truth).said.is_aside]
    if not any(column.said.is_aside for column in possible):
        return []
    groups = find_probabilities(possible, classes)
    named = [group for group in groups if classes_in([c.name for c in group], classes)]
    return groups if any(c.said.is_aside for group in named for c in group) else []


def _answers(column: Profile, truth: Profile, *, abstains: bool) -> Profile:
    """Without what is no class, which would hide that predictions are a cut, or have two sides."""
    said = column.said
    is_named = said.says(Sense.PREDICTED) and not said.says(Sense.SCORE, Sense.PROBABILITY)
    if is_named and evidence.shares_classes(column, truth):
        return column.only(truth.classes)
    if abstains and column.labels and (is_named or not column.is_numeric):
        kept = column.only(truth.classes)
        if len(kept.classes) > 1 or (is_named and kept.classes):
            return kept
    return column


def _only(columns: list[Profile]) -> Profile | None:
    return columns[0] if len(columns) == 1 else None


def _rivals(**found: list[Profile]) -> Rivals:
    return {role: [c.name for c in columns] for role, columns in found.items() if len(columns) > 1}


def _prefer(columns: list[Profile], *tests: Callable[[Profile], bool]) -> list[Profile]:
    """Each test narrows them down, unless none passes it."""
    for test in tests:
        columns = list(filter(test, columns)) or columns
    return columns


def _truths(columns: Sequence[Profile]) -> list[Profile]:
    """The column with a clear lead, or else those that come close."""
    numeric = [c for c in columns if c.is_numeric and c.has_fractions]
    columns = [column for column in columns if not column.said.is_aside]
    outputs = [column for column in columns if column.said.is_output][:_MOST_CANDIDATES]
    labelled = [c for c in columns if c.classes and not c.said.says(Sense.PREDICTED)]
    # `risk` may well be a class, but `true_score` is no truth beside `label`.
    labelled = _prefer(labelled, lambda c: not c.said.is_output)
    candidates = [c for c in labelled if c.can_slice or _name_points(c)]
    candidates = sorted(candidates, key=_name_points, reverse=True)[:_MOST_CANDIDATES]
    scores = [c for c in outputs if c.is_numeric] or [c for c in columns if c.holds_shares]
    points = {c: _name_points(c) + _output_points(c, outputs, numeric, scores) for c in candidates}
    best = max(points.values(), default=0)
    close = [column for column in candidates if points[column] > best - _LEAD]
    if best < _LEAD and len(close) == 1 and close[0].n_rows < _ENOUGH_ROWS:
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
    """For the signs that the model's outputs are about this column."""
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


def _named_predictions(columns: list[Profile], truth: Profile) -> list[Profile]:
    def is_plain(column: Profile) -> bool:
        return column.said.is_only_about([truth.name])

    named = [column for column in columns if column.classes and column.said.says(Sense.PREDICTED)]
    # Whole numbers may be points, or one class's probability from a tree.
    labelled = [c for c in named if not c.said.says(Sense.SCORE, Sense.PROBABILITY, Sense.LOGIT)]
    found = [column for column in labelled if evidence.shares_classes(column, truth)] or [
        column
        for column in labelled
        if is_plain(column)
        and not column.said.says(Sense.ID)
        and (not column.is_numeric or len(column.classes) <= len(truth.classes))
    ]
    return _prefer(found, lambda column: plain_name(column.name) == "ypred")


def _unnamed_predictions(
    columns: list[Profile], truth: Profile, score: Profile | None, *, alone: bool
) -> list[Profile]:
    """Holding the truth's classes is not enough: so may a fold's number or a flag."""

    def predicts(column: Profile) -> bool:
        if column.said.says(Sense.TRUE) or column.said.is_output:
            return False
        # A copy of the truth would score perfectly.
        if not evidence.shares_classes(column, truth) or (column.keys == truth.keys).all():
            return False
        if column.said.says(Sense.CLASS) and column.said.is_only_about():
            return truth.said.says(Sense.TRUE) and (
                evidence.has_telling_classes(truth) or evidence.agree(column, truth)
            )
        if score is not None:
            return evidence.is_cut_of(column, score) and evidence.agree(column, truth)
        return alone and evidence.has_telling_classes(truth)

    return [column for column in columns if column.classes and predicts(column)]


def _scores(columns: list[Profile], truth: Profile, predicted: Profile | None) -> list[Profile]:
    classes = truth.proper_classes
    if len(classes) > 2:
        return []

    def is_named(column: Profile) -> bool:
        if column.said.says(Sense.PROBABILITY, Sense.PREDICTED) and column.holds_shares:
            return True
        is_plain = column.said.is_only_about([truth.name, *classes])
        after_class = column.holds_shares and class_in(column.name, classes) is not None
        return is_plain and (column.said.is_output or after_class)

    def is_borne_out(column: Profile) -> bool:
        """`credit_score` and `ratio` may be features, so their values must speak for them."""
        if not (column.said.is_output or column.holds_shares):
            return False
        if predicted is not None:
            return evidence.is_cut_of(predicted, column) and bool(
                evidence.leaning(column, predicted, predicted.proper_classes[0])
            )
        is_likely = column.said.is_output and column.holds_shares
        return is_likely or bool(evidence.leaning(column, truth, classes[0]))

    numeric = [c for c in columns if c.is_numeric and c.present.size]
    numeric = [c for c in numeric if c.has_fractions or not c.said.says(Sense.ID)]
    found = list(filter(is_named, numeric)) or list(filter(is_borne_out, numeric))
    found = _prefer(found, lambda column: plain_name(column.name) == "yscore")
    if any(column.said.says(Sense.PROBABILITY) for column in found):
        found = _prefer(found, lambda column: column.holds_shares)
    if len(found) == 2 and (paired := classes_in([column.name for column in found], classes)):
        # One for each class, though they do not sum to 1.
        positive = _usual_positive(truth)
        return [c for c, label in zip(found, paired, strict=True) if positive in (label, None)]
    return found


def _is_confidence(score: Profile, predicted: Profile | None) -> bool:
    if predicted is None or len(predicted.proper_classes) != 2:
        return False
    return evidence.may_be_confidence(score) and not evidence.is_cut_of(predicted, score)


def _lacks_its_labels(score: Profile) -> bool:
    """Confidences say nothing without the classes that they are in."""
    return evidence.may_be_confidence(score) and score.present.size >= _ENOUGH_ROWS


def _usual_positive(truth: Profile) -> Label | None:
    classes = truth.proper_classes
    keys = set(map(key_of, classes))
    if all(key.lstrip("-").isdigit() for key in keys) and not keys <= {"-1", "0", "1"}:
        return None
    found = [label for label in classes if key_of(label) in _POSITIVE]
    if len(classes) == 2 and (named := named_positive(classes)) is not None:
        return classes[named]
    return found[0] if len(found) == 1 else None


def _positive(truth: Profile, score: Profile | None) -> Label | None:
    """The class that a high score stands for: none, if the values go against the names."""
    classes, positive = truth.proper_classes, _usual_positive(truth)
    if score is None:
        return positive
    if (named := class_in(score.name, classes)) is not None:
        positive = classes[named]
    if positive is None or evidence.leaning(score, truth, positive) < 0:
        return None
    return positive
