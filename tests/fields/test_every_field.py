"""Every field that a request accepts changes some answer, beyond being echoed in it."""

import re
from contextlib import suppress
from typing import get_args

import pytest
from openpyxl import Workbook
from pydantic import BaseModel

from scorefold.errors import InvalidInputError
from scorefold.flat.options import flat_options
from scorefold.operations import ON_ROWS, PREDICT, SCORE
from scorefold.tables.files.stored import open_table
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold.workflows.datasets.preview import preview_file
from scorefold_schemas.files import PreviewQuery, ReadOptions
from scorefold_schemas.predict import PredictRequest
from tests.fields.cases import BASES, CASES, NOT_STORABLE, READING, REFUSED
from tests.fields.rows import (
    COLUMNS,
    Column,
    Columns,
    Sender,
    place,
    records_of,
    rows_of,
    store,
    write_csv,
)
from tests.queries import ask_file

pytestmark = pytest.mark.slow

ON_FILES = ("score",)
# A query spells these as text, which tests/test_surfaces.py holds to their JSON.
AS_RULES = {"gates", "cross_slices"}
# What an answer repeats from its request, or has anew each time. Neither shows an effect.
NO_EVIDENCE = {
    *("estimator", "cv", "confidence", "threshold", "y_score_threshold", "zero_division"),
    *("labels", "positive_label", "objective", "metrics", "metric", "min", "max", "on_interval"),
    *("label", "skip_small", "only_if_significant"),
    *("margin", "slice", "name", "a", "b", "winner", "tags", "warnings", "source"),
    *("id", "model_id", "dataset_id", "version", "created_at"),
}
ONLY_IN_LISTS = {"records", "feature_names", "confusion_matrix"}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def fields_of(model):
    """The dotted path of every field that holds no others."""
    found = set()
    for name, field in model.model_fields.items():
        inner = {path for each in models_in(field.annotation) for path in fields_of(each)}
        found |= {f"{field.alias or name}.{path}" for path in inner} or {field.alias or name}
    return found


def accepted(name, form):
    if form == "file":
        return flat_options(ON_ROWS[name].request).keys() - AS_RULES
    fields = fields_of(ON_ROWS[name].request)
    return {path for path in fields if form == "dataset" or not path.startswith("dataset.")}


def field_of(form, path, value):
    return re.sub(r"\.\d+", "", place(form, path, value))


def trials():
    for name, cases in CASES.items():
        for form in ("lists", "dataset", *["file"] * (name in ON_FILES)):
            fields = accepted(name, form)
            for case in cases:
                if form != "lists" and case.path in ONLY_IN_LISTS:
                    continue
                # Only a column's name raises a doubt in regression.
                if (name, form, case.path) == ("score_regression", "lists", "as_is"):
                    continue
                # A stored model takes a dataset's features by name, in whatever order.
                if (name, form, case.path) == ("compare_predictions", "dataset", "X"):
                    continue
                # Fitting is slow, and the estimator is read alike wherever the rows come from.
                names_a_column = isinstance(case.value, Column | Columns)
                if form == "dataset" and case.path.startswith("estimator") and not names_a_column:
                    continue
                if field_of(form, case.path, case.value) in fields:
                    yield name, form, case


TRIALS = list(trials())


@pytest.fixture(scope="module")
def sender(context, tmp_path_factory):
    folder, whole = tmp_path_factory.mktemp("fields"), records_of(COLUMNS)
    tables = {
        "table": whole,
        "half": whole[:40],
        "narrow": records_of("abcy"),
        "keys": [{"key": row, "row": row + 5} for row in range(50)],
        "fewer_keys": [{"key": row, "row": row} for row in range(40)],
    }
    stored = {name: store(context, folder / name, rows) for name, rows in tables.items()}
    sender = Sender(context, stored | {"file": write_csv(folder / "table.csv")})
    for name, algorithm in (("model", "nb"), ("other_model", "da_wnb")):
        fields = BASES["train_model"] | {"estimator.algorithm": algorithm}
        sender.stored[name] = sender.send("train_model", "dataset", fields).id
    return sender


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(each, keys) for key, each in value.items() if key not in keys}
    return [without(each, keys) for each in value] if isinstance(value, list) else value


def evidence(sender, name, form, fields, shown_in):
    if form != "lists":
        fields = {path: value for path, value in fields.items() if path != "feature_names"}
    if name == "predict" and form == "dataset":
        fields = fields | {"X": None}
    if form == "file":
        texts = dict.fromkeys(
            ("labels", "ignore_labels", "abstain.values"), lambda values: list(map(str, values))
        )
        texts["positive_label"] = str
        fields = {path: texts.get(path, lambda v: v)(value) for path, value in fields.items()}
    answer = sender.send(name, form, fields)
    if shown_in is not None:
        return without(answer.model_dump(), NO_EVIDENCE - {shown_in, "estimator"})
    found = without(answer.model_dump(), NO_EVIDENCE)
    if name == "train_model":
        # What a model is for is the proof of how it was trained.
        request = PredictRequest(model=answer.id, X=rows_of("abc"[-len(answer.features) :]))
        found["predicted"] = without(PREDICT(request, sender.context).model_dump(), NO_EVIDENCE)
    return found


def describe(trial):
    name, form, case = trial
    algorithm = [value for path, value in case.given.items() if path.endswith("algorithm")]
    return "-".join([name, form, *algorithm, case.path])


@pytest.mark.parametrize(("name", "form", "case"), TRIALS, ids=map(describe, TRIALS))
def test_a_field_changes_the_answer(sender, name, form, case):
    before = BASES[name] | case.given
    after = evidence(sender, name, form, before | {case.path: case.value}, case.shown_in)
    if case.rescues:
        with pytest.raises(InvalidInputError):
            evidence(sender, name, form, before, case.shown_in)
    else:
        assert after != evidence(sender, name, form, before, case.shown_in)


@pytest.mark.parametrize("name", ON_ROWS)
def test_every_field_has_a_case(name):
    tried = {
        field_of(form, c.path, c.value) for n, form, c in TRIALS if n == name and form != "file"
    }
    refused = {f"estimator.{option}" for option in NOT_STORABLE if name == "train_model"}
    refused |= {field_of("dataset", case.path, case.value) for case in REFUSED.get(name, ())}
    # Only a table has text to split, and tests/test_surfaces.py sends it one.
    refused.add("separator")
    assert accepted(name, "dataset") - refused - tried == set(), "add to tests/fields/cases.py"


@pytest.mark.parametrize("name", ON_FILES)
def test_every_field_of_the_file_query_has_a_case(name):
    tried = {
        field_of(form, c.path, c.value) for n, form, c in TRIALS if (n, form) == (name, "file")
    }
    assert accepted(name, "file") - tried == set(), "add to tests/fields/cases.py"


@pytest.mark.parametrize("option", sorted(NOT_STORABLE))
def test_training_refuses_the_options_of_other_algorithms(sender, option):
    case = next(c for c in CASES["cross_validate"] if c.path == f"estimator.{option}")
    for given in ({}, case.given):
        with pytest.raises(InvalidInputError):
            sender.send(
                "train_model", "lists", BASES["train_model"] | given | {case.path: case.value}
            )


@pytest.mark.parametrize(("name", "case"), [(n, c) for n, cases in REFUSED.items() for c in cases])
def test_a_field_without_use_is_refused(sender, name, case):
    before = BASES[name] | case.given
    sender.send(name, "dataset", before)
    with pytest.raises(InvalidInputError) as refusal:
        sender.send(name, "dataset", before | {case.path: case.value})
    assert refusal.value.code == "no_effect"


def write_sheets(path):
    book = Workbook()
    for sheet, guess in ((book.active, 1), (book.create_sheet("second"), 0)):
        for row in (["y", "guess"], [1, 1], [0, guess]):
            sheet.append(row)
    book.save(path)


def scored(operation):
    def read(path, options, context):
        y_true, y_pred = ("c0", "c1") if options.header is False else ("y", "guess")
        query = {"y_true": y_true, "y_pred": y_pred, "missing": "drop", **options.model_dump()}
        return ask_file(operation, path, context, **query).model_dump()

    return read


def previewed(path, options, context):
    return preview_file(path, PreviewQuery(**options.model_dump()), context).model_dump()


def stored(path, options, context):
    with context.datasets.open(create_dataset(path, options, context).id) as file:
        table = open_table(file)
        return [table.values(name).to_pylist() for name in table.names]


@pytest.mark.parametrize("option", ReadOptions.model_fields)
@pytest.mark.parametrize(
    "read",
    [previewed, stored, scored(SCORE), scored(SCORE.in_detail)],
    ids=["preview_file", "create_dataset", "score_file", "report_on_file"],
)
def test_a_reading_option_changes_the_answer(read, option, context, tmp_path):
    path = tmp_path / "file"
    if option == "sheet":
        value = "second"
        write_sheets(path)
    else:
        value, content = READING[option]
        path.write_bytes(content)

    def outcome(**given):
        return without(read(path, ReadOptions(**given), context), NO_EVIDENCE - {"labels"})

    after = outcome(**{option: value})
    # An option may be what makes the file readable at all.
    with suppress(InvalidInputError):
        assert after != outcome()
