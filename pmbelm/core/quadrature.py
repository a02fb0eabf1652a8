"""A two-dimensional density on a grid: its moments and draws, without MCMC."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

_POINTS = 161
_NEGLIGIBLE = 25.0  # Nats below the peak.
_MOST_ZOOMS = 12


@dataclass(frozen=True)
class Grid:
    """Evenly spaced axes `x` and `y`, and the probability of each cell, (len(x), len(y))."""

    x: np.ndarray
    y: np.ndarray
    mass: np.ndarray

    def mean(self) -> tuple[float, float]:
        """Return the means of x and y."""
        return float(self.mass.sum(axis=1) @ self.x), float(self.mass.sum(axis=0) @ self.y)

    def draw(self, n_draws: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw cells by their mass, then a point within each: two arrays of shape (n_draws,)."""
        i, j = np.divmod(rng.choice(self.mass.size, n_draws, p=self.mass.ravel()), len(self.y))
        dx, dy = rng.uniform(-0.5, 0.5, (2, n_draws))
        return self.x[i] + dx * (self.x[1] - self.x[0]), self.y[j] + dy * (self.y[1] - self.y[0])


def fit_grid(
    log_density: Callable[[np.ndarray, np.ndarray], np.ndarray],
    x_range: tuple[float, float],
    y_range: tuple[float, float],
) -> Grid:
    """Shrink a grid from the given ranges until it just covers the density's mass.

    `log_density` takes a column of x and a row of y, and need not be normalised.
    """
    for _ in range(_MOST_ZOOMS):
        x, y = np.linspace(*x_range, _POINTS), np.linspace(*y_range, _POINTS)
        height = log_density(x[:, None], y[None, :])
        if not np.isfinite(height.max()):
            raise ValueError("the density is zero on the whole grid.")
        occupied = height > height.max() - _NEGLIGIBLE
        x_range, y_range = _span(x, occupied.any(axis=1)), _span(y, occupied.any(axis=0))
        if min(np.ptp(x_range) / np.ptp(x), np.ptp(y_range) / np.ptp(y)) > 0.8:
            break
    mass = softmax(height)
    if mass[[0, -1]].sum() + mass[:, [0, -1]].sum() > 1e-4:
        raise ValueError("the density reaches the edge of the grid.")
    return Grid(x, y, mass)


def _span(axis: np.ndarray, occupied: np.ndarray) -> tuple[float, float]:
    first, last = np.flatnonzero(occupied)[[0, -1]]
    return axis[max(first - 2, 0)], axis[min(last + 2, len(axis) - 1)]
