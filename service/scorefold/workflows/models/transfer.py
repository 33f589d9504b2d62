"""Exporting a model, and importing one."""

from scorefold.context import Context
from scorefold.errors import invalid, no_effect
from scorefold.limits import Limits
from scorefold.tables.labels import Classes, find_classes, read_labels
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import refuse_repeats
from scorefold.wording import show
from scorefold.workflows.experiments.estimators import (
    algorithm_of,
    check_storable,
    resolve_estimator,
)
from scorefold.workflows.experiments.first_defaults import with_first_defaults
from scorefold.workflows.models.parameter_checks import check_parameters
from scorefold.workflows.models.registry import load, register
from scorefold_schemas.codes import Code
from scorefold_schemas.documents import ModelDocument
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.models import Model, ModelSummary
from scorefold_schemas.parameters import FORMAT_VERSION


def export_model(ref: str, context: Context) -> ModelDocument:
    model, parameters = load(ref, context)
    described = model.model_dump(exclude={"id", "version", "created_at", "shapes", "pairs"})
    return ModelDocument(format_version=FORMAT_VERSION, parameters=parameters, **described)


def import_model(document: ModelDocument, context: Context) -> Model:
    limits = context.limits
    if document.format_version < 3:
        chosen = document.chosen and with_first_defaults(document.chosen)
        named = {"estimator": with_first_defaults(document.estimator), "chosen": chosen}
        document = document.model_copy(update=named)
    classes, names = _read_classes(document, limits), _read_names(document, limits)
    estimator = _read_estimator(document.estimator, classes, names, "estimator")
    chosen = None
    if document.chosen is not None:
        if not algorithm_of(estimator).candidates and estimator.search is None:
            raise no_effect(("chosen",), f"on `{estimator.algorithm}`")
        chosen = _read_estimator(document.chosen, classes, names, "chosen")
    if document.y_score_threshold is not None and len(classes) != 2:
        raise no_effect(("y_score_threshold",), f"on a model of {len(classes)} classes")
    _check_findings(document, classes)
    _check_kind(document, estimator, chosen)
    check_parameters(document.parameters, document.features, len(classes), limits)
    summary = ModelSummary(
        estimator=estimator,
        chosen=chosen,
        labels=classes.labels,
        positive_label=classes.positive_label,
        warnings=list(document.warnings or ()),
        **document.model_dump(
            include={"n", "dataset_id", "features", "y_score_threshold", "validation"}
        ),
    )
    return register(document, summary, document.parameters, context)


def _read_classes(document: ModelDocument, limits: Limits) -> Classes:
    listed = read_labels("labels", ListColumn(document.labels))
    classes = find_classes([listed], document.labels, document.positive_label, limits)
    if len(classes) == 2 and document.positive_label is None:
        # A guess could flip the calibration and the threshold.
        raise invalid(Code.MISSING_FIELD, ("positive_label",), "is needed for two classes.")
    return classes


def _read_names(document: ModelDocument, limits: Limits) -> list[str]:
    names = [feature.name for feature in document.features]
    limits.check("max_features", len(names), "features", ("features",))
    refuse_repeats(names, ("features",), Code.DUPLICATE_FEATURE, "Rename one.")
    return names


def _read_estimator(given: Estimator, classes: Classes, names: list[str], field: str) -> Estimator:
    check_storable(given, field, "Name `ga2m`, or a member of the naive Bayes family.")
    return resolve_estimator(given, classes, names, (field,))


def _check_kind(document: ModelDocument, estimator: Estimator, chosen: Estimator | None) -> None:
    """Refuses a `ga2m` without `pairs`, or another model with them: they are read differently."""
    parameters, is_ga2m = document.parameters, estimator.algorithm == "ga2m"
    loc = ("parameters", "pairs")
    if chosen is not None and (chosen.algorithm == "ga2m") != is_ga2m:
        cause = f"is `{chosen.algorithm}`, which `{estimator.algorithm}` cannot choose."
        raise invalid(Code.CONFLICTING_FIELDS, ("chosen", "algorithm"), cause)
    if not is_ga2m and parameters.pairs is not None:
        raise no_effect(loc, f"on `{estimator.algorithm}`")
    if is_ga2m and parameters.pairs is None:
        raise invalid(
            Code.MISSING_FIELD, loc, "is needed for `ga2m`.", "Send a list, even if empty."
        )
    if document.format_version < parameters.format_version:
        cause = f"is {document.format_version}, but its terms need {parameters.format_version}."
        raise invalid(Code.CONFLICTING_FIELDS, ("format_version",), cause)
    for index, terms in enumerate(parameters.features if is_ga2m else ()):
        if terms.gaussian is not None:
            raise no_effect(("parameters", "features", index, "gaussian"), "on `ga2m`")


def _check_findings(document: ModelDocument, classes: Classes) -> None:
    """Checks the untyped values that training reported, which every later answer would carry."""
    for index, warning in enumerate(document.warnings or ()):
        if warning.label is not None and warning.label not in classes.labels:
            cause = f"is {show(warning.label)}, which `labels` does not list."
            raise invalid(Code.UNKNOWN_LABEL, ("warnings", index, "label"), cause)
    if document.validation is not None and document.validation.cv.assignments is not None:
        raise no_effect(("validation", "cv", "assignments"), "on stratified folds")
