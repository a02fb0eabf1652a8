"""The evidence of a linear-Gaussian layer, and the paper's fixed-point updates that maximise it.

With ``y = H beta + noise``, ``beta ~ N(0, I / alpha)`` and ``noise ~ N(0, s2 I)``, everything
is simplest in terms of the ridge ``alpha * s2``, for which the best ``s2`` has a closed form.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pmbelm.core.spectrum import Spectrum

Boundary: TypeAlias = Literal["no noise", "no penalty", "no signal"]

# Ends of the ridge, in units of the largest eigenvalue. Below the first, rounding in the
# eigenvalues shows. Above the second, the data move no weight by a millionth.
_RIDGE_RANGE = (1e-10, 1e6)
_SLIGHT_NOISE = 1e-4  # The targets are of the order of 1.
_SCAN_POINTS = 65
_LEAST_NOISE = 1e-30  # Reached only when every target is zero.
_HISTORY = np.dtype(
    [(name, float) for name in ("weight_precision", "noise_variance", "log_evidence")]
)


@dataclass(frozen=True)
class EvidencePath:
    """One run of the fixed-point updates.

    Attributes
    ----------
    history : structured array of shape (n_iter + 1,)
        ``weight_precision``, ``noise_variance`` and ``log_evidence``, from start to result.
    converged : bool
        False if the updates ran out before they settled or reached a boundary.
    boundary : {"no noise", "no penalty", "no signal"} or None
        The end of the ridge's range at which they stopped, if any.
    """

    history: np.ndarray
    converged: bool
    boundary: Boundary | None


def ridge_bounds(spectrum: Spectrum) -> tuple[float, float]:
    """Return the least and greatest ``alpha * s2`` that are told apart from 0 and infinity."""
    return _RIDGE_RANGE[0] * spectrum.scale, _RIDGE_RANGE[1] * spectrum.scale


def log_evidence(spectrum: Spectrum, ridge: ArrayLike, noise_variance: ArrayLike) -> np.ndarray:
    """Return ``log N(y | 0, H H' / alpha + s2 I)``, for arguments that broadcast together."""
    log_determinant = np.log1p(spectrum.eigenvalues / np.asarray(ridge)[..., None]).sum(axis=-1)
    return -0.5 * (
        spectrum.n_values * np.log(2 * np.pi * np.asarray(noise_variance))
        + spectrum.n_targets * log_determinant
        + _penalised_squares(spectrum, ridge) / noise_variance
    )


def best_noise_variance(spectrum: Spectrum, ridge: ArrayLike) -> np.ndarray:
    """Return the ``s2`` with the highest evidence at each `ridge`."""
    return np.maximum(_penalised_squares(spectrum, ridge) / spectrum.n_values, _LEAST_NOISE)


def fixed_point_update(spectrum: Spectrum, ridge: float) -> tuple[float, float]:
    """Return the next ``alpha = gamma / m'm`` and ``s2 = |y - H m|^2 / (N - gamma)``.

    ``gamma = L - alpha trace(V)`` counts the weights that the data determine. Its complement
    is summed term by term, because ``N - gamma`` cancels as the noise vanishes.
    """
    eigenvalues, squares = spectrum.eigenvalues, np.sum(spectrum.projections**2, axis=1)
    total = eigenvalues + ridge
    gamma = spectrum.n_targets * np.sum(eigenvalues / total)
    undetermined = spectrum.n_residuals + spectrum.n_targets * np.sum(ridge / total)
    weight_squares = squares @ (eigenvalues / total**2)
    error_squares = squares @ (ridge / total) ** 2 + spectrum.residual
    alpha = gamma / weight_squares if weight_squares > 0 else np.inf
    return float(alpha), max(float(error_squares / undetermined), _LEAST_NOISE)


def maximise_evidence(
    spectrum: Spectrum,
    *,
    start: tuple[float, float] | None = None,
    tol: float = 1e-9,
    max_iter: int = 10_000,
) -> EvidencePath:
    """Run the updates from `start`, or from each peak of a scan and keep the best run.

    Parameters
    ----------
    spectrum : Spectrum
    start : (weight_precision, noise_variance), optional
        From here the updates find the nearest maximum, which need not be the highest.
    tol : float
        Stop when neither hyperparameter moves by more than this share of itself.
    max_iter : int
        Most updates in a run.
    """
    starts = _scan_peaks(spectrum) if start is None else [start]
    paths = [_iterate(spectrum, alpha, noise, tol, max_iter) for alpha, noise in starts]
    return max(paths, key=lambda path: path.history["log_evidence"][-1])


def _penalised_squares(spectrum: Spectrum, ridge: ArrayLike) -> np.ndarray:
    """``|y - H m|^2 + ridge * m'm``."""
    shrinkage = 1 / (1 + spectrum.eigenvalues / np.asarray(ridge)[..., None])
    return shrinkage @ np.sum(spectrum.projections**2, axis=1) + spectrum.residual


def _scan_peaks(spectrum: Spectrum) -> list[tuple[float, float]]:
    ridges = np.geomspace(*ridge_bounds(spectrum), _SCAN_POINTS)
    noise = best_noise_variance(spectrum, ridges)
    height = np.pad(log_evidence(spectrum, ridges, noise), 1, constant_values=-np.inf)
    peaks = (height[1:-1] >= height[:-2]) & (height[1:-1] > height[2:])
    return list(zip(ridges[peaks] / noise[peaks], noise[peaks], strict=True))


def _iterate(
    spectrum: Spectrum, alpha: float, noise: float, tol: float, max_iter: int
) -> EvidencePath:
    least, greatest = ridge_bounds(spectrum)
    points = [(alpha, noise)]
    boundary: Boundary | None = None
    converged = False
    while len(points) <= max_iter and not converged:
        alpha, noise = fixed_point_update(spectrum, min(max(alpha * noise, least), greatest))
        # The margin keeps an update that cannot leave an end from passing for an interior optimum.
        if not least * (1 + tol) < alpha * noise < greatest * (1 - tol):
            at_least = alpha * noise < spectrum.scale
            ridge = least if at_least else greatest
            noise = float(best_noise_variance(spectrum, ridge))
            alpha = ridge / noise
            floor: Boundary = "no noise" if noise < _SLIGHT_NOISE else "no penalty"
            boundary = floor if at_least else "no signal"
        change = max(abs(alpha / points[-1][0] - 1), abs(noise / points[-1][1] - 1))
        converged = boundary is not None or change < tol
        points.append((alpha, noise))

    alphas, noises = np.array(points).T
    history = np.empty(len(points), _HISTORY)
    history["weight_precision"], history["noise_variance"] = alphas, noises
    history["log_evidence"] = log_evidence(spectrum, alphas * noises, noises)
    return EvidencePath(history, bool(converged), boundary)
