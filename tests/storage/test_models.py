from datetime import UTC, datetime
from functools import partial

import pytest

from scorefold.errors import NotFoundError, UnavailableError
from scorefold.operations import PREDICT, TRAIN
from scorefold.workflows.models.transfer import export_model
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.parameters import FORMAT_VERSION
from scorefold_schemas.predict import PredictRequest
from tests.storage.stores import add_model, at_once


def test_a_model_in_a_newer_format_is_not_misread(context):
    store = context.models
    current = TRAIN(TrainRequest(X=[[0], [1]], y=[0, 1]), context).id
    write = partial(
        store.insert,
        name=None,
        tags={},
        format_version=FORMAT_VERSION + 1,
        summary=store.get(current).summary,
        parameters=store.parameters(current),
        answer=lambda record: record.id,
    )
    newer = context.commit(write)
    assert PREDICT(PredictRequest(model=current, X=[[1]]), context).predictions == [1]
    with pytest.raises(UnavailableError, match="newer release"):
        PREDICT(PredictRequest(model=newer, X=[[1]]), context)
    with pytest.raises(UnavailableError, match="newer release"):
        export_model(newer, context)


def test_versions_are_distinct_under_threads_and_never_used_again(context):
    store = context.models
    ids = at_once(8, lambda _: add_model(store, "a"))
    assert sorted(store.get(model_id).version for model_id in ids) == list(range(1, 9))
    store.delete("a:8")
    assert store.get(add_model(store, "a")).version == 9


def test_a_time_comes_back_as_it_was_stored(context):
    before = datetime.now(UTC)
    assert before <= context.models.get(add_model(context.models)).created_at <= datetime.now(UTC)


def test_a_ref_matches_exactly_or_not_at_all(context):
    store = context.models
    ids = {name: add_model(store, name) for name in ["a", "A", "é", "a_b", "猫" * 100]}
    assert {name: store.resolve(name) for name in ids} == ids
    odd = ["a\0", "\0", "a\0:1", "a@\0", "a\udcff", "a ", "e\u0301", "a%", "_", "", "猫" * 101]
    for ref in [*odd, "a:999999999", "a:" + "9" * 20]:
        with pytest.raises(NotFoundError):
            store.get(ref)
    assert store.aliases.of_name("a\0") == []


def test_labels_and_feature_names_may_hold_any_character(context):
    labels, name = ["\0", "😀\uffff\\u0000"], "a\0'\""
    model = TRAIN(TrainRequest(X=[[0], [1]], y=labels, feature_names=[name]), context)
    assert PREDICT(PredictRequest(model=model.id, X=[[0], [1]]), context).predictions == labels
    assert name in export_model(model.id, context).model_dump()["features"][0].values()


def test_tag_filters_compare_text(context):
    values = ["1", "1.0", "01", "null", "true", "", " ", '"\\', "%", "😀\u2028", "[1]"]
    tag_sets = [{key: value} for key in ["0", "猫.a/b"] for value in values]
    tag_sets += [{}, {"0": "1", "a": "1"}]
    stored = [(add_model(context.models, tags=tags), tags) for tags in tag_sets][::-1]
    filters = [[(key, value)] for key in ["0", "猫.a/b", "猫", "A"] for value in [*values, None]]
    for wanted in [*filters, [("0", "1"), ("a", None)]]:
        expected = [
            (model_id, tags)
            for model_id, tags in stored
            if all(key in tags and value in (None, tags[key]) for key, value in wanted)
        ]
        found, _ = context.models.page(None, wanted, None, 100)
        assert [(record.id, record.tags) for record in found] == expected, wanted


def test_tags_keep_their_order(context):
    model_id = add_model(context.models, tags={"long": "", "b": "", "a": ""})
    assert list(context.models.get(model_id).tags) == ["long", "b", "a"]


def test_a_cursor_may_have_eighteen_digits(context):
    model_id, cursor = add_model(context.models), 10**18 - 1
    assert [record.id for record in context.models.page(None, [], cursor, 1)[0]] == [model_id]
    assert context.datasets.page(cursor, 1) == context.jobs.page(None, cursor, 1) == ([], None)
