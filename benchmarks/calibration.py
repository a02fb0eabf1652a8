"""Simulation-based calibration of the linear-Gaussian layer: python -m benchmarks.calibration.

Draw parameters from the prior and targets from them, then sample the posterior. If the sampler is
right, each true value's rank among the draws is uniform (Talts et al. 2018). The layer is used
directly, because an estimator would standardise the targets and so change the prior.
"""

import warnings
from collections.abc import Mapping
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pymc as pm
from scipy import stats

from pmbelm import SamplingWarning
from pmbelm.bayes.linear import LinearLayer
from pmbelm.bayes.linear_models import linear_priors
from pmbelm.bayes.observations import Observations
from pmbelm.bayes.options import SampleOptions
from pmbelm.core.posterior import fit_output_layer
from pmbelm.core.spectrum import decompose

N_BAGS, N_NODES = 20, 30  # With more nodes than bags, some directions keep their prior.
N_DRAWS = 99
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "calibration.png"


def ranks(n_simulations: int, method: str, priors: Mapping | None = None) -> pd.DataFrame:
    """Return each simulation's ranks, spread at random over their cells of [0, 1]."""
    rng = np.random.default_rng(0)
    H, new = np.split(np.tanh(rng.normal(size=(N_BAGS + 1, N_NODES))), [N_BAGS])
    thin, sampler = (5, {"tune": 500, "quiet": True}) if method == "nuts" else (1, {})
    alphas, noises = pm.draw(list(linear_priors(priors).values()), n_simulations, random_seed=rng)
    found = []
    for seed, (alpha, noise) in enumerate(zip(alphas, noises, strict=True)):
        beta = rng.normal(0, alpha**-0.5, N_NODES)
        y = rng.normal(H @ beta, noise**0.5)
        layer = LinearLayer(
            fit_output_layer(decompose(H, y)), H, Observations(y, np.arange(N_BAGS))
        )
        options = SampleOptions(
            thin * N_DRAWS, 1, method, priors=priors, seed=seed, sampler=sampler
        )
        with warnings.catch_warnings(action="ignore", category=SamplingWarning):  # One chain.
            posterior = layer.sample(options).posterior
        # The truth goes first, and the draws after it.
        alpha, noise, beta = (
            np.concatenate([[truth], posterior[name].to_numpy()[0, ::thin]])
            for name, truth in {
                "weight_precision": alpha,
                "noise_variance": noise,
                "beta": beta,
            }.items()
        )
        quantities = {
            "weight precision": alpha,
            "noise variance": noise,
            "a training bag's latent value": beta @ H[0],
            "a new bag's latent value": beta @ new[0],
            "weights' squared length": np.sum(beta**2, axis=1) * alpha,
            "log likelihood": stats.norm.logpdf(y, beta @ H.T, noise[:, None] ** 0.5).sum(axis=1),
        }
        found.append({name: np.sum(each[1:] < each[0]) for name, each in quantities.items()})
    table = pd.DataFrame(found)
    return (table + rng.random(table.shape)) / (N_DRAWS + 1)


def p_values(table: pd.DataFrame) -> pd.Series:
    """Test each column of `ranks` for uniformity."""
    return table.apply(lambda column: stats.kstest(column, "uniform").pvalue)


def draw(runs: Mapping[str, pd.DataFrame]) -> plt.Figure:
    """Plot each quantity's rank distribution less the uniform, inside a simultaneous 95% band."""
    figure, axes = plt.subplots(1, len(runs), figsize=(10, 3.8), layout="constrained")
    for ax, (method, table) in zip(axes, runs.items(), strict=True):
        limit = stats.kstwo.isf(0.05, len(table))
        ax.axhspan(-limit, limit, color="0.92")
        for name, column in table.items():
            ordered = np.sort(column)
            ax.plot(ordered, np.arange(1, len(table) + 1) / len(table) - ordered, lw=1, label=name)
        ax.set(title=f'method="{method}", {len(table):,} simulations', ylim=(-2 * limit, 2 * limit))
        ax.set(xlabel="Rank of the true value", ylabel="ECDF less the uniform", xlim=(0, 1))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


if __name__ == "__main__":
    runs = {"direct": ranks(1000, "direct"), "nuts": ranks(200, "nuts")}
    print(pd.DataFrame({method: p_values(table) for method, table in runs.items()}).round(3))
    draw(runs).savefig(FIGURE, dpi=110)
