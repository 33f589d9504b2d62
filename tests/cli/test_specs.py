import pytest

from scorefold.flat.rules import parse_spec


@pytest.mark.parametrize(
    ("spec", "fields"),
    [
        ("new y_pred=2024", {"y_pred": "2024"}),
        ("new y_score=true threshold=0.3", {"y_score": "true", "threshold": 0.3}),
        ('new y_pred="my guess"', {"y_pred": "my guess"}),
        ('new y_score=["a","b"]', {"y_score": ["a", "b"]}),
        ('new y_proba=["p of a","p of b"]', {"y_proba": ["p of a", "p of b"]}),
    ],
)
def test_a_spec_can_name_any_column(spec, fields):
    assert parse_spec("name", "candidates", spec) == {"name": "new"} | fields
