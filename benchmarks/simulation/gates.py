"""A gate over many slices, plain and `only_if_significant`, as `/metrics` judges it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scorefold.context import Context
from scorefold.operations import SCORE
from scorefold.settings import Settings
from scorefold_schemas.assessment import Gate
from scorefold_schemas.metrics import MetricsRequest

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "slices.md"
SLICES, BOUND, DEGRADED_RECALL, POSITIVES = 240, 0.8, 0.6, 0.3
_SIZES = np.geomspace(100, 400, SLICES).round().astype(int)


@dataclass(frozen=True)
class Pipeline:
    """False alarms are as common as misses, so that a sound slice's `f1` is its `recall`."""

    metric: str
    recall: float
    runs: int
    degraded: int = 0
    weighted: bool = False

    def draw(self, random: np.random.Generator) -> tuple[MetricsRequest, set[int]]:
        """A request with both gates, and the slices that are degraded."""
        harmed = random.choice(SLICES, self.degraded, replace=False)
        slices = np.repeat(np.arange(SLICES), _SIZES)
        true = random.random(len(slices)) < POSITIVES
        recalls = np.where(np.isin(slices, harmed), DEGRADED_RECALL, self.recall)
        alarms = (1 - self.recall) * POSITIVES / (1 - POSITIVES)
        predicted = random.random(len(slices)) < np.where(true, recalls, alarms)
        request = MetricsRequest(
            y_true=true.astype(int).tolist(),
            y_pred=predicted.astype(int).tolist(),
            sample_weight=random.lognormal(0, 0.5, len(slices)).tolist() if self.weighted else None,
            slices={"slice": slices.tolist()},
            matrices=False,
            gates=[
                Gate(metric=self.metric, min=BOUND, slice="slice", only_if_significant=tested)
                for tested in (None, True)
            ],
        )
        return request, set(harmed.tolist())


PIPELINES = {
    "`recall`, all at 0.8": Pipeline("recall", BOUND, 500),
    "weighted `recall`, all at 0.8": Pipeline("recall", BOUND, 200, weighted=True),
    "`f1`, all at 0.8": Pipeline("f1", BOUND, 200),
    "`recall`, 228 at 0.85 and 12 at 0.6": Pipeline("recall", 0.85, 200, degraded=12),
}


def flagged(pipeline: Pipeline) -> np.ndarray:
    """Runs x (plain, significant) x (sound slices at fault, degraded slices at fault)."""
    context, found = Context(Settings()), []
    for seed in range(pipeline.runs):
        request, harmed = pipeline.draw(np.random.default_rng(seed))
        at_fault = [set(gate.not_passed or ()) for gate in SCORE(request, context).gates or ()]
        found.append([(len(each - harmed), len(each & harmed)) for each in at_fault])
    return np.array(found)


def _rows(name: str, pipeline: Pipeline) -> list[str]:
    found, rows = flagged(pipeline), []
    for gate, (sound, harmed) in zip(
        ("plain", "significant"), found.transpose(1, 2, 0), strict=True
    ):
        caught = f"{harmed.mean():.1f}; some in {harmed.astype(bool).mean():.1%} of runs"
        cells = [
            name,
            pipeline.runs,
            gate,
            f"{sound.astype(bool).mean():.1%}",
            f"{sound.mean():.2f}",
        ]
        rows.append(f"| {' | '.join(map(str, cells))} | {caught if pipeline.degraded else ''} |")
    print(*rows, sep="\n", flush=True)
    return rows


def rewrite() -> None:
    lines = [
        "| slices | runs | gate | runs that blame a sound slice | sound slices blamed "
        "| degraded slices caught |",
        "|---|---|---|---|---|---|",
        *(row for name, pipeline in PIPELINES.items() for row in _rows(name, pipeline)),
    ]
    start, end = "<!-- gate_table -->\n", "<!-- end -->"
    before, rest = PAGE.read_text().split(start)
    PAGE.write_text(before + start + "\n".join(lines) + "\n" + end + rest.split(end, 1)[1])
