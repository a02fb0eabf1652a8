"""Adaptive importance sampling, for posteriors of a handful of parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

_DEGREES = 7  # Of the Student-t proposal, whose tails must be heavier than the posterior's.
_PILOT_DRAWS = 1000
_GOOD_EFFICIENCY = 0.4


@dataclass(frozen=True)
class WeightedDraws:
    """Points of shape (n_draws, n_parameters), and their normalised weights, (n_draws,)."""

    points: np.ndarray
    weights: np.ndarray

    @property
    def effective_size(self) -> float:
        """The number of independent draws that these are worth."""
        return float(1 / np.sum(self.weights**2))

    def mean(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each parameter's mean, and its Monte Carlo standard error."""
        mean = self.weights @ self.points
        return mean, np.sqrt(self.weights**2 @ (self.points - mean) ** 2)

    def resample(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        """Return `n_draws` equally weighted points in random order, by systematic resampling."""
        marks = (rng.random() + np.arange(n_draws)) / n_draws
        picked = np.searchsorted(np.cumsum(self.weights)[:-1], marks, side="right")
        return self.points[rng.permutation(picked)]


def importance_sample(
    log_density: Callable[[np.ndarray], np.ndarray],
    mean: np.ndarray,
    covariance: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
    max_pilots: int = 12,
) -> WeightedDraws:
    """Draw from a Student-t proposal, after pilot runs have matched it to the density.

    `log_density` maps points (n, n_parameters) to (n,), and need not be normalised. `mean` and
    `covariance` are a first guess at its moments.
    """
    for _ in range(max_pilots):
        points, log_weights = _propose(log_density, mean, covariance, _PILOT_DRAWS, rng)
        pilot = WeightedDraws(points, softmax(log_weights))
        good = pilot.effective_size > _GOOD_EFFICIENCY * _PILOT_DRAWS
        # A poor proposal leaves a few points with all the weight, so move only part of the way.
        for power in 0.5 ** np.arange(1, 40):
            if pilot.effective_size > 0.1 * _PILOT_DRAWS:
                break
            pilot = WeightedDraws(points, softmax(power * log_weights))
        mean = pilot.mean()[0]
        centred = points - mean
        covariance = 0.98 * (centred.T * pilot.weights) @ centred + 0.02 * covariance
        if good:
            break
    points, log_weights = _propose(log_density, mean, covariance, n_draws, rng)
    return WeightedDraws(points, softmax(log_weights))


def _propose(
    log_density: Callable[[np.ndarray], np.ndarray],
    mean: np.ndarray,
    covariance: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    steps = rng.standard_normal((n_draws, len(mean)))
    steps /= np.sqrt(rng.chisquare(_DEGREES, (n_draws, 1)) / _DEGREES)
    points = mean + steps @ np.linalg.cholesky(covariance).T
    log_proposal = -(_DEGREES + len(mean)) / 2 * np.log1p(np.sum(steps**2, axis=1) / _DEGREES)
    log_weights = np.nan_to_num(log_density(points), nan=-np.inf, neginf=-np.inf) - log_proposal
    if not np.isfinite(log_weights.max()):
        raise ValueError("The density is zero wherever the proposal looked.")
    return points, log_weights
