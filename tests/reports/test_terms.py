"""A model's report, on targets whose causes are known."""

import numpy as np
import pytest

from scorefold import reports
from scorefold.operations import TRAIN
from scorefold_schemas.models import TrainRequest
from tests.reports.samples import Page, text_of

RANDOM = np.random.default_rng(0)
AGE, PLAN = RANDOM.uniform(18, 80, 1500).round(), RANDOM.choice(["basic", "plus", "pro"], 1500)
NOISE, LUCK = RANDOM.normal(size=(1500, 2)).tolist(), RANDOM.logistic(size=1500)


@pytest.fixture
def trained(context):
    def train(algorithm, log_odds):
        request = TrainRequest(
            X=[
                [*row, *noise]
                for *row, noise in zip(AGE.tolist(), PLAN.tolist(), NOISE, strict=True)
            ],
            y=np.where(log_odds > LUCK, "churn", "stay").tolist(),
            feature_names=["age", "plan", "noise", "static"],
            positive_label="churn",
            estimator={"algorithm": algorithm},
            validate=False,
        )
        return Page(reports.model_report(TRAIN(request, context)))

    return train


def test_the_pair_that_matters_comes_first_and_alone(trained):
    page = trained("ga2m", (AGE - 49) / 10 * ((PLAN == "basic") * 1.0 - (PLAN == "pro")))
    pair, *features = (row[0] for row in page.rows("features", 0))
    assert pair == "age \N{MULTIPLICATION SIGN} plan"
    assert set(features[:2]) == {"age", "plan"} and len(features) == 4
    assert [text_of(each) for each in page.section("terms pairs").iter("b")] == [pair]
    assert page.verdict()[-1] == f"It relies most on {pair}."


def test_noise_has_a_short_bar_and_a_signal_its_direction(trained):
    page = trained("da_wnb", (AGE - 49) / 12 + 2 * (PLAN == "pro") - 0.7)
    rows = {row[0]: row[-1] for row in page.rows("features")}
    assert list(rows)[:2] == ["age", "plan"]
    assert rows["plan"] == "basic and plus → stay pro → churn"
    assert rows["age"].startswith("up to 4") and rows["age"].endswith(" or more → churn")
    assert rows["noise"] == rows["static"] == "little effect"
    bars = page.section("features").iterfind(".//i[@class='fill']")
    assert max([float(each.get("style")[6:-1]) for each in bars][2:]) < 10
