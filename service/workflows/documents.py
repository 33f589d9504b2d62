"""A fitted model to the JSON that is stored, and back. Floats survive the trip exactly."""

from dataclasses import dataclass

import numpy as np

from api_schemas.models import ModelSummary
from api_schemas.parameters import FeatureTerms, GaussianTerm, Parameters
from service.compute.metrics.evidence import focus_class
from service.compute.naive_bayes.likelihoods import Gaussians
from service.compute.naive_bayes.model import NaiveBayes
from service.tables.features import Schema
from service.tables.labels import Classes

# Raise this, and keep reading the older ones, whenever a stored field changes its meaning.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Predictor:
    schema: Schema
    classes: Classes
    model: NaiveBayes


def to_parameters(model: NaiveBayes, schema: Schema) -> Parameters:
    terms = {name: FeatureTerms() for name in schema.names}
    gaussians, numeric = model.gaussians, schema.numeric
    for column, feature in enumerate(gaussians.indices):
        terms[numeric[feature]].gaussian = GaussianTerm(
            means=gaussians.means[:, column].tolist(),
            stds=gaussians.stds[:, column].tolist(),
            weight=float(gaussians.weights[column]),
        )
    for feature, (name, categories) in enumerate(schema.categories.items()):
        terms[name].categories = list(categories)
        if feature in model.tables:
            terms[name].table = model.tables[feature][:, :-1].tolist()
    return Parameters(priors=model.priors.tolist(), features=list(terms.values()))


def to_predictor(summary: ModelSummary, parameters: Parameters) -> Predictor:
    labels = summary.labels
    positive = None if summary.positive_label is None else labels.index(summary.positive_label)
    terms = dict(zip((f.name for f in summary.features), parameters.features, strict=True))
    schema = Schema(
        list(terms),
        {
            name: {category: code for code, category in enumerate(term.categories)}
            for name, term in terms.items()
            if term.categories is not None
        },
    )
    densities = {
        feature: gaussian
        for feature, name in enumerate(schema.numeric)
        if (gaussian := terms[name].gaussian) is not None
    }
    shape = (len(densities), len(labels))
    gaussians = Gaussians(
        np.array(list(densities), dtype=np.intp),
        np.array([gaussian.means for gaussian in densities.values()]).reshape(shape).T,
        np.array([gaussian.stds for gaussian in densities.values()]).reshape(shape).T,
        np.array([gaussian.weight for gaussian in densities.values()]),
    )
    tables = {
        feature: np.pad(np.array(table), ((0, 0), (0, 1)))
        for feature, name in enumerate(schema.categories)
        if (table := terms[name].table) is not None
    }
    focus = focus_class(len(labels), positive)
    model = NaiveBayes(np.array(parameters.priors), gaussians, tables, focus)
    return Predictor(schema, Classes(labels, positive), model)
