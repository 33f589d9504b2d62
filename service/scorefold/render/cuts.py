"""What each threshold would give, from the points of a ROC curve, which are exact."""

from dataclasses import dataclass

import numpy as np

from scorefold.render.sections import (
    Block,
    Column,
    Explorer,
    Name,
    Note,
    Phrase,
    Row,
    Section,
    Table,
)
from scorefold.render.text import amount, number
from scorefold.render.words import counted, quoted
from scorefold_schemas.curves import ClassCurves
from scorefold_schemas.metrics import ClassScores, MetricsResponse

_LISTED = 11


@dataclass(frozen=True)
class _Cut:
    """A `threshold` of None is above every score."""

    threshold: float | None
    tp: float
    fn: float
    fp: float
    tn: float

    def figures(self) -> dict[str, str]:
        """The threshold is in full, as a rounded one cuts elsewhere."""
        flagged = self.tp + self.fp
        return {
            "threshold": "above all" if self.threshold is None else str(self.threshold),
            **{name: amount(getattr(self, name)) for name in ("tp", "fn", "fp", "tn")},
            "precision": number(self.tp / flagged if flagged else None),
            "recall": number(self.tp / (self.tp + self.fn)),
        }


def explorer(answer: MetricsResponse) -> Section | None:
    """For two classes, or for the positive one of more against the rest."""
    drawn = answer.curves or []
    curves = next(
        (c for c in drawn if len(answer.labels) == 2 or c.label == answer.positive_label), None
    )
    if curves is None or not (cuts := _cuts(curves, answer.weighted)):
        return None
    own = next((each for each in answer.per_class if each.label == curves.label), None)
    if own is not None and answer.threshold is not None and not answer.non_answers:
        in_use = _Cut(answer.threshold, own.tp, own.fn, own.fp, own.tn)
        others = [each for each in cuts[:-1] if each.threshold != in_use.threshold]
        cuts = [*sorted([*others, in_use], key=lambda each: each.threshold or 0), cuts[-1]]
    start = min(range(len(cuts)), key=lambda place: _distance(cuts[place], own, answer.threshold))
    figures = [each.figures() for each in cuts]
    rest = [each for each in answer.labels if each != curves.label]
    negative = Name(rest[0], 40) if len(rest) == 1 else "the rest"
    spaced = np.linspace(0, len(cuts) - 1, _LISTED).round().astype(int).tolist()
    rows = [Row(list(figures[place].values())) for place in sorted({*spaced, start})]
    columns: list[Column | str] = ["Threshold", "Found", "Missed", "False alarms"]
    table = Table([*columns, "Rightly left", "Precision", "Recall"], rows, only="report")
    rule = ("A row is called ", quoted(curves.label), " when its score is at least the threshold. ")
    blocks: list[Block] = [
        Note((*rule, "A lower one finds more, and raises more false alarms.", _own(answer, own))),
        Explorer((Name(curves.label, 40), negative), figures, start, table),
    ]
    return Section("thresholds", "Other thresholds", blocks)


def _cuts(curves: ClassCurves, is_weighted: bool | None) -> list[_Cut]:
    """By rising threshold. An answer that an earlier release gave lacks the totals."""
    if curves.roc is None or curves.positives is None or curves.negatives is None:
        return []
    found, alarms = np.array(curves.roc.tpr), np.array(curves.roc.fpr)
    shares = np.column_stack([found, 1 - found, alarms, 1 - alarms])
    counts = shares * np.repeat([curves.positives, curves.negatives], 2)
    # Dividing by a total and multiplying again can move the last digit.
    form = ".11g" if is_weighted else ".0f"
    rows = ([float(format(count, form)) for count in row] for row in counts.tolist())
    return [_Cut(at, *row) for at, row in zip(curves.roc.thresholds, rows, strict=True)][::-1]


def _distance(cut: _Cut, own: ClassScores | None, threshold: float | None) -> tuple[bool, float]:
    """The slider starts at the predicted classes, or else where it flags as many as are real."""
    apart = abs(cut.fp - cut.fn) if own is None else abs(cut.tp - own.tp) + abs(cut.fp - own.fp)
    return threshold is None or cut.threshold != threshold, apart


def _own(answer: MetricsResponse, own: ClassScores | None) -> Phrase:
    if own is None or answer.threshold is not None:
        return ""
    return (
        f" The predicted classes, which the other sections score, find {amount(own.tp)} with "
        f"{counted(own.fp, 'false alarm')}. These counts come from the scores alone."
    )
