"""The Bayesian correlated t-test, and the region of practical equivalence."""

from typing import Any

import numpy as np
from scipy import stats


def correlated_t(differences: np.ndarray, correlation: float) -> Any:
    """Return the posterior of the mean difference (Corani and Benavoli 2015).

    Parameters
    ----------
    differences : array of shape (n_folds,)
        Between two methods' scores on the same folds.
    correlation : float
        Between folds, whose training bags overlap. The usual stand-in is the share held out.
    """
    n_folds = len(differences)
    variance = differences.var(ddof=1) * (1 / n_folds + correlation / (1 - correlation))
    return stats.t(n_folds - 1, differences.mean(), max(np.sqrt(variance), 1e-100))


def region_probabilities(distribution: Any, rope: float) -> np.ndarray:
    """Return the mass above `rope`, within it and below its negative, along the first axis."""
    above, below = distribution.sf(rope), distribution.cdf(-rope)
    return np.array([above, np.maximum(1 - above - below, 0), below])
