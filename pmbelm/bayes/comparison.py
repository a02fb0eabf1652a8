"""Is one method better than another? Bayesian answers from their scores' differences by fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
from scipy import stats

from pmbelm.bayes.compat import inference_data, summary
from pmbelm.bayes.nuts import run_nuts, sampling_faults
from pmbelm.bayes.options import SampleOptions

_PARAMETERS = ["mean_difference", "between_sd", "nu"]
# Identical predictions give differences with no spread, which the likelihood cannot have.
_LEAST_SD = 0.01


def hierarchical_model(differences: Sequence[np.ndarray], correlations: np.ndarray) -> Any:
    """Return the model of Corani, Benavoli, Demšar, Mangili and Zaffalon (2017).

    Each data set's true difference is Student's t about a common mean, and its folds' differences
    are equally correlated Gaussians about that. The priors are those of the authors' software.

    Parameters
    ----------
    differences : sequence of arrays of shape (n_folds,)
        One for each data set. They should be of the order of 1.
    correlations : array of shape (n_datasets,)
    """
    counts = np.array([len(each) for each in differences])
    means = np.array([each.mean() for each in differences])
    sds = np.maximum([each.std() for each in differences], _LEAST_SD)
    reach = max(np.abs(np.concatenate(differences)).max(), _LEAST_SD)
    among = max(means.std(), _LEAST_SD)
    with pm.Model(coords={"dataset": range(len(means))}) as model:
        centre = pm.Uniform("mean_difference", -reach, reach)
        between = pm.Uniform("between_sd", 0, 1000 * among, initval=among)
        within = pm.Uniform("within_sd", 0, 1000 * sds.mean(), initval=sds, dims="dataset")
        nu = pm.Deterministic(
            "nu",
            1 + pm.Gamma("nu_less_one", pm.Uniform("shape", 1, 2), pm.Uniform("rate", 0.01, 0.1)),
        )
        # A t is a Gaussian with a gamma precision. That lets the true differences be integrated
        # out, and scaling the precision's log by its prior spread removes the remaining funnel.
        spread = pm.math.sqrt(2 / nu)
        log_precision = spread * pm.Flat("z", dims="dataset")
        precision = pm.math.exp(log_precision)
        prior = pm.logp(pm.Gamma.dist(nu / 2, nu / 2), precision)
        pm.Potential("precision_prior", prior + log_precision + pm.math.log(spread))

        # The mean and the sum of squares are sufficient, and independent.
        error = within**2 * (1 + (counts - 1) * correlations) / counts
        pm.Normal("mean", centre, pm.math.sqrt(between**2 / precision + error), observed=means)
        rate = 1 / (2 * within**2 * (1 - correlations))
        pm.Gamma("squares", (counts - 1) / 2, rate, observed=counts * sds**2)
    return model


@dataclass(frozen=True)
class Hierarchy:
    """The posterior of `hierarchical_model`, in the differences' own units.

    Attributes
    ----------
    draws : ArviZ data
        With ``mean_difference``, ``between_sd``, ``nu`` and ``within_sd``.
    faults : list of str
        What the sampler's diagnostics found.
    """

    draws: Any
    faults: list[str]

    def values(self, name: str) -> np.ndarray:
        """Return a scalar parameter's draws from all chains."""
        return np.ravel(self.draws["posterior"][name])

    def next_dataset(self) -> Any:
        """Return, for each draw, the distribution of the true difference on another data set."""
        return stats.t(self.values("nu"), self.values("mean_difference"), self.values("between_sd"))

    def diagnostics(self) -> dict[str, float]:
        """Return ArviZ's worst R-hat and effective sample size, and the number of divergences."""
        table = summary(self.draws, _PARAMETERS)
        return {
            "r_hat": table["r_hat"].max(),
            "ess": table[["ess_bulk", "ess_tail"]].min(axis=None),
            "divergences": int(np.sum(self.draws["sample_stats"]["diverging"].to_numpy())),
        }


def sample_hierarchy(
    differences: dict[str, np.ndarray], correlations: np.ndarray, options: SampleOptions
) -> Hierarchy:
    """Sample `hierarchical_model` for the differences on each named data set."""
    values = list(differences.values())
    unit = np.mean([each.std() for each in values]) or np.abs(np.concatenate(values)).max() or 1e-12
    run = run_nuts(hierarchical_model([each / unit for each in values], correlations), options)
    posterior = {
        name: unit * run.values[name] for name in ("mean_difference", "between_sd", "within_sd")
    }
    groups = {
        "posterior": posterior | {"nu": 1 + run.values["nu_less_one"]},
        "sample_stats": run.stats,
    }
    draws = inference_data(groups, {"dataset": list(differences)}, {"within_sd": ["dataset"]})
    return Hierarchy(draws, sampling_faults(run))
