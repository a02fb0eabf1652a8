"""Bags from a DataFrame."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pmbelm.exceptions import InputError
from pmbelm.io import bags_from_frame


@pytest.fixture
def frame():
    columns = {"bag": [7, 3, 7], "label": [True, False, True], "a": [1.5, 2, 3], "b": [4, 5, 6]}
    return pd.DataFrame(columns, index=["r", "s", "t"])


def test_rows_are_gathered_and_keep_their_index(frame):
    bags, y = bags_from_frame(frame.assign(site=["p", "q", None]), group="site")
    assert bags.ids.tolist() == [7, 3]
    assert bags.groups.tolist() == ["p", "q"]
    assert bags.rows.tolist() == ["r", "t", "s"]
    assert bags.feature_names.tolist() == ["a", "b"]
    assert bags.instances.tolist() == [[1.5, 4], [3, 6], [2, 5]]
    assert (y.tolist(), y.dtype) == ([True, False], bool)


@pytest.mark.parametrize(
    ("labels", "expected", "kind"),
    [
        (["1", "0", "1"], ["1", "0"], "O"),
        (["Yes", "no", "yes "], ["Yes", "no"], "O"),
        (pd.Categorical([2, 1, 2], categories=[0, 1, 2]), [2, 1], "i"),
        (pd.array([None, 1, 2], dtype="Int64"), [2, 1], "i"),
        ([0.5, 1, np.nan], [0.5, 1], "f"),
    ],
)
def test_labels_keep_their_type(frame, labels, expected, kind):
    _, y = bags_from_frame(frame.assign(label=labels))
    assert (y.tolist(), y.dtype.kind) == (expected, kind)


def test_objects_and_nullable_columns_are_converted_without_touching_the_frame(frame):
    frame = frame.assign(a=["1.5", None, 3], b=pd.array([4, 5, None], dtype="Int64"))
    before = frame.copy()
    bags, _ = bags_from_frame(frame, missing="keep")
    assert_array_equal(bags.instances, [[1.5, 4], [3, np.nan], [np.nan, 5]])
    pd.testing.assert_frame_equal(frame, before)


def test_a_long_frame_is_copied_whole():
    position = np.arange(20_000)
    bags, _ = bags_from_frame(pd.DataFrame({"bag": position // 10, "a": position}))
    assert_array_equal(bags.instances[:, 0], position)


def test_single_precision_is_kept(frame):
    bags, _ = bags_from_frame(frame.astype({"a": "float32", "b": "float32"}))
    assert bags.instances.dtype == np.float32


def test_the_bag_may_be_a_level_of_the_index(frame):
    bags, _ = bags_from_frame(frame.set_index("bag", append=True), bag="bag")
    assert bags.ids.tolist() == [7, 3]
    assert bags.rows.tolist() == [("r", 7), ("t", 7), ("s", 3)]
    assert bags.feature_names.tolist() == ["a", "b"]


def test_a_frame_without_names_is_label_bag_features(frame):
    bags, y = bags_from_frame(frame[["label", "bag", "a"]].set_axis(range(3), axis=1))
    assert (bags.ids.tolist(), y.tolist(), bags.feature_names) == ([7, 3], [True, False], None)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [1, "x", 3]}, r"row 's', column 'a': 'x' is not a number.*label=, group="),
        ({"a": [1, None, 3]}, r"row 's', column 'a': the value is missing"),
        ({"a": [1j, 2, 3]}, r"row 'r', column 'a'"),
        ({"a": pd.date_range("2024", periods=3)}, r"row 'r', column 'a'"),
        ({"bag": [1, None, 1]}, r"row 's', column 'bag': the bag id is empty"),
        ({"label": [1, 0, 0]}, r"row 't', column 'label': bag '7' .* on row 'r'"),
        ({"label": [[1], [0], [1]]}, r"column 'label': expected a single value"),
    ],
)
def test_faults_are_located(frame, columns, message):
    with pytest.raises(InputError, match=message):
        bags_from_frame(frame.assign(**columns))


def test_an_integer_that_is_both_a_name_and_a_position_is_refused(frame):
    frame = frame[["label", "bag", "a"]].set_axis(["label", 0, 1], axis=1)
    with pytest.raises(InputError, match="could mean either"):
        bags_from_frame(frame, bag=0)
    assert bags_from_frame(frame, bag="0")[0].ids.tolist() == [7, 3]


def test_only_a_frame_with_rows_is_taken(frame):
    with pytest.raises(InputError, match="is empty"):
        bags_from_frame(frame.iloc[:0])
    with pytest.raises(InputError, match="read_bags"):
        bags_from_frame("table.csv")
