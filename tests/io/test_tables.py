"""Delimited text as people save it gives the bags of a clean file, or says what is wrong."""

import gzip
import os
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from pmbelm.exceptions import InputError
from pmbelm.io import delimited, read_bags, read_dataset

HEADER = "bag,label,mass,charge\n"
BODY = "m1,yes,1.5,-2\nm1,yes,2.25,3\nCafé,no,1234.5,4\nCafé,no,4.5,5\nm3,yes,0.125,6\n"
CLEAN = HEADER + BODY
BARE = "".join(f"{y},{bag},{x}\n" for bag, y, x in (row.split(",", 2) for row in BODY.split()))
VALUES = [[1.5, -2], [2.25, 3], [1234.5, 4], [4.5, 5], [0.125, 6]]
LONG = HEADER + "m0,no,1,2\n" * 300  # More than the lines from which the layout is inferred.

quick = settings(
    max_examples=100,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def each_line(text, template):
    return "".join(template.format(line, row=row) for row, line in enumerate(text.splitlines()))


SAVED = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "aligned": lambda text: each_line(text.replace(",", "   "), "  {} \n"),
    "padded": lambda text: text.replace(",", " , "),
    "decimal comma": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted": lambda text: each_line(text.replace(",", '","'), '"{}"\n'),
    "quoted comma": lambda text: each_line(text.replace(",", '","'), '"{}"\n').replace(".", ","),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": str.strip,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.encode("cp1252"),
    "split accent": lambda text: text.replace("é", "e\u0301"),
    "title": lambda text: "Assay results\n\n" + text,
    "padded title": lambda text: "Assay results,,,\n,,,\n" + text,
    "comment": lambda text: "# batch, 7\n" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "blank rows": lambda text: "\n" + each_line(text, "{}\n  \n,,,\n"),
    "wide blank row": lambda text: text + ",,,,,,\n",
    "trailing separator": lambda text: each_line(text, "{},\n"),
    "minus sign": lambda text: text.replace("-", "\N{MINUS SIGN}"),
    "label case": lambda text: text.replace("yes", " YES", 1),
    "label once": lambda text: text.replace("m1,yes,2", "m1,,2").replace("yes,m1,2", ",m1,2"),
}
HEADERS = {
    "case and spaces": " Bag ID ,LABEL ,mass , charge\n" + BODY,
    "details": "Exported,2024-05-01\nRows,5,,\n" + CLEAN,
    "two rows": "sample,sample,measured,measured\n" + CLEAN,
    "savetxt": "# " + CLEAN,
    "index": "," + HEADER + each_line(BODY, "{row},{}\n"),
    "two indexes": ",Unnamed: 0," + HEADER + each_line(BODY, "{row},{row},{}\n"),
    "separator after the rows only": HEADER + each_line(BODY, "{},\n"),
}


def assert_is_the_sample(bags, y):
    assert bags.ids.tolist() == ["m1", "Café", "m3"]
    assert bags.sizes.tolist() == [2, 2, 1]
    assert bags.rows.tolist() == [0, 1, 2, 3, 4]
    assert bags.instances.tolist() == VALUES
    assert [label.lower() for label in y] == ["yes", "no", "yes"]
    assert y[0] == y[2]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", [CLEAN, BARE], ids=["header", "bare"])
def test_ways_of_saving(write, text, save):
    bags, y = read_bags(write(save(text)))
    assert_is_the_sample(bags, y)
    assert_array_equal(bags.feature_names, ["mass", "charge"] if text is CLEAN else None)


@pytest.mark.parametrize("text", HEADERS.values(), ids=HEADERS)
def test_ways_of_heading(write, text):
    bags, y = read_bags(write(text))
    assert_is_the_sample(bags, y)
    assert bags.feature_names.tolist() == ["mass", "charge"]


@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"minus sign", "wide blank row"}))
def test_ordinary_files_take_the_bulk_parser(write, monkeypatch, name):
    monkeypatch.delattr(delimited, "_parse_by_cell")
    assert_is_the_sample(*read_bags(write(SAVED[name](CLEAN))))


def test_notes_say_what_was_inferred(write):
    text = "Title\n" + SAVED["decimal comma"](HEADERS["index"]).replace("no", "No", 1)
    notes = " ".join(read_dataset(write(text.encode("cp1252"))).notes)
    for fact in ["1252", "semicolons", "line 2", "decimal comma", "'bag'", "index", "in case"]:
        assert fact in notes
    assert read_dataset(write(CLEAN), bag="bag", label="label").notes == ()
    assert "empty cells after column 3" in read_dataset(write(each_line(BARE, "{},\n"))).notes[1]


def test_ids_and_groups_stay_text_and_scattered_rows_are_gathered(write):
    path = write("bag,site,label,a\n007,01,1,10\n7,1,0,11\n\nNA,NA,0,12\n007,,1,13\n")
    bags, y = read_bags(path, group="site")
    assert bags.ids.tolist() == ["007", "7", "NA"]
    assert bags.groups.tolist() == ["01", "1", "NA"]
    assert bags.instances.ravel().tolist() == [10, 13, 11, 12]
    assert bags.rows.tolist() == [0, 3, 1, 2]
    assert y.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("written", "expected", "kind"),
    [
        (["1", "1.0", "-1"], [1, -1], "i"),
        (["0,5", "0,50", "2"], [0.5, 2], "f"),
        (["TRUE", "true", "False"], [True, False], "b"),
        (["None", "NA", "2"], ["None", "2"], "O"),
        (["1_0", "", "10"], ["1_0", "10"], "O"),
        ([str(2**53), "", str(2**53 + 1)], [str(2**53), str(2**53 + 1)], "O"),
    ],
)
def test_labels_have_their_natural_type(write, written, expected, kind):
    _, y = read_bags(write("bag;label;x\na;{};1\na;{};2\nb;{};3\n".format(*written)))
    assert (y.tolist(), y.dtype.kind) == (expected, kind)


def test_missing_values_can_be_kept(write):
    path = write("bag,label,a,b\nm,1,,NA\nm,1,n/A,2\n")
    assert_array_equal(read_bags(path, missing="keep")[0][0], [[np.nan, np.nan], [np.nan, 2]])


def test_a_decimal_comma_may_first_appear_late(write):
    bags, _ = read_bags(write(LONG.replace(",", ";") + "m0;no;1,234;0,5\n"))
    assert bags.instances[-1].tolist() == [1.234, 0.5]


FAULTS = {
    "text": (CLEAN.replace("2.25", "abc"), r"line 3, column 'mass': 'abc' is not a .*--drop"),
    "text in the first row": (BARE.replace("1.5", "abc"), r"line 1, column 2 .*'abc'"),
    "underscore": (CLEAN.replace("2.25", "2_25"), r"line 3, column 'mass': '2_25'"),
    "empty cell": (CLEAN.replace("2.25", ""), r"line 3, column 'mass': .*missing='keep'"),
    "infinity": (CLEAN.replace("2.25", "-inf"), r"line 3, column 'mass': .*infinite"),
    "line count": ("Title\n\n" + HEADER + '"a\nb",1,2,3\n\n,,,\nc,0,1,\n', r"line 8, column 'ch"),
    "two labels": (CLEAN + "m1,no,1,2\n", r"line 7, column 'label': .*'no', but 'yes' on line 2"),
    "no label": (CLEAN + "m4,,1,2\n", r"line 7, column 'label': bag 'm4' has no label"),
    "no labels": (HEADER + "m4,,1,2\n", r"line 2, column 'label': bag 'm4' has no label"),
    "no id": (CLEAN + " ,no,1,2\n", r"line 7, column 'bag': the bag id is empty"),
    "only NA": (CLEAN + ",,NA,NA\n", r"line 7, column 'bag': the bag id is empty"),
    "totals": (CLEAN + "Total,no,1,2\n", r"line 7, column 'bag': .*totals"),
    "long row": (LONG + "m0,no,1,2,5\n", r"line 302: expected 4 cells, but the row has 5"),
    "long first row": (HEADER + "m0,no,1,2,5\n" + BODY, r"line 2: expected 4 cells"),
    "short first row": ("yes,m1\n" + BARE, r"line 1: expected 4 cells"),
    "open quote": (LONG + 'm0,no,1,"2\n', r"line 302: .*quote"),
    "thousands": (HEADER + 'a,1,"1,234",2\n', r"line 2, column 'mass': .*thousands"),
    "mixed marks": ("bag;label;a\nm;1;0,5\nm;1;2.5\n", r"line 3, column 'a': .*decimal mark"),
    "row names": (HEADER + each_line(BODY, "{row},{}\n"), r"line 1: the header names 4 columns"),
    "nul": (CLEAN.replace("m3", "m1\0x"), r"line 6: .*NUL"),
    "cut utf-16": (CLEAN.encode("utf-16")[:-1], r"UTF-16 .*cut short"),
    "gzip": (gzip.compress(CLEAN.encode(), mtime=0)[:-9], r"cut short"),
    "empty": (" \n", r"is empty"),
    "header only": (HEADER, r"no rows"),
    "one column": ("a\n1\n2\n", r"not a table"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_are_located(write, content, message):
    path = write(content)
    with pytest.raises(InputError, match=message) as caught:
        read_bags(path)
    assert str(caught.value).startswith(str(path))


def test_a_cut_row_does_not_pass_for_missing_values(write):
    with pytest.raises(InputError, match=r"line 302: .*ends before column 'charge'"):
        read_bags(write(LONG + "m0,no,1"), missing="keep")


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file(tmp_path, name):
    with pytest.raises(InputError, match=r"Cannot read|is a folder with no"):
        read_bags(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert_is_the_sample(*read_bags(path))


@quick
@given(
    values=arrays(float, (4, 2), elements=st.floats(allow_nan=False, allow_infinity=False)),
    ids=st.lists(st.text('07aé,;"|\n ').map("<{}>".format), min_size=4, max_size=4),
    separator=st.sampled_from(",;\t"),
)
def test_what_pandas_writes_is_read_back_exactly(write, values, ids, separator):
    frame = pd.DataFrame(values, columns=["a", "b"]).assign(bag=ids, label=1)
    bags, _ = read_bags(write(frame.to_csv(sep=separator)))
    assert_array_equal(bags.instances, values[bags.rows])
    assert np.repeat(bags.ids, bags.sizes).tolist() == [ids[row] for row in bags.rows]
    assert sorted(bags.rows) == [0, 1, 2, 3]


PIECES = st.sampled_from([b"", *(bytes([byte]) for byte in b',;\t\n\r" .#1e\0\xff')])


@quick
@given(
    text=st.sampled_from([CLEAN, BARE]),
    edits=st.lists(st.tuples(st.integers(0, 100), st.integers(0, 30), PIECES), max_size=5),
)
def test_a_damaged_file_gives_bags_or_one_line(write, text, edits):
    content = text.encode()
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    try:
        is_sound = np.isfinite(read_bags(write(content))[0].instances).all()
    except InputError as error:
        is_sound = "table.csv" in str(error) and "\n" not in str(error)
    assert is_sound


def test_musk1(data_dir):
    bags, y = read_bags(data_dir / "formats/csv/musk1.csv")
    assert (len(bags), bags.n_instances, bags.n_features, y.sum()) == (92, 476, 166, 47)
    assert_array_equal(
        bags.instances, np.loadtxt(data_dir / "formats/csv/musk1.csv", delimiter=",")[:, 2:]
    )


def test_other_formats_are_refused_rather_than_misread(data_dir):
    paths = [path for path in data_dir.glob("formats/*/*") if path.parent.name != "csv"]
    assert paths
    for path in paths:
        with pytest.raises(InputError):
            read_bags(path, format="csv")


def test_importing_the_readers_loads_no_sampler_or_plots():
    code = "import sys, pmbelm.io; print(*{'pymc', 'arviz', 'matplotlib'} & set(sys.modules))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert result.stdout.split() == []
