"""A count for each bag, with an exposure and overdispersion.

    y ~ NegativeBinomial(mean = exposure * exp(intercept + H beta), dispersion)

Use it when a bag's outcome is a number of events, such as mitoses in an area of tissue.

Run it with ``python models/counts.py``.
"""

import arviz as az
import numpy as np
import pymc as pm

from pmbelm.bayes import linear_term


def build(H: np.ndarray, exposure: np.ndarray, y: np.ndarray) -> pm.Model:
    """Return the model for `H` (n_bags, n_nodes), and `exposure` and counts `y` (n_bags,)."""
    with pm.Model(coords={"bag": np.arange(len(y))}) as model:
        intercept = pm.Normal("intercept", 0, 3)
        dispersion = pm.LogNormal("dispersion", 1.5, 1.5)  # The Poisson is its limit at infinity.
        belm = linear_term("belm", H - H.mean(axis=0))
        mean = exposure * pm.math.exp(intercept + belm)
        pm.NegativeBinomial("y", mu=mean, alpha=dispersion, observed=y, dims="bag")
    return model


def simulate(seed: int = 0) -> tuple[dict, dict]:
    """Draw data from the model, and return the arguments of `build` and the true values."""
    rng = np.random.default_rng(seed)
    H = np.tanh(rng.normal(size=(200, 10)) @ rng.uniform(-1, 1, (10, 15)))
    belm = (H - H.mean(axis=0)) @ rng.normal(0, 0.2, 15)
    truth = {"intercept": 1.0, "dispersion": 4.0, "belm": belm}
    exposure = rng.uniform(0.5, 2, 200)
    mean = exposure * np.exp(truth["intercept"] + belm)
    y = rng.poisson(rng.gamma(truth["dispersion"], mean / truth["dispersion"]))
    return {"H": H, "exposure": exposure, "y": y}, truth


if __name__ == "__main__":
    data, truth = simulate()
    idata = pm.sample(model=build(**data), chains=4, cores=1, target_accept=0.95, random_seed=0)
    print(az.summary(idata, var_names=["intercept", "dispersion", "belm_sd"]))
    print("True values:", {name: truth[name] for name in ("intercept", "dispersion")})
