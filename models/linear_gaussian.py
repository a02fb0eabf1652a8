"""The Bayesian extreme learning machine's output layer, as a textbook would write it.

    y ~ Normal(H beta, sqrt(noise_variance)),   beta ~ Normal(0, 1 / sqrt(weight_precision))

Use it to see exactly what `BELMMIL` fits: it is the model that ``to_pymc()`` returns. NUTS does
well on this form while the data pin the weights down, as they do below. With more nodes than
bags, use ``sample()``, which integrates the weights out.

Run it with ``python models/linear_gaussian.py``.
"""

import arviz as az
import numpy as np
import pymc as pm


def build(H: np.ndarray, y: np.ndarray) -> pm.Model:
    """Return the model for hidden features `H` (n_bags, n_nodes) and targets `y` (n_bags,)."""
    coords = {"bag": np.arange(H.shape[0]), "node": np.arange(H.shape[1])}
    with pm.Model(coords=coords) as model:
        weight_precision = pm.LogNormal("weight_precision", 0, 5)
        noise_variance = pm.Gamma("noise_variance", 0.5, 0.5)  # Its root is half-normal(1).
        beta = pm.Normal("beta", 0, weight_precision**-0.5, dims="node")
        pm.Normal("y", H @ beta, noise_variance**0.5, observed=y, dims="bag")
    return model


def simulate(seed: int = 0) -> tuple[dict, dict]:
    """Draw data from the model, and return the arguments of `build` and the true values."""
    rng = np.random.default_rng(seed)
    truth = {"weight_precision": 4.0, "noise_variance": 0.09, "beta": rng.normal(0, 0.5, 15)}
    H = np.tanh(rng.normal(size=(200, 10)) @ rng.uniform(-1, 1, (10, 15)))
    return {"H": H, "y": rng.normal(H @ truth["beta"], 0.3)}, truth


if __name__ == "__main__":
    data, truth = simulate()
    idata = pm.sample(model=build(**data), chains=4, cores=1, random_seed=0)
    names = ["weight_precision", "noise_variance"]
    print(az.summary(idata, var_names=names))
    print("True values:", {name: truth[name] for name in names})
