"""The columns that `metrics` scores where its flags leave them open."""

import shlex
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from scorefold.cli.commands.reading import Flags, Reader
from scorefold.cli.views.streams import complain
from scorefold.errors import InvalidInputError
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.source import Source, matching_names
from scorefold.tables.roles.guess import Rivals, guess_roles
from scorefold.tables.roles.profiles import key_of, profile_columns
from scorefold.wording import Mention, Words, show, show_some
from scorefold_schemas.codes import Code
from scorefold_schemas.files import GuessedRoles

_OPTIONS = ("labels", "positive_label", "y_proba_are", "y_score_of")
_ANY_OUTPUT = Words("{y_pred}, {y_score} or {y_proba}")


def unsure(what: str, flag: Words | Mention, among: Iterable[str]) -> InvalidInputError:
    remedy = Words("Name it with {flag}, among {names}.", flag=flag, names=show_some([*among], 20))
    return InvalidInputError(
        Code.MISSING_FIELD, f"It is not clear which column holds {what}.", remedy
    )


def no_outputs(among: Iterable[str]) -> InvalidInputError:
    return unsure("the predictions", _ANY_OUTPUT, among)


def guess_flags(source: Source, given: Flags) -> dict[str, Any]:
    """What to add to the columns and options that were `given`, which all stand."""
    truth = given.get("y_true") and source.find(given["y_true"])
    if "y_true" in given and truth is None:
        raise source.unknown(given["y_true"], ("y_true",))
    aside = [
        given.get("sample_weight"),
        given.get("groups"),
        given.get("strata"),
        given.get("ids"),
        *given.get("slices", ()),
        *given.get("features", ()),
    ]
    taken = {source.find(name) for name in aside if name} - {truth}
    columns = [c for c in profile_columns(source) if c.name not in taken]
    roles, rivals = guess_roles(
        columns, truth, abstains=any(name.startswith("abstain") for name in given)
    )
    outputs = [given.get("y_pred"), given.get("y_score"), *given.get("y_proba", ())]
    if roles.y_true is None or roles.y_true in {source.find(name) for name in outputs if name}:
        raise unsure("the true classes", Mention("y_true"), rivals.get("y_true", source.names))
    found = {"y_true": roles.y_true}
    if not any(outputs):
        found |= _outputs(roles, rivals, given, source)
    return {name: value for name, value in found.items() if name not in given}


def _outputs(roles: GuessedRoles, rivals: Rivals, given: Flags, source: Source) -> dict[str, Any]:
    for role, names in rivals.items():
        raise unsure("the predictions", Mention(role), names)
    found = roles.model_dump(include={*OUTPUTS, *_OPTIONS}, exclude_none=True)
    if found.keys().isdisjoint(OUTPUTS):
        raise no_outputs(source.names)
    if "threshold" in given and (roles.y_score or roles.y_proba) and not roles.y_score_of:
        # The labels are to come from the cut, and not from the file.
        found.pop("y_pred", None)
    if roles.y_score and roles.positive_label is None and "positive_label" not in given:
        cause = f"It is not clear which class a high {show(roles.y_score)} stands for."
        raise InvalidInputError(Code.MISSING_FIELD, cause, Words("Name it with {positive_label}."))
    if roles.y_proba:
        found["y_proba"] = _in_order(roles.y_proba, roles.labels, given.get("labels"))
    if given.get("ordinal") and "labels" not in given and not _count_up(roles.labels or []):
        # Passed on as --label, the order of the columns would be taken for that of the classes.
        cause = f"It is not clear how the classes {show_some(roles.labels or [])} are ordered."
        remedy = Words("List them with {labels}, from the lowest to the highest.")
        raise InvalidInputError(Code.MISSING_FIELD, cause, remedy)
    # As a command line has them.
    if roles.labels:
        found["labels"] = list(map(str, roles.labels))
    if roles.positive_label is not None:
        found["positive_label"] = str(roles.positive_label)
    return found


def _count_up(labels: list[Any]) -> bool:
    return all(isinstance(a, int) and b == a + 1 for a, b in pairwise(labels))


def _in_order(columns: list[str], guessed: list[Any] | None, given: list[str] | None) -> list[str]:
    """Columns go with `--label` by position, and so must follow it."""
    if given is None and guessed is not None:
        return columns
    if given is not None and (guessed is None or len(columns) == 1):
        return columns
    by_class = dict(zip(map(key_of, guessed or ()), columns, strict=False))
    if given is not None and sorted(map(key_of, given)) == sorted(by_class):
        return [by_class[key_of(label)] for label in given]
    cause = f"It is not clear which classes the probabilities in {show_some(columns)} are for."
    remedy = Words("Name the columns with {y_proba}, and their classes in order with {labels}.")
    raise InvalidInputError(Code.MISSING_FIELD, cause, remedy)


def as_flags(chosen: dict[str, Any]) -> str:
    """Ready to be pasted into the next command."""
    words = []
    for name, value in chosen.items():
        flag = "--label" if name == "labels" else f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            words.append(f"{flag}{'=' if each.startswith('-') else ' '}{shlex.quote(each)}")
    return " ".join(words)


def choose_columns(flags: Flags, reader: Reader) -> dict[str, Any]:
    """The truth and the outputs that `flags` leave open."""
    chosen = _default_columns(flags, reader)
    if chosen is None:
        with reader.opened([flags["y_true"]] if "y_true" in flags else []) as source:
            chosen = guess_flags(source, flags)
        # At once, as an error may follow from it; and on stderr, which --json leaves free.
        complain(f"Chose {as_flags(chosen)}")
    return chosen


def _default_columns(flags: Flags, reader: Reader) -> dict[str, Any] | None:
    """Those called y_true, y_pred and y_score; or None, if that leaves something to guess.

    Outputs have defaults only if none is named: the file's may be another model's.
    """
    found = {} if "y_true" in flags else {"y_true": "y_true"}
    has_outputs = not flags.keys().isdisjoint(OUTPUTS)
    if has_outputs and (not found or reader.is_joined):
        return found
    with reader.opened([flags.get("y_true", "y_true")]) as source:
        names = list(source.names)
    if found and not reader.is_joined and not matching_names("y_true", names):
        return None
    if has_outputs:
        return found
    defaults = {field: field for field in ("y_pred", "y_score") if matching_names(field, names)}
    if not defaults and reader.is_joined:
        raise no_outputs(names)
    if "threshold" in flags and "y_score" in defaults:
        # The labels are to come from the cut, and not from the file.
        defaults.pop("y_pred", None)
    return found | defaults if defaults else None
