"""One monitor's workflows, without a server, under a clock that stands still."""

from datetime import UTC, datetime, timedelta
from functools import partial
from io import BytesIO
from uuid import uuid4

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from pyarrow import parquet

from scorefold.context import Context
from scorefold.limits import Limits
from scorefold.operations import SCORE
from scorefold.storage import schema
from scorefold.workflows.monitors import defining, feeding, reading, registry, upkeep
from scorefold.workflows.monitors.feeding import feed
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.monitor_batches import Erasure, PredictionBatch, TruthBatch
from scorefold_schemas.monitor_results import PeriodQuery, WindowQuery
from scorefold_schemas.monitors import MonitorRequest

# A Wednesday.
NOON = datetime(2026, 6, 17, 12, tzinfo=UTC)


def ago(days=0, **more):
    return (NOON - timedelta(days=days, **more)).isoformat()


class Driver:
    def __init__(self, context: Context, name=None):
        self.context, self.name, self.now = context, name or f"m{uuid4().hex[:8]}", NOON
        context.database.now = lambda _connection: self.now

    def wait(self, days=0, **more):
        self.now += timedelta(days=days, **more)

    def limit(self, **settings):
        changed = self.context.settings.model_copy(update=settings)
        self.context = self.context.but(settings=changed, limits=Limits(changed))

    def put(self, labels=(0, 1), **fields):
        request = MonitorRequest.model_validate({"labels": list(labels), **fields})
        return _plain(defining.put_monitor(self.name, request, self.context))

    def predictions(self, **body):
        workflow = partial(feeding.append_predictions, self.name)
        return _plain(feed(workflow, PredictionBatch.model_validate(body), self.context))

    def truth(self, **body):
        workflow = partial(feeding.append_truth, self.name)
        return _plain(feed(workflow, TruthBatch.model_validate(body), self.context))

    def erase(self, *ids):
        return feeding.erase(self.name, Erasure(ids=list(ids)), self.context)

    def compact(self):
        upkeep.compact(self.name, self.context, now=True)

    def keep_up(self):
        upkeep.keep_up(self.name, self.context)
        return self.state()

    def state(self):
        return registry.stored_states(self.context)[self.name]

    def record(self):
        return self.context.monitors.get(self.name)[0]

    def page(self, **query):
        return _plain(reading.list_windows(self.name, WindowQuery(**query), self.context))

    def windows(self, **query):
        return self.page(**{"limit": 1000, **query})["items"]

    def alerts(self, **query):
        return _plain(reading.list_alerts(self.name, PeriodQuery(**query), self.context))

    def alert(self, **query):
        (only,) = self.alerts(**query)["alerts"]
        return only

    def metrics(self, **body):
        return _plain(SCORE(MetricsRequest.model_validate(body), self.context))

    def day(self, days_ago, recall=0.9, n=400, tag="", labelled=True, **more):
        """Half of the rows are positive, and exactly that share of each class is found."""
        y_true = np.arange(n) % 2
        y_pred = np.where(np.arange(n) < recall * n, y_true, 1 - y_true)
        rows = {"ids": [f"{tag}{days_ago}-{i}" for i in range(n)], "y_true": y_true.tolist()}
        sent = rows if labelled else {"ids": rows["ids"]}
        self.predictions(**sent, times=[ago(days_ago)] * n, y_pred=y_pred.tolist(), **more)
        return rows

    def stored_ids(self):
        """In every blob there is, read without the product's code."""
        found = set()
        with self.context.database.reading() as connection:
            for table in (schema.monitor_batches, schema.monitor_parts, schema.monitor_references):
                query = sa.select(table.c.content).filter_by(monitor=self.record().id)
                for blob in connection.scalars(query):
                    found.update(ids_in(blob))
        return found

    def count(self, table):
        with self.context.database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(table))


def ids_in(blob):
    is_parquet = blob.startswith(b"PAR1")
    table = parquet.read_table(BytesIO(blob)) if is_parquet else pa.ipc.open_file(blob).read_all()
    return table["id"].to_pylist() if "id" in table.column_names else []


def _plain(answer):
    return answer.model_dump(mode="json")


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}
