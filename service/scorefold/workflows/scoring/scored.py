"""The scores of one set of rows, with what they rest on."""

from dataclasses import dataclass

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.evidence import Evidence, gather, matrix_of
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, score
from scorefold.tables.labels import Classes
from scorefold.workflows.scoring.metric_warnings import explain_scores
from scorefold_schemas.base import Notice


@dataclass(frozen=True)
class Scored:
    evidence: Evidence
    scores: dict[str, float]
    warnings: list[Notice]
    matrix: Floats | None = None

    @classmethod
    def of_predictions(
        cls, rows: Predictions, classes: Classes, *, with_matrix: bool = True
    ) -> "Scored":
        matrix = None
        if with_matrix and rows.predicted is not None:
            matrix = matrix_of(rows)
        return cls.of_evidence(gather(rows, matrix), classes, matrix)

    @classmethod
    def of_evidence(cls, evidence: Evidence, classes: Classes, matrix: Floats | None) -> "Scored":
        scores = score(evidence)
        return cls(evidence, scores, explain_scores(scores, evidence, classes), matrix)

    def measured(self) -> dict[str, float]:
        return {name: float(METRICS[name].measure(self.evidence)) for name in self.scores}
