"""Gates on the means of a cross-validation."""

from collections.abc import Sequence
from math import nan

from api_schemas.assessment import Constraint, GateResult
from api_schemas.cv import CvResponse
from service.compute.inference.requirements import PASSED, Requirement
from service.compute.inference.results import Bounds


def add_gates(
    answer: CvResponse, gates: Sequence[Constraint], wanted: Sequence[Requirement]
) -> None:
    answer.gates = []
    for gate, requirement in zip(gates, wanted, strict=True):
        interval = (answer.intervals or {}).get(gate.metric) if gate.on_interval else None
        bounds, value = None, answer.mean[gate.metric]
        if interval is not None and interval.low is not None and interval.high is not None:
            bounds = Bounds(interval.low, interval.high, interval.method)
        status = requirement.judge(nan if value is None else value, bounds)
        answer.gates.append(GateResult(**dict(gate), value=value, interval=interval, status=status))
    answer.passed = all(gate.status == PASSED for gate in answer.gates)
