"""Posterior draws by importance sampling, as ``method="direct"`` and the cross-checks use them."""

from collections.abc import Sequence

import numpy as np

from pmbelm.bayes.nuts import monte_carlo_error
from pmbelm.bayes.verdicts import CheckRow, compare_means
from pmbelm.core.importance import WeightedDraws
from pmbelm.exceptions import SamplingWarning, warn

# Resampling repeats points, so several are proposed for each one that is kept.
PROPOSALS_PER_DRAW = 5
_LEAST_EFFECTIVE = 200


def importance_faults(weighted: WeightedDraws) -> list[str]:
    """Describe what is wrong with the weights, if anything."""
    if weighted.effective_size >= min(_LEAST_EFFECTIVE, len(weighted.weights) / 20):
        return []
    return [f"the weights are worth only {weighted.effective_size:.0f} draws (use method='nuts')"]


def resample(weighted: WeightedDraws, n_draws: int, rng: np.random.Generator) -> np.ndarray:
    """Return equally weighted draws, with a warning if the weights were poor."""
    for fault in importance_faults(weighted):
        warn(f"Do not trust these draws: {fault}.", SamplingWarning)
    return weighted.resample(n_draws, rng)


def nuts_row(
    check: str, chains: np.ndarray, weighted: WeightedDraws, faults: Sequence[str]
) -> CheckRow:
    """Hold the means of `chains` (chains, draws, n_parameters) to the importance-sampled ones."""
    mean, error = weighted.mean()
    errors = np.hypot(error, [monte_carlo_error(each) for each in np.moveaxis(chains, -1, 0)])
    return compare_means(
        check, chains.mean(axis=(0, 1)), mean, errors, [*faults, *importance_faults(weighted)]
    )
