"""One small data set, written in every format by code that shares nothing with the readers."""

import gzip

import h5py
import numpy as np
import pandas as pd
from scipy import io, sparse

X = np.array([[1.5, 0, 3], [0, -2, 0.25], [4, 5, 0], [0, 0, 1], [7, 0.5, 2], [1, 1, 1], [2, 0, 9]])
SIZES, IDS, Y = [2, 3, 2], ["007", "7", "NA"], [1, 0, 1]
BAG, LABEL = np.repeat(IDS, SIZES), np.repeat(Y, SIZES)
WITNESS = np.array([0, 1, 0, 0, 0, 1, 0])
NUMBER = np.repeat([1, 2, 3], SIZES)
MATRICES = np.split(X, np.cumsum(SIZES)[:-1])
FRAME = pd.DataFrame({"bag": BAG, "label": LABEL, "a": X[:, 0], "b": X[:, 1], "c": X[:, 2]})
ATTRIBUTES = "@attribute a real\n@attribute 'b' numeric\n@ATTRIBUTE c real [0, 9]\n"


def _rows(template, pairs=None):
    def values(row):
        if pairs is None:
            return ",".join(map(str, row))
        return pairs.join(f"{at}:{value}" for at, value in enumerate(row, 1) if value)

    return "".join(
        template.format(i=i, bag=BAG[i], y=LABEL[i], yi=WITNESS[i], x=values(row)) + "\n"
        for i, row in enumerate(X)
    )


def _relational():
    header = "% A note\n@relation r\n@attribute id {007,7,NA}\n@attribute bag relational\n"
    bags = [r"\n".join(",".join(map(str, row)) for row in matrix) for matrix in MATRICES]
    lines = [f"{name},'{bag}',{y},{{2}}\n" for name, bag, y in zip(IDS, bags, Y, strict=True)]
    return f"{header}{ATTRIBUTES}@end bag\n@attribute class {{0,1}}\n@data\n{''.join(lines)}"


def _c45(path):
    names = "0,1. | classes\nbag: 007,7,NA.\nname: discrete 7.\na: continuous.\nb: continuous.\n"
    path.with_suffix(".names").write_text(names + "c: continuous.\n")
    path.write_text(_rows("{bag},i{i},{x},{y}."))


def _cells(path):
    cells = np.empty((3, 2), dtype=object)
    for row, (matrix, y) in enumerate(zip(MATRICES, Y, strict=True)):
        cells[row] = np.c_[matrix, np.full(len(matrix), y)], y
    io.savemat(path, {"data": cells})


def _miproblems(path):
    path.mkdir()
    np.savetxt(path / "data.csv", X.T, delimiter="\t")
    (path / "bagids.csv").write_text("\n".join(BAG) + "\n")
    np.savetxt(path / "labels.csv", WITNESS, "%d")


def _bag_files(path, suffix):
    (path / "features").mkdir(parents=True)
    for name, matrix in zip(IDS, MATRICES, strict=True):
        if suffix == "npy":
            np.save(path / "features" / f"{name}.npy", matrix)
        else:
            with h5py.File(path / "features" / f"{name}.h5", "w") as file:
                file["coords"], file["features"] = np.zeros((len(matrix), 2)), matrix
    table = {"site": ["a", "a", "b"], "slide": [f"{name}.svs" for name in IDS], "label": Y}
    pd.DataFrame(table).to_csv(path / "slides.csv", index=False)


def _parquet_parts(path):
    path.mkdir()
    FRAME[:3].to_parquet(path / "part.9.parquet", row_group_size=2)
    FRAME[3:].to_parquet(path / "part.10.parquet", row_group_size=3)


_TEXTS = {
    "plain.csv": FRAME.to_csv(index=False),
    "relational.arff": _relational(),
    "keel.dat": f"@relation r\n@attribute id {{007, 7, NA}}\n{ATTRIBUTES}"
    "@attribute Class {0, 1}\n"
    f"@inputs id, a, b real, c\n@outputs Class\n@data\n{_rows('{bag}, {x}, {y}')}",
    "light.svm": "# A note\n" + _rows("{i}:{bag}:{yi} {x}", " "),
    "dense.data": _rows("i{i},{bag},{yi},{x}"),
    "sparse.data": _rows("i{i},{bag},{yi},{x}", ","),
}
WRITERS = {name: lambda path, text=text: path.write_text(text) for name, text in _TEXTS.items()} | {
    "packed.csv.gz": lambda path: path.write_bytes(
        gzip.compress(_TEXTS["plain.csv"].encode(), mtime=0)
    ),
    "uci.data": _c45,
    "table.parquet": lambda path: FRAME.set_axis(list("abcdefg")).rename_axis("n").to_parquet(path),
    "parts": _parquet_parts,
    "book.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2),
    "arrays.npz": lambda path: np.savez(path, X=X, bag=NUMBER, y=Y, ids=IDS, yi=WITNESS),
    "cells.mat": _cells,
    "variables.mat": lambda path: io.savemat(
        path, {"features": sparse.csc_array(X), "bag_ids": NUMBER, "labels": WITNESS}
    ),
    "miproblems": _miproblems,
    "npy": lambda path: _bag_files(path, "npy"),
    "h5": lambda path: _bag_files(path, "h5"),
}


def write(name, folder):
    WRITERS[name](folder / name)
    return folder / name
