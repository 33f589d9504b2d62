"""A sound request is never refused, however few its rows or poor its model."""

import numpy as np
import pytest
from scipy.special import softmax

from scorefold.errors import InvalidInputError
from scorefold.operations import SCORE
from scorefold_schemas.metrics import MetricsRequest

WORDS = ["cat", "dog", "bird", "fish", "horse", "ant", "bee", "cow", "fox", "hen", "owl", "pig"]
MODELS = ["perfect", "good", "weak", "noise", "backwards", "constant", "biased", "blind"]


def _classes(random):
    size = random.choice([2, 2, 2, 3, 3, 4, 5, 8, 12, 40])
    names = WORDS[:size] if size <= len(WORDS) else [f"class_{i}" for i in range(size)]
    centred = [-1, 1] if size == 2 else list(range(-(size // 2), size - size // 2))
    return [list(range(size)), list(range(1, size + 1)), centred, sorted(names)][random.integers(4)]


def _logits(random, model, truth, priors):
    marks = np.eye(len(priors))[truth]
    noise = random.normal(size=marks.shape)
    base = np.log(priors + 1e-9) * random.integers(2)
    return {
        "perfect": 30 * marks,
        "good": base + 3 * marks + noise,
        "weak": base + 0.5 * marks + noise,
        "noise": base + noise,
        "backwards": base - random.choice([1, 3, 30]) * marks + noise,
        "constant": 0 * noise + noise[0],
        "biased": marks + noise + 3 * random.normal(size=len(priors)),
        "blind": 3 * marks + noise - 20 * (np.arange(len(priors)) == random.integers(len(priors))),
    }[model]


def sound_request(seed):
    random = np.random.default_rng(seed)
    rows, classes = round(np.exp(random.uniform(0, np.log(5000)))), _classes(random)
    priors = random.dirichlet(np.full(len(classes), random.choice([0.5, 2, 50])))
    truth = random.choice(len(classes), rows, p=priors)
    logits = _logits(random, random.choice(MODELS), truth, priors)
    shares, names = softmax(logits, axis=1), np.array(classes, object)
    body, predicted = {"y_true": names[truth].tolist()}, shares.argmax(1)
    kind = random.choice(["labels", "labels", "scores", "both"])
    if kind != "labels":
        if len(set(truth)) < len(classes) or random.random() < 0.2:
            body["labels"] = classes
        if len(classes) == 2 and random.random() < 0.7:
            body |= {"y_score": shares[:, 1].tolist(), "positive_label": classes[1]}
            predicted = (shares[:, 1] >= random.choice([0.5, 0.5, 0.2, 0.7])).astype(int)
        elif random.random() < 0.3:
            body |= {"y_proba": logits.tolist(), "y_proba_are": "logits"}
        else:
            body["y_proba"] = shares.tolist()
    return body if kind == "scores" else body | {"y_pred": names[predicted].tolist()}


@pytest.mark.parametrize("count", [500, pytest.param(10_000, marks=pytest.mark.slow)])
def test_none_is_refused(count, context):
    refused = {}
    for seed in range(count):
        try:
            SCORE(MetricsRequest.model_validate(sound_request(seed)), context)
        except InvalidInputError as error:
            refused[seed] = error.detail
    assert not refused
