"""Run NUTS, and judge whether its draws can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import arviz as az
import numpy as np
import pymc as pm

from pmbelm.bayes.compat import group_arrays, without_stack_notices
from pmbelm.bayes.options import SampleOptions
from pmbelm.exceptions import SamplingWarning, warn

# The thresholds that Vehtari et al. (2021) recommend.
_MOST_R_HAT = 1.01
_LEAST_ESS = 400


@dataclass(frozen=True)
class Draws:
    """Posterior draws and the sampler's statistics, each of shape (chains, draws, ...)."""

    values: dict[str, np.ndarray]
    stats: dict[str, np.ndarray]

    def flat(self, name: str) -> np.ndarray:
        """Return one variable with its chains joined: shape (chains * draws, ...)."""
        return self.values[name].reshape(-1, *self.values[name].shape[2:])


def in_chains(values: Mapping[str, np.ndarray], chains: int) -> dict[str, np.ndarray]:
    """Split each array's first axis into (chains, draws)."""
    return {name: value.reshape(chains, -1, *value.shape[1:]) for name, value in values.items()}


def run_nuts(model: Any, options: SampleOptions) -> Draws:
    """Sample a model's free variables. The user's own sampler arguments win over the defaults."""
    settings = {
        # PyMC 6 would otherwise change sampler with whatever happens to be installed.
        "nuts_sampler": "pymc",
        # These models take seconds, less than starting processes costs on some systems.
        "cores": 1,
        "compute_convergence_checks": False,
        "random_seed": options.seed,
        # Flat evidence next to a peak is common, and longer steps diverge at the peak's edge.
        **({} if "nuts" in options.sampler else {"target_accept": 0.95}),
        **options.sampler,
    }
    with without_stack_notices():
        idata = pm.sample(options.draws, chains=options.chains, model=model, **settings)
    posterior, stats = group_arrays(idata, "posterior"), group_arrays(idata, "sample_stats")
    return Draws(
        {variable.name: posterior[variable.name] for variable in model.free_RVs},
        {name: value for name, value in stats.items() if value.ndim == 2 and value.dtype != object},
    )


def sampling_faults(draws: Draws) -> list[str]:
    """Describe each diagnostic that failed, with its remedy."""
    faults = []
    if divergences := int(np.sum(draws.stats.get("diverging", 0))):
        faults.append(f"{divergences} divergences (raise target_accept to 0.99, or tighten priors)")
    series = [
        scalar
        for value in draws.values.values()
        for scalar in np.moveaxis(value.reshape(*value.shape[:2], -1), -1, 0)
    ]
    n_chains, n_draws = series[0].shape
    if n_chains < 2 or n_draws < 4:
        return [*faults, "too few chains or draws for R-hat (use at least 2 chains; 4 are better)"]
    with np.errstate(invalid="ignore", divide="ignore"):  # A chain that never moved gives NaN.
        r_hat = np.max([az.rhat(scalar) for scalar in series])
        ess = np.min([az.ess(scalar) for scalar in series])
    if not r_hat <= _MOST_R_HAT:
        faults.append(f"R-hat {r_hat:.3f} is above {_MOST_R_HAT} (raise tune and draws)")
    if not ess >= _LEAST_ESS:
        faults.append(f"effective sample size {ess:.0f} is below {_LEAST_ESS} (raise draws)")
    return faults


def warn_of_faults(draws: Draws, last_resort: str = "") -> None:
    """Issue one `SamplingWarning` if any diagnostic failed."""
    if faults := sampling_faults(draws):
        message = f"Do not trust these draws yet: {'; '.join(faults)}. {last_resort}"
        warn(message.rstrip(), SamplingWarning)


def monte_carlo_error(values: np.ndarray) -> float:
    """Return the Monte Carlo standard error of the mean of `values`, (chains, draws)."""
    return float(np.squeeze(az.mcse(values)))
