"""Telling that a model is being judged on the rows that it was trained on."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.naive_bayes.binned import fit_binned
from scorefold.compute.naive_bayes.fit import Options, Statistics
from scorefold.tables.labels import LabelColumn
from scorefold.tables.leaks import Hashes, hash_rows
from scorefold.workflows.models.documents import Predictor
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.dataset_columns import WholeDataset

# With fewer, other rows may give the same AUCs by chance.
_LEAST_ROWS, _LEAST_FEATURES = 50, 2
_SKETCH_SIZE = 512
# A smaller share of the rows hardly moves a score.
_LEAST_OVERLAP = 0.02


@dataclass(frozen=True)
class RowSketch:
    """A bottom-k sketch of the training rows: the least `hashes` of the `n_once` that occur once.

    `n_twice` rows occur twice, which tells how often a new row equals one of those by chance.
    """

    hashes: list[int]
    n_once: int
    n_twice: int


def _hashes(features: Features, y: Ints) -> Hashes:
    # In single precision, which a float32 keeps on its way through text.
    with np.errstate(over="ignore"):
        numeric = features.numeric.astype(np.float32).astype(np.float64)
    return hash_rows(replace(features, numeric=numeric), y)


def sketch_of(data: TrainingSet) -> RowSketch:
    hashes, counts = np.unique(_hashes(data.features, data.y), return_counts=True)
    once = hashes[counts == 1]
    return RowSketch(once[:_SKETCH_SIZE].tolist(), len(once), int(np.count_nonzero(counts == 2)))


def overlap_warnings(
    predictor: Predictor, sketch: RowSketch | None, features: Features, truth: LabelColumn
) -> list[Notice]:
    """A warning if more of the rows are training rows than chance explains."""
    if sketch is None or not sketch.hashes:
        return []
    here = _hashes(features, predictor.classes.encode(truth))
    found = int(np.isin(np.array(sketch.hashes, np.uint64), here).sum())
    sampled = len(sketch.hashes) / sketch.n_once
    # Good and Turing's estimate, with one more pair than was seen.
    by_chance = sampled * len(here) * 2 * (sketch.n_twice + 1) / predictor.n
    share = (found - by_chance) / sampled / len(here)
    if found <= 2 * by_chance + 5 * sqrt(by_chance) + 1 or share < _LEAST_OVERLAP:
        return []
    share = min(found / sampled / len(here), 1)
    return [_flattered(f"The model was trained on about {share:.0%} of these rows")]


def training_data_warnings(predictor: Predictor, dataset: WholeDataset | None) -> list[Notice]:
    tables = filter(None, (dataset, getattr(dataset, "join", None)))
    if all(each.id != predictor.dataset_id for each in tables):
        return []
    return [_flattered("The model was trained on this dataset")]


def training_rows_warnings(
    predictor: Predictor, features: Features, truth: LabelColumn
) -> list[Notice]:
    """Where no sketch tells, the rows' number and each feature's AUC give them away."""
    classes = predictor.classes
    if not _LEAST_ROWS <= predictor.n == features.n_rows:
        return []
    if len(truth.distinct) < 2 or not set(truth.distinct) <= set(classes.labels):
        return []
    data = TrainingSet(features, classes.encode(truth), None, len(classes), classes.positive)
    # The default model measures them on its bins, and the others on their Gaussians.
    for statistics in (Statistics(data, Options()), fit_binned(data, Options()).statistics):
        here = statistics.aucs[predictor.schema.positions]
        telling = ~np.isin(here.round(9), (0, 0.5, 1))
        same = np.count_nonzero(telling & (abs(here - predictor.feature_aucs) < 1e-12))
        if same >= max(_LEAST_FEATURES, np.count_nonzero(telling) / 2):
            return [_flattered("The model was trained on these very rows, to judge by their AUCs")]
    return []


def _flattered(evidence: str) -> Notice:
    message = (
        f"{evidence}, so it does better here than it will on new rows. "
        "Judge it on rows that it has not seen: no gate on it can pass here."
    )
    return Notice(code=Code.SCORED_ON_TRAINING_DATA, message=message)
