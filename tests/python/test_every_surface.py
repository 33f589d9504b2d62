"""Each scoring operation through HTTP, `Client`, Python and the command."""

import json
import shlex

import pytest

import scorefold
from scorefold.cli import run
from scorefold.client import sending

FRAUD = {"positive_label": "fraud"}
SCORED = "--y-true truth --y-score p --positive-label fraud"
FOLDED = "--target truth --feature amount --feature region --folds 3 --seed 1"
FEATURES = ["amount", "region"]


def cases(frame):
    """By function: its keywords, the route and its body, and the command line."""
    lists = frame.to_dict("list")
    named = {"y_true": "truth", "y_score": "p", **FRAUD}
    scored = {"y_true": lists["truth"], "y_score": lists["p"], **FRAUD}
    features = {"X": frame[FEATURES].to_numpy().tolist(), "feature_names": FEATURES}
    folds = {"cv": {"folds": 3, "seed": 1}}
    folded = {"y": "truth", "features": FEATURES, **folds}
    table = {"y": lists["truth"], **features, **folds}
    return {
        "metrics": (
            named | {"slices": ["region"], "confidence": 0.9},
            "/metrics",
            scored | {"slices": {"region": lists["region"]}, "confidence": {"level": 0.9}},
            f"metrics {SCORED} --slice region --confidence 0.9",
        ),
        "compare": (
            {"y_true": "truth", "candidates": {c: {"y_score": c} for c in ("p", "old")}, **FRAUD},
            "/metrics/compare",
            {
                "y_true": lists["truth"],
                "candidates": [{"name": c, "y_score": lists[c]} for c in ("p", "old")],
                **FRAUD,
            },
            f"compare {SCORED} --y-score old",
        ),
        "thresholds": (
            named | {"objective": "f1"},
            "/metrics/thresholds",
            scored | {"objective": "f1"},
            f"thresholds {SCORED} --objective f1",
        ),
        "weak_slices": (
            named | {"features": FEATURES},
            "/metrics/weak-slices",
            scored | features,
            f"weak-slices {SCORED} --feature amount --feature region",
        ),
        "regression": (
            {"y_true": "amount", "y_pred": "p"},
            "/metrics/regression",
            {"y_true": lists["amount"], "y_pred": lists["p"]},
            "regression --y-true amount --y-pred p",
        ),
        "multilabel": (
            {"y_true": "tags", "y_pred": "said"},
            "/metrics/multilabel",
            {"y_true": lists["tags"], "y_pred": lists["said"]},
            "multilabel --y-true tags --y-pred said",
        ),
        "cv": (
            folded | {"estimator": "nb"},
            "/cv",
            table | {"estimator": {"algorithm": "nb"}},
            f"cv {FOLDED} --algorithm nb",
        ),
        "compare_cv": (
            folded | {"estimators": ["nb", scorefold.NaiveBayesClassifier("da_wnb")]},
            "/cv/compare",
            table | {"estimators": [{"algorithm": "nb"}, {"algorithm": "da_wnb"}]},
            f"compare {FOLDED} --algorithm nb --algorithm da_wnb",
        ),
    }


OPERATIONS = ["metrics", "compare", "thresholds", "regression", "multilabel", "cv", "compare_cv"]
OPERATIONS += ["weak_slices"]


def figures(answer):
    """Without the warnings' messages, which each surface words in its own terms."""
    if isinstance(answer, dict):
        return {name: figures(value) for name, value in answer.items() if name != "message"}
    return list(map(figures, answer)) if isinstance(answer, list) else answer


@pytest.mark.parametrize("name", OPERATIONS)
def test_all_give_equal_numbers(name, frame, client, remote, tmp_path, capsys, monkeypatch):
    frame["tags"] = [
        [region, "big"][: 1 + (p > 0.5)] for region, p in frame[["region", "p"]].values
    ]
    frame["said"] = [tags[(old > 0.7) :] for tags, old in frame[["tags", "old"]].values]
    frame.to_parquet(file := tmp_path / "rows.parquet", index=False)
    keywords, path, body, line = cases(frame)[name]
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text

    results = [getattr(each, name)(data=frame, **keywords) for each in (scorefold, remote)]
    monkeypatch.setattr(sending, "MOST_INLINE_CELLS", 0)
    results.append(getattr(remote, name)(data=frame, **keywords))
    assert run([*shlex.split(line), str(file), "--json"]) == 0, capsys.readouterr().err
    for text in (*(each.model_dump_json() for each in results), capsys.readouterr().out):
        assert figures(json.loads(text)) == figures(response.json())

    assert len(results[0].to_frame()) == len(results[1].to_frame(library="polars")) > 0
    assert repr(results[0]) == repr(results[1])


def test_a_search_leaves_out_a_copy_of_the_truth_on_a_server_too(frame, remote):
    frame["was_fraud"] = frame["truth"] == "fraud"
    here, there = (
        each.weak_slices("truth", y_score="p", data=frame, **FRAUD) for each in (scorefold, remote)
    )
    assert here.features == there.features == ["old", "amount", "region", "shop"]
    assert "south" in here.slices[0].description and "south" in there.to_html()
