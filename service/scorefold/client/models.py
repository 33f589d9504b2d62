"""A server's stored models. A `ref` is an id, `name`, `name:3` or `name@alias`."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from scorefold import operations
from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.fitting.estimators import describe, is_described
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.keywords import as_names
from scorefold.api.scoring import Column, Estimator, Table, keywords_of
from scorefold.client.calling import post_rows, run
from scorefold.client.connection import Connection, id_of, path_of
from scorefold.client.jobs import Jobs
from scorefold.results import ModelResult, warn_of
from scorefold_schemas.aliases import Alias, AliasList
from scorefold_schemas.files import Dataset
from scorefold_schemas.models import Model, ModelPage
from scorefold_schemas.predict import PredictedDataset, PredictRequest, PredictResponse


class Models:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def train(
        self,
        estimator: Estimator,
        X: Table = None,
        y: Column = None,
        *,
        data: Table = None,
        name: str | None = None,
        **options: Any,
    ) -> ModelResult:
        """Train `ga2m` or one of the naive Bayes family, and store it as `name`'s next version."""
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

    def predict(self, model: Model | str, X: Table, **options: Any) -> PredictResponse:
        """Named columns match the model's features in any order; unnamed ones by position."""
        keywords = keywords_of(locals()) | {"model": id_of(model)}
        return post_rows(self._connection, "/predict", PredictRequest, PredictResponse, keywords)

    def predict_dataset(
        self,
        model: Model | str,
        dataset: Dataset | str,
        *,
        keep: Sequence[str] | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> PredictedDataset:
        """Predict a stored dataset in a job, and wait for the new one, which copies `keep`."""
        jobs, kept = Jobs(self._connection), None if keep is None else as_names(keep)
        request = {
            "model": id_of(model),
            "dataset": {"id": id_of(dataset)},
            "keep": kept,
            **options,
        }
        return warn_of(jobs.finish(jobs.submit("predict", **request), PredictedDataset, progress))

    def get(self, ref: Model | str) -> ModelResult:
        return self._connection.ask(ModelResult, "GET", path_of("models", id_of(ref)))

    def delete(self, ref: Model | str) -> None:
        self._connection.read("DELETE", path_of("models", id_of(ref)))

    def export(self, ref: Model | str) -> dict[str, Any]:
        """The model as a JSON document, which `import_` takes."""
        return dict(
            orjson.loads(self._connection.read("GET", path_of("models", id_of(ref), "export")))
        )

    def import_(self, document: Mapping[str, Any]) -> ModelResult:
        return self._connection.ask(ModelResult, "POST", "/models/import", body=document)

    def set_alias(
        self,
        name: str,
        alias: str,
        version: int,
        *,
        expected_version: int | None = None,
        as_is: list[str] | None = None,
    ) -> Alias:
        """With `expected_version`, it is refused if the alias has moved; 0 is for an unset one."""
        path = path_of("models", name, "aliases", alias)
        body = {"version": version, "expected_version": expected_version, "as_is": as_is}
        return warn_of(self._connection.ask(Alias, "PUT", path, body=body))

    def delete_alias(self, name: str, alias: str, *, expected_version: int | None = None) -> None:
        path = path_of("models", name, "aliases", alias)
        self._connection.read("DELETE", path, query={"expected_version": expected_version})

    def aliases(self, name: str) -> list[Alias]:
        return self._connection.ask(AliasList, "GET", path_of("models", name, "aliases")).items

    def list(self, **query: Any) -> list[Model]:
        """Newest first. `name`, `tag` and `limit` narrow it."""
        return self._connection.pages(ModelPage, "/models", query)
