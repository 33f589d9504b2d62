"""The scores of calibration that stay telling when the positive class is rare."""

from collections.abc import Iterator
from math import inf

from scorefold.compute.metrics.label_table import ONE_TRUE_CLASS
from scorefold.compute.metrics.metric import ON_REQUEST, Metric, Needs
from scorefold.compute.metrics.probability import Losses


def calibration_metrics() -> Iterator[Metric]:
    yield Metric(
        "observed_over_expected",
        "The positives that there are, over those that the probabilities expect. Above 1, the "
        "probabilities are too low.",
        Needs.POSITIVE_PROBABILITIES,
        Losses.observed_over_expected,
        high=inf,
        ideal=1.0,
        title="observed over expected",
        undefined="the probabilities expect no positive at all",
    )
    yield Metric(
        "calibration_slope",
        "The coefficient of the log-odds in a logistic fit of the truth. Below 1, the "
        "probabilities are too extreme.",
        Needs.POSITIVE_PROBABILITIES,
        lambda logits: logits.slope,
        -inf,
        inf,
        ideal=1.0,
        reads="logits",
        option=ON_REQUEST,
        undefined=f"{ONE_TRUE_CLASS}, or the two classes' probabilities do not overlap",
    )
    yield Metric(
        "calibration_intercept",
        "What must be added to the log-odds for the probabilities to expect the positives that "
        "there are. Above 0, they are too low.",
        Needs.POSITIVE_PROBABILITIES,
        lambda logits: logits.intercept,
        -inf,
        inf,
        ideal=0.0,
        reads="logits",
        option=ON_REQUEST,
        undefined=ONE_TRUE_CLASS,
    )
