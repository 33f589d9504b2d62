"""The guess itself. A wrong one gives a believable wrong number, so in doubt there is none."""

from collections.abc import Sequence

from scorefold.tables.class_names import class_in, classes_in
from scorefold.tables.files.source import plain_name
from scorefold.tables.labels import Label
from scorefold.tables.positive_class import named_positive
from scorefold.tables.roles import evidence
from scorefold.tables.roles.names import Sense
from scorefold.tables.roles.probabilities import are_logits, find_probabilities, pair_with_classes
from scorefold.tables.roles.profiles import ENOUGH_ROWS, Profile, key_of, prefer
from scorefold.tables.roles.truth import possible_truths
from scorefold_schemas.files import GuessedRoles

# The columns that each open role could be, where there are several.
Rivals = dict[str, list[str]]

# These are positive beside any other class, and alone.
_POSITIVE = {
    *("1", "yes", "y", "t", "pos", "positive", "spam", "fraud", "ja", "oui", "si", "sí", "sim"),
    *("да", "是", "阳性", "陽性", "はい"),
}


def guess_roles(
    columns: Sequence[Profile], y_true: str | None = None, *, abstains: bool = False
) -> tuple[GuessedRoles, Rivals]:
    """Guesses the columns' roles, given any `y_true`. If the model `abstains`, much may be junk."""
    truths = (
        possible_truths(columns) if y_true is None else [c for c in columns if c.name == y_true]
    )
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
    """The columns less bookkeeping, which a bare `loss` is even beside a class of its name."""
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
    """The column less what is no class, which would hide that it is a cut, or has two sides."""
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
    return prefer(found, lambda column: plain_name(column.name) == "ypred")


def _unnamed_predictions(
    columns: list[Profile], truth: Profile, score: Profile | None, *, alone: bool
) -> list[Profile]:
    """Columns that predict the truth. Its classes alone are no sign: a flag may hold them too."""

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
        """Whether its values bear it out, as `credit_score` and `ratio` may be features."""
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
    found = prefer(found, lambda column: plain_name(column.name) == "yscore")
    if any(column.said.says(Sense.PROBABILITY) for column in found):
        found = prefer(found, lambda column: column.holds_shares)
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
    """Whether it looks like confidences, which say nothing without their predicted classes."""
    return evidence.may_be_confidence(score) and score.present.size >= ENOUGH_ROWS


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
