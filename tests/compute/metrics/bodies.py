"""Hypothesis strategies for scoring bodies, and the call that scores one without HTTP."""

import math

from hypothesis import strategies as st

from scorefold.operations import SCORE, SCORE_MULTILABEL, SCORE_REGRESSION
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest

ROW_FIELDS = ("y_true", "y_pred", "y_score", "y_proba", "sample_weight")
FILL = {"zero": 0.0, "one": 1.0, "skip": math.nan}
CLASS_NAMES = (["ant", "bee", "cat", "dog", "eel"], [-7, 2, 3, 10, 2**40])

# Tenths are inexact in binary, so they expose a count that is found by subtraction.
WEIGHTS = st.sampled_from([0, 0.1, 0.3, 1, 7]) | st.floats(0.01, 100)
# The grid gives ties, and values on the edges of calibration bins and on the threshold.
PROBABILITIES = st.integers(0, 10).map(lambda tenths: tenths / 10) | st.floats(0, 1)
MARGINS = st.integers(-3, 3) | st.floats(-1e6, 1e6)
BETAS = st.sampled_from([0.5, 1, 2]) | st.floats(1e-3, 1e3)
# Eighths are exact, so the oracle's variance of a constant is not a rounding error.
AMOUNTS = st.integers(-3, 3) | st.integers(-800, 800).map(lambda eighths: eighths / 8)

WORKFLOWS = {
    "classification": (MetricsRequest, SCORE),
    "multilabel": (MultilabelRequest, SCORE_MULTILABEL),
    "regression": (RegressionRequest, SCORE_REGRESSION),
}


def task_of(body):
    """Only regression bodies are drawn without `labels`."""
    if "labels" not in body:
        return "regression"
    return "multilabel" if isinstance(body.get("y_true", [0])[0], list) else "classification"


def score(body, context):
    schema, workflow = WORKFLOWS[task_of(body)]
    return workflow(schema.model_validate(body), context).model_dump()


def take_rows(body, rows):
    return body | {name: [body[name][i] for i in rows] for name in ROW_FIELDS if name in body}


def column(values, n):
    return st.lists(values, min_size=n, max_size=n)


@st.composite
def truths(draw, min_classes, max_classes):
    """Declared classes in any order, of which some may have no row."""
    names = draw(st.permutations(draw(st.sampled_from(CLASS_NAMES))))
    labels = names[: draw(st.integers(min_classes, max_classes))]
    n = draw(st.integers(1, 25))
    body = {
        "labels": labels,
        "y_true": draw(column(st.sampled_from(labels), n)),
        "zero_division": draw(st.sampled_from(["zero", "one", "skip"])),
    }
    if draw(st.booleans()):
        body["sample_weight"] = draw(column(WEIGHTS, n).filter(any))
    if draw(st.booleans()):
        body["beta"] = draw(BETAS)
    return body


@st.composite
def label_requests(draw):
    body = draw(truths(2, 5))
    classes = st.sampled_from(body["labels"])
    body["y_pred"] = draw(column(classes, len(body["y_true"])))
    if draw(st.booleans()):
        body["positive_label"] = draw(classes)
    return body


@st.composite
def score_requests(draw):
    body = draw(truths(2, 2))
    values = draw(st.sampled_from([PROBABILITIES, MARGINS]))
    body["y_score"] = draw(column(values, len(body["y_true"])))
    body["positive_label"] = draw(st.sampled_from(body["labels"]))
    if values is MARGINS or draw(st.booleans()):
        body["threshold"] = draw(values)
    return body


@st.composite
def probability_requests(draw):
    body = draw(truths(2, 5))
    classes = len(body["labels"])
    votes = column(st.integers(0, draw(st.sampled_from([2, 50]))), classes).filter(any)
    rows = draw(column(votes, len(body["y_true"])))
    body["y_proba"] = [[vote / sum(row) for vote in row] for row in rows]
    if draw(st.booleans()):
        body["top_k"] = draw(st.integers(1, classes))
    if draw(st.booleans()):
        body["positive_label"] = draw(st.sampled_from(body["labels"]))
    return body


@st.composite
def abstaining_requests(draw):
    """Some predictions are null, and the classes may be ordered."""
    body = draw(label_requests() | score_requests() | probability_requests())
    answers = st.sampled_from([None, *body["labels"]])
    body |= {"y_pred": draw(column(answers, len(body["y_true"]))), "abstain": {}}
    body.pop("threshold", None)
    return body | {"ordinal": draw(st.booleans())}


@st.composite
def multilabel_requests(draw):
    body = draw(truths(2, 5))
    sets = st.lists(st.sampled_from(body["labels"]), unique=True, max_size=3)
    return body | {name: draw(column(sets, len(body["y_true"]))) for name in ("y_true", "y_pred")}


@st.composite
def regression_requests(draw):
    n = draw(st.integers(1, 25))
    body = {name: draw(column(AMOUNTS, n)) for name in ("y_true", "y_pred")}
    if draw(st.booleans()):
        body["sample_weight"] = draw(column(WEIGHTS, n).filter(any))
    return body


class_requests = label_requests() | score_requests() | probability_requests()
any_requests = class_requests | multilabel_requests() | regression_requests()
