from uuid import uuid4

import pytest

from tests.contract.calls import problem, refused
from tests.contract.samples import TINY, blames, train

TAGS = [
    {"team": "risk", "git.sha": "1", "数据/集": '猫 "%" a:b'},
    {"team": "risk", "git.sha": "01"},
    {"team": "", "git": '{"sha": "1"}'},
    {"team": "null"},
    {},
]


@pytest.fixture(scope="module")
def name(client):
    name = f"tagged-{uuid4().hex[:8]}"
    for tags in TAGS:
        train(client, TINY, name=name, tags=tags)
    return name


def page(client, **query):
    return client.get("/models", params=query).json()


def test_each_version_has_its_own_tags(client, name):
    assert [model["tags"] for model in page(client, name=name)["items"]] == TAGS[::-1]
    assert train(client, TINY)["tags"] == {}


@pytest.mark.parametrize(
    ("filters", "versions"),
    [
        (["team:risk"], [2, 1]),
        (["team:Risk"], []),
        (["team"], [4, 3, 2, 1]),
        (["team:"], [3]),
        (["team:null"], [4]),
        (["git.sha:1"], [1]),
        (["team:risk", "git.sha:01"], [2]),
        (["team:risk", "team:null"], []),
        (['数据/集:猫 "%" a:b'], [1]),
        (["risk"], []),
    ],
)
def test_a_list_has_the_models_with_every_tag_asked_for(client, name, filters, versions):
    assert [m["version"] for m in page(client, name=name, tag=filters)["items"]] == versions


def test_a_filtered_list_pages(client, name):
    first = page(client, tag="git.sha", limit=1)
    last = page(client, tag="git.sha", limit=1, cursor=first["next_cursor"])
    assert [model["version"] for model in first["items"] + last["items"]] == [2, 1]
    assert last["next_cursor"] is None


def test_the_largest_tags_are_kept(client):
    tags = {f"{index:0100}": "v" * 500 for index in range(50)}
    assert train(client, TINY, tags=tags)["tags"] == tags


@pytest.mark.parametrize(
    "tags",
    [
        ["a"],
        *({"a": value} for value in [1, None, ["b"], "v" * 501, "a\0"]),
        *({key: "a"} for key in ["", "a:b", 'a"b', "k" * 101]),
        {f"k{index}": "" for index in range(51)},
    ],
)
def test_bad_tags_are_refused(client, tags):
    assert blames(refused(client, "/models", {**TINY, "tags": tags}), "tags")


@pytest.mark.parametrize("filters", [[""], ["team=risk"], ['a"b:c'], ["a"] * 51])
def test_a_filter_that_no_tag_could_match_is_refused(client, filters):
    assert blames(problem(client.get("/models", params={"tag": filters})), "tag")
