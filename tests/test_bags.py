import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import train_test_split

from pmbelm import Bags, InputError
from pmbelm.bags import as_bags, chunks, encode_labels, match_features

X = np.arange(12.0).reshape(6, 2)


@pytest.fixture
def bags():
    return Bags(X, [0, 1, 4, 6], ["a", "b", "c"], ["u", "v"], groups=[7, 7, 8])


@pytest.mark.parametrize("key", [[2, 0], np.array([-1, 0]), slice(None, None, -2), ([2, 0], ...)])
def test_a_subset_is_a_view_with_its_names(bags, key):
    subset = bags[key]
    assert subset.ids.tolist() == ["c", "a"]
    assert subset.groups.tolist() == [8, 7]
    assert subset.feature_names.tolist() == ["u", "v"]
    assert subset.offsets.tolist() == [0, 2, 3]
    assert subset.rows.tolist() == [4, 5, 0]
    assert_array_equal(subset.instances, X[[4, 5, 0]])
    assert np.shares_memory(subset[0], X)


def test_a_mask_picks_bags(bags):
    assert bags[np.array([False, True, True])].ids.tolist() == ["b", "c"]


def test_a_memory_map_stays_on_disk(tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert isinstance(Bags(np.load(tmp_path / "x.npy", mmap_mode="r"), [0, 6]).instances, np.memmap)


def test_splitters_keep_ids(bags):
    train, test = train_test_split(bags, test_size=1, shuffle=False)
    assert (train.ids.tolist(), test.ids.tolist()) == (["a", "b"], ["c"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, [0, 3, 3, 6], ["a", "b", "c"]), "Bag 'b' is empty"),
        ((X, [0, 3, 5]), "rise from 0 to the number of instances, 6"),
        ((X, [0, 4, 3, 6]), "must rise"),
        ((X, [0.0, 6.0]), "integers"),
        ((X, [0, 3, 6], ["a", "a"]), "ids repeats 'a'"),
        ((X, [0, 3, 6], ["a"]), "each bag, 2 in all"),
        ((X, [0, 6], None, ["u"]), "each feature, 2 in all"),
        ((X, [0, 3, 6], None, None, ["g", None]), "Bag '1' has no group"),
        ((X[0], [0, 2]), "Reshape"),
        ((X * 1j, [0, 6]), "Complex"),
        (([["a", "b"]], [0, 1]), "matrix of numbers"),
    ],
)
def test_bad_parts_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Bags(*arguments)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        np.array,
        lambda b: [m.tolist() for m in b],
        lambda b: list(map(pd.DataFrame, b)),
    ],
)
def test_containers_become_bags(convert):
    converted = as_bags(convert([X[:3], X[3:]]))
    assert_array_equal(converted.instances, X)
    assert converted.offsets.tolist() == [0, 3, 6]


def test_frames_line_up_by_name_and_keys_become_ids():
    frame = pd.DataFrame(X, columns=["u", "v"], index=list("pqrstu"))
    converted = as_bags({"first": frame[:2], "second": frame[2:][["v", "u"]]})
    assert_array_equal(converted.instances, X)
    assert converted.ids.tolist() == ["first", "second"]
    assert converted.rows.tolist() == list("pqrstu")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (X, "one matrix of shape"),
        ([], "no bags"),
        ("file.csv", "read_bags"),
        ([X, []], "Bag '1' is empty"),
        ([X, X[:, :1]], "Bag '1' has 1 features, but the first bag has 2"),
        ([pd.DataFrame({"u": ["x"]})], "Column 'u' of Bag '0' is not numeric"),
    ],
)
def test_other_input_is_refused_with_advice(value, message):
    with pytest.raises(InputError, match=message):
        as_bags(value)


def test_features_are_matched_by_name(bags):
    assert_array_equal(match_features(bags, 2, np.array(["v", "u"]), "M").instances, X[:, ::-1])
    with pytest.raises(InputError, match="missing 'w'; unexpected 'v'"):
        match_features(bags, 2, np.array(["u", "w"]), "M")


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.integers(1, 12))
def test_chunks_hold_every_instance_once(sizes, max_rows):
    bags = Bags(np.arange(sum(sizes))[:, None], np.r_[0, np.cumsum(sizes)])[::-1]
    seen = [[] for _ in sizes]
    for chunk in chunks(bags, max_rows):
        assert len(chunk.rows) <= max_rows
        assert chunk.skipped == len(seen[chunk.bags.start])
        for found, rows in zip(
            seen[chunk.bags], np.split(chunk.rows, chunk.offsets[1:-1]), strict=True
        ):
            found += rows.ravel().tolist()
    assert seen == [bag.ravel().tolist() for bag in bags]


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("max_rows", [2, 100])
def test_a_bad_value_is_located(storage, max_rows):
    values = X.copy()
    values[3, 1] = np.inf
    with pytest.raises(InputError, match="Bag 'b' has infinity in feature 'v' of its instance 2"):
        list(chunks(Bags(storage(values), [0, 1, 4, 6], list("abc"), list("uv")), max_rows))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 1, 1], "only one class"),
        ([0, 1], "2 labels for 3 bags"),
        ([0, 1] * 3, "one for each instance"),
        (["x", np.nan, "y"], "missing for bag 'b'"),
        (["x", 1, "y"], "mixes types"),
        ([0, 0.5, 1], r"continuous \(bag 'b'"),
        (None, "label="),
    ],
)
def test_bad_labels_say_what_is_wrong(bags, y, message):
    with pytest.raises(InputError, match=message):
        encode_labels(y, bags)


def test_names_are_taken_wherever_they_are_given():
    frame = pd.DataFrame(X, columns=["u", "v"])
    assert Bags(frame, [0, 6]).feature_names.tolist() == ["u", "v"]
    assert_array_equal(as_bags([X, frame, frame[["v", "u"]]])[2], X)
    assert as_bags(frame.groupby(list("aabbbc"))).ids.tolist() == ["a", "b", "c"]
    assert Bags(X, [0, 1, 4, 6], [1, "a", (2, 3)]).ids.tolist() == [1, "a", (2, 3)]
