"""Radial similarities between instances and between bags."""

from collections.abc import Iterator

import numpy as np

from pmbelm.bags import Bags, batches

_BLOCK_CELLS = 2**22


def distance_blocks(bags: Bags, centres: np.ndarray) -> Iterator[tuple[Bags, np.ndarray]]:
    """Yield a few bags at a time, with their instances' mean squared differences from `centres`."""
    lengths = np.sum(centres**2, axis=1)
    for part in batches(bags, max(1, _BLOCK_CELLS // len(centres))):
        batch = bags[part]
        rows = batch.instances
        squares = -2 * rows @ centres.T
        squares += lengths
        squares += np.sum(rows**2, axis=1)[:, None]
        squares /= bags.n_features
        yield batch, squares


def nearest_distances(bags: Bags, centres: np.ndarray) -> np.ndarray:
    """Return each bag's least such difference from each centre, in shape (n_bags, n_centres)."""
    blocks = distance_blocks(bags, centres)
    return np.vstack([np.minimum.reduceat(block, batch.offsets[:-1]) for batch, block in blocks])


def set_kernel(first: Bags, second: Bags, gamma: float) -> np.ndarray:
    """Return the cosines between two collections' radial mean embeddings (Gärtner et al. 2002)."""
    lengths = [
        np.sqrt([_summed(bags[[at]], bags[[at]], gamma).item() for at in range(len(bags))])
        for bags in (first, second)
    ]
    return _summed(first, second, gamma) / np.outer(*lengths)


def _summed(first: Bags, second: Bags, gamma: float) -> np.ndarray:
    rows = [
        np.add.reduceat(np.exp(-gamma * block), batch.offsets[:-1])
        for batch, block in distance_blocks(first, second.instances)
    ]
    return np.add.reduceat(np.vstack(rows), second.offsets[:-1], axis=1)
