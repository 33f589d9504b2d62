"""Gates on the means of a cross-validation."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from scorefold.compute.folds.outcomes import Fold, pool
from scorefold.compute.inference.requirements import PASSED, Requirement
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import score
from scorefold.tables.training import TrainingTable
from scorefold.workflows.answers import or_null, to_interval
from scorefold.workflows.experiments.means import Means, means_of
from scorefold.workflows.scoring.confidence import read_requirement
from scorefold.workflows.scoring.gates import class_of, of_one_class
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.cv import CvResponse, FoldGate


class FoldGates:
    """Gates on fold means, checked at once against the scores that will be `available`."""

    def __init__(
        self, gates: Sequence[FoldGate], table: TrainingTable, available: Sequence[str]
    ) -> None:
        self._data = table.data
        self._gates: list[tuple[FoldGate, int | None, Requirement]] = []
        # No fold has run yet, so one made-up row shows which scores a class will have.
        row, is_ranked = np.zeros(1, np.intp), bool({"roc_auc", "roc_auc_ovr"} & set(available))
        ranking = np.zeros(1) if is_ranked else None
        view = Predictions(
            n_classes=2,
            positive=1,
            true=row,
            predicted=row,
            ranking=ranking,
            extra=table.data.extra,
        )
        for index, gate in enumerate(gates):
            place = class_of(gate, table.classes.labels, index)
            names = available if place is None else of_one_class(gate, view, index)
            self._gates.append((gate, place, read_requirement(gate, names, ("gates", index))))

    def judge(self, answer: CvResponse, folds: Sequence[Fold]) -> None:
        data, strategy = self._data, str(answer.cv.strategy)

        @cache
        def means(place: int | None) -> Means:
            if answer.folds:
                return means_of(data, strategy, folds, place)
            rows = pool(data, folds, data.scored_weights)
            pooled = score(gather(rows if place is None else rows.against_the_rest(place)))
            return Means([], pooled, {}, {})

        results = []
        for gate, place, wanted in self._gates:
            value = means(place).mean[gate.metric]
            bounds = means(place).bounds.get(gate.metric) if gate.on_interval else None
            interval, status = bounds and to_interval(bounds), wanted.judge(value, bounds)
            results.append(
                GateResult(**dict(gate), value=or_null(value), interval=interval, status=status)
            )
        if results:
            answer.gates, answer.passed = results, all(each.status == PASSED for each in results)
