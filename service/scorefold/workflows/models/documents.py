"""A fitted model to the JSON that is stored, and back. Floats survive the trip exactly."""

from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.estimators.calibration import Calibration
from scorefold.compute.estimators.decision import Decision
from scorefold.compute.ga2m.model import Additive, Ga2m, Pair, pairs_of
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.naive_bayes.likelihoods import Gaussians
from scorefold.compute.naive_bayes.model import Curve, NaiveBayes
from scorefold.tables.feature_schema import Schema
from scorefold.tables.labels import Classes
from scorefold_schemas.models import ModelSummary
from scorefold_schemas.parameters import (
    CalibrationMap,
    CurveTerm,
    FeatureTerms,
    GaussianTerm,
    PairTerm,
    Parameters,
)


@dataclass(frozen=True)
class Predictor:
    schema: Schema
    classes: Classes
    model: Additive
    decision: Decision
    dataset_id: str | None
    n: int
    feature_aucs: Floats


def pair_names(model: Additive, schema: Schema) -> list[str]:
    """Each pair's name: its two features', and a number if that name is taken."""
    features, taken, names = schema.computed_order, set(schema.names), []
    for pair in pairs_of(model):
        plain = f"{features[pair.first]} \N{MULTIPLICATION SIGN} {features[pair.second]}"
        choices = chain([plain], (f"{plain} ({number})" for number in count(2)))
        names.append(next(name for name in choices if name not in taken))
        taken.add(names[-1])
    return names


def terms_of(model: Additive, schema: Schema) -> dict[str, int]:
    """The place of each feature and each pair in an explanation, by name."""
    features = dict(zip(schema.names, schema.positions, strict=True))
    return features | dict(zip(pair_names(model, schema), count(len(features))))


def to_parameters(model: Additive, decision: Decision, schema: Schema) -> Parameters:
    if not isinstance(model, Ga2m):
        return _of_features(model, decision, schema)
    parameters, names = _of_features(model.shapes, decision, schema), schema.computed_order
    terms = dict(zip(schema.names, parameters.features, strict=True))
    for position, basis in model.bases.items():
        terms[names[position]].basis = basis[:, :-1].tolist()
    parameters.pairs = [
        PairTerm(
            first=names[pair.first],
            second=names[pair.second],
            coefficients=pair.coefficients.tolist(),
            weight=pair.weight,
        )
        for pair in model.pairs
    ]
    return parameters


def _of_features(model: NaiveBayes, decision: Decision, schema: Schema) -> Parameters:
    terms = {name: FeatureTerms() for name in schema.names}
    gaussians, numeric = model.gaussians, schema.numeric
    for column, feature in enumerate(gaussians.indices):
        terms[numeric[feature]].gaussian = GaussianTerm(
            means=gaussians.means[:, column].tolist(),
            stds=gaussians.stds[:, column].tolist(),
            weight=float(gaussians.weights[column]),
        )
    for feature, curve in model.curves.items():
        terms[numeric[feature]].curve = CurveTerm(
            edges=curve.edges.tolist(),
            steps=curve.steps[:, :-1].tolist(),
            slopes=curve.slopes.tolist(),
            low=curve.low,
            high=curve.high,
            centre=curve.centre,
            scale=curve.scale,
        )
    for feature, (name, categories) in enumerate(schema.categories.items()):
        terms[name].categories = list(categories)
        if feature in model.tables:
            terms[name].table = model.tables[feature][:, :-1].tolist()
    calibrations = [
        CalibrationMap(knots=[], log_odds=[])
        if calibration is None
        else CalibrationMap(
            knots=calibration.knots.tolist(), log_odds=calibration.log_odds.tolist()
        )
        for calibration in decision.calibrations
    ]
    return Parameters(
        priors=model.priors.tolist(),
        features=list(terms.values()),
        calibrations=calibrations or None,
        offsets=None if decision.offsets is None else decision.offsets.tolist(),
        uncalibrated_labels=decision.uncalibrated_labels or None,
    )


def _with_missing_column(table: list[list[float]]) -> Floats:
    return np.pad(np.array(table), ((0, 0), (0, 1)))


def _to_curve(term: CurveTerm) -> Curve:
    edges, slopes = np.array(term.edges), np.array(term.slopes)
    steps = _with_missing_column(term.steps)
    return Curve(edges, steps, slopes, term.low, term.high, term.centre, term.scale)


def _with_pairs(shapes: NaiveBayes, parameters: Parameters, schema: Schema) -> Additive:
    if parameters.pairs is None:
        return shapes
    positions = dict(zip(schema.names, schema.positions, strict=True))
    bases = {
        position: _with_missing_column(terms.basis)
        for position, terms in zip(schema.positions, parameters.features, strict=True)
        if terms.basis is not None
    }
    pairs = (
        Pair(
            positions[pair.first], positions[pair.second], np.array(pair.coefficients), pair.weight
        )
        for pair in parameters.pairs
    )
    return Ga2m(shapes, bases, tuple(pairs))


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
        feature: _with_missing_column(table)
        for feature, name in enumerate(schema.categories)
        if (table := terms[name].table) is not None
    }
    curves = {
        feature: _to_curve(curve)
        for feature, name in enumerate(schema.numeric)
        if (curve := terms[name].curve) is not None
    }
    calibrations = tuple(
        Calibration(np.array(stored.knots), np.array(stored.log_odds)) if stored.knots else None
        for stored in parameters.calibrations or ()
    )
    shapes = NaiveBayes(np.array(parameters.priors), gaussians, tables, curves)
    offsets = None if parameters.offsets is None else np.array(parameters.offsets)
    return Predictor(
        schema,
        Classes(labels, positive),
        _with_pairs(shapes, parameters, schema),
        Decision(
            focus_class(len(labels), positive),
            calibrations,
            summary.y_score_threshold,
            offsets,
            bool(parameters.uncalibrated_labels),
        ),
        summary.dataset_id,
        summary.n,
        np.array([feature.auc for feature in summary.features]),
    )
