"""A file's rows give the answer that the same rows give as JSON."""

import gzip

import pytest

from tests.contract.calls import post, problem, refused
from tests.contract.file_samples import FORMATS, as_csv, rows_of, sample_table, upload

TABLE = sample_table()
FEATURES = ["amount", "visits", "city", "member"]
X = {"X": rows_of({name: TABLE[name] for name in FEATURES}), "feature_names": FEATURES}
FRAUD = {"positive_label": "fraud"}
FOLDS = {"cv": {"folds": 2}}
TWO_MODELS = [{"algorithm": name} for name in ("nb", "a_wnb")]
SCORED = {"y_true": "truth", "y_pred": "guess", "y_score": "score", "sample_weight": "weight"}
TRAINED = {"target": "truth", "features": FEATURES, "sample_weight": "weight"}
# A route, the columns that `dataset` names, and the request's other fields.
CALLS = [
    ("/metrics", {**SCORED, "slices": ["city", "visits"]}, FRAUD),
    ("/metrics", {"y_true": "truth", "y_proba": ["score", "rest"]}, {"labels": ["fraud", "ok"]}),
    ("/metrics/thresholds", {"y_true": "truth", "y_score": "score"}, FRAUD),
    ("/metrics/regression", {"y_true": "amount", "y_pred": "estimate"}, {}),
    (
        "/metrics/compare",
        {
            "y_true": "truth",
            "candidates": [{"name": "a", "y_pred": "guess"}, {"name": "b", "y_score": "rest"}],
        },
        FRAUD,
    ),
    ("/cv/splits", {"target": "truth", "groups": "shop"}, FOLDS),
    ("/cv", TRAINED, FOLDS),
    ("/cv/compare", TRAINED, {**FOLDS, "estimators": TWO_MODELS}),
]


def inline(columns):
    fields = {}
    for field, named in columns.items():
        if field == "features":
            fields |= X
        elif field == "candidates":
            fields[field] = list(map(inline, named))
        elif field == "slices":
            fields[field] = {name: TABLE[name] for name in named}
        elif field == "y_proba":
            fields[field] = rows_of({name: TABLE[name] for name in named})
        else:
            fields["y" if field == "target" else field] = TABLE.get(named, named)
    return fields


def score(client, content, **query):
    return client.post("/metrics/file", content=content, params=query)


@pytest.fixture(scope="module", params=FORMATS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def dataset(client, kind):
    return upload(client, FORMATS[kind](TABLE))["id"]


@pytest.fixture(scope="module")
def inline_answers(client):
    return [post(client, path, {**inline(columns), **rest}) for path, columns, rest in CALLS]


def test_a_scored_file_equals_its_rows(client, kind, inline_answers):
    response = score(client, FORMATS[kind](TABLE), **SCORED, **FRAUD, slice=["city", "visits"])
    assert response.json() == inline_answers[0]


def test_a_dataset_equals_its_rows(client, dataset, inline_answers):
    for (path, columns, rest), expected in zip(CALLS, inline_answers, strict=True):
        assert post(client, path, {"dataset": {"id": dataset, **columns}, **rest}) == expected, path


def test_a_model_trains_and_predicts_on_a_dataset_as_on_its_rows(client, dataset):
    model = post(client, "/models", {"dataset": {"id": dataset, **TRAINED}}, 201)
    twin = post(client, "/models", inline(TRAINED), 201)
    assert model["features"] == twin["features"]
    answer = post(client, "/predict", {"model": model["id"], "dataset": {"id": dataset}})
    expected = post(client, "/predict", {"model": twin["id"], **X})
    assert answer["probabilities"] == expected["probabilities"]


@pytest.mark.parametrize("kind_with_lists", ["jsonl", "parquet", "arrow"])
def test_sets_of_labels_equal_their_rows(client, kind_with_lists):
    rows = {"y_true": [["a", "b"], [], ["c"]], "y_pred": [["a"], ["b"], ["c", "a"]]}
    stored = upload(client, FORMATS[kind_with_lists](rows))
    named = {"id": stored["id"], "y_true": "y_true", "y_pred": "y_pred"}
    path = "/metrics/multilabel"
    assert post(client, path, {"dataset": named}) == post(client, path, rows)


def test_names_match_in_any_case_and_labels_take_their_columns_type(client):
    content = "Y True,GUESS\n1,1\n2,1\n2,2\n"
    answer = score(client, content, y_true="y_true", y_pred="guess", positive_label="2").json()
    rows = {"y_true": [1, 2, 2], "y_pred": [1, 1, 2], "positive_label": 2}
    assert answer == post(client, "/metrics", rows)


def test_codes_stay_apart_from_numbers(client):
    meant = ["labels_differ_in_form", "label_looks_missing"]
    answer = score(client, "t,p\n01,1\n1,1\nNA,1\n", y_true="t", y_pred="p", as_is=meant).json()
    assert answer["labels"] == ["01", "1", "NA"]
    assert answer["confusion_matrix"] == [[0, 1, 0]] * 3


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"y_pred": "p"}, 'Line 4, column "p": is empty'),
        ({"y_score": "s"}, 'Line 5, column "s": is "high"'),
        ({"y_pred": "pp"}, 'The nearest is "p"'),
    ],
)
def test_an_error_names_the_line_and_column(client, query, words):
    content = "t,p,s\n1,1,.5\n\n0,,.2\n1,0,high\n0,0,.1\n"
    assert words in problem(score(client, content, y_true="t", **query))["detail"]


@pytest.mark.parametrize("spoilt", [[5], range(5, 30)], ids=["once", "mostly"])
def test_a_word_never_turns_measurements_into_categories(client, spoilt):
    amounts = ["lost" if row in spoilt else cell for row, cell in enumerate(TABLE["amount"])]
    content = as_csv({"amount": amounts, "truth": TABLE["truth"]})
    body = {"dataset": {"id": upload(client, content)["id"], "target": "truth"}}
    detail = refused(client, "/models", body)["detail"]
    assert 'Row 6, column "amount"' in detail
    assert "`null_values`" in detail
    body["dataset"]["id"] = upload(client, content, null_values="lost")["id"]
    assert post(client, "/models", body, 201)["features"][0]["type"] == "numeric"


def test_a_dataset_cannot_go_with_rows(client):
    named = {"id": upload(client, as_csv(TABLE))["id"], **SCORED}
    body = {"dataset": named, "y_true": TABLE["truth"]}
    assert refused(client, "/metrics", body)["code"] == "conflicting_fields"


def test_a_preview_shows_types_and_examples(client):
    answer = client.post("/datasets/preview", content="^a$,b\n1,x\nNA,x\n").json()
    assert answer["rows"] == 2
    assert answer["columns"] == [
        {"name": "^a$", "type": "integer", "missing": 1, "examples": [1]},
        {"name": "b", "type": "text", "missing": 0, "examples": ["x"]},
    ]


def test_datasets_are_kept_listed_and_deleted(start_server):
    server = start_server(max_file_bytes=10_000)
    client, content, key = server.client, as_csv(TABLE), {"Idempotency-Key": "once"}

    problem(client.post("/datasets", content="a,b\n1,2\n3\n4,5\n"))
    problem(client.post("/datasets", content=gzip.compress(content)[:-8]))
    problem(client.post("/datasets", content=content * 9), 413)
    problem(client.post("/datasets", content=iter([content] * 9)), 413)
    problem(client.post("/datasets", content=gzip.compress(content * 9)), 413)
    problem(client.post("/datasets", files={"file": content}), 415)
    first, again = (client.post("/datasets", content=content, headers=key) for _ in range(2))
    assert first.json() == again.json() == client.get(first.headers["location"]).json()
    assert client.post("/datasets", content=b"a\n1\n", headers=key).is_client_error
    second = upload(client, content)

    page = client.get("/datasets?limit=1").json()
    rest = client.get("/datasets", params={"cursor": page["next_cursor"]}).json()
    assert page["items"] + rest["items"] == [second, first.json()]
    assert client.delete(first.headers["location"]).status_code == 204
    problem(client.get(first.headers["location"]), 404)
    refused(client, "/metrics", {"dataset": {"id": first.json()["id"], **SCORED}}, 404)
    kept = [path.name for path in (server.data_dir / "datasets").iterdir()]
    assert kept == [f"{second['id']}.parquet"]
    assert list(server.temporary.iterdir()) == []


def test_a_missing_marker_is_not_blamed_for_a_stray_word(client):
    weights = [*map(str, range(40, 60)), "?", "61", "40kg"]
    content = "y,weight\n" + "".join(f"{row % 2},{cell}\n" for row, cell in enumerate(weights))
    dataset_id = client.post("/datasets", content=content).json()["id"]
    detail = refused(client, "/cv", {"dataset": {"id": dataset_id, "target": "y"}})["detail"]
    assert '"40kg"' in detail


def test_garbled_names_point_to_the_encoding(client):
    content = "réel,prédit\n1,1\n0,1\n".encode("cp850")
    response = client.post("/metrics/file?y_true=réel&y_pred=prédit", content=content)
    assert "`encoding`" in problem(response)["detail"]
