"""The .npy or .h5 file that holds one bag's features."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pmbelm.exceptions import InputError, listing
from pmbelm.io.limits import check_expansion, parsing

SUFFIXES = (".npy", ".h5", ".hdf5")
_USUAL_DATASETS = ("features", "feats", "embeddings")


@dataclass(frozen=True)
class BagFile:
    """A file and what it held when first opened. Call it with rows to read them."""

    path: Path
    dataset: str | None
    shape: tuple[int, int]
    dtype: np.dtype

    def __call__(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return the rows of a slice, or of a sorted array."""
        with _opened(self.path, self.dataset) as (_, matrix):
            if matrix.shape != self.shape:
                raise InputError(f"{self.path} changed after it was opened. Read the folder again.")
            if isinstance(rows, slice) or self.dataset is None:
                return np.array(matrix[rows])
            distinct, places = np.unique(rows, return_inverse=True)  # HDF5 takes no row twice.
            return matrix[distinct][places]


def files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """List the files with these suffixes at any depth, except hidden ones such as checkpoints."""
    found = (
        path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file()
    )
    return sorted(
        path
        for path in found
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def open_bag_file(path: Path) -> BagFile:
    """Read a file's shape and type, and none of its values."""
    with _opened(path, None) as (dataset, matrix):
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.size:
            raise InputError(
                f"{path} should hold numbers of shape (n_instances, n_features), but holds "
                f"{matrix.dtype} of shape {matrix.shape}. Correct it, or move it out of the folder."
            )
        check_expansion(path, path.stat().st_size, matrix.size * matrix.dtype.itemsize)
        return BagFile(path.resolve(), dataset, matrix.shape, matrix.dtype)


@contextmanager
def _opened(path: Path, dataset: str | None) -> Iterator[tuple[str | None, Any]]:
    with parsing(path, "a bag's features"):
        if path.suffix.lower() == ".npy":
            yield None, np.lib.format.open_memmap(path, mode="r")
            return
        import h5py

        with h5py.File(path, "r") as file:
            dataset = dataset or _feature_dataset(path, file)
            yield dataset, file[dataset]


def _feature_dataset(path: Path, file: Any) -> str:
    matrices = [
        name for name in file if getattr(file[name], "ndim", 0) == 2 and "coord" not in name
    ]
    found = [name for name in _USUAL_DATASETS if name in file] or matrices
    if len(found) != 1:
        raise InputError(
            f"{path} has the datasets {listing(list(file))}. Call the one with features 'features'."
        )
    return found[0]
