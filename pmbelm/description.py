"""What to know about a data set before modelling it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats

from pmbelm.bags import Bags, BagsLike, as_bags, check_real_targets, chunks, fingerprints
from pmbelm.bags.container import stack_rows
from pmbelm.bags.targets import one_target_each
from pmbelm.exceptions import listing

# Rank correlations with the label (Somers' D, which is 2 AUC - 1 for two classes). A real feature
# may be strong, so only a near-perfect one is suspect. Size should say little at all.
_TELLING_FEATURE, _TELLING_SIZE = 0.96, 0.6
_FALSE_ALARM_RATE = 0.01
_BLOCK_CELLS = 2**22
_MOST_CLASSES_LISTED = 12


@dataclass(frozen=True, repr=False, eq=False)
class Description:
    """A summary of bags and their labels. Print it.

    Attributes
    ----------
    bags : Bags
    labels : str
        The classes' counts, or the targets' range.
    constant : ndarray
        The features that never vary.
    missing : Series
        The number of missing values in each feature that has any.
    duplicates : list of ndarray
        The ids in each set of identical bags.
    warnings : tuple of str
        What would make a score on these data misleading.
    """

    bags: Bags
    labels: str
    constant: np.ndarray
    missing: pd.Series
    duplicates: list[np.ndarray]
    warnings: tuple[str, ...]

    def facts(self) -> dict[str, str]:
        """Return the summary as text, under headings."""
        bags, sizes = self.bags, self.bags.sizes
        facts = {
            "Bags": f"{len(bags):,}",
            "Instances": f"{bags.n_instances:,}",
            "Features": f"{bags.n_features:,}" + (", sparse" if bags.is_sparse else ""),
            "Labels": self.labels,
            "Bag sizes": f"{sizes.min():,} to {sizes.max():,}, median {np.median(sizes):,g}",
            "Constant features": _counted(self.constant),
            "Features with missing values": _counted(self.missing.index),
            "Sets of identical bags": _counted(
                [" = ".join(map(str, ids)) for ids in self.duplicates]
            ),
        }
        if bags.groups is not None:
            facts["Groups"] = f"{len(pd.unique(bags.groups)):,}"
        return facts

    def __repr__(self) -> str:
        facts = self.facts()
        width = max(map(len, facts)) + 2
        lines = [f"{name:<{width}}{value}" for name, value in facts.items()]
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in self.warnings)])


def describe(X: BagsLike, y: ArrayLike | None = None, *, regression: bool = False) -> Description:
    """Count what is in a data set, and look for what gives its labels away.

    Parameters
    ----------
    X : bags
        They may have missing values.
    y : array of shape (n_bags,), optional
    regression : bool, default False
        Whether `y` holds amounts, not classes.

    Returns
    -------
    Description
    """
    bags = as_bags(X)
    names = np.arange(bags.n_features) if bags.feature_names is None else bags.feature_names
    varies, n_missing, means = _scan(bags)
    twins = pd.Series(np.arange(len(bags))).groupby(fingerprints(bags.filled(0.0)), sort=False)
    sets = [places for places in twins.indices.values() if len(places) > 1]
    labels, warnings = "none", []
    if y is not None:
        if regression:
            observed = check_real_targets(y, bags)
            labels = f"{observed.min():.4g} to {observed.max():.4g}, mean {observed.mean():.4g}"
        else:
            observed, labels = _classes(one_target_each(y, bags))
        warnings = _giveaways(means, bags.sizes, observed, regression, names)
        if torn := [bags.ids[places[0]] for places in sets if np.ptp(observed[places])]:
            warnings.append(f"Bag {listing(torn)} has an identical copy with another label.")
    if sets:
        warnings.append(
            f"{sum(map(len, sets)):,} bags have an identical copy. Folds that part the copies "
            "flatter a model: remove them, or give them one group."
        )
    return Description(
        bags,
        labels,
        names[~varies],
        pd.Series(n_missing, names)[n_missing > 0],
        [bags.ids[places] for places in sets],
        tuple(warnings),
    )


def _scan(bags: Bags) -> tuple[np.ndarray, np.ndarray, Any]:
    """Find the features that vary, count their missing values, and average them in each bag."""
    low, high = np.full(bags.n_features, np.inf), np.full(bags.n_features, -np.inf)
    n_missing = np.zeros(bags.n_features, dtype=int)
    sums, owners = [], []
    for chunk in chunks(bags, allow_missing=True):
        values = chunk.dense().astype(float)
        low, high = np.fmin(low, np.fmin.reduce(values)), np.fmax(high, np.fmax.reduce(values))
        n_missing += np.isnan(values).sum(axis=0)
        total = np.add.reduceat(np.nan_to_num(values), chunk.offsets[:-1])
        known = np.add.reduceat(~np.isnan(values), chunk.offsets[:-1])
        # Scaled so that a missing value counts as the mean of the bag's other values.
        total *= np.diff(chunk.offsets)[:, None] / np.maximum(known, 1)
        sums.append(sparse.csr_array(total) if bags.is_sparse else total)
        owners.append(np.arange(len(bags))[chunk.bags])
    owner = np.concatenate(owners)
    average = sparse.csr_array((1 / bags.sizes[owner], (owner, np.arange(len(owner)))))
    return high > low, n_missing, average @ stack_rows(sums)


def _classes(y: np.ndarray) -> tuple[np.ndarray, str]:
    codes, classes = pd.factorize(y, sort=True, use_na_sentinel=False)
    counts = np.bincount(codes)
    parts = [f"{name}: {n:,} ({n / len(y):.0%})" for name, n in zip(classes, counts, strict=True)]
    more = len(parts) - _MOST_CLASSES_LISTED
    return codes, ", ".join(parts[:_MOST_CLASSES_LISTED]) + f" and {more} more" * (more > 0)


def _giveaways(
    means: Any, sizes: np.ndarray, observed: np.ndarray, regression: bool, names: np.ndarray
) -> list[str]:
    if not np.ptp(observed):
        return []
    warnings = []
    width = max(1, _BLOCK_CELLS // len(sizes))
    means = means.tocsc() if sparse.issparse(means) else means
    blocks = (means[:, start : start + width] for start in range(0, len(names), width))
    strength, chance = np.hstack([_association(block, observed, regression) for block in blocks])
    telling = (strength >= _TELLING_FEATURE) & (chance * len(names) < _FALSE_ALARM_RATE)
    if telling.any():
        warnings.append(
            f"Feature {listing(names[telling])} alone all but gives the label away. If it is an "
            "id or was derived from the label, drop it."
        )
    (strength,), (chance,) = _association(sizes[:, None], observed, regression)
    if strength >= _TELLING_SIZE and chance < _FALSE_ALARM_RATE:
        measure = f"rank correlation {strength:.2f}"
        if not regression and observed.max() == 1:
            measure = f"AUC {(1 + strength) / 2:.2f}"
        warnings.append(
            f"Bag size alone predicts the label ({measure}). If that comes from how the data "
            "were collected, a model's score will not carry over to new data."
        )
    return warnings


def _association(columns: Any, observed: np.ndarray, regression: bool) -> np.ndarray:
    """Return each column's rank correlation with the labels, over its Kruskal-Wallis p-value."""
    columns = columns.toarray() if sparse.issparse(columns) else columns
    # Single precision, so that the rounding of a constant's means does not rank the bags.
    scale = np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    n = len(observed)
    ranks = stats.rankdata((columns / scale).astype(np.float32), axis=0) - (n + 1) / 2
    total = np.maximum(np.sum(ranks**2, axis=0), 1e-12)
    if regression:
        target = stats.rankdata(observed) - (n + 1) / 2
        explained, most, freedom = (target @ ranks) ** 2 / (target @ target), total, 1
    else:
        counts = np.bincount(observed).astype(float)
        members = sparse.csr_array((np.ones(n), (observed, np.arange(n))))
        explained = (1 / counts) @ (members @ ranks) ** 2
        # What a column that sorts the classes perfectly would explain.
        most, freedom = (n**3 - np.sum(counts**3)) / 12, len(counts) - 1
    return np.array(
        [np.sqrt(explained / most), stats.chi2.sf((n - 1) * explained / total, freedom)]
    )


def _counted(items: Collection[object]) -> str:
    return f"{len(items):,} ({listing(items)})" if len(items) else "none"
