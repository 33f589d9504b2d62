"""Cross-validate, train, predict and score on scikit-learn's breast cancer set.

Start a server with `make run`, then:

    .venv/bin/python examples/breast_cancer.py [URL]
"""

import argparse
import sys
from typing import Any

import httpx
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

RARE_CLASS = "malignant"
ALGORITHMS = {"nb": "naive Bayes", "da_wnb": "DA-WNB"}
SCORES = ("recall", "precision", "accuracy", "roc_auc")


def post(client: httpx.Client, path: str, **body: Any) -> Any:
    response = client.post(path, json=body)
    if not response.is_success:
        sys.exit(f"POST {path} answered {response.status_code}: {response.text}")
    return response.json()


def print_table(title: str, scores_by_model: dict[str, dict[str, float]]) -> None:
    print(f"\n{title}")
    print(" " * 12 + "".join(f"{name:>11}" for name in SCORES))
    for model, scores in scores_by_model.items():
        print(f"{model:<12}" + "".join(f"{scores[name]:>11.3f}" for name in SCORES))


def compare(client: httpx.Client) -> None:
    data = load_breast_cancer()
    names = data.feature_names.tolist()
    labels = data.target_names[data.target].tolist()
    X_train, X_test, y_train, y_test = train_test_split(
        data.data.tolist(), labels, test_size=0.25, stratify=labels, random_state=0
    )
    training = {"X": X_train, "y": y_train, "feature_names": names, "positive_label": RARE_CLASS}

    cross_validated, held_out, stored = {}, {}, []
    for algorithm, title in ALGORITHMS.items():
        estimator = {"algorithm": algorithm}
        cross_validated[title] = post(client, "/cv", **training, estimator=estimator)["mean"]

        name = f"breast-cancer-{algorithm}"
        model = post(client, "/models", **training, estimator=estimator, name=name)
        stored.append(f"{model['name']}:{model['version']}")

        answer = post(client, "/predict", model=model["id"], X=X_test, feature_names=names)
        # y_score is the log-odds, which still ranks rows whose probabilities round to 0 or 1.
        held_out[title] = post(
            client,
            "/metrics",
            y_true=y_test,
            y_pred=answer["predictions"],
            y_score=answer["y_score"],
            positive_label=RARE_CLASS,
        )["scores"]

    print(f"{labels.count(RARE_CLASS)} of {len(labels)} tumours are {RARE_CLASS}.")
    print("Recall and precision are those of this rare class.")
    print_table(f"5-fold cross-validation on {len(y_train)} training rows", cross_validated)
    print_table(f"Predictions for {len(y_test)} held-out rows", held_out)
    print(f"\nStored models: {', '.join(stored)}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare DA-WNB with plain naive Bayes.")
    parser.add_argument("url", nargs="?", default="http://127.0.0.1:8000", help="a running server")
    url = parser.parse_args().url
    try:
        # A proxy named in the environment could not reach a server on this machine.
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            compare(client)
    except (httpx.TransportError, httpx.InvalidURL) as error:
        sys.exit(f"No server answers at {url} ({error}). Start one with `make run`.")


if __name__ == "__main__":
    main()
