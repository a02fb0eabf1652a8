"""The one decomposition of the hidden features from which the output layer is computed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

_BLOCK_ROWS = 2048
# A residual is never taken as exactly zero, or repeated bags would give unbounded evidence.
_LEAST_RESIDUAL = 1e-14


class Design(Protocol):
    """A matrix of hidden features that can be read by rows. An array is one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_bags, n_nodes)``."""

    def __getitem__(self, key: slice, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Spectrum:
    """All that a linear-Gaussian layer needs of ``H = U diag(s) V'`` and its targets ``Y``.

    Attributes
    ----------
    eigenvalues : array of shape (rank,)
        ``s ** 2``, without those that are zero to rounding.
    basis : array of shape (n_nodes, rank)
        ``V``.
    projections : array of shape (rank, n_targets)
        ``U' Y``.
    residual : float
        The sum of squares of ``Y`` outside the span of ``H``.
    n_bags : int
        The rows of ``H``.
    """

    eigenvalues: np.ndarray
    basis: np.ndarray
    projections: np.ndarray
    residual: float
    n_bags: int

    @property
    def n_targets(self) -> int:
        """Columns of ``Y``."""
        return self.projections.shape[1]

    @property
    def n_values(self) -> int:
        """Values in ``Y``."""
        return self.n_bags * self.n_targets

    @property
    def n_residuals(self) -> int:
        """Independent values in `residual`."""
        return self.n_values - self.projections.size

    @property
    def scale(self) -> float:
        """The largest eigenvalue, or 1 if ``H`` is zero."""
        return float(self.eigenvalues.max()) if len(self.eigenvalues) else 1.0


def row_blocks(design: Design) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield consecutive slices of rows, each with its part of `design` in float64."""
    for start in range(0, design.shape[0], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        yield rows, np.asarray(design[rows], dtype=float)


def as_columns(values: np.ndarray) -> np.ndarray:
    """View shape (n,) as (n, 1), and leave (n, n_targets) alone."""
    return values[:, None] if values.ndim == 1 else values


def decompose(design: Design, targets: np.ndarray) -> Spectrum:
    """Decompose through the smaller of ``H H'`` and ``H' H``.

    Parameters
    ----------
    design : Design of shape (n_bags, n_nodes)
    targets : array of shape (n_bags,) or (n_bags, n_targets)
    """
    n_bags, n_nodes = design.shape
    Y = as_columns(targets)
    if n_bags <= n_nodes:
        H = np.asarray(design[:], dtype=float)
        eigenvalues, U = _positive_eigenpairs(H @ H.T)
        basis, projections = H.T @ (U / np.sqrt(eigenvalues)), U.T @ Y
        residual = np.sum((Y - U @ projections) ** 2)
    else:
        gram, moment = np.zeros((n_nodes, n_nodes)), np.zeros((n_nodes, Y.shape[1]))
        for rows, H in row_blocks(design):
            gram += H.T @ H
            moment += H.T @ Y[rows]
        eigenvalues, basis = _positive_eigenpairs(gram)
        projections = basis.T @ moment / np.sqrt(eigenvalues)[:, None]
        residual = np.sum(Y**2) - np.sum(projections**2)
    if len(eigenvalues) == n_bags:
        residual = 0.0
    else:
        residual = max(residual, _LEAST_RESIDUAL * max(np.sum(Y**2), 1))
    return Spectrum(eigenvalues, basis, projections, float(residual), n_bags)


def _positive_eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    eigenvalues, vectors = np.linalg.eigh(gram)
    rounding = eigenvalues[-1] * np.sqrt(len(gram)) * np.finfo(float).eps * 4
    keep = np.flatnonzero(eigenvalues > rounding)[::-1]
    return eigenvalues[keep], vectors[:, keep]
