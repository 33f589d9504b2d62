"""Tables of predictions whose columns a test names as it likes."""

import csv
import io
from types import SimpleNamespace

import numpy as np

ROWS = 400


def as_csv(header, columns):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *zip(*columns, strict=True)])
    return text.getvalue()


def named(codes, *classes):
    return np.array(classes, object)[codes]


def _make():
    random = np.random.default_rng(0)
    y = (random.random(ROWS) < 0.4).astype(int)
    logit = (2.4 * y - 1.2 + 1.3 * random.normal(size=ROWS)).round(4)
    p = (1 / (1 + np.exp(-logit))).round(4)
    k = random.integers(3, size=ROWS)
    logits = (random.normal(size=(ROWS, 3)) + 1.8 * np.eye(3)[k]).round(4)
    probs = (np.exp(logits) / np.exp(logits).sum(1, keepdims=True)).round(6)
    return SimpleNamespace(
        y=y,
        p=p,
        q=(1 - p).round(4),
        logit=logit,
        pred=(p >= 0.5).astype(int),
        top=np.maximum(p, 1 - p).round(4),
        k=k,
        logits=logits.T,
        probs=probs.T,
        id=np.arange(ROWS) + 1000,
        fold=np.arange(ROWS) % 2,
        flag=random.integers(2, size=ROWS),
        # A feature that goes with the truth, but is no prediction.
        related=np.where(random.random(ROWS) < 0.25, 1 - y, y),
        noise=random.random(ROWS).round(4),
        credit=(700 - 60 * y + 50 * random.normal(size=ROWS)).astype(int),
    )


S = _make()
