"""Heads: what is done to a bag's pooled row before an output layer sees it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pmbelm.core.nodes import Nodes, Radial, learned
from pmbelm.core.radial import fit_radial_basis, whiten
from pmbelm.exceptions import InputError


@dataclass(frozen=True)
class Balance:
    """Centres rows, gives them unit total variance, and caps their length at the training's.

    Without the cap, a block that hardly varies in training would swamp all others on new data.
    """

    centre: np.ndarray
    factor: float
    cap: float

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Balance `rows`, of shape (n_rows, n_columns)."""
        centred = np.subtract(rows, self.centre, dtype=np.float32)
        centred *= self._gain(centred)
        return centred

    def gain(self, rows: np.ndarray) -> np.ndarray:
        """Return the factor that each centred row is multiplied by, in shape (n_rows, 1)."""
        return self._gain(rows - self.centre)

    def _gain(self, centred: np.ndarray) -> np.ndarray:
        return self.factor * self.cap / np.maximum(_lengths(centred), self.cap)


def fit_balance(rows: np.ndarray) -> Balance:
    """Fit to `rows` (n_rows, n_columns). Rows that differ only by rounding are set to zero."""
    centre = rows.mean(axis=0, dtype=float).astype(np.float32)
    lengths = _lengths(rows - centre)
    variance = np.mean(lengths**2, dtype=float)
    varies = variance > 1e-9 * float(centre @ centre) + 1e-12
    return Balance(centre, float(variance**-0.5) if varies else 0.0, float(lengths.max()) + 1e-20)


@dataclass(frozen=True)
class Head:
    """The head that changes nothing, and the base of the others."""

    def fit(self, rows: np.ndarray, nodes: Nodes, rng: np.random.Generator) -> Self:
        """Return a head that is ready for use, given training bags' pooled `rows` of `nodes`."""
        return self

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Map pooled `rows` (n_bags, n_pooled) to features (n_bags, n_columns)."""
        return rows

    def gradient(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Differentiate each bag's features times its `weights` by its pooled row."""
        return weights


@dataclass(frozen=True)
class Whitened(Head):
    """Whiten pooled `Radial` nodes. Of their mean, this gives the bag's kernel mean embedding.

    Parameters
    ----------
    unit_length : bool, default=False
        Then divide each row by its length, so that only its direction counts.
    """

    unit_length: bool = False
    whitening: Any = learned()

    def fit(self, rows: np.ndarray, nodes: Nodes, rng: np.random.Generator) -> Self:
        """Take the whitening matrix from the nodes."""
        if not isinstance(nodes, Radial) or rows.shape[1] != len(nodes.basis.whitening):
            raise InputError("Whitened needs Radial nodes and one pooling. Use another head.")
        return replace(self, whitening=nodes.basis.whitening)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return features of the same shape as `rows`."""
        features = whiten(rows, self.whitening)
        return features / (_lengths(features) + 1e-20) if self.unit_length else features

    def gradient(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Differentiate with the row's length held fixed."""
        length = _lengths(rows @ self.whitening) + 1e-20 if self.unit_length else 1
        return weights @ self.whitening.T / length


@dataclass(frozen=True)
class Kernel(Head):
    """Whitened radial nodes on the pooled row, centred on training bags.

    They let a layer learn what no sum over instances can, such as "exactly one of two concepts".

    Parameters
    ----------
    narrowness : float, default=1.0
        A node falls to ``exp(-narrowness)`` at the mean squared distance between centres.
    emphasis : bool, default=False
        Multiply each pooled column by its variance, so that those that differ most decide.
    n_nodes : int, default=512
    """

    narrowness: float = 1.0
    emphasis: bool = False
    n_nodes: int = 512
    column_weights: Any = learned()
    balance: Any = learned()
    basis: Any = learned()

    def fit(self, rows: np.ndarray, nodes: Nodes, rng: np.random.Generator) -> Self:
        """Draw the centres from `rows`."""
        weights = rows.var(axis=0) if self.emphasis else np.ones(rows.shape[1], dtype=np.float32)
        balance = fit_balance(rows * weights)
        centres = balance(rows[rng.permutation(len(rows))[: self.n_nodes]] * weights)
        basis = fit_radial_basis(centres, self.narrowness, np.mean)
        return replace(self, column_weights=weights, balance=balance, basis=basis)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return features of shape (n_bags, n_nodes)."""
        return self.basis.whitened(self.balance(rows * self.column_weights))

    def gradient(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Differentiate through the radial nodes."""
        weighted = rows * self.column_weights
        slope = self.basis.gradient(self.balance(weighted), weights)
        return slope * self.balance.gain(weighted) * self.column_weights


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
