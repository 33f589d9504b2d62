"""Every option of every operation is on every surface, and means the same there."""

import inspect
import json
import shlex

import pytest
import typer

import scorefold
from scorefold import cli
from scorefold.api import types
from scorefold.client.datasets import Datasets
from scorefold.client.evaluations import EvaluationClient
from scorefold.client.jobs import Jobs
from scorefold.client.models import Models
from scorefold.client.monitors import MonitorClient
from scorefold.client.webhooks import Webhooks
from scorefold.flat.names import FLATTENED, flag_of, flat_name
from scorefold.flat.options import flat_options
from scorefold.operations import JOBS, ON_ROWS
from scorefold_schemas.aliases import AliasDeletion, AliasRequest
from scorefold_schemas.assessment import ConfidenceOptions, Constraint, Gate
from scorefold_schemas.compare import Candidate, PairedGate
from scorefold_schemas.cv import CvOptions, FoldGate
from scorefold_schemas.estimators import Costs, Estimator
from scorefold_schemas.evaluations import (
    EvaluationQuery,
    LeaderboardQuery,
    RunCompareRequest,
    RunGate,
    RunQuery,
    RunRequest,
)
from scorefold_schemas.fairness import FairnessOptions
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.jobs import JobQuery
from scorefold_schemas.metrics import Abstention
from scorefold_schemas.models import ModelQuery
from scorefold_schemas.monitor_batches import PredictionBatch, TruthBatch
from scorefold_schemas.monitor_results import PeriodQuery, WindowQuery
from scorefold_schemas.monitors import AlertRule, MonitorQuery, MonitorRequest, Reference
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.predict import BatchPredictRequest
from scorefold_schemas.roles import roles_taken
from scorefold_schemas.weak_slices import SearchConfidence
from scorefold_schemas.webhooks import WebhookRequest
from scripts.generate import DOCUMENT
from tests.cli.conftest import scorefold as command  # noqa: F401
from tests.contract.calls import post
from tests.fields.rows import write_csv
from tests.fields.test_every_field import models_in
from tests.jobs.calls import result, submit

PATHS = json.loads(DOCUMENT.read_text())["paths"]
OPERATIONS = {each.path: each for each in ON_ROWS.values()}
# By path, the command and the Python call.
CALLS = {
    "/metrics": ("metrics", scorefold.metrics),
    "/metrics/compare": ("compare", scorefold.compare),
    "/metrics/thresholds": ("thresholds", scorefold.thresholds),
    "/metrics/calibration": ("calibration", scorefold.calibration),
    "/metrics/weak-slices": ("weak-slices", scorefold.weak_slices),
    "/metrics/regression": ("regression", scorefold.regression),
    "/metrics/multilabel": ("multilabel", scorefold.multilabel),
    "/labels/plan": ("labels plan", scorefold.plan_labels),
    "/labels/needed": ("labels needed", scorefold.labels_needed),
    "/cv": ("cv", scorefold.cv),
    "/cv/compare": ("compare", scorefold.compare_cv),
    "/models": ("train", None),
    "/predict": ("predict", None),
}
EXEMPT = {
    "dataset": "a file, or `data`, stands in for it",
    "X": "a table's columns stand in for it",
    "records": "a table's columns stand in for it",
    "feature_names": "a table names its own columns",
    "y": "`target` names its column",
    "confusion_matrix": "it stands in for the rows, which a file has",
    "splits": "it lists rows, and no column stands for it",
    "assignments": "it has a value for each row, and no column stands for it",
}
LACKING = {
    ("/cv/splits", "command"): "row numbers serve a program, and `cv` splits for itself",
    ("/cv/splits", "job"): "splitting is quick",
    ("/cv/splits", "report"): "it has no figures",
    ("/labels/plan", "job"): "it sorts the rows once, and resamples nothing",
    ("/labels/plan", "report"): "it lists rows to label, and has no score yet",
    ("/labels/needed", "job"): "a pilot is small",
    ("/labels/needed", "report"): "its answer is one number, and /metrics reports on the pilot",
    ("/predict", "report"): "it has no figures",
    ("/models", "report"): "a stored model has its own, at GET /models/{ref}/report",
}

# By Python call, the request whose fields are its keywords.
KEYWORDS = {call: OPERATIONS[path].request for path, (_, call) in CALLS.items() if call} | {
    Models.train: OPERATIONS["/models"].request,
    Models.predict: OPERATIONS["/predict"].request,
    Models.predict_dataset: BatchPredictRequest,
    Models.set_alias: AliasRequest,
    Models.delete_alias: AliasDeletion,
    Models.list: ModelQuery,
    Datasets.upload: ReadOptions,
    Datasets.list: PageQuery,
    Jobs.list: JobQuery,
    scorefold.Client.monitors: MonitorQuery,
    scorefold.Client.evaluations: EvaluationQuery,
    EvaluationClient.add: RunRequest,
    EvaluationClient.runs: RunQuery,
    EvaluationClient.compare: RunCompareRequest,
    EvaluationClient.leaderboard: LeaderboardQuery,
    Webhooks.create: WebhookRequest,
    MonitorClient.define: MonitorRequest,
    MonitorClient.predictions: PredictionBatch,
    MonitorClient.truth: TruthBatch,
    MonitorClient.windows: WindowQuery,
    MonitorClient.alerts: PeriodQuery,
    MonitorClient.to_html: PeriodQuery,
}
NO_KEYWORD = {
    (None, "target"): "`y` takes a column's name too",
    (Models.predict, "records"): "`X` takes records too",
    (Models.predict, "dataset"): "`X` takes a dataset too",
}
ONLY_IN_PYTHON = {"self", "data", "progress", "job", "n_jobs", "table", "path", "name", "alias"}
SHAPES = {
    types.Confidence: ConfidenceOptions,
    types.SearchConfidence: SearchConfidence,
    types.Abstention: Abstention,
    types.Costs: Costs,
    types.Fairness: FairnessOptions,
    types.Constraint: Constraint,
    types.Gate: Gate,
    types.RunGate: RunGate,
    types.FoldGate: FoldGate,
    types.PairedGate: PairedGate,
    types.Candidate: Candidate,
    types.Folds: CvOptions,
    types.EstimatorOptions: Estimator,
    types.AlertRule: AlertRule,
    types.Reference: Reference,
}


def options_of(operation):
    """From the request's own fields, and not from what the surfaces derive."""
    names = set(roles_taken(operation.request))
    for attribute, field in operation.request.model_fields.items():
        if (name := field.alias or attribute) in FLATTENED:
            [inner] = models_in(field.annotation)
            names |= {flat_name((name, each)) for each in inner.model_fields}
        else:
            names.add(name)
    return names - EXEMPT.keys() | ReadOptions.model_fields.keys()


@pytest.mark.parametrize("path", OPERATIONS)
def test_every_operation_has_every_form(path):
    forms = {
        "file": f"{path}/file" in PATHS,
        "job": f"/jobs{path}" in PATHS and path[1:] in JOBS,
        "report": {f"{path}/report", f"{path}/file/report"} <= PATHS.keys(),
        "command": path in CALLS,
    }
    assert {form for form, has in forms.items() if not has} == {f for p, f in LACKING if p == path}


@pytest.mark.parametrize("path", OPERATIONS)
def test_every_option_is_in_the_query(path):
    named = {each["name"] for each in PATHS[f"{path}/file"]["post"]["parameters"]}
    assert {"slice" if name == "slices" else name for name in options_of(OPERATIONS[path])} <= named


@pytest.mark.parametrize("path", CALLS)
def test_every_option_is_a_flag(path):
    names = CALLS[path][0].split()
    found = typer.main.get_command(cli.build(names[0]))
    for name in names:
        found = found.commands[name]
    flags = {flag if flag[0] == "-" else f"--{flag}" for each in found.params for flag in each.opts}
    assert set(map(flag_of, options_of(OPERATIONS[path]))) <= flags


@pytest.mark.parametrize("call", KEYWORDS, ids=lambda call: call.__qualname__)
def test_every_option_is_a_keyword(call):
    request = KEYWORDS[call]
    options = {field.alias or name for name, field in request.model_fields.items()}
    if "dataset" in options and request is not BatchPredictRequest:
        options |= roles_taken(request).keys()
    if call in (EvaluationClient.add, *(local for _, local in CALLS.values())):
        options |= {*ReadOptions.model_fields, "join", "on"}
    keywords = inspect.signature(call).parameters
    exempt = {name for where, name in NO_KEYWORD if where in (call, None)}
    assert options - keywords.keys() == exempt & options
    assert keywords.keys() - options <= ONLY_IN_PYTHON
    assert [name for name, each in keywords.items() if each.annotation == "Any"] == []


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.__name__)
def test_a_typed_dict_has_the_fields_of_its_model(shape):
    fields = SHAPES[shape].model_fields
    assert shape.__annotations__.keys() == fields.keys()
    # A dict of candidates gives each its name.
    needed = {name for name, field in fields.items() if field.is_required()} - {"name"}
    assert shape.__required_keys__ == needed


_CUT = {"y_true": "y", "y_score": "score"}
_FOLDS = {"target": "y", "features": ["a", "b"]}
_SAME = {"confidence": {"level": 0.9, "seed": 3}}
# By path: a query, and the same as a `dataset` and the options beside it.
SPELLINGS = {
    "/metrics": (
        _CUT | {"cross_slices": ["region x tier"], "gates": ["recall of 0>=0.1 in each region"]},
        _CUT | {"slices": ["region", "tier"]},
        {
            "cross_slices": [["region", "tier"]],
            "gates": [{"metric": "recall", "label": 0, "min": 0.1, "slice": "region"}],
        },
    ),
    "/metrics/compare": (
        {"y_true": "y", "y_score": ["score2"], "threshold": 0.4, "confidence": 0.9, "seed": 3}
        | {"candidates": ['new y_proba=["p","score"]']}
        | {"gates": ["roc_auc of new no worse than score2 by 0.2"]},
        {
            "y_true": "y",
            "candidates": [
                {"name": "score2", "y_score": "score2", "threshold": 0.4},
                {"name": "new", "y_proba": ["p", "score"]},
            ],
        },
        _SAME
        | {
            "gates": [{"metric": "roc_auc", "candidate": "new", "against": "score2", "margin": 0.2}]
        },
    ),
    "/metrics/thresholds": (
        _CUT | {"cost_fp": 1, "cost_fn": 4, "constraints": ["precision>=0.6"]},
        _CUT,
        {"costs": {"fp": 1, "fn": 4}, "constraints": [{"metric": "precision", "min": 0.6}]},
    ),
    "/metrics/calibration": (
        _CUT | {"method": "isotonic", "groups": "unit", "extra_scores": ["accuracy"]},
        _CUT | {"groups": "unit"},
        {"method": "isotonic", "extra_scores": ["accuracy"]},
    ),
    "/metrics/weak-slices": (
        _CUT | {"features": ["region"], "metric": "f1", "confidence": 0.9, "seed": 3},
        _CUT | {"features": ["region"]},
        _SAME | {"metric": "f1"},
    ),
    "/metrics/regression": (
        {"y_true": "a", "y_pred": "b", "ids": "key", "worst_rows": 2},
        {"y_true": "a", "y_pred": "b", "ids": "key"},
        {"worst_rows": 2},
    ),
    "/metrics/multilabel": (
        {
            "y_true": "region",
            "y_pred": "region",
            "sample_weight": "weight",
            "separator": "|",
            "as_is": ["truth_as_output"],
        },
        {"y_true": "region", "y_pred": "region", "sample_weight": "weight"},
        {"separator": "|", "as_is": ["truth_as_output"]},
    ),
    "/labels/plan": (
        {"y_score": "score", "ids": "key", "judge": "y", "n": 20, "threshold": 0.4, "seed": 3},
        {"y_score": "score", "ids": "key", "judge": "y"},
        {"n": 20, "threshold": 0.4, "seed": 3},
    ),
    "/labels/needed": (
        _CUT | {"metric": "f1", "half_width": 0.02, "confidence": 0.9, "seed": 3},
        _CUT,
        _SAME | {"metric": "f1", "half_width": 0.02},
    ),
    "/cv": (
        _FOLDS | {"estimator": "nb priors=uniform", "folds": 3, "seed": 2},
        _FOLDS,
        {"estimator": {"algorithm": "nb", "priors": "uniform"}, "cv": {"folds": 3, "seed": 2}},
    ),
    "/cv/compare": (
        _FOLDS | {"estimators": ["nb", "da_wnb name=ours"], "metrics": ["f1"]},
        _FOLDS,
        {
            "estimators": [{"algorithm": "nb"}, {"algorithm": "da_wnb", "name": "ours"}],
            "metrics": ["f1"],
        },
    ),
}


@pytest.mark.parametrize("path", SPELLINGS)
def test_a_query_a_command_and_a_job_answer_as_json_does(path, client, command, tmp_path):  # noqa: F811
    query, columns, options = SPELLINGS[path]
    content = write_csv(tmp_path / "rows.csv").read_bytes()
    body = {"dataset": {"id": client.post("/datasets", content=content).json()["id"], **columns}}
    expected = post(client, path, body | options)

    assert client.post(f"{path}/file", params=query, content=content).json() == expected
    assert query.keys() <= flat_options(OPERATIONS[path].request).keys()
    pairs = [(k, each) for k, v in query.items() for each in (v if isinstance(v, list) else [v])]
    flags = shlex.join(word for name, value in pairs for word in (flag_of(name), str(value)))
    assert command(f"{CALLS[path][0]} rows.csv --json {flags}").json == expected
    if (path, "job") not in LACKING:
        assert result(client, submit(client, path, body | options)).json() == expected
    if (path, "report") not in LACKING:
        page = client.post(
            f"{path}/file/report", params=query | {"file_name": "<r>.csv"}, content=content
        )
        assert page.headers["content-type"].startswith("text/html") and "&lt;r&gt;.csv" in page.text


def test_a_file_trains_one_model_under_one_key(client, tmp_path):
    content, key = write_csv(tmp_path / "rows.csv").read_bytes(), {"Idempotency-Key": "from-a-file"}

    def train(**more):
        return client.post("/models/file", params=_FOLDS | more, content=content, headers=key)

    first = train(validate=False)
    assert (first.status_code, first.json()["validation"]) == (201, None)
    assert train(validate=False).json() == first.json()
    assert train(validate=False, estimator="nb").status_code == 409
    predicted = client.post("/predict/file", params={"model": first.json()["id"]}, content=content)
    assert len(predicted.json()["predictions"]) == 60


def test_a_path_takes_reading_options_in_python(tmp_path):
    (said := tmp_path / "said.txt").write_text("id;said\n2;猫\n1;猫\n3;狗\n", encoding="gb18030")
    (true := tmp_path / "true.txt").write_text("id;y\n1;猫\n2;狗\n3;狗\n", encoding="gb18030")
    found = scorefold.metrics("y", "said", data=said, encoding="gb18030", join=true, on="id")
    assert (found.labels, found.scores["accuracy"]) == (["狗", "猫"], pytest.approx(2 / 3))
    with pytest.raises(scorefold.RefusedError, match="encoding: has no effect"):
        scorefold.metrics([0, 1], [0, 1], encoding="gb18030")
