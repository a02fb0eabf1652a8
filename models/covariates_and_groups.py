"""Bag covariates and group effects beside the BELM term.

    y ~ Bernoulli(sigmoid(intercept + covariates @ effect + site_effect[site] + H beta))

Use it when bags come with measurements of their own, such as a patient's age, or from sites or
patients that differ. The term then shows what the instances add once those are accounted for.

Run it with ``python models/covariates_and_groups.py``.
"""

import arviz as az
import numpy as np
import pymc as pm
from scipy.special import expit

from pmbelm.bayes import linear_term


def build(H: np.ndarray, covariates: np.ndarray, site: np.ndarray, y: np.ndarray) -> pm.Model:
    """Return the model for `H` (n_bags, n_nodes) and standardised `covariates` (n_bags, k)."""
    sites, site_index = np.unique(site, return_inverse=True)
    coords = {"bag": np.arange(len(y)), "covariate": np.arange(covariates.shape[1]), "site": sites}
    with pm.Model(coords=coords) as model:
        intercept = pm.Normal("intercept", 0, 1.5)
        effect = pm.Normal("effect", 0, 1, dims="covariate")
        site_sd = pm.HalfNormal("site_sd", 1)
        site_effect = site_sd * pm.ZeroSumNormal("site_z", dims="site")
        pm.Deterministic("site_effect", site_effect, dims="site")
        belm = linear_term("belm", H - H.mean(axis=0))
        logit = intercept + covariates @ effect + site_effect[site_index] + belm
        pm.Bernoulli("y", logit_p=logit, observed=y, dims="bag")
    return model


def simulate(seed: int = 0) -> tuple[dict, dict]:
    """Draw data from the model, and return the arguments of `build` and the true values."""
    rng = np.random.default_rng(seed)
    H = np.tanh(rng.normal(size=(500, 10)) @ rng.uniform(-1, 1, (10, 15)))
    covariates, site = rng.normal(size=(500, 2)), rng.integers(8, size=500)
    site_effect = rng.normal(0, 0.8, 8)
    truth = {
        "intercept": -0.5,
        "effect": np.array([1.0, -0.5]),
        "site_effect": site_effect - site_effect.mean(),
        "belm": (H - H.mean(axis=0)) @ rng.normal(0, 0.45, 15),
    }
    logit = truth["intercept"] + covariates @ truth["effect"] + truth["site_effect"][site]
    y = rng.binomial(1, expit(logit + truth["belm"]))
    return {"H": H, "covariates": covariates, "site": site, "y": y}, truth


if __name__ == "__main__":
    data, truth = simulate()
    idata = pm.sample(model=build(**data), chains=4, cores=1, target_accept=0.95, random_seed=0)
    print(az.summary(idata, var_names=["intercept", "effect", "site_sd", "belm_sd"]))
    print("True values:", {name: truth[name] for name in ("intercept", "effect")})
