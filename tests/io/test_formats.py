import gzip
import shutil
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io, sparse

from pmbelm import Bags, InputError, read_bags, write_bags
from pmbelm.io import limits, read_dataset, text
from tests.io.samples import FRAME, IDS, SIZES, WITNESS, WRITERS, X, Y, write


def dense(bags):
    return bags.instances.toarray() if bags.is_sparse else bags.instances


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_bags(name, tmp_path):
    data = read_dataset(write(name, tmp_path))
    assert np.array_equal(dense(data.bags), X)
    assert np.array_equal(dense(data.bags[[2, 0]]), X[[5, 6, 0, 1]])
    assert (data.bags.sizes.tolist(), data.y.tolist()) == (SIZES, Y)
    assert data.bags.ids.tolist() == (["1", "2", "3"] if name.endswith(".mat") else IDS)
    assert data.bags.is_sparse == (name in ("light.svm", "sparse.data", "variables.mat"))
    for options in ({"format": data.format}, {"like": data.columns}):
        assert np.array_equal(dense(read_dataset(tmp_path / name, **options).bags), X)


@pytest.mark.parametrize("name", ["light.svm", "relational.arff", "keel.dat", "npy", "cells.mat"])
def test_a_dropped_feature_stays_dropped_at_prediction(name, tmp_path):
    path = write(name, tmp_path)
    data = read_dataset(path, drop="b" if name.endswith(("arff", "dat")) else 1)
    assert np.array_equal(dense(data.bags), X[:, [0, 2]])
    assert np.array_equal(dense(read_dataset(path, like=data.columns).bags), X[:, [0, 2]])


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_bags_or_our_own_error(name, tmp_path, rng):
    path = write(name, tmp_path)
    files = sorted(file for file in tmp_path.rglob("*") if file.is_file())
    refused = 0
    for _ in range(80):
        file = files[rng.integers(len(files))]
        sound = file.read_bytes()
        at, noise = (
            rng.integers(len(sound)),
            bytes(rng.choice([*b"\0\xff\x7f,:'\"\n 9-e{"], 2).tolist()),
        )
        edits = [sound[:at], sound[:at] + sound[at + 3 :], sound[:at] + noise + sound[at + 2 :]]
        file.write_bytes(edits[rng.integers(3)])
        try:
            bags, y = read_bags(path)
            assert y is None or len(y) == len(bags) <= dense(bags).shape[0]
        except InputError:
            refused += 1
        file.write_bytes(sound)
    assert refused


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("light.svm", "3:9.0", "1000000000000:1", r"line 8 asks for 1,000,000,000,000 features"),
        ("light.svm", "3:9.0", "3:", r"line 8: '3:' is not index:value"),
        ("light.svm", "3:9.0", "1:4", r"line 8: index 1 is below 1 or repeated"),
        ("sparse.data", "3:9.0", "3:nan", r"Bag 'NA' has NaN .* in feature 2 of its instance 1"),
        ("relational.arff", "0.25", "red", r"line 11, instance 1, column 'c': 'red' is not a"),
        ("relational.arff", ",0.25", "", r"line 11: instance 1 has 2 values, but 3"),
        ("relational.arff", "9.0',1,{2}", "9", r"line 13: a quote is not closed"),
        ("relational.arff", "\nNA,", "\n7,", r"line 13, column 'id': bag '7' appears twice"),
        ("keel.dat", "0.25, 1", "0.25, 0", r"line 11, column 'Class': bag '007' has the label"),
        ("uci.data", "0.25,", "", r"line 2: expected 6 cells, but the row has 5"),
    ],
)
def test_a_fault_is_located(tmp_path, name, old, new, message):
    path = write(name, tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_bags(path)


def test_sparse_text_takes_the_training_files_width(tmp_path):
    like = read_dataset(write("light.svm", tmp_path)).columns
    (tmp_path / "new.svm").write_text("0:a:0 1:2 8:1\n1:b:0 2:3\n")
    data = read_dataset(tmp_path / "new.svm", like=like)
    assert dense(data.bags).tolist() == [[2, 0, 0], [0, 3, 0]]
    assert "Left out 1 values past index 3" in data.notes[0]


def test_a_matlab_bags_last_column_stays_unless_it_is_the_label(tmp_path):
    cells = np.empty((2, 2), dtype=object)
    cells[0], cells[1] = (X[:3], 1), (X[3:], 0)
    io.savemat(tmp_path / "bags.mat", {"data": cells}, do_compression=True)
    assert np.array_equal(read_bags(tmp_path / "bags.mat")[0].instances, X)


def test_a_folder_must_match_its_table(tmp_path):
    folder = write("npy", tmp_path)
    table = shutil.move(folder / "slides.csv", tmp_path)
    assert read_bags(folder)[1] is None
    bags, y = read_bags(folder, label_file=table, group="site")
    assert (y.tolist(), bags.groups.tolist()) == (Y, ["a", "a", "b"])

    np.save(folder / "features" / "7.npy", np.ones((2, 2)))
    with pytest.raises(InputError, match=r"7\.npy changed after it was opened"):
        bags[1]
    with pytest.raises(InputError, match=r"7\.npy has 2 features, but"):
        read_bags(folder)
    (folder / "features" / "7.npy").rename(folder / "8.npy")
    with pytest.raises(InputError, match="line 3, column 'slide': there is no file for bag '7'"):
        read_bags(folder, label_file=table)
    shutil.copy(folder / "8.npy", folder / "7.npy")
    with pytest.raises(InputError, match=r"no row labels the file '8\.npy'"):
        read_bags(folder, label_file=table)


def test_parquet_partitioned_by_bag_keeps_ids_as_text(tmp_path):
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["bag"], index=False)
    bags, y = read_bags(tmp_path / "parts")
    assert dict(zip(bags.ids, y, strict=True)) == dict(zip(IDS, Y, strict=True))


def test_a_workbook_with_two_tables_is_not_guessed(tmp_path):
    book = openpyxl.load_workbook(path := write("book.xlsx", tmp_path))
    book.create_sheet("About", 0)["A1"] = "Measured in May"
    book.save(path)
    assert "Read the sheet 'Sheet1'" in read_dataset(path).notes[0]
    book.copy_worksheet(book["Sheet1"])
    book.save(path)
    with pytest.raises(InputError, match="'Sheet1', 'Sheet1 Copy'"):
        read_bags(path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    path = write("book.xlsx", tmp_path)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match="'excel' extra"):
        read_bags(path)


def test_instance_labels_follow_their_rows(tmp_path):
    order = [6, 0, 2, 1, 3, 5, 4]
    known = np.arange(7) != 3
    np.savez(
        tmp_path / "a.npz",
        X=X[order],
        bag=FRAME["bag"].to_numpy(str)[order],
        yi=WITNESS[order],
        yi_known=known[order],
    )
    data = read_dataset(tmp_path / "a.npz")
    np.testing.assert_array_equal(data.instance_labels, [0, 1, 0, 1, 0, np.nan, 0])


def test_what_is_past_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 2**20)
    monkeypatch.setattr(text, "LONGEST_LINE", 2**21)
    (tmp_path / "line.csv").write_text("bag,a\n" + "1," * 2**21)
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"0,0,0\n" * 2**23))
    np.savez_compressed(tmp_path / "bomb.npz", X=np.zeros((2**10, 2**10)))
    io.savemat(tmp_path / "bomb.mat", {"X": np.zeros((2**10, 2**10))}, do_compression=True)
    pd.DataFrame({"bag": np.zeros(2**20), "a": 0}).to_parquet(tmp_path / "bomb.parquet")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", " " * 2**22)
    for path in tmp_path.iterdir():
        message = "line 2: it runs past" if path.stem == "line" else "expands from"
        with pytest.raises(InputError, match=message):
            read_bags(path)


words = st.text("ab=+-@'\",;07 é细\t", min_size=1, max_size=4)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "npz"])
@given(st.data())
def test_what_is_written_is_read_back(tmp_path_factory, ending, data):
    ids = data.draw(st.lists(words, min_size=1, max_size=4, unique=True))
    kind = data.draw(
        st.sampled_from([words, st.integers(-5, 5), st.booleans(), st.floats(0.1, 0.9)])
    )
    y, groups = (
        data.draw(st.lists(each, min_size=len(ids), max_size=len(ids))) for each in (kind, words)
    )
    names = data.draw(st.lists(words, min_size=2, max_size=2, unique=True))
    rows = np.reshape(
        data.draw(st.lists(numbers, min_size=4 * len(ids), max_size=4 * len(ids))), (-1, 2)
    )
    store = data.draw(st.sampled_from([np.asarray, sparse.csr_array]))
    bags = Bags(store(rows), 2 * np.arange(len(ids) + 1), ids, names, groups)
    path = tmp_path_factory.mktemp("written") / f"bags.{ending}"
    try:
        write_bags(path, bags, y)
    except InputError:
        assert ending != "npz"
        assert not path.exists()
        return
    again, labels = read_bags(path, group="group")
    assert np.array_equal(dense(again), rows)
    assert again.is_sparse == (bags.is_sparse and ending == "npz")
    found = again.ids, again.feature_names, again.groups, labels
    assert [each.tolist() for each in found] == [ids, names, groups, y]


def test_written_csv_is_safe_in_a_spreadsheet(tmp_path):
    write_bags(tmp_path / "a.csv", Bags(X, [0, 2, 5, 7], ["=1+1", "'=2", "-3"]), ["@a", "b", "b"])
    cells = pd.read_csv(tmp_path / "a.csv", dtype=str).drop_duplicates("bag")
    assert cells["bag"].tolist() == ["'=1+1", "''=2", "-3"]
    bags, y = read_bags(tmp_path / "a.csv")
    assert (bags.ids.tolist(), y.tolist()) == (["=1+1", "'=2", "-3"], ["@a", "b", "b"])


def test_labels_by_bag_must_have_one_possible_order(tmp_path):
    np.savez(tmp_path / "a.npz", X=X[:3], bag=["s9", "s9", "s10"], y=[0, 1])
    with pytest.raises(InputError, match="sorted order or that of their first rows"):
        read_bags(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", X=X[:3], bag=[1, 1, 0], y=[0, 1], group=[5, 6], age=[1, 2])
    data = read_dataset(tmp_path / "a.npz")
    assert (data.y.tolist(), data.bags.groups.tolist()) == ([1, 0], ["6", "5"])
    assert "'age'" in data.notes[0]


def test_a_folders_other_files_are_not_taken_for_its_data(tmp_path):
    files, parts = write("npy", tmp_path), write("parts", tmp_path)
    FRAME.to_parquet(files / "notes.parquet")
    pd.DataFrame({"slide_id": IDS, "case_id": list("ppq")}).to_csv(
        files / "slides.csv", index=False
    )
    bags, y = read_bags(files)
    assert (bags.feature_names, y) == (None, None)

    shutil.copytree(parts, tmp_path / "copy").rename(parts / ".checkpoints")
    assert read_bags(parts)[0].n_instances == 7
    FRAME.assign(d=1).to_parquet(parts / "part.11.parquet")
    with pytest.raises(InputError, match="has the column 'd'"):
        read_bags(parts)


def test_a_matlab_label_column_may_disagree_in_a_few_bags(tmp_path):
    cells = np.empty((20, 2), dtype=object)
    for row in range(20):
        cells[row] = np.c_[X + row, WITNESS * (row % 2) * (row > 1)], row % 2
    io.savemat(tmp_path / "bags.mat", {"data": cells})
    assert read_bags(tmp_path / "bags.mat")[0].n_features == 3


def test_flat_arff_has_quotes_and_comments_and_follows_its_training_file(tmp_path):
    head = "@relation r\n@attribute dose real\n@attribute mol string\n@attribute a real\n"
    rows = "@data\n% A note\n1,'m 1',5{}\n1,m2,6{}\n"
    (tmp_path / "a.arff").write_text(
        f"{head}@attribute act string\n" + rows.format(",'not so'", ",so")
    )
    (tmp_path / "b.arff").write_text(head + rows.format("", ""))
    data = read_dataset(tmp_path / "a.arff", bag="mol")
    new = read_dataset(tmp_path / "b.arff", like=data.columns).bags
    assert data.y.tolist() == ["not so", "so"]
    assert (new.ids.tolist(), new.instances.tolist()) == (["m 1", "m2"], [[5], [6]])


@pytest.mark.parametrize("name", ["dense.data", "uci.data", "relational.arff", "light.svm"])
def test_a_text_format_may_be_gzipped(name, tmp_path):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(write(name, tmp_path).read_bytes()))
    assert np.array_equal(dense(read_bags(tmp_path / f"{name}.gz")[0]), X)


def test_what_would_pair_bags_and_labels_wrongly_is_refused(tmp_path):
    bags = Bags(X, [0, 2, 5, 7], list("cba"))
    with pytest.raises(InputError, match=r"y\.loc\[bags\.ids\]"):
        write_bags(tmp_path / "a.npz", bags, pd.Series(Y, list("abc")))
    with pytest.raises(InputError, match="Bag 'c' appears twice"):
        write_bags(tmp_path / "a.npz", bags[[0, 0, 1]])
