"""Sets of labels in a file's cells, and in matrices."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import scorefold
from scorefold.tables.files.cells import Cells
from scorefold.tables.files.readings import as_label_lists


def test_lists_as_python_writes_them_come_back():
    lists = [["a", "b c"], ["it's"], ["a", 'say "b"'], ["back\\slash", "tab\t"], [], ["', '", "é"]]
    cells = Cells(pa.chunked_array([list(map(repr, lists))], pa.large_string()))
    assert as_label_lists(None, cells).to_pylist() == lists


def test_a_separator_in_every_cell_is_not_taken_for_the_delimiter(tmp_path):
    rows = (f"a{i}|b{i}|c{i},a{i}|b{i}|d{i}\n" for i in range(50))
    (path := tmp_path / "sets.csv").write_text("truth,said\n" + "".join(rows))
    with pytest.warns(scorefold.ScorefoldWarning):
        answer = scorefold.multilabel("truth", "said", data=path, separator="|")
    assert answer.scores["f1_micro"] == pytest.approx(2 / 3)


def test_a_sparse_matrix_counts_by_its_values_and_is_left_as_it_was():
    # A stored 0, and columns out of order.
    true = sparse.csr_array(([1, 0, 1, 1, 1], [2, 1, 0, 1, 0], [0, 3, 5]), shape=(2, 3))
    assert scorefold.multilabel(true, np.array([[1, 0, 1], [1, 1, 0]])).scores["accuracy"] == 1
    assert true.indices.tolist() == [2, 1, 0, 1, 0]


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("value", [2, 0.5, np.nan])
def test_a_matrix_of_other_values_is_refused(form, value):
    with pytest.raises(scorefold.RefusedError, match="not of 0 and 1"):
        scorefold.multilabel(np.eye(2), form(np.array([[1, 0], [value, 1]])))


def test_a_gap_among_nullable_booleans_is_refused():
    frame = pd.DataFrame({"a": [True, None], "b": [False, True]}, dtype="boolean")
    with pytest.raises(scorefold.RefusedError, match="not of 0 and 1"):
        scorefold.multilabel(frame, frame)
