from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from sqlalchemy import select, update

from scorefold.errors import ConflictError, InvalidInputError, UnavailableError
from scorefold.limits import Limits
from scorefold.operations import TRAIN
from scorefold.settings import Settings
from scorefold.storage.idempotency import Attempt, write_once
from scorefold.storage.schema import idempotency_keys as keys
from scorefold.workflows.models.registry import list_models
from scorefold.workflows.repeats import fingerprint, store_once
from scorefold_schemas.models import Model, ModelQuery, TrainRequest
from tests.storage.stores import refuse_inserts

REQUEST = TrainRequest(X=[[0], [1]], y=[0, 1], name="a")


def train_once(context, key):
    return store_once(partial(TRAIN, REQUEST), Model, key, partial(fingerprint, REQUEST), context)


def test_a_repeat_does_not_train(context):
    first = train_once(context, "key")
    context.limits = Limits(Settings(max_work=1))
    with pytest.raises(InvalidInputError, match="MAX_WORK"):
        TRAIN(REQUEST, context)
    assert train_once(context, "key") == first


def test_the_loser_of_a_race_writes_nothing(context):
    assert write_once(context.project, Attempt("key", "body"), lambda _: "first") == "first"
    assert write_once(context.project, Attempt("key", "body"), pytest.fail) == "first"
    with pytest.raises(ConflictError):
        write_once(context.project, Attempt("key", "other body"), pytest.fail)


def test_a_model_is_not_stored_without_its_key(context):
    refuse_inserts(context.database, "idempotency_keys")
    with pytest.raises(UnavailableError, match="disk_full"):
        train_once(context, "key")
    assert list_models(ModelQuery(), context).items == []
    assert TRAIN(REQUEST, context).version == 1


def test_keys_last_a_day_and_are_then_cleared_away(context):
    before = datetime.now(UTC)
    for key in ["a", "b"]:
        train_once(context, key)
    after = datetime.now(UTC)
    with context.database.writing() as connection:
        expiry = connection.scalar(select(keys.c.expires_at)).replace(tzinfo=UTC)
        connection.execute(update(keys).values(expires_at=after))
    assert before <= expiry - timedelta(hours=24) <= after
    assert train_once(context, "a").version == 3
    with context.database.reading() as connection:
        assert connection.scalars(select(keys.c.key)).all() == ["a"]
