"""A folder with a file of features for each bag, and a table of labels."""

from pathlib import Path

import numpy as np

from pmbelm.bags.stores import PartStore
from pmbelm.exceptions import InputError, listing
from pmbelm.io.bag_files import SUFFIXES, files_in, open_bag_file
from pmbelm.io.cells import tidy
from pmbelm.io.delimited import read_text_cells
from pmbelm.io.excel import is_excel, sheet_as_text
from pmbelm.io.keyed import Features, join, key_table
from pmbelm.io.records import Dataset, Request
from pmbelm.io.table import Table
from pmbelm.io.text import open_text

_TABLES = (".csv", ".tsv", ".xlsx")
# A table often names the slide that a bag came from, or the file itself.
_NAME_ENDINGS = (*SUFFIXES, ".svs", ".ndpi", ".tif", ".tiff", ".mrxs")


def read_bag_folder(path: Path, request: Request) -> Dataset:
    """Read the labels and each file's shape. The features stay on disk until a model reads them."""
    files = _bag_files(path)
    table = request.label_file or _only_table(path, request)
    if table is None:
        keys = key_table(path, {"bag": list(files)}, lambda row: f"file {row}", verbatim=True)
        column, notes = 0, [f"There is no table of labels ({', '.join(_TABLES)})."]
    else:
        keys, column, notes = _labels(table, files, request)
    parts = [open_bag_file(files[name]) for name in keys.frame.iloc[:, column]]
    width = parts[0].shape[1]
    if odd := next((part for part in parts if part.shape[1] != width), None):
        raise InputError(
            f"{odd.path} has {odd.shape[1]} features, but {parts[0].path} has {width}. Give "
            "every bag the same features."
        )
    sizes = np.array([part.shape[0] for part in parts])
    dtype = np.result_type(np.float32, *{part.dtype for part in parts})
    features = Features(PartStore(parts, sizes, width, dtype), sizes=sizes)
    return join(keys, features, request, "folder", notes, bag=column)


def _bag_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in files_in(folder, SUFFIXES):
        if (first := files.setdefault(_bag_name(path.name), path)) != path:
            raise InputError(f"{first} and {path} would be the same bag. Rename or remove one.")
    if not files:
        raise InputError(
            f"{folder} is a folder with no .npy, .h5 or .parquet files. Name a file in it instead."
        )
    return files


def _bag_name(name: str) -> str:
    name = tidy(name)
    while Path(name).suffix.lower() in _NAME_ENDINGS:
        name = Path(name).stem
    return name


def _only_table(folder: Path, request: Request) -> Path | None:
    tables = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _TABLES and not path.name.startswith((".", "~$"))
    )
    if request.label is False and request.group is None:
        return None
    if len(tables) > 1:
        raise InputError(
            f"{folder}: any of {listing([path.name for path in tables])} could hold the labels. "
            "Pass one as label_file= (--label-file)."
        )
    return tables[0] if tables else None


def _labels(path: Path, files: dict[str, Path], request: Request) -> tuple[Table, int, list[str]]:
    file = sheet_as_text(path) if is_excel(path) else open_text(path)
    table, notes = read_text_cells(file, request.names, lambda cell: _bag_name(cell) in files)
    header, names = table.header, table.frame.map(_bag_name)
    if request.bag is not None:
        column = header.find(request.bag, "bag")
    else:
        shared = [len(files.keys() & set(names[at])) for at in names]
        column = int(np.argmax(shared))
        rivals = [at for at in names if shared[at] == shared[column]]
        if not shared[column] or not all(names[at].equals(names[column]) for at in rivals):
            raise header.error(
                f"cannot tell which column names the files, such as {listing(files, 2)}. Pass it "
                f"as {header.option('bag')}. {header.contents()}"
            )
        notes.append(f"The bag is {header.describe(column)}, which matches the files' names.")
    if (absent := ~names[column].isin(files)).any():
        raise table.error(
            f"there is no file for bag {listing(names[column][absent])}. Add it, or cut the row.",
            absent.argmax(),
            column,
        )
    if unlisted := sorted(files.keys() - set(names[column])):
        raise header.error(
            f"no row labels the file {listing([files[name].name for name in unlisted])}. Add one, "
            "move the file out of the folder, or pass label=False to read no labels."
        )
    table.frame[column] = names[column]
    return table, column, notes
