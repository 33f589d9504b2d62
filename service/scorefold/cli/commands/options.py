"""The options that are the command's own. An option that is left out stays None."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option


def column(description: str, *flag: str) -> Any:
    return Option(*flag, metavar="COLUMN", help=description)


Ref = Annotated[str, Argument(metavar="MODEL", help="An id, name, name:3 or name@alias.")]
Json = Annotated[bool, Option("--json", help="Print the HTTP route's answer in place of tables.")]
Project = Annotated[str | None, Option(help="The project that it is stored in. Default: default.")]
AsIs = Annotated[
    list[str] | None,
    Option(metavar="CODE", help="The input is meant as it is, despite this doubt. Repeatable."),
]


@dataclass(frozen=True)
class InputFile:
    path: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="CSV, TSV, Parquet, Arrow IPC, JSON, ARFF, xlsx, or a folder of Parquet.",
        ),
    ]
    header: Annotated[
        bool | None, Option(help="Whether the first row names the columns. Default: detected.")
    ] = None
    delimiter: Annotated[
        str | None, Option(help="One character, tab or space. Default: detected.")
    ] = None
    decimal: Annotated[str | None, Option(help="The decimal mark. Default: detected.")] = None
    encoding: Annotated[str | None, Option(help="Such as gb18030. Default: detected.")] = None
    null_values: Annotated[
        list[str] | None,
        Option("--null-value", metavar="TEXT", help="Text that means missing. Repeatable."),
    ] = None
    skip_rows: Annotated[int | None, Option(help="Lines above the table. Default: detected.")] = (
        None
    )
    sheet: Annotated[str | None, Option(help="The xlsx sheet, if several hold data.")] = None
    types: Annotated[
        list[str] | None,
        Option("--types", "--type", metavar="COLUMN:TYPE", help="text or number. Repeatable."),
    ] = None
    join: Annotated[
        Path | None, Option(metavar="FILE", help="Add another file's columns, such as the truth.")
    ] = None
    on: Annotated[str | None, column("With --join: identifies a row in both files.")] = None
    by_position: Annotated[
        bool, Option("--by-position", help="With --join: both files have the same rows, in order.")
    ] = False


@dataclass(frozen=True)
class Output:
    json: Json = False
    html: Annotated[Path | None, Option(metavar="OUT", help="Also write an HTML report.")] = None
    markdown: Annotated[
        Path | None, Option(metavar="OUT", help="Also write a summary for a pull request.")
    ] = None
    junit: Annotated[
        Path | None, Option(metavar="OUT", help="Also write the gates as JUnit XML.")
    ] = None

    @property
    def files(self) -> list[Path]:
        return [each for each in (self.html, self.markdown, self.junit) if each is not None]


@dataclass(frozen=True)
class BatchColumns:
    ids: Annotated[str | None, column("Identifies a row. Default: ids or id.")] = None
    times: Annotated[str | None, column("When it was made. Default: times, time or timestamp.")] = (
        None
    )
    y_pred: Annotated[str | None, column("Predicted labels. Default: y_pred.")] = None
    y_score: Annotated[str | None, column("Scores, for two classes. Default: y_score.")] = None
    y_proba: Annotated[
        list[str] | None,
        column("One class's probabilities. Repeat for each, or name a column of lists."),
    ] = None
    y_true: Annotated[str | None, column("Truth that is known already. Default: y_true.")] = None
    slices: Annotated[list[str] | None, column("Break scores down. Repeatable.", "--slice")] = None
    records: Annotated[
        list[str] | None, column("A feature, for drift. Repeatable.", "--record")
    ] = None
    categorical: Annotated[
        list[str] | None, column("A feature whose numbers stand for categories. Repeatable.")
    ] = None
    versions: Annotated[
        str | None,
        column("Each row's model version. Default: model_version.", "--model-version-column"),
    ] = None


def given(group: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(group).items() if value is not None}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer, which has no groups, each dataclass as its fields. The command gets it whole.

    A parameter `Annotated[Any, make]` is the dataclass that `make()` gives.
    """
    groups: dict[str, Any] = {}
    flat: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        kind, *marks = get_args(parameter.annotation) or (parameter.annotation,)
        group = marks[0]() if kind is Any else kind
        if isinstance(group, type) and is_dataclass(group):
            groups[name] = group
            flat += signature(group).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def gather(**given: Any) -> None:
        gathered = {
            name: group(**{key: given.pop(key) for key in signature(group).parameters})
            for name, group in groups.items()
        }
        command(**given, **gathered)

    gather.__dict__["__signature__"] = Signature(
        [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    )
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gather
