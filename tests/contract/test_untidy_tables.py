"""What users would otherwise do in pandas first gives what pandas and scikit-learn then give."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error, roc_auc_score

from tests.contract.calls import post, problem, refused, warning_codes
from tests.contract.file_samples import upload

DRAW = np.random.default_rng(0)
N = 60
FULL = pd.DataFrame({"id": np.arange(N) + 100, "truth": np.arange(N) % 2})
FULL["score"] = np.clip(0.3 + 0.3 * FULL.truth + DRAW.normal(0, 0.2, N), 0.01, 0.99).round(4)
FULL["guess"] = (FULL.score > 0.5).astype(int)
FULL["size"] = DRAW.normal(FULL.truth).round(4)
GAPS = FULL.astype({"truth": "Int64"}).copy()
GAPS.loc[[0, 7, 8], "truth"] = None
GAPS.loc[[8, 20], "score"] = None
LOGITS = DRAW.normal(size=(N, 3)) * 3
THREE = np.arange(N) % 3


def as_csv(frame, **options):
    return frame.to_csv(index=False, **options)


def send(client, content, **query):
    return client.post("/metrics/file", content=content, params=query)


def scored(client, content, **query):
    response = send(client, content, **query)
    assert response.status_code == 200, response.text
    return response.json()


def store(client, content, **query):
    return upload(client, content, **query)["id"]


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column.tolist()]


def message(answer, code):
    [found] = [warning["message"] for warning in answer["warnings"] if warning["code"] == code]
    return found


def test_a_header_is_known_by_the_names_asked_for(client):
    frame = pd.DataFrame({"seen": np.where(FULL.truth, "up", "down"), "up": FULL.score})
    content = as_csv(frame.assign(down=1 - frame.up))
    answer = scored(client, content, y_true="seen", y_proba=["down", "up"], positive_label="up")
    assert answer["scores"]["roc_auc"] == pytest.approx(roc_auc_score(FULL.truth, FULL.score))


def test_unused_columns_stop_nothing(client):
    content = 't,p,price,x,x\n1,1,"1,234",a,b\n0,1,"2,345",c,d\n'
    assert scored(client, content, y_true="t", y_pred="p")["scores"]["accuracy"] == 0.5
    assert "two columns" in problem(send(client, content, y_true="t", y_pred="x"))["detail"]


@pytest.mark.parametrize(
    "write",
    [
        lambda r: str(r.tolist()),
        str,
        repr,
        lambda r: str(list(r)),
        lambda r: str(tuple(r.tolist())),
        lambda r: f"c{tuple(r.tolist())}",
        lambda r: f"tensor({r.tolist()}, device='cuda:0')",
    ],
)
def test_probabilities_in_one_column(client, write):
    shares = softmax(LOGITS / 3, axis=1).round(8)
    content = as_csv(pd.DataFrame({"y": THREE, "p": list(map(write, shares))}))
    expected = pytest.approx(log_loss(THREE, shares / shares.sum(1, keepdims=True)), abs=1e-6)
    assert scored(client, content, y_true="y", y_proba="p")["scores"]["log_loss"] == expected
    named = {"id": store(client, content), "y_true": "y", "y_proba": ["p"]}
    assert post(client, "/metrics", {"dataset": named})["scores"]["log_loss"] == expected


@pytest.mark.parametrize(
    ("cell", "words"), [('"[0.1,0.2,0.7]"', "has 3 values"), ("oops", '"oops"'), ("", "empty")]
)
def test_a_faulty_list_names_its_line(client, cell, words):
    content = f'y,p\n0,"[0.9,0.1]"\n1,{cell}\n1,"[0.2,0.8]"\n'
    detail = problem(send(client, content, y_true="y", y_proba="p"))["detail"]
    assert detail.startswith('Line 3, column "p"') and words in detail


def test_logits_get_a_softmax(client):
    expected = pytest.approx(log_loss(THREE, softmax(LOGITS, axis=1)))
    body = {"y_true": THREE.tolist(), "y_proba": LOGITS.tolist()}
    assert "y_proba_are" in refused(client, "/metrics", body)["detail"]
    logits = {"y_proba_are": "logits"}
    assert post(client, "/metrics", body | logits)["scores"]["log_loss"] == expected
    content = as_csv(pd.DataFrame(LOGITS, columns=list("abc")).assign(y=THREE))
    answer = scored(client, content, y_true="y", y_proba=list("abc"), **logits)
    assert answer["scores"]["log_loss"] == expected
    named = [{"name": name, "y_proba": list("abc"), **logits} for name in "uv"]
    dataset = {"id": store(client, content), "y_true": "y", "candidates": named}
    compared = post(client, "/metrics/compare", {"dataset": dataset})
    assert compared["candidates"][1]["scores"]["log_loss"] == expected


def test_logits_may_be_of_any_size_but_need_probabilities(client):
    body = {"y_true": [0, 1], "y_proba_are": "logits"}
    answer = post(client, "/metrics", body | {"y_proba": [[1e308, -1e308], [-900, 900]]})
    assert answer["scores"]["brier_score"] == 0
    assert refused(client, "/metrics", body | {"y_score": [0, 1]})["code"] == "no_effect"


@pytest.mark.parametrize("threshold", [0.7, 0.1, 0.3])
def test_a_float32_score_meets_its_threshold_as_in_numpy(client, threshold):
    scores = np.array([0.7, 0.9, 0.1, 0.3], dtype=np.float32)
    content = pd.DataFrame({"y": [1, 1, 0, 0], "s": scores}).to_parquet()
    expected = accuracy_score([1, 1, 0, 0], scores >= threshold)
    answer = scored(client, content, y_true="y", y_score="s", threshold=threshold)
    assert (answer["scores"]["accuracy"], answer["threshold"]) == (expected, threshold)
    named = {"id": store(client, content), "y_true": "y", "y_score": "s"}
    answer = post(client, "/metrics", {"dataset": named, "threshold": threshold})
    assert answer["scores"]["accuracy"] == expected


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_csv])
def test_a_stored_index_is_no_default_feature(client, write):
    noise = pd.DataFrame({"x": DRAW.normal(size=400).round(5), "y": np.arange(400) // 200})
    dataset = {"id": store(client, write(noise.sample(frac=1, random_state=0))), "target": "y"}
    answer = post(client, "/cv", {"dataset": dataset})
    assert answer["mean"]["roc_auc"] < 0.62
    assert "index_left_out" in warning_codes(answer)


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1.9", "1.10", "1.1"], ["1.1", "1.10", "1.9"]),
        (["1", "1.0", "2"], ["1", "1.0", "2"]),
        (["10", "9", "NA"], [9, 10, None]),
        (["1e5", "2", "3"], ["1e5", "2", "3"]),
    ],
)
def test_slices_are_as_written(client, written, values):
    content = "t,p,v\n" + "".join(f"{n % 2},1,{cell}\n" for n, cell in enumerate(written * 2))
    named = {"id": store(client, content), "y_true": "t", "y_pred": "p", "slices": ["v"]}
    for answer in (
        scored(client, content, y_true="t", y_pred="p", slice="v"),
        post(client, "/metrics", {"dataset": named}),
    ):
        assert [part["value"] for part in answer["slices"]] == values


def test_groups_are_as_written(client):
    content = "y,g\n" + "".join(f"{n % 2},{g}\n" for n, g in enumerate(["1.1"] * 2 + ["1.10"] * 2))
    dataset = {"id": store(client, content), "target": "y", "groups": "g"}
    answer = post(client, "/cv/splits", {"dataset": dataset, "cv": {"folds": 2}})
    assert sorted(fold["test"] for fold in answer["folds"]) == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("truth", "guess"),
    [
        (["1.0", "2.0", "3.0", "1.0"], ["1", "2", "unsure", "2"]),
        (["1", "2", "3", "1"], ["1.0", "2.0", "unsure", "2.0"]),
        (["+1", "-1", "+1", "+1"], ["+1", "-1", "unsure", "-1"]),
        (["1", "2", "3", "1"], ["1.00e+00", "2.00e+00", "unsure", "2.00e+00"]),
        (["True", "False", "True", "True"], ["TRUE", "false", "unsure", "False"]),
    ],
)
def test_one_stray_word_is_one_wrong_answer(client, truth, guess):
    content = as_csv(pd.DataFrame({"t": truth, "p": guess}))
    answer = scored(client, content, y_true="t", y_pred="p", positive_label=truth[0])
    assert answer["scores"]["accuracy"] == 0.5


def test_a_score_may_carry_a_percent_sign(client):
    percents = [f"{100 * score:.2f}%".replace(".", ",") for score in FULL.score]
    content = as_csv(FULL.assign(score=percents)[["truth", "score"]], sep=";")
    plain = scored(client, as_csv(FULL), y_true="truth", y_score="score")
    assert scored(client, content, y_true="truth", y_score="score") == plain


def test_one_refusal_lists_every_column_at_fault(client):
    priced = FULL.assign(cost=[f"${n}.5" for n in range(N)], rate=[f"{n}%" for n in range(N)])
    dataset = {"id": store(client, as_csv(priced)), "target": "truth"}
    detail = refused(client, "/cv", {"dataset": dataset})["detail"]
    assert '"cost"' in detail and '"rate"' in detail and "`types`" in detail
    settled = store(client, as_csv(priced), types=["cost:number", "rate:text"])
    dataset = {"id": settled, "target": "truth", "ignore": ["id", "score", "guess"]}
    features = post(client, "/models", {"dataset": dataset}, 201)["features"]
    assert [(each["name"], each["type"]) for each in features] == [
        ("size", "numeric"),
        ("cost", "numeric"),
        ("rate", "categorical"),
    ]
    both = dataset | {"features": ["size"]}
    assert refused(client, "/cv", {"dataset": both})["code"] == "no_effect"


def test_a_gap_is_quoted_and_the_option_named(client):
    content = as_csv(GAPS, na_rep="NA")
    named = {"y_true": "truth", "y_pred": "guess"}
    dataset = {"id": store(client, content), **named}
    details = [
        problem(send(client, content, **named))["detail"],
        refused(client, "/metrics", {"dataset": dataset})["detail"],
    ]
    assert details[0].startswith('Line 2, column "truth": is "NA".')
    assert details[1].startswith('Row 1, column "truth": is "NA".')
    details.append(refused(client, "/metrics", {"y_true": [1, None], "y_pred": [1, 0]})["detail"])
    assert all('`missing` to "drop"' in detail for detail in details)


def test_incomplete_rows_can_be_dropped(client):
    kept, content = GAPS.dropna(), as_csv(GAPS, na_rep="NA")
    named = {"y_true": "truth", "y_score": "score"}
    lists = {field: cells(GAPS[name]) for field, name in named.items()}
    dataset = {"id": store(client, content), **named}
    for answer in (
        scored(client, content, missing="drop", **named),
        post(client, "/metrics", {**lists, "missing": "drop"}),
        post(client, "/metrics", {"dataset": dataset, "missing": "drop"}),
    ):
        assert answer["n"] == N - 4
        assert message(answer, "rows_dropped").startswith("4 of 60 rows")
        expected = roc_auc_score(kept.truth.astype(int), kept.score)
        assert answer["scores"]["roc_auc"] == pytest.approx(expected)
    assert (
        post(client, "/metrics/thresholds", {"dataset": dataset, "missing": "drop"})["n"] == N - 4
    )


def test_every_scoring_route_drops(client):
    body = {"y_true": [1, None, 3, 4], "y_pred": [2, 2, None, 4], "missing": "drop"}
    body |= {"sample_weight": [1, None, "x", 3], "slices": {"s": ["a", "b", "b", "a"]}}
    mae = post(client, "/metrics/regression", body)["scores"]["mae"]
    assert mae == mean_absolute_error([1, 4], [2, 4], sample_weight=[1, 3])
    body = {"y_true": [["a"], None, ["b"]], "y_pred": [["a"], ["a"], []], "missing": "drop"}
    assert post(client, "/metrics/multilabel", body)["scores"]["accuracy"] == 0.5
    candidates = [
        {"name": "a", "y_pred": [1, None, 0, 1]},
        {"name": "b", "y_proba": [[0, 1], [0, 1], [None, 1], [1, 0]]},
    ]
    body = {"y_true": [1, 0, 0, 0], "candidates": candidates, "missing": "drop"}
    compared = post(client, "/metrics/compare", body)["candidates"]
    assert [(each["n"], each["scores"]["accuracy"]) for each in compared] == [(2, 0.5), (2, 1)]


def test_after_a_drop_errors_name_the_rows_as_sent(client):
    body = {"y_true": [None, 1, 0], "y_score": [0.1, 0.2, "x"], "missing": "drop"}
    assert refused(client, "/metrics", body)["errors"][0]["loc"] == ["body", "y_score", 2]
    content = "t,s\n,0.1\n1,0.2\n0,inf\n"
    detail = problem(send(client, content, y_true="t", y_score="s", missing="drop"))["detail"]
    assert detail.startswith('Line 4, column "s"')
    body = {"y_true": [None], "y_pred": [1], "missing": "drop"}
    assert refused(client, "/metrics", body)["code"] == "empty_input"
    assert refused(client, "/metrics", body | {"y_pred": [1, 0]})["status"] == 422


def test_folds_and_training_drop_too_and_keep_the_rows_numbers(client):
    known = GAPS.truth.notna().to_numpy()
    X, y, folds = GAPS[["size"]].to_numpy(), GAPS.truth, np.arange(N) // 20
    options = {"return_predictions": True, "estimator": {"algorithm": "nb"}}

    def body(rows):
        cv = {"strategy": "predefined", "assignments": folds[rows].tolist()}
        return {"X": X[rows].tolist(), "y": cells(y[rows]), "cv": cv, **options}

    every_row = np.ones(N, dtype=bool)
    dropped = post(client, "/cv", body(every_row) | {"missing": "drop"})
    assert dropped["mean"] == post(client, "/cv", body(known))["mean"]
    assert [each["row"] for each in dropped["predictions"]] == np.flatnonzero(known).tolist()
    splits = post(client, "/cv/splits", {"y": cells(y), "missing": "drop"})["folds"]
    assert sorted(splits[0]["train"] + splits[0]["test"]) == np.flatnonzero(known).tolist()
    model = post(client, "/models", {"X": X.tolist(), "y": cells(y), "missing": "drop"}, 201)
    assert model["n"] == N - 3
    assert "rows_dropped" in warning_codes(client.get(f"/models/{model['id']}").json())


def joined(client, first, other, on="id", **named):
    join = {"id": store(client, other), "on": on}
    return {"dataset": {"id": store(client, first), "join": join, **named}}


def test_truth_in_another_table(client):
    submission = FULL[["id", "score"]].iloc[5:].sample(frac=1, random_state=0)
    solution = FULL[["id", "truth"]].iloc[:-2].astype({"id": float}).rename(columns={"id": "ID"})
    file = io.BytesIO()
    submission.to_parquet(file, index=False)
    body = joined(client, file.getvalue(), as_csv(solution), y_true="truth", y_score="score")
    answer, both = post(client, "/metrics", body), FULL.iloc[5:-2]
    assert answer["scores"]["roc_auc"] == pytest.approx(roc_auc_score(both.truth, both.score))
    counts = message(answer, "unmatched_rows")
    assert "2 of 55 in the first" in counts and "5 of 58 in the joined" in counts


def test_a_join_without_a_key_goes_by_position_unless_ids_say_otherwise(client):
    first, roles = "id,p\n1,1\n2,1\n3,0\n", {"on": None, "y_true": "y", "y_pred": "p"}
    for other in ("y\n1\n0\n0\n", "id,y\n1,1\n2,0\n3,0\n"):
        answer = post(client, "/metrics", joined(client, first, other, **roles))
        assert answer["confusion_matrix"] == [[1, 1], [0, 1]]
    refusal = post(client, "/metrics", joined(client, first, "id,y\n3,0\n2,0\n1,1\n", **roles), 422)
    assert refusal["code"] == "unmatched_rows" and 'column "id"' in refusal["detail"]


def test_where_both_have_a_name_the_truth_is_the_joined_tables(client):
    first, other = "id,y\n1,1\n2,1\n3,1\n", "id,y\n3,0\n2,0\n1,1\n"
    answer = post(client, "/metrics", joined(client, first, other, y_true="y", y_pred="y"))
    assert answer["confusion_matrix"] == [[0, 2], [0, 1]]
    assert "column_in_both" in warning_codes(answer)
    assert "truth_as_output" not in warning_codes(answer)


@pytest.mark.parametrize("role", ["y_pred", "y_score"])
def test_the_truth_named_as_an_output_is_doubted(client, role):
    answer = client.post(f"/metrics/file?y_true=y&{role}=y", content="y,p\n1,1\n0,1\n").json()
    assert answer["code"] == "truth_as_output" and '"y" is both the truth' in answer["detail"]


def test_a_joined_key_is_no_feature(client):
    first, other = as_csv(FULL[["id", "size"]]), as_csv(FULL[["truth", "id"]][::-1])
    model = post(client, "/models", joined(client, first, other, target="truth"), 201)
    alone = post(
        client, "/models", {"X": FULL[["size"]].values.tolist(), "y": cells(FULL.truth)}, 201
    )
    assert [each["name"] for each in model["features"]] == ["size"]
    assert model["validation"] == alone["validation"]


@pytest.mark.parametrize(
    ("first", "other", "code", "words"),
    [
        ("id,p\n1,1\n2,0\n1,0\n", "id,t\n1,1\n2,0\n", "duplicate_key", "Row 3"),
        ("id,p\n1,1\n2,0\n", "id,t\n2,1\n2,0\n", "duplicate_key", "The joined table, row 2"),
        ("id,p\n1.1,1\n1.2,0\n", "id,t\n1.10,1\n1.20,0\n", "unmatched_rows", '"1.10"'),
        ("id,p\n1,1\n2,0\n", "key,t\n1,1\n2,0\n", "unknown_column", "dataset.join.on"),
        ("id,p\n1,1\n2,0\n", "id,t\n2,\n1,1\n", "invalid_label", "The joined table, row 1"),
    ],
)
def test_a_doubtful_join_is_refused(client, first, other, code, words):
    error = refused(client, "/metrics", joined(client, first, other, y_true="t", y_pred="p"))
    assert error["code"] == code and words in error["detail"]


def test_numpys_comment_sign_is_no_part_of_a_name(client):
    file = io.StringIO()
    np.savetxt(file, [[1, 1], [0, 1]], header="t,p", delimiter=",")
    assert scored(client, file.getvalue(), y_true="t", y_pred="p")["scores"]["accuracy"] == 0.5


def test_the_target_is_no_feature_under_its_other_spelling(client):
    first = as_csv(FULL[["id", "size", "truth"]].rename(columns={"truth": "Truth"}))
    body = joined(client, first, as_csv(FULL[["id", "truth"]]), target="truth")
    assert [each["name"] for each in post(client, "/models", body, 201)["features"]] == ["size"]


def test_codes_that_lost_their_zeros_get_them_back(client):
    answer = scored(client, "t,p\n01,1\n02,2\n10,10\n11,11\n", y_true="t", y_pred="p")
    assert '"1" as "01"' in message(answer, "labels_differ_in_form")
    assert answer["scores"]["accuracy"] == 1


def test_a_list_of_nans_is_a_gap(client):
    content = 'y,p\n0,"[0.9, 0.1]"\n1,"[nan, nan]"\n1,"[0.2, 0.8]"\n'
    assert "has a gap" in problem(send(client, content, y_true="y", y_proba="p"))["detail"]
    assert scored(client, content, y_true="y", y_proba="p", missing="drop")["n"] == 2


@pytest.mark.parametrize(
    ("classes", "names", "accuracy", "warned"),
    [
        (["tree-oak", "tree-elm", "tree-ash"], ["oak", "elm", "ash"], 1, False),
        (["oak", "elm", "ash"], ["p_oak", "p_elm", "p_other"], 1 / 3, True),
        (["ash", "elm", "oak"], ["p_ash", "p_elm", "p_other"], 1, False),
        ([0, 1, 2], ["p1", "p2", "p3"], 1, False),
    ],
)
def test_names_that_hold_part_of_the_classes(client, classes, names, accuracy, warned):
    frame = pd.DataFrame(0.125 + 0.625 * np.eye(3)[THREE], columns=names)
    content = as_csv(frame.assign(y=np.array(classes)[THREE]))
    answer = scored(client, content, y_true="y", y_proba=names, as_is=["scores_look_inverted"])
    assert answer["scores"]["accuracy"] == pytest.approx(accuracy)
    assert ("scores_look_inverted" in warning_codes(answer)) == warned
