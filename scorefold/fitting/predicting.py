"""One scikit-learn classifier's predictions, each from a clone that never saw the row."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from scorefold.errors import RefusedError
from service.compute.arrays import Floats, Ints
from service.compute.folds.splits import Split
from service.wording import show_some

if TYPE_CHECKING:
    from scorefold.fitting.folds import Layout


def _route(model: Any, *names: str) -> str | None:
    """The keyword by which `fit` takes the first of `names` that it takes at all."""
    if get_config()["enable_metadata_routing"] and not has_fit_parameter(model, names[0]):
        taken = get_routing_for_object(model).consumes("fit", names)
        return next((name for name in names if name in taken), None)
    if hasattr(model, "steps"):
        step, last = model.steps[-1]
        return (inner := _route(last, *names)) and f"{step}__{inner}"
    if found := next((name for name in names if has_fit_parameter(model, name)), None):
        return found
    if names == ("groups",) and "Group" in type(getattr(model, "cv", None)).__name__:
        return "groups"
    # A search hands its keywords on, but keeps `groups` for its splitter.
    hands_on = has_fit_parameter(model, "params") or has_fit_parameter(model, "fit_params")
    if hands_on and names != ("groups",) and getattr(model, "estimator", None) is not None:
        return _route(model.estimator, *names)
    return None


def _rank_alike(first: Floats, second: Floats) -> bool:
    ranks = [np.unique(each, return_inverse=True)[1] for each in (first, second)]
    return np.array_equal(ranks[0], ranks[1])


class OutOfFold:
    """Holds a value for each repeat and each of the caller's rows. Untested rows keep zeros."""

    def __init__(self, model: Any, X: Any, layout: "Layout", n_rows: int) -> None:
        table, plan = layout.table, layout.splitting.plan
        self._model, self._layout, (self._X,) = model, layout, indexable(X)
        self._classes, self._labels = table.classes, np.array(table.classes.labels)
        self._y = self._labels[table.data.y]
        # `importance` is what a `NaiveBayesClassifier` at the end of a pipeline calls weights.
        by_row = {("sample_weight", "importance"): table.weights, ("groups",): plan.groups}
        routes = {names: _route(model, *names) for names, v in by_row.items() if v is not None}
        self._by_row: dict[str, Any] = {key: by_row[names] for names, key in routes.items() if key}
        self.ignores_weights = routes.get(("sample_weight", "importance"), "") is None
        shape = (plan.repeats, n_rows)
        self._tested, self._predicted = np.zeros(shape, bool), np.zeros(shape, np.intp)
        self._margins, self._probabilities = np.zeros(shape), np.zeros((*shape, len(self._labels)))
        # Those that every fold has given.
        self._kinds, self._margins_tell_more = {"y_proba", "y_score"}, False

    def add(self, split: Split) -> None:
        train, test = self._layout.rows[split.train], self._layout.rows[split.test]
        keywords = {key: values[split.train] for key, values in self._by_row.items()}
        model = clone(self._model)
        model.fit(self._take(train, train), self._y[split.train], **keywords)
        X, at = self._take(test, train), (split.repeat, test)
        self._tested[at], self._predicted[at] = True, self._encode(model.predict(X))
        kinds = set()
        if hasattr(model, "predict_proba"):
            kinds.add("y_proba")
            # A class that the fold's training rows lack has no column, and keeps probability 0.
            columns = np.ix_(test, self._encode(model.classes_))
            self._probabilities[split.repeat][columns] = model.predict_proba(X)
        if hasattr(model, "decision_function") and len(self._labels) == len(model.classes_) == 2:
            kinds.add("y_score")
            # It is of `classes_[1]`, which need not be the positive class.
            sign = 1 if self._encode(model.classes_)[1] == self._classes.positive else -1
            self._margins[at] = sign * np.ravel(model.decision_function(X))
            positives = self._probabilities[split.repeat, test, self._classes.positive]
            self._margins_tell_more |= not _rank_alike(self._margins[at], positives)
        self._kinds &= kinds

    def outputs(self) -> dict[str, list[Any]]:
        found = {"y_pred": list(self._labels[self._predicted])}
        if "y_proba" in self._kinds:
            found["y_proba"] = list(self._probabilities)
        # scikit-learn ranks by them first. Mostly the probabilities, easier to read, do as well.
        if "y_score" in self._kinds and ("y_proba" not in found or self._margins_tell_more):
            found["y_score"] = list(self._unlike_probabilities())
        return found

    def _unlike_probabilities(self) -> Floats:
        """Margins that all happen to lie in [0, 1] would be scored as probabilities."""
        margins = self._margins[self._tested]
        if margins.min() >= 0 and margins.max() <= 1:
            self._margins[self._tested] = np.unique(margins, return_inverse=True)[1] + 2
        return self._margins

    def _take(self, rows: Ints, train: Ints) -> Any:
        taken = _safe_indexing(self._X, rows)
        # A precomputed kernel has a column for each training row.
        is_pairwise = get_tags(self._model).input_tags.pairwise
        return _safe_indexing(taken, train, axis=1) if is_pairwise else taken

    def _encode(self, labels: Any) -> Ints:
        distinct, codes = np.unique(np.ravel(labels), return_inverse=True)
        known = {label: code for code, label in enumerate(self._classes.labels)}
        for label in distinct.tolist():
            if label not in known:
                listed = show_some(self._classes.labels)
                message = f"The classifier gave {label!r}, but the classes are {listed}."
                raise RefusedError(message, "unknown_label")
        return np.array([known[label] for label in distinct.tolist()], np.intp)[codes]
