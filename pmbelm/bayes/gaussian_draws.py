"""Per-bag quantities of a linear-Gaussian layer, for many draws, as ArviZ's groups hold them."""

import numpy as np

from pmbelm.bayes.observations import Observations
from pmbelm.core.outcomes import normal_log_density
from pmbelm.core.posterior import latent_draws, leave_one_out
from pmbelm.core.spectrum import Design, Spectrum, as_columns, row_blocks


def held_out_log_likelihood(
    spectrum: Spectrum, design: Design, observed: Observations, alpha: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Return each bag's log density given the other bags, in shape (n_draws, n_bags).

    The weights are integrated out. Conditioning on drawn weights instead would leave ArviZ's
    importance weights heavy-tailed, and PyMC's own would score directions, not bags.
    """
    result = np.empty((len(alpha), design.shape[0]))
    for rows, hidden in row_blocks(design):
        targets = as_columns(observed.targets[rows])
        mean, variance = leave_one_out(spectrum, hidden, targets, alpha, noise)
        result[:, rows] = normal_log_density(targets, mean, variance[..., None]).sum(axis=-1)
    result -= np.log(observed.scale.scale)
    return result


def replicate_targets(
    design: Design,
    observed: Observations,
    weights: np.ndarray,
    noise: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw targets, (n_draws, *targets.shape), from `weights` (n_draws, n_nodes, n_targets)."""
    result = np.empty((len(noise), design.shape[0], weights.shape[2]))
    for rows, hidden in row_blocks(design):
        latent = latent_draws(weights, hidden)
        latent += np.sqrt(noise)[:, None, None] * rng.standard_normal(latent.shape)
        result[:, rows] = observed.scale.restore(latent)
    return result.reshape(len(noise), *observed.targets.shape)
