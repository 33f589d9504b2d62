"""Telling that a model is being judged on the rows that it was trained on."""

import numpy as np

from api_schemas.base import Notice
from api_schemas.dataset_columns import WholeDataset
from service.compute.features import Features, TrainingSet
from service.compute.naive_bayes.fit import Options, Statistics
from service.tables.labels import LabelColumn
from service.workflows.models.documents import Predictor

# With fewer, other rows may give the same AUCs by chance.
_LEAST_ROWS, _LEAST_FEATURES = 50, 2


def training_data_warnings(predictor: Predictor, dataset: WholeDataset | None) -> list[Notice]:
    tables = filter(None, (dataset, getattr(dataset, "join", None)))
    if all(each.id != predictor.dataset_id for each in tables):
        return []
    return [_flattered("The model was trained on this dataset")]


def training_rows_warnings(
    predictor: Predictor, features: Features, truth: LabelColumn
) -> list[Notice]:
    """A model keeps no rows, but their number and each feature's AUC give them away."""
    classes = predictor.classes
    if not _LEAST_ROWS <= predictor.n == features.n_rows:
        return []
    if not set(truth.distinct) <= set(classes.labels):
        return []
    data = TrainingSet(features, classes.encode(truth), None, len(classes), classes.positive)
    here = Statistics(data, Options()).aucs[predictor.schema.positions]
    telling = ~np.isin(here.round(9), (0, 0.5, 1))
    same = np.count_nonzero(telling & (abs(here - predictor.feature_aucs) < 1e-12))
    if same < max(_LEAST_FEATURES, np.count_nonzero(telling) / 2):
        return []
    return [_flattered("The model was trained on these very rows, to judge by their AUCs")]


def _flattered(evidence: str) -> Notice:
    message = (
        f"{evidence}, so it does better here than it will on new rows. "
        "Judge it on rows that it has not seen."
    )
    return Notice(code="scored_on_training_data", message=message)
