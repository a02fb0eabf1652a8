"""Weight self-learning: the paper's iteration for one weight a feature."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LearnedWeights:
    """Feature weights of shape (n_features,), and how the iteration for them ended."""

    weights: np.ndarray
    n_iter: int
    converged: bool


def learn_weights(
    column_sums: np.ndarray,
    rng: np.random.Generator,
    *,
    learning_rate: float | None = None,
    tol: float = 1e-10,
    max_iter: int = 100_000,
) -> LearnedWeights:
    """Repeat ``w <- normalise(w + rate * S / w)`` from a random start.

    The fixed point is proportional to ``sqrt(S)``, whatever the start and the rate.

    Parameters
    ----------
    column_sums : array of shape (n_features,)
        ``S``, each scaled feature summed over the instances. Where it is 0, so is the weight.
    rng : Generator
        Draws the start.
    learning_rate : float, optional
        The default, ``1 / sum(sqrt(S)) ** 2``, makes each step one of Heron's for a square root.
    tol : float
        Stop when no weight moves by more than this share of itself, at the default rate.
    max_iter : int
        Most steps to take.
    """
    weights = np.zeros(len(column_sums))
    active = column_sums > 0
    if not active.any():
        return LearnedWeights(weights, 0, converged=True)
    sums = column_sums[active]
    natural_rate = 1 / np.sqrt(sums).sum() ** 2
    rate = natural_rate if learning_rate is None else learning_rate
    # A lower rate takes smaller steps at the same distance from the fixed point.
    threshold = tol * min(1, rate / natural_rate)

    w = 1 - rng.random(len(sums))
    w /= w.sum()
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        previous, w = w, w + rate * sums / w
        w /= w.sum()
        n_iter, converged = n_iter + 1, bool(np.abs(w / previous - 1).max() < threshold)
    weights[active] = w
    return LearnedWeights(weights, n_iter, converged)
