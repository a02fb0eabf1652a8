"""The linear-Gaussian layer with a flat intercept and a known prior, as the members use it.

A layer's prior is its `gain`: each weight's prior variance over the noise variance. The fit
works in the bags' space when they are few, and from sums over bags when they are many.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack


@dataclass(frozen=True)
class Readout:
    """A fitted layer. It predicts the targets less their training mean.

    Attributes
    ----------
    weights : array of shape (n_columns, n_targets)
    intercept : array of shape (n_targets,)
    deviations : array of shape (n_columns + 1, n_draws)
        Posterior draws of the weights, then the intercept, less their means and over
        ``sqrt(n_draws)``. They stand in for a covariance too large to keep. Targets share them.
    """

    weights: np.ndarray
    intercept: np.ndarray
    deviations: np.ndarray

    def __call__(self, design: np.ndarray) -> np.ndarray:
        """Score `design` (n_rows, n_columns), giving (n_rows, n_targets)."""
        return design @ self.weights + self.intercept

    def spread(self, design: np.ndarray) -> np.ndarray:
        """Return (n_rows, n_draws) whose rows' inner products are the scores' covariance."""
        return design @ self.deviations[:-1] + self.deviations[-1]


@dataclass(frozen=True)
class Moments:
    """Sums over bags, of a design ``H`` and of ``Y``: its targets, then any columns of shocks."""

    count: int
    design_sum: np.ndarray
    target_sum: np.ndarray
    target_squares: np.ndarray
    gram: np.ndarray
    cross: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        _, *sums = (np.add(ours, theirs, dtype=float) for ours, theirs in pairs)
        return Moments(self.count + other.count, *sums)


def moments_of(design: np.ndarray, targets: np.ndarray, shocks: np.ndarray) -> Moments:
    """Sum over the rows of `design`, `targets` and `shocks`, as `fit_ridge` takes them."""
    Y = np.hstack([targets, shocks], dtype=np.float32)
    sums = (each.sum(axis=0, dtype=float) for each in (design, Y, Y**2))
    return Moments(len(Y), *sums, design.T @ design, design.T @ Y)  # type: ignore[call-arg]


def relative_gain(design: np.ndarray, shape: np.ndarray | float, noise_ratio: float) -> np.ndarray:
    """Scale the prior variances `shape` so that noise is `noise_ratio` times the prior signal."""
    centred = design - design.mean(axis=0)
    signal = np.sum(shape * np.einsum("ij,ij->j", centred, centred), dtype=float) / len(design)
    return np.broadcast_to(shape, design.shape[1]) / (noise_ratio * signal + 1e-6)


def fit_ridge(
    design: np.ndarray,
    targets: np.ndarray,
    gain: np.ndarray,
    shocks: np.ndarray,
    rng: np.random.Generator,
) -> Readout:
    """Fit the layer.

    Parameters
    ----------
    design : float32 array of shape (n_bags, n_columns)
    targets : array of shape (n_bags, n_targets)
    gain : array of shape (n_columns,)
    shocks : array of shape (n_bags, n_draws)
        Standard normal values that stand for the targets' noise in the posterior draws. Layers
        that share them err together, as layers fitted to the same targets do. It may be empty.
    rng : Generator
    """
    centre = design.mean(axis=0)
    if len(design) > design.shape[1]:
        moments = moments_of(design - centre, targets, shocks)
        return solve_moments(moments, targets.shape[1], gain, rng, centre)
    root = np.sqrt(gain).astype(np.float32)
    H, Y = design - centre, targets - targets.mean(axis=0)
    H *= root
    # Matheron's rule: a prior draw, corrected by a fit to the data that it would have given.
    prior = rng.standard_normal((len(root), shocks.shape[1]), dtype=np.float32)
    solution = _solve_with_identity(H @ H.T, np.hstack([Y, shocks - H @ prior]))
    weights = H.T @ solution.astype(np.float32)
    weights[:, Y.shape[1] :] += prior
    squares = float(np.sum(Y * solution[:, : Y.shape[1]]))
    return _readout(weights * root[:, None], centre, squares, len(Y), shocks.mean(axis=0))


def solve_moments(
    moments: Moments,
    n_targets: int,
    gain: np.ndarray,
    rng: np.random.Generator,
    origin: np.ndarray | float = 0.0,
) -> Readout:
    """Fit the layer as `fit_ridge` does, from the sums of a design less `origin`."""
    root = np.sqrt(gain)
    centre, level = moments.design_sum / moments.count, moments.target_sum / moments.count
    gram = moments.gram - np.outer(moments.design_sum, centre)
    gram *= root
    gram *= root[:, None]
    right = (moments.cross - np.outer(moments.design_sum, level)) * root[:, None]
    right[:, n_targets:] += rng.standard_normal(right[:, n_targets:].shape)
    weights = _solve_with_identity(gram, right)
    total = np.sum((moments.target_squares - moments.target_sum * level)[:n_targets])
    squares = float(total - np.sum(right[:, :n_targets] * weights[:, :n_targets]))
    return _readout(
        weights * root[:, None], centre + origin, squares, moments.count, level[n_targets:]
    )


def _solve_with_identity(gram: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve ``(gram + I) x = right`` in float64, overwriting `gram`."""
    system = np.asarray(gram, dtype=float)
    system.flat[:: len(system) + 1] += 1
    _, solution, failed = lapack.dposv(system.T, right, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A member's features are too collinear for its prior.")
    return solution


def _readout(
    solved: np.ndarray, centre: np.ndarray, squares: float, n_bags: int, mean_shock: np.ndarray
) -> Readout:
    """Split `solved` into weights and draws, given the penalised sum of `squares`."""
    n_draws = len(mean_shock)
    weights, draws = np.hsplit(solved.astype(np.float32), [solved.shape[1] - n_draws])
    noise_variance = max(squares, 0) / (max(n_bags - 1, 1) * weights.shape[1])
    deviations = np.vstack([draws, mean_shock - centre @ draws], dtype=np.float32)
    deviations *= np.sqrt(noise_variance / max(n_draws, 1))
    return Readout(np.ascontiguousarray(weights), -(centre @ weights).astype(float), deviations)
