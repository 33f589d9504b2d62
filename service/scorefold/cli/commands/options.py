"""The options that commands share. The request schemas check their values.

A group's fields are named as in the request, and one that is left out stays None: an option
without effect is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def column(description: str, *flag: str) -> Any:
    return Option(*flag, metavar="COLUMN", help=description)


Ref = Annotated[str, Argument(metavar="MODEL", help="An id, name, name:3 or name@alias.")]
Json = Annotated[bool, Option("--json", help="Print the HTTP route's answer in place of tables.")]
Project = Annotated[str | None, Option(help="The project that it is stored in. Default: default.")]
Groups = Annotated[str | None, column("Marks rows that belong together, such as one patient's.")]
Seed = Annotated[int | None, Option(help="For shuffling and resampling. Default: 0.")]
Target = Annotated[str, column("The class to predict.")]
Algorithm = Annotated[
    str | None,
    Option(metavar="SPEC", help="Such as nb, or 'da_wnb sharpening=density'. Default: da_wnb."),
]
ProbabilityForm = Annotated[
    str | None, Option(help="logits applies a softmax. Default: probabilities.")
]
ScoredClass = Annotated[
    str | None, Option(help="positive (default), or predicted for that class's confidence.")
]
Ordinal = Annotated[
    bool | None, Option("--ordinal", help="The classes are ordered: as in --label, or as integers.")
]
AsIs = Annotated[
    list[str] | None,
    Option(metavar="CODE", help="The input is meant as it is, despite this doubt. Repeatable."),
]
Gates = Annotated[
    list[str] | None,
    Option(
        "--gate",
        metavar="RULE",
        help="Exit with 1 unless it holds, such as 'recall>=0.8', 'fpr<=0.1 on interval' or "
        "'recall of spam>=0.7 in each region skipping small if significant'. Repeatable.",
    ),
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


@dataclass(frozen=True)
class Output:
    json: Json = False
    html: Annotated[Path | None, Option(metavar="OUT", help="Also write an HTML report.")] = None


@dataclass(frozen=True)
class Classes:
    labels: Annotated[
        list[str] | None,
        Option("--label", metavar="LABEL", help="The classes, in order. Repeatable."),
    ] = None
    positive_label: Annotated[str | None, Option(help="The class of interest.")] = None
    missing: Annotated[
        str | None,
        Option(help="drop, or refuse (default), rows that lack truth or prediction."),
    ] = None
    ignore_labels: Annotated[
        list[str] | None,
        Option(
            "--ignore-label",
            "--ignore-labels",
            metavar="LABEL",
            help="Leave out rows with this truth. Repeatable.",
        ),
    ] = None
    as_is: AsIs = None


@dataclass(frozen=True)
class Rows:
    sample_weight: Annotated[str | None, column("Each row's importance.")] = None
    groups: Groups = None


@dataclass(frozen=True)
class Predictions:
    y_true: Annotated[str | None, column("True labels. Default: y_true, or guessed.")] = None
    y_pred: Annotated[str | None, column("Predicted labels. Default: y_pred, or guessed.")] = None
    y_score: Annotated[
        str | None, column("Scores, for two classes. Default: y_score, or guessed.")
    ] = None
    y_proba: Annotated[
        list[str] | None,
        column(
            "One class's probabilities. Repeat in the labels' order, or name a column of lists."
        ),
    ] = None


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


@dataclass(frozen=True)
class Candidates:
    y_true: Annotated[str | None, column("True labels. Default: y_true.")] = None
    y_pred: Annotated[list[str] | None, column("A candidate's labels. Repeatable.")] = None
    y_score: Annotated[list[str] | None, column("A candidate's scores. Repeatable.")] = None
    model: Annotated[
        list[str] | None,
        Option(metavar="REF", help="A stored model, run on the file's features. Repeatable."),
    ] = None


@dataclass(frozen=True)
class Scoring:
    threshold: Annotated[float | None, Option(help="Where to cut scores. Default: 0.5.")] = None
    zero_division: Annotated[str | None, Option(help="0/0 is zero (default), one or skip.")] = None
    beta: Annotated[float | None, Option(help="Adds the fbeta scores.")] = None


@dataclass(frozen=True)
class Details:
    curves: Annotated[bool | None, Option("--curves", help="Add curves to --json.")] = None
    top_confusions: Annotated[
        int | None, Option(metavar="N", help="List the commonest kinds of mistake.")
    ] = None
    matrices: Annotated[
        bool | None, Option(help="Whether to give confusion matrices. Default: yes.")
    ] = None
    ordinal: Ordinal = None


@dataclass(frozen=True)
class Abstaining:
    abstain: Annotated[
        str | None,
        Option(metavar="wrong|skip", help="An empty prediction is no answer, and counts so."),
    ] = None
    abstain_values: Annotated[
        list[str] | None,
        Option("--abstain-value", metavar="TEXT", help="This is no answer either. Repeatable."),
    ] = None
    abstain_undeclared: Annotated[
        bool | None, Option("--abstain-undeclared", help="Nor is anything that is no class.")
    ] = None


@dataclass(frozen=True)
class Intervals:
    level: Annotated[
        float | None, Option("--confidence", help="Add intervals at this level, such as 0.95.")
    ] = None
    resamples: Annotated[int | None, Option(help="For intervals. Default: 1000.")] = None


@dataclass(frozen=True)
class Features:
    features: Annotated[
        list[str] | None, column("Repeatable. Default: every column not named.", "--feature")
    ] = None
    ignore: Annotated[list[str] | None, column("Not a feature, such as an id. Repeatable.")] = None
    categorical: Annotated[
        list[str] | None, column("Numbers that stand for categories. Repeatable.")
    ] = None


@dataclass(frozen=True)
class Splits:
    strategy: Annotated[
        str | None,
        Option(
            help="stratified (default), kfold, holdout, stratified_holdout, group, "
            "stratified_group, time_series or leave_one_out."
        ),
    ] = None
    folds: Annotated[int | None, Option(help="Default: 5.")] = None
    repeats: Annotated[int | None, Option(help="How often to split anew. Default: 1.")] = None
    shuffle: Annotated[bool | None, Option(help="Default: only with --seed or --repeats.")] = None
    test_size: Annotated[float | None, Option(help="A holdout's share. Default: 0.25.")] = None


@dataclass(frozen=True)
class Training:
    """What `cv`, `compare` and `train` make a training table from."""

    file: InputFile
    target: str
    features: Features
    rows: Rows
    classes: Classes
    project: str | None = None
    details: Details = field(default_factory=Details)
    abstaining: Abstaining = field(default_factory=Abstaining)


def given(group: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(group).items() if value is not None}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer, which has no groups, each dataclass as its fields. The command gets it whole."""
    groups: dict[str, Any] = {}
    flat: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += signature(parameter.annotation).parameters.values()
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
