"""Trains a classifier on synthetic support tickets, and writes its predictions as CSV.

    python examples/tickets.py tickets.csv

Every text and label is generated here. The model never saw the shorthand of chats, and hands a
ticket to a person when it is unsure.
"""

import csv
import random
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

WORDS = {
    "account": ["password", "login", "profile", "username", "locked"],
    "billing": ["invoice", "refund", "charge", "payment", "receipt"],
    "shipping": ["parcel", "delivery", "courier", "tracking", "late"],
}
SHORTHAND = {"invoice": "inv", "refund": "$$", "charge": "chg", "payment": "pmt"}
OPENINGS = ["help with", "about my", "question on", "problem with"]
LEAST_PROBABILITY = 0.5


def ticket(draw: random.Random, channel: str) -> tuple[str, str]:
    """A text and its topic. One word in six is off the topic."""
    topic = draw.choice(list(WORDS))
    sources = [topic if draw.random() < 5 / 6 else draw.choice(list(WORDS)) for _ in range(3)]
    words = [draw.choice(WORDS[source]) for source in sources]
    if channel == "chat":
        words = [SHORTHAND.get(word, word) for word in words]
    return " ".join([draw.choice(OPENINGS), *words]), topic


def main(path: str) -> None:
    draw = random.Random(0)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model.fit(*zip(*(ticket(draw, "email") for _ in range(1500)), strict=True))

    channels = draw.choices(["email", "web", "chat"], [5, 3, 2], k=3000)
    texts, topics = zip(*(ticket(draw, channel) for channel in channels), strict=True)
    rows = zip(texts, channels, topics, model.predict_proba(texts), strict=True)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        out = csv.writer(file)
        shares = [f"p_{topic}" for topic in model.classes_]
        out.writerow(["text", "channel", "plan", "label", "prediction", *shares])
        for text, channel, topic, chances in rows:
            is_sure = chances.max() >= LEAST_PROBABILITY
            answer = model.classes_[chances.argmax()] if is_sure else "ask a person"
            plan = draw.choice(["free", "team", "business"])
            out.writerow([text, channel, plan, topic, answer, *chances.round(6)])


if __name__ == "__main__":
    main(sys.argv[1])
