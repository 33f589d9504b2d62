"""`compare OLD NEW`: one model's predictions in each file, paired by id."""

from collections.abc import Sequence
from dataclasses import replace
from os import fsencode
from pathlib import Path
from typing import Any

from scorefold.cli.commands.guessing import choose_columns
from scorefold.cli.commands.options import InputFile
from scorefold.cli.commands.reading import Flags, Reader
from scorefold.errors import InvalidInputError, invalid, no_effect
from scorefold.flat.options import unflatten
from scorefold.sources.paired import Paired, Side
from scorefold.wording import Words, show, show_some
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.dataset_columns import MOST_CANDIDATES
from scorefold_schemas.roles import Roles

# Options that say how one file's predictions are read.
_OF_OUTPUTS = ("threshold", "y_score_of", "y_proba_are")
_IN_ANY_FILE = ("sample_weight", "groups", "features")
_LONGEST_NAME = 100


def pair_files(
    file: InputFile, others: Sequence[Path], flags: Flags, outs: Sequence[Path]
) -> tuple[CompareRequest, Paired]:
    """The request and its rows. Unless it says otherwise, all files are held to the first."""
    paths, flags = [file.path, *others], _of_one_model(file, flags)
    titles = _titles(paths)
    names = _names(titles)
    flags["against"] = dict(zip(titles, names, strict=True)).get(
        against := flags.get("against", names[0]), against
    )
    # A wrong option is refused before any file is read.
    flags["slices"] = _request(flags, names)[1].slices or []
    plain = file if file.join else replace(file, on=None, by_position=False)
    readers = [Reader(replace(plain, path=path), outs) for path in paths]
    sides, positives, seen = {}, dict[str, bool](), set[str]()
    for name, title, reader in zip(names, titles, readers, strict=True):
        try:
            own = _own_flags(flags, reader, file.on, seen, is_last=reader is readers[-1])
            own |= choose_columns(own, reader)
        except InvalidInputError as error:
            raise replace(
                error, remedy=Words("{r} That is in {t}.", r=error.remedy, t=title)
            ) from None
        if "labels" in own:
            # The next file's probabilities must follow the same order.
            flags["labels"] = own["labels"]
        if (positive := own.get("positive_label")) is not None:
            positives[positive] = positives.get(positive, False) or "y_score" in own
        roles = Roles.model_validate({k: own[k] for k in own.keys() & Roles.model_fields.keys()})
        outputs = {option: own[option] for option in _OF_OUTPUTS if option in own}
        sides[name] = Side(reader.source(roles), title, outputs, roles=roles, labels_are_text=True)
    if len(meant := [label for label, is_scored in positives.items() if is_scored]) > 1:
        cause = f"The files' scores stand for different classes: {show_some(meant)}."
        raise InvalidInputError(Code.CONFLICTING_FIELDS, cause, "Give those of one class in all.")
    flags["positive_label"] = next(iter([*meant, *positives]), None)
    return _request(flags, names)[0], Paired(sides)


def _request(flags: Flags, names: list[str]) -> tuple[CompareRequest, Roles]:
    """The names stand in for the candidates' columns, which are each file's own."""
    return unflatten(CompareRequest, {**flags, "y_pred": names, "y_score": None, "threshold": None})


def _of_one_model(file: InputFile, given: Flags) -> dict[str, Any]:
    """The flags as `metrics` has them, for they name the same columns in every file."""
    flags = dict(given)
    for name in sorted(flags.keys() & {"model", "candidates"}):
        raise no_effect((name,), "with several files, each of which is a candidate")
    for name in sorted(flags.keys() & {"y_pred", "y_score"}):
        if len(flags[name]) > 1:
            cause = "names one column, which every file has."
            raise invalid(Code.CONFLICTING_FIELDS, (name,), cause, "Give it once.")
        flags[name] = flags[name][0]
    if file.on is not None and flags.setdefault("ids", file.on) != file.on and not file.join:
        raise invalid(Code.CONFLICTING_FIELDS, ("ids",), "is not --on.", "Give one of them.")
    if "ids" in flags and file.by_position and not file.join:
        raise no_effect(("by_position",), "beside --on")
    if "ids" not in flags and not file.by_position:
        remedy = "If the files have the same rows in the same order, give --by-position."
        raise invalid(Code.MISSING_FIELD, ("on",), "is needed, to pair the files' rows.", remedy)
    return flags


def _own_flags(
    flags: Flags, reader: Reader, on: str | None, seen: set[str], *, is_last: bool
) -> dict[str, Any]:
    """Without the columns that only other files have. The last answers for any that none has."""
    with reader.opened([]) as source:
        if on is not None and source.find(on) is None:
            raise source.unknown(on, ("on",))

        def has(names: str | list[str]) -> bool:
            listed = [names] if isinstance(names, str) else names
            found = all(source.find(name) is not None for name in listed)
            seen.update(listed if found else ())
            return found or (is_last and not seen.issuperset(listed))

        own = {k: v for k, v in flags.items() if k not in _IN_ANY_FILE or has(v)}
        if slices := list(filter(has, own.pop("slices"))):
            own["slices"] = slices
    return own


def _titles(paths: Sequence[Path]) -> list[str]:
    """Without their folders, unless only those tell the files apart."""
    if len(paths) > MOST_CANDIDATES:
        cause = f"{len(paths):,} files are named, but at most {MOST_CANDIDATES} can be compared."
        raise InvalidInputError(Code.LIMIT_EXCEEDED, cause, "Name fewer.")
    are_distinct = len({path.name for path in paths}) == len(paths)
    titles = [fsencode(p.name if are_distinct else p).decode(errors="replace") for p in paths]
    for title in (title for title in titles if titles.count(title) > 1):
        cause = f"The file {show(title)} is named twice."
        raise InvalidInputError(Code.DUPLICATE_NAME, cause, "Name each file once.")
    return titles


def _names(titles: Sequence[str]) -> list[str]:
    stems = [title.removesuffix(Path(title).suffix) for title in titles]
    return [name[-_LONGEST_NAME:] for name in (stems if len(set(stems)) == len(stems) else titles)]
