"""Read bags a bounded number of instances at a time, checking their values on the way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pmbelm.bags.container import Bags, offsets_of
from pmbelm.exceptions import InputError

# Half a megabyte of float64: large enough to hide Python's overhead, small enough to stay in cache.
CHUNK_CELLS = 2**16
IMPUTE = (
    "impute it by fitting with --missing median (in Python: read with missing='keep', and give "
    "the estimator missing='median')"
)


@dataclass(frozen=True)
class Chunk:
    """Consecutive whole bags, or one piece of a bag that is too large to read at once.

    Attributes
    ----------
    rows : array or CSR matrix of shape (n_rows, n_features)
        Finite values, not to be modified: they may be the user's own memory.
    offsets : array of shape (n_segments + 1,)
        The edges of the bags within `rows`.
    bags : slice
        The positions of these bags among all bags.
    skipped : int
        Instances of the bag that earlier chunks held; 0 unless this continues a large bag.
    """

    rows: Any
    offsets: np.ndarray
    bags: slice
    skipped: int

    def dense(self) -> np.ndarray:
        """Return `rows` as a dense array."""
        return self.rows.toarray() if sparse.issparse(self.rows) else np.asarray(self.rows)


def batches(bags: Bags, max_rows: int, max_bags: int | None = None) -> Iterator[slice]:
    """Cut `bags` into consecutive runs within the limits. A larger bag is a run of its own."""
    offsets, first = bags.offsets, 0
    while first < len(bags):
        fitting = int(np.searchsorted(offsets, offsets[first] + max_rows, side="right")) - 1
        stop = min(max(fitting, first + 1), first + (max_bags or len(bags)))
        yield slice(first, stop)
        first = stop


def chunks(
    bags: Bags, max_rows: int | None = None, *, allow_missing: bool = False
) -> Iterator[Chunk]:
    """Yield every instance once, in order, in chunks of at most `max_rows` rows.

    Raises
    ------
    InputError
        At the first infinity, or NaN unless `allow_missing`, naming its bag, instance and feature.
    """
    max_rows = max_rows or _usual_rows(bags)
    for part in batches(bags, max_rows):
        for skipped in range(0, bags.sizes[part.start], max_rows):
            sizes = np.minimum(bags.sizes[part] - skipped, max_rows)
            rows = bags.read(bags.starts[part] + skipped, sizes)
            chunk = Chunk(rows, offsets_of(sizes), part, skipped)
            _require_finite(chunk, bags, allow_missing)
            yield chunk


def _usual_rows(bags: Bags) -> int:
    # Most passes touch only the stored cells of sparse rows. Large data are read in larger chunks
    # too, or threads would spend their time waiting for the interpreter.
    room = 64 if bags.is_sparse else np.clip(bags.n_instances * bags.n_features // 2**20, 1, 8)
    return max(1, CHUNK_CELLS * int(room) // bags.n_features)


def _require_finite(chunk: Chunk, bags: Bags, allow_missing: bool) -> None:
    def usable(values: np.ndarray) -> np.ndarray:
        return ~np.isinf(values) if allow_missing else np.isfinite(values)

    if usable(chunk.rows.data if sparse.issparse(chunk.rows) else chunk.rows).all():
        return
    cells = sparse.coo_array(chunk.rows.astype(float))
    first = np.argmin(usable(cells.data))
    row, column, value = cells.row[first], cells.col[first], cells.data[first]
    segment = np.searchsorted(chunk.offsets, row, side="right") - 1
    feature = column if bags.feature_names is None else repr(bags.feature_names[column])
    fault, remedy = "infinity", "Correct or remove it"
    if np.isnan(value):
        fault, remedy = "NaN (a missing value)", f"Correct or remove it, or {IMPUTE}"
    raise InputError(
        f"Bag {str(bags.ids[chunk.bags][segment])!r} has {fault} in feature {feature} of its "
        f"instance {row - chunk.offsets[segment] + chunk.skipped}. {remedy}."
    )
