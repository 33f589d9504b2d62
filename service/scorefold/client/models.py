"""A server's stored models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import orjson

from scorefold import operations
from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.fitting.estimators import describe, is_described
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import as_names
from scorefold.api.options import TrainOptions
from scorefold.api.scoring import keywords_of
from scorefold.api.types import Column, Data, Estimator, Names
from scorefold.client.calling import post_rows, run
from scorefold.client.connection import Connection, id_of, path_of
from scorefold.client.jobs import Jobs, finish
from scorefold.client.options import DecisionOptions, ModelFilters
from scorefold.results import ModelResult, warn_of
from scorefold_schemas.aliases import Alias, AliasList, AliasRequest
from scorefold_schemas.files import Dataset
from scorefold_schemas.models import Model, ModelPage, ModelQuery
from scorefold_schemas.predict import (
    BatchPredictRequest,
    PredictedDataset,
    PredictRequest,
    PredictResponse,
)

_REF = "A model, its id, `name`, `name:3` or `name@alias`."
_NAME, _ALIAS = "The model's name.", "A name for one version, such as `production`."


class Models:
    """A server's stored models, as `client.models`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @documented(
        operations.TRAIN.request,
        estimator="An algorithm's name, a dict of options, or one of our classifiers.",
    )
    def train(
        self,
        estimator: Estimator,
        X: Data | None = None,
        y: Column | None = None,
        *,
        data: Data | None = None,
        name: str | None = None,
        **options: Unpack[TrainOptions],
    ) -> ModelResult:
        """Train `ga2m` or one of the naive Bayes family, and store it as `name`'s next version.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> client.models.train("nb", X, y, name="iris").version
        1
        """
        keywords = keywords_of(locals())
        if not is_described(estimator):
            raise RefusedError(
                "estimator: is your own, and a server neither unpickles nor stores those. Keep it, "
                "and pass its predictions to `compare` or to a monitor."
            )
        keywords["estimator"] = describe(estimator, "estimator", keywords)
        progress = keywords.pop("progress", None)
        with as_value_errors():
            call = Call(operations.TRAIN.request, keywords)
            model = run(self._connection, operations.TRAIN, ModelResult, call, progress)
        return warn_of(model, call.warnings)

    @documented(PredictRequest, model=_REF)
    def predict(
        self,
        model: Model | str,
        X: Data,
        *,
        feature_names: Names | None = None,
        explain: bool | None = None,
        **options: Unpack[DecisionOptions],
    ) -> PredictResponse:
        """Classify rows. Named columns match the features in any order; unnamed ones by position.

        Examples
        --------
        >>> client.models.predict("iris", [[5.1, 3.5, 1.4, 0.2]]).predictions
        [0]
        """
        keywords = keywords_of(locals()) | {"model": id_of(model)}
        return post_rows(self._connection, "/predict", PredictRequest, PredictResponse, keywords)

    @documented(BatchPredictRequest, model=_REF, dataset="A stored dataset, or its id.")
    def predict_dataset(
        self,
        model: Model | str,
        dataset: Dataset | str,
        *,
        keep: Sequence[str] | None = None,
        progress: bool | None = None,
        **options: Unpack[DecisionOptions],
    ) -> PredictedDataset:
        """Predict a stored dataset in a job, and wait for the new dataset that it makes.

        Examples
        --------
        >>> flowers = client.datasets.upload(X)
        >>> predicted = client.models.predict_dataset("iris", flowers)
        """
        jobs, kept = Jobs(self._connection), None if keep is None else as_names(keep)
        request = {
            "model": id_of(model),
            "dataset": {"id": id_of(dataset)},
            "keep": kept,
            **options,
        }
        job = jobs.submit("predict", **request)
        return warn_of(finish(self._connection, job, PredictedDataset, progress))

    @documented(ref=_REF)
    def get(self, ref: Model | str) -> ModelResult:
        """Fetch a model's description.

        Examples
        --------
        >>> client.models.get("iris:1").labels
        [0, 1, 2]
        """
        return self._connection.ask(ModelResult, "GET", path_of("models", id_of(ref)))

    @documented(ref=_REF)
    def export(self, ref: Model | str) -> dict[str, Any]:
        """Fetch a model as a JSON document, which `import_` takes.

        Examples
        --------
        >>> document = client.models.export("iris")
        """
        return dict(
            orjson.loads(self._connection.read("GET", path_of("models", id_of(ref), "export")))
        )

    @documented(document="What `export` returned.")
    def import_(self, document: Mapping[str, Any]) -> ModelResult:
        """Store an exported model.

        Examples
        --------
        >>> client.models.import_(document).labels
        [0, 1, 2]
        """
        return self._connection.ask(ModelResult, "POST", "/models/import", body=document)

    @documented(AliasRequest, name=_NAME, alias=_ALIAS)
    def set_alias(
        self,
        name: str,
        alias: str,
        version: int,
        *,
        expected_version: int | None = None,
        as_is: list[str] | None = None,
    ) -> Alias:
        """Point an alias at a version, so that `name@alias` means it.

        Examples
        --------
        >>> client.models.set_alias("iris", "production", 1, expected_version=0).version
        1
        """
        path = path_of("models", name, "aliases", alias)
        body = {"version": version, "expected_version": expected_version, "as_is": as_is}
        return warn_of(self._connection.ask(Alias, "PUT", path, body=body))

    @documented(AliasRequest, name=_NAME, alias=_ALIAS)
    def delete_alias(self, name: str, alias: str, *, expected_version: int | None = None) -> None:
        """Remove an alias. Its version stays.

        Examples
        --------
        >>> client.models.delete_alias("iris", "production")
        """
        path = path_of("models", name, "aliases", alias)
        self._connection.read("DELETE", path, query={"expected_version": expected_version})

    @documented(name=_NAME)
    def aliases(self, name: str) -> list[Alias]:
        """List a model's aliases.

        Examples
        --------
        >>> client.models.aliases("iris")
        []
        """
        return self._connection.ask(AliasList, "GET", path_of("models", name, "aliases")).items

    @documented(ModelQuery)
    def list(self, **query: Unpack[ModelFilters]) -> list[Model]:
        """List the models, newest first.

        Examples
        --------
        >>> client.models.list(name="iris")[-1].version
        1
        """
        return self._connection.pages(ModelPage, "/models", query)

    @documented(ref=_REF)
    def delete(self, ref: Model | str) -> None:
        """Delete one version of a model.

        Examples
        --------
        >>> client.models.delete("iris:1")
        """
        self._connection.read("DELETE", path_of("models", id_of(ref)))
