"""A function's Parameters section, composed from the descriptions of its request's fields."""

import inspect
import re
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

from scorefold_schemas.files import ReadOptions
from scorefold_schemas.roles import Roles

Function = TypeVar("Function", bound=Callable[..., Any])

# What only Python has, or takes in more forms than a request does.
_IN_PYTHON = {
    "data": "The table whose columns other arguments name: a data frame, the path of a file or of "
    "a folder of Parquet files, or on a `Client` a stored dataset.",
    "join": "A second file, whose columns are added to those of the file `data`.",
    "on": "The column by which the rows of `join` are matched. Default: by position.",
    "X": "The features, as a data frame or a 2-D array.",
    "slices": "What to break the scores down by: names of columns of `data`, a dict of columns, "
    "or a data frame.",
    "confidence": "Asks for intervals: a level such as 0.95, True for the default level, or a "
    "dict of options.",
    "candidates": "Each model's outputs by its name. On a `Client`, one may be "
    '`{"model": "fraud@production"}`, which is run on `X` or `data`.',
    "estimator": "A scikit-learn classifier, a built-in algorithm's name, or a dict of options.",
    "estimators": "Estimators as in `cv`, in a dict by name or in a list.",
    "cv": "A number of folds, a dict of options, a scikit-learn splitter, or (train, test) pairs.",
    "n_jobs": "How many folds of your own classifier are fitted at a time; -1 for all cores.",
    "progress": "Whether to show a progress bar. Default: for slow work in a terminal or notebook.",
    "dataset": "On a `Client`, a stored dataset's `id` and its columns' roles, as over HTTP.",
    "limit": "The most to list. Default: all.",
    "job": "On a `Client`, whether to run as a job. Default: if it is too slow for a request.",
}
_NEXT_SECTION = re.compile(r"(?=\n\n\w+\n-+\n)")


def documented(*requests: type[BaseModel], **own: str) -> Callable[[Function], Function]:
    """Adds the Parameters section. A parameter's text is the function's `own`, or else a field's.

    It also lists unpacked keywords in the signature, where `help` and notebooks look for them.
    """
    models: list[type[BaseModel]] = [Roles, ReadOptions, *requests]
    fields = {
        field.alias or name: field.description or ""
        for model in models
        for name, field in model.model_fields.items()
    }

    def decorate(function: Function) -> Function:
        signature = _unpacked(function)
        # A subclass would inherit a class's signature.
        if not isinstance(function, type):
            function.__signature__ = signature  # type: ignore[attr-defined]
        function.__doc__ = _with_parameters(function, signature, fields | _IN_PYTHON | own)
        return function

    return decorate


def _unpacked(function: Callable[..., Any]) -> inspect.Signature:
    signature, parameters = inspect.signature(function), []
    for each in signature.parameters.values():
        # Annotations are kept as text, so that they show as `Column` and not as its long union.
        is_rest = each.kind is Parameter.VAR_KEYWORD
        if is_rest and (unpacked := get_args(eval(each.annotation, function.__globals__))):
            parameters += [
                Parameter(name, each.KEYWORD_ONLY, default=None, annotation=hint.__forward_arg__)
                for name, hint in unpacked[0].__annotations__.items()
            ]
        else:
            parameters.append(each)
    return signature.replace(parameters=parameters)


def _with_parameters(
    function: object, signature: inspect.Signature, texts: Mapping[str, str]
) -> str:
    entries = [
        f"{name} : {each.annotation.removesuffix(' | None')}\n    {texts[name]}"
        for name, each in signature.parameters.items()
        if name != "self"
    ]
    summary, *sections = _NEXT_SECTION.split(inspect.cleandoc(function.__doc__ or ""))
    return "\n".join([summary, "", "Parameters", "----------", *entries]) + "".join(sections)
