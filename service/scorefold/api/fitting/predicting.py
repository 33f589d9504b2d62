"""One scikit-learn classifier's predictions, each from a clone that never saw the row."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed

from scorefold.api.errors import RefusedError
from scorefold.api.fitting.wrappers import groups_keyword, weights_keyword
from scorefold.compute.arrays import Floats, Ints
from scorefold.wording import show_some
from scorefold_schemas.codes import Code

if TYPE_CHECKING:
    from scorefold.api.fitting.folds import Layout


class FoldOutputs(NamedTuple):
    """What one fitted clone said of its test rows."""

    classes: Any
    predicted: Any
    probabilities: Floats | None
    margins: Floats | None


def _fit_and_predict(
    model: Any, X: Any, y: Any, train: Ints, test: Ints, keywords: dict[str, Any], note: str
) -> FoldOutputs:
    """Fit and predict one fold, maybe in another process. `y` and `keywords` are for `train`."""

    def take(rows: Ints) -> Any:
        taken = _safe_indexing(X, rows)
        # A precomputed kernel has a column for each training row.
        is_pairwise = get_tags(model).input_tags.pairwise
        return _safe_indexing(taken, train, axis=1) if is_pairwise else taken

    try:
        fitted, tested = clone(model), take(test)
        fitted.fit(take(train), y, **keywords)
        has_probabilities = hasattr(fitted, "predict_proba")
        has_scores = has_probabilities or hasattr(fitted, "decision_function")
        classes = fitted.classes_ if has_scores else ()
        has_margins = hasattr(fitted, "decision_function") and len(classes) == 2
        return FoldOutputs(
            classes,
            fitted.predict(tested),
            fitted.predict_proba(tested) if has_probabilities else None,
            np.ravel(fitted.decision_function(tested)) if has_margins else None,
        )
    except Exception as error:
        error.add_note(note)
        raise


def _rank_alike(first: Floats, second: Floats) -> bool:
    ranks = [np.unique(each, return_inverse=True)[1] for each in (first, second)]
    return np.array_equal(ranks[0], ranks[1])


class OutOfFold:
    """Out-of-fold predictions by repeat and by the caller's row. Untested rows keep zeros."""

    def __init__(self, model: Any, X: Any, layout: "Layout", n_rows: int) -> None:
        table, plan = layout.table, layout.splitting.plan
        self._model, self._layout, (self._X,) = model, layout, indexable(X)
        self._classes, self._labels = table.classes, np.array(table.classes.labels)
        self._y = self._labels[table.data.y]
        by_row = ((weights_keyword, table.weights), (groups_keyword, plan.groups))
        self._by_row = {key: v for find, v in by_row if v is not None and (key := find(model))}
        shape = (plan.repeats, n_rows)
        self._tested, self._predicted = np.zeros(shape, bool), np.zeros(shape, np.intp)
        self._margins, self._probabilities = np.zeros(shape), np.zeros((*shape, len(self._labels)))
        # Those that every fold has given.
        self._kinds, self._margins_tell_more = {"y_proba", "y_score"}, False

    def fit(self, name: str, n_jobs: int | None, step: Callable[[], None]) -> None:
        """Fits every fold, `n_jobs` at a time, and calls `step` after each."""
        rows, splitting = self._layout.rows, self._layout.splitting
        # Without their training rows, which under leave-one-out come to rows x rows.
        places = [(split.repeat, rows[split.test]) for split in splitting]
        tasks = (
            delayed(_fit_and_predict)(
                self._model,
                self._X,
                self._y[split.train],
                rows[split.train],
                rows[split.test],
                {key: values[split.train] for key, values in self._by_row.items()},
                f"In fold {split.fold} of {name!r}.",
            )
            for split in splitting
        )
        for place, said in zip(places, Parallel(n_jobs, return_as="generator")(tasks), strict=True):
            self._add(*place, said)
            step()

    def _add(self, repeat: int, test: Ints, said: FoldOutputs) -> None:
        at, kinds = (repeat, test), set()
        self._tested[at], self._predicted[at] = True, self._encode(said.predicted)
        if said.probabilities is not None:
            kinds.add("y_proba")
            # A class that the fold's training rows lack has no column, and keeps probability 0.
            columns = np.ix_(test, self._encode(said.classes))
            self._probabilities[repeat][columns] = said.probabilities
        if said.margins is not None and len(self._labels) == 2:
            kinds.add("y_score")
            # It is of `classes_[1]`, which need not be the positive class.
            sign = 1 if self._encode(said.classes)[1] == self._classes.positive else -1
            self._margins[at] = sign * said.margins
            positives = self._probabilities[repeat, test, self._classes.positive]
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

    def _encode(self, labels: Any) -> Ints:
        distinct, codes = np.unique(np.ravel(labels), return_inverse=True)
        known = {label: code for code, label in enumerate(self._classes.labels)}
        for label in distinct.tolist():
            if label not in known:
                listed = show_some(self._classes.labels)
                message = f"The classifier gave {label!r}, but the classes are {listed}."
                raise RefusedError(message, Code.UNKNOWN_LABEL)
        return np.array([known[label] for label in distinct.tolist()], np.intp)[codes]
