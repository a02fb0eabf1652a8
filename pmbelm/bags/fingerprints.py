"""Recognise identical bags."""

import numpy as np
from scipy import sparse

from pmbelm.bags.container import Bags
from pmbelm.bags.reading import chunks

_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: it spreads bits well.


def fingerprints(bags: Bags) -> np.ndarray:
    """Hash each bag's values to 64 bits, whatever their row order, dtype or storage: (n_bags,)."""
    keys = _mix(np.arange(1, bags.n_features + 1, dtype=np.uint64)) | np.uint64(1)
    totals = np.zeros(len(bags), dtype=np.uint64)
    for chunk in chunks(bags):
        rows = chunk.rows
        if sparse.issparse(rows):
            running = np.cumsum(np.append(np.uint64(0), _cells(rows.data) * keys[rows.indices]))
            hashes = np.diff(running[rows.indptr])
        else:
            hashes = _cells(rows) @ keys
        totals[chunk.bags] += np.add.reduceat(_mix(hashes + _ODD), chunk.offsets[:-1])
    return totals


def _cells(values: np.ndarray) -> np.ndarray:
    """Hash each value. Zero, of either sign, gives 0, so sparse rows hash as dense ones do."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)
    bits ^= bits >> np.uint64(33)
    return bits


def _mix(bits: np.ndarray) -> np.ndarray:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(31))) * _ODD
    return bits ^ (bits >> np.uint64(31))
