"""Radial nodes, whitened so that their inner products approximate a Gaussian kernel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

_JITTER = 1e-2
_PROBE_CENTRES = 128  # Their distances to all the centres give the typical one.
_LEAST_EXPONENT = np.float32(-30)  # Subnormal numbers would make later products very slow.


@dataclass(frozen=True)
class RadialBasis:
    """The nodes ``exp(-gamma |x - c|^2)``.

    Attributes
    ----------
    projection : array of shape (n_inputs + 2, n_centres)
        ``[x, |x|^2, 1] @ projection`` is the exponent, so one product gives all distances.
    whitening : array of shape (n_centres, n_centres)
        An upper triangular inverse root of the centres' own kernel matrix: the Nystroem map.
    """

    projection: np.ndarray
    whitening: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the nodes, not yet whitened, of `rows` (n_rows, n_inputs)."""
        augmented = _augment(rows)
        # No squared distance is above twice the two squared lengths, which is cheap to check.
        least = 2 * (augmented[:, -2].max() * self.projection[-2, 0] + self.projection[-1].min())
        return _decay(augmented @ self.projection, clamp=not least > _LEAST_EXPONENT)

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        """Return the whitened nodes of `rows` (n_rows, n_inputs)."""
        return whiten(self(rows), self.whitening)

    def gradient(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Differentiate the whitened nodes times `weights` (n_rows, n_centres) by each row."""
        pull = (self(rows) * (weights @ self.whitening.T)) @ self.projection.T
        return pull[:, :-2] + 2 * rows * pull[:, -2:-1]


def whiten(nodes: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Return ``nodes @ whitening``, in the half of the time that its being triangular allows."""
    return blas.strmm(1, whitening.T, nodes.T, lower=True).T


def fit_radial_basis(
    centres: np.ndarray, narrowness: float, typical: Callable[[np.ndarray], float] = np.median
) -> RadialBasis:
    """Build nodes whose ``gamma`` is `narrowness` over the centres' typical squared distance."""
    augmented = _augment(centres)
    squares = augmented[:, -2]
    projection = np.vstack([2 * augmented[:, :-2].T, -augmented[:, -1], -squares])
    closeness = augmented @ projection
    # Repeated centres are left out, or data that are mostly one value would have no scale.
    some = closeness[:_PROBE_CENTRES]
    distances = -some[some < -1e-5 * squares.mean()]
    gamma = np.float32(narrowness / (typical(distances) if distances.size else 1))

    kernel = _decay(np.minimum(gamma * closeness, 0))
    kernel.flat[:: len(kernel) + 1] = 1 + _JITTER
    factor, failed = lapack.spotrf(kernel.T, lower=True, overwrite_a=True)
    if failed:  # Centres so close together that rounding decides their distances.
        factor = np.eye(len(kernel), dtype=np.float32)
    whitening = lapack.strtri(factor, lower=True, overwrite_c=True)[0].T
    return RadialBasis(gamma * projection, whitening)


def _augment(rows: np.ndarray) -> np.ndarray:
    augmented = np.empty((len(rows), rows.shape[1] + 2), dtype=np.float32)
    augmented[:, :-2] = rows
    augmented[:, -2] = np.einsum("ij,ij->i", rows, rows)
    augmented[:, -1] = 1
    return augmented


def _decay(exponents: np.ndarray, clamp: bool = True) -> np.ndarray:
    if clamp:
        np.maximum(exponents, _LEAST_EXPONENT, out=exponents)
    return np.exp(exponents, out=exponents)
