"""The table of algorithms and the wire types say the same."""

from typing import get_args

import pytest

from scorefold.compute.estimators.algorithms import ALGORITHMS
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.naive_bayes.fit import Options
from scorefold_schemas.estimators import Algorithm, Estimator
from tests.compute.naive_bayes.test_model import rounded_data


def test_the_schema_names_exactly_the_algorithms_of_the_table():
    assert sorted(get_args(Algorithm)) == sorted([*ALGORITHMS, "external"])


def test_the_schema_lists_those_that_can_be_stored_up_to_gaussian_nb():
    names = get_args(Algorithm)
    storable = {name for name, algorithm in ALGORITHMS.items() if algorithm.storable}
    assert storable == set(names[: names.index("gaussian_nb") + 1])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_schema_accepts_every_default(name):
    Estimator(algorithm=name, **ALGORITHMS[name].options)


def test_an_algorithm_without_an_entry_is_not_fitted():
    with pytest.raises(KeyError, match="forgotten"):
        Recipe(Options("forgotten")).fit(rounded_data(20, 2, 2))
