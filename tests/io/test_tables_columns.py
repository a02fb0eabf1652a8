"""Which column plays which part, in training and at prediction."""

import json
from dataclasses import asdict

import pytest

from pmbelm.exceptions import InputError
from pmbelm.io import Columns, read_bags, read_dataset

NAMED = "Molecule,Active,lab,note,a,b\nm,1,p,x,1,2\nm,1,p,y,3,4\nn,0,q,z,5,6\n"
BARE = "1,m,1,2\n1,m,3,4\n0,n,5,6\n"
FEATURES = [[1, 2], [3, 4], [5, 6]]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_text(text)
        return read_dataset(path, **options)

    return read


def keep(text, *columns):
    rows = (line.split(",") for line in text.splitlines())
    return "".join(",".join(row[column] for column in columns) + "\n" for row in rows)


def assert_is_the_sample(dataset, y):
    assert dataset.bags.ids.tolist() == ["m", "n"]
    assert dataset.bags.instances.tolist() == FEATURES
    assert (None if dataset.y is None else dataset.y.tolist()) == y


@pytest.mark.parametrize(
    "options",
    [
        {"bag": "molecule", "label": " ACTIVE", "group": "lab", "drop": "note"},
        {"bag": 0, "label": 1, "group": 2, "drop": [3]},
    ],
)
def test_columns_by_name_or_position(read, options):
    dataset = read(NAMED, **options)
    assert_is_the_sample(dataset, [1, 0])
    assert dataset.bags.groups.tolist() == ["p", "q"]
    assert dataset.format == "csv"
    assert dataset.columns == Columns("Molecule", "Active", "lab", ("note",), 2)
    assert Columns(**json.loads(json.dumps(asdict(dataset.columns)))) == dataset.columns


@pytest.mark.parametrize(
    ("text", "options", "y"),
    [
        (BARE, {"bag": 1}, [1, 0]),
        (keep(BARE, 1, 2, 3, 0), {"bag": "0", "label": "3"}, [1, 0]),
        (keep(BARE, 1, 2, 3), {"bag": 0, "label": False}, None),
        ("y,bag,a,b\n" + BARE, {}, [1, 0]),
        ("bag,x,y\n" + keep(BARE, 1, 2, 3), {}, None),
        ("toxic,sample,400,402\n" + BARE, {"bag": "sample", "label": "toxic"}, [1, 0]),
        (",0,1,2,3\n0,1,m,1,2\n1,1,m,3,4\n2,0,n,5,6\n", {"bag": "1", "label": "0"}, [1, 0]),
        ("target,m,1,2\ntarget,m,3,4\nother,n,5,6\n", {}, ["target", "other"]),
        ("target,m,1,2\n,m,3,4\nother,n,5,6\n", {}, ["target", "other"]),
    ],
)
def test_layouts(read, text, options, y):
    assert_is_the_sample(read(text, **options), y)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (NAMED, {}, r"holds the bag ids.*--bag.*'Molecule', 'Active'"),
        (NAMED, {"bag": "mol"}, r"no column 'mol' for bag=.*'Molecule'"),
        (NAMED, {"bag": 0, "label": "Molecule"}, r"both bag=.* and label="),
        (keep(NAMED, 0, 1, 4), {"bag": 0}, r"'Active' has one value in each bag.*--label"),
        (keep(NAMED, 0, 1), {"bag": 0, "label": 1}, r"no column is left"),
        (keep(NAMED, 0, 1, 3, 4), {"bag": 0, "label": 1, "group": 2}, r"line 3.*group 'y'"),
        ("bag,label,class,a\nm,1,1,2\n", {}, r"'label', 'class' could be the label"),
        ("bag,label,patientId,a\nm,1,1,2\n", {}, r"'patientId' is an id or a label"),
        ("bag,label,instance_label,a\nm,1,1,2\n", {}, r"'instance_label' is an id or a label"),
        ("bag,label,a\nm,1,2\n", {"label": False}, r"'label' is an id or a label"),
        ("bag,label,a,a\nm,1,1,2\n", {}, r"more than one column is called 'a'"),
        ("bag,label,a,a\nm,1,1,2\n", {"drop": "a"}, r"2 columns are called 'a'"),
        ("bag,label,,a\nm,1,1,2\n", {}, r"column 2 \(from 0\) has no name"),
        ("toxic,sample,400,402\n" + BARE, {}, r"line 1, .*'toxic', so this may be a header"),
        (BARE, {"bag": 4}, r"no column 4 .*0 to 3"),
        (BARE, {"bag": 0}, r"holds the labels"),
        (BARE, {"label": False}, r"holds the bag ids"),
        ("1,2,7,0\n1,3,8,0\n2,4,9,1\n", {}, r"does not look like bag ids"),
        ("1,0.5,7,0\n1,0.5,8,0\n2,4,9,1\n", {}, r"does not look like bag ids"),
        (BARE, {"missing": "drop"}, r"missing must be one of"),
        (BARE, {"format": "xls"}, r"format must be one of"),
        (BARE, {"label": True}, r"label must be a column's name"),
        (BARE, {"like": {"bag": 1}}, r"like must be"),
    ],
)
def test_doubt_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_path_must_be_a_path():
    with pytest.raises(InputError, match="bags_from_frame"):
        read_bags([[1, 2]])


def test_a_feature_of_the_whole_bag_is_kept_with_a_note(read):
    dataset = read(keep(NAMED, 0, 1, 4), bag=0, label=False)
    assert dataset.bags.feature_names.tolist() == ["Active", "a"]
    assert "'Active' has one value in each bag" in dataset.notes[0]


@pytest.mark.parametrize(
    ("text", "options", "y"),
    [
        (NAMED, {}, [1, 0]),
        (NAMED, {"label": False}, None),
        (NAMED.replace("n,0", "n,"), {}, None),
        (keep(NAMED, 4, 5, 0), {}, None),
        (keep(NAMED, 3, 4, 0, 5, 1).replace("Molecule", "name"), {"bag": "name"}, [1, 0]),
        (BARE, {}, [1, 0]),
    ],
)
def test_like_a_file_with_a_header(read, text, options, y):
    like = read(NAMED, bag=0, label=1, group=2, drop=3).columns
    assert_is_the_sample(read(text, like=like, **options), y)


@pytest.mark.parametrize(
    ("text", "options", "y"),
    [
        (BARE, {}, [1, 0]),
        (BARE, {"label": False}, None),
        (keep(BARE, 1, 2, 3), {}, None),
        (keep(BARE, 2, 3, 1), {"bag": 2}, None),
        ("bag,label,a,b\n" + keep(BARE, 1, 0, 2, 3), {}, [1, 0]),
    ],
)
def test_like_a_file_without_a_header(read, text, options, y):
    assert_is_the_sample(read(text, like=read(BARE).columns, **options), y)


def test_like_does_not_guess_which_columns_are_absent(read):
    like = Columns(bag=1, label=0, group=2, drop=(), n_features=2)
    with pytest.raises(InputError, match="4 columns, but the training file had 5"):
        read(BARE, like=like)
    with pytest.raises(InputError, match="3 features, but the training file had 2"):
        read(BARE, like=like, bag=1, label=False)
