"""Scores by name, for scikit-learn's searches and for Hugging Face's `Trainer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.arrays import as_numpy, plain
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import as_names
from scorefold.api.unstored import Unstored
from scorefold.compute.metrics.evidence import input_of
from scorefold.compute.metrics.metric import ON_REQUEST
from scorefold.compute.metrics.rows import Task
from scorefold.compute.metrics.table import METRICS, on_request
from scorefold.deferred import special
from scorefold.errors import invalid
from scorefold.run import Work, run
from scorefold.workflows.scoring.metric_names import check_directed, find_metric
from scorefold.workflows.scoring.named_scores import score_named
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest

# What PyTorch's losses leave out.
_PADDING = -100


def _scores(request: Any, names: Sequence[str], **keywords: Any) -> dict[str, float]:
    with as_value_errors():
        call, work = Call(request, keywords), Work(workflow=partial(score_named, names))
        source = call.source()
        assert source is not None
        return run(work, call.validated(), source, Unstored())


def _check(names: Sequence[str], options: dict[str, Any]) -> None:
    """A slip should show at once, and not after the first epoch."""
    with as_value_errors():
        MetricsRequest.model_validate(plain(options))
        for name in names:
            option = find_metric(name, METRICS.keys() | on_request(names), ("metric",)).option
            if option not in (None, ON_REQUEST) and options.get(str(option)) is None:
                raise invalid(Code.MISSING_FIELD, (str(option),), f"is needed for {name}.")


def _inputs(names: Sequence[str]) -> set[str]:
    """What they read: `predicted` classes, `estimates`, a `ranking` or `probabilities`."""
    return {
        "estimates" if Task.REGRESSION in metric.tasks else input_of(metric.component)
        for metric in map(METRICS.__getitem__, names)
    }


@dataclass(frozen=True)
class _Scorer:
    metric: str
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        request, outputs = self._outputs(estimator, X, y)
        given = outputs | self.options | {"y_true": y, "sample_weight": sample_weight}
        found = _scores(request, [self.metric], **given)[self.metric]
        return float(METRICS[self.metric].goodness(found))

    def get_metadata_routing(self) -> Any:
        """Where scikit-learn routes metadata, it would otherwise drop the weights in silence."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search asks this of each of several scorers."""
        return True

    def _outputs(self, estimator: Any, X: Any, y: Any) -> tuple[Any, dict[str, Any]]:
        (reads,) = _inputs([self.metric])
        if reads == "estimates":
            return RegressionRequest, {"y_pred": estimator.predict(X)}
        is_cut = "threshold" in self.options
        if np.shape(y)[1:] > (1,):
            if reads == "predicted" and not is_cut:
                return MultilabelRequest, {"y_pred": estimator.predict(X)}
            method = getattr(estimator, "predict_proba", None) or estimator.decision_function
            if isinstance(scores := method(X), list):
                pairs = zip(scores, estimator.classes_, strict=True)
                scores = np.column_stack([each @ (classes == 1) for each, classes in pairs])
            return MultilabelRequest, {"y_score": scores, "threshold": 0.5}
        if reads == "predicted" and not is_cut:
            return MetricsRequest, {"y_pred": estimator.predict(X)}
        labels = np.asarray(estimator.classes_).tolist()
        ranks_two = reads == "ranking" and len(labels) == 2 and not is_cut
        if ranks_two and hasattr(estimator, "decision_function"):
            named = self.options.get("positive_label", labels[1])
            # Which class is the positive one makes no difference to some scores.
            is_known = "positive_label" in self.options or labels in ([0, 1], [-1, 1])
            if METRICS[self.metric].of_positive and not is_known:
                message = f"positive_label: is needed for {self.metric}. Name one of {labels}."
                raise RefusedError(message, Code.MISSING_FIELD)
            margins = estimator.decision_function(X) * (1 if named == labels[1] else -1)
            return MetricsRequest, {"y_score": margins, "labels": labels, "positive_label": named}
        # The test rows may have a class that the training rows lacked.
        unseen = np.setdiff1d(np.asarray(y), estimator.classes_).tolist()
        probabilities = np.pad(estimator.predict_proba(X), [(0, 0), (0, len(unseen))])
        return MetricsRequest, {"y_proba": probabilities, "labels": labels + unseen}


@dataclass(frozen=True)
class _Computer:
    metrics: list[str]
    options: dict[str, Any]

    def __call__(self, evaluated: Any) -> dict[str, float]:
        if hasattr(evaluated, "label_ids"):
            evaluated = evaluated.predictions, evaluated.label_ids
        outputs, truth = evaluated[:2]
        # A model's logits come before its hidden states.
        outputs = outputs[0] if isinstance(outputs, tuple) else outputs
        if isinstance(truth, tuple) or truth is None:
            raise RefusedError("label_ids: must be one array of labels.", Code.SHAPE_MISMATCH)
        if isinstance(truth, list) and truth and len(getattr(truth[0], "shape", ())):
            outputs, truth = _of_batches(list(map(as_numpy, outputs)), list(map(as_numpy, truth)))
        request, rows = self._rows(as_numpy(outputs), as_numpy(truth))
        return _scores(request, self.metrics, **rows | self.options)

    def _rows(self, outputs: Any, truth: Any) -> tuple[Any, dict[str, Any]]:
        reads, kept = _inputs(self.metrics), truth != _PADDING
        if "estimates" in reads:
            return RegressionRequest, {"y_true": truth.ravel(), "y_pred": outputs.ravel()}
        if outputs.shape == (*truth.shape, 1):
            outputs = outputs[..., 0]
        if truth.shape not in (outputs.shape, outputs.shape[:-1]):
            message = f"predictions: has the shape {outputs.shape}, but the labels {truth.shape}."
            raise RefusedError(message, Code.SHAPE_MISMATCH)
        if outputs.shape == truth.shape and outputs.dtype.kind != "f":
            return MetricsRequest, {"y_true": truth[kept], "y_pred": outputs[kept]}
        if outputs.shape == truth.shape:
            _check_logits(outputs)
            if truth.shape[1:] > (1,) and kept.all():
                chances = special.expit(outputs.astype(np.float64))
                return MultilabelRequest, {"y_true": truth, "y_score": chances}
            outputs = np.stack([np.zeros_like(outputs), outputs], -1)
        rows = {"y_true": truth[kept], "labels": range(outputs.shape[-1])}
        if reads == {"predicted"} and "threshold" not in self.options:
            return MetricsRequest, rows | {"y_pred": outputs.argmax(-1)[kept]}
        if "threshold" not in self.options:
            rows["y_pred"] = outputs.argmax(-1)[kept]
        return MetricsRequest, rows | {"y_proba": outputs[kept], "y_proba_are": "logits"}


def _of_batches(outputs: list[Any], truth: list[Any]) -> tuple[Any, Any]:
    """Batches that `Trainer` has not joined. Those of tokens differ in their padding."""
    axes = truth[0].ndim
    if outputs[0].ndim == axes and outputs[0].dtype.kind == "f":
        # A logit for each label: these are rows of sets, or batches of them.
        return np.vstack(outputs), np.vstack(truth)
    flat = [each.reshape(-1, *each.shape[axes:]) for each in outputs]
    return np.concatenate(flat), np.concatenate([each.ravel() for each in truth])


def _check_logits(logits: Any) -> None:
    """An untrained model's logits may lie there too, but close together."""
    if logits.size > 20 and 0 <= logits.min() < logits.max() - 0.25 and logits.max() <= 1:
        message = "predictions: all lie within [0, 1], as probabilities do. Pass the logits."
        raise RefusedError(message, Code.LOGITS_LOOK_LIKE_PROBABILITIES)


def scorer(metric: str, **options: Any) -> _Scorer:
    """Make a scikit-learn scorer, for `scoring=`. Higher is better, so a loss is negated.

    Parameters
    ----------
    metric : str
        Any score's name, such as `recall@fpr=0.01`.
    options : Any
        Keywords of `metrics`, such as `positive_label`, `beta` or `threshold`.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0.0], [1.0], [4.0], [5.0]], [0, 0, 1, 1]
    >>> scorefold.scorer("recall@fpr=0.01")(GaussianNB().fit(X, y), X, y)
    1.0
    """
    _check([metric], options)
    if any(map(np.ndim, (options.get("costs") or {}).values())):
        message = "costs: has a cost a row, but a scorer is not told which rows it gets."
        raise RefusedError(f"{message} Give numbers, or use `scorefold.cv`.", Code.INVALID_FIELD)
    if METRICS[metric].is_neutral:
        with as_value_errors():
            check_directed(METRICS[metric], ("metric",))
    return _Scorer(metric, options)


def compute_metrics(metrics: Sequence[str], **options: Any) -> _Computer:
    """Make a function for `Trainer(compute_metrics=...)`, which leaves out the label -100.

    Parameters
    ----------
    metrics : Sequence[str]
        The names of the scores. No other is computed.
    options : Any
        Keywords of `metrics`, such as `positive_label`, `beta` or `threshold`.

    Examples
    --------
    >>> logits, labels = [[[2.0, -1.0], [0.5, 1.5], [3.0, 0.0]]], [[0, 0, -100]]
    >>> scorefold.compute_metrics(["accuracy"])((logits, labels))
    {'accuracy': 0.5}
    """
    if not (names := as_names(metrics)):
        raise RefusedError("metrics: is empty. Name a score at least.", Code.EMPTY_INPUT)
    _check(names, options)
    return _Computer(names, options)
