"""Split training bags so that no bag is scored by a model that saw its twin or its group."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def linked_units(fingerprints: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Label the sets of bags that equal fingerprints or a shared group tie together: (n_bags,).

    Twins are left untied if tying them would leave one set, and so nothing to hold out.
    """
    twins = pd.factorize(fingerprints)[0]
    apart = np.arange(len(twins)) if groups is None else pd.factorize(groups)[0]
    n_bags = len(twins)
    links = sparse.coo_array((np.ones(n_bags), (twins, n_bags + apart)), shape=(2 * n_bags,) * 2)
    units = pd.factorize(connected_components(links, directed=False)[1][twins])[0]
    return units if units.any() else apart


def deal_units(units: np.ndarray, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each bag its unit's place, (n_bags,), when units are sorted by their mean level.

    Taken modulo the number of folds, the places stratify classes and real targets alike.
    """
    means = np.bincount(units, levels) / np.bincount(units)
    order = np.lexsort([rng.random(len(means)), means])
    return np.argsort(order)[units]


def growing_stages(places: np.ndarray, first_size: int) -> list[np.ndarray]:
    """Cut the bags into stratified stages of whole units, each as large as all before it.

    Returns the positions of each stage's bags. The first stage has about `first_size`.
    """
    if len(places) <= first_size:
        return [np.arange(len(places))]
    # Any stretch of the golden-ratio sequence is spread evenly over the places.
    keys = places * (np.sqrt(5) - 1) / 2 % 1
    ordered = np.sort(keys)
    counts = first_size * 2 ** np.arange(int(np.ceil(np.log2(len(keys) / first_size))))
    edges = np.maximum(ordered[counts - 1], np.unique(keys)[1])  # Cross-fitting needs two units.
    stage = np.searchsorted(edges, keys)
    return [np.flatnonzero(stage == index) for index in np.unique(stage)]
