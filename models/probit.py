"""A Bernoulli output layer with the probit link.

    y ~ Bernoulli(Phi(H beta)),   beta ~ Normal(0, weight_sd)

The paper fits a Gaussian to classes coded as -1 and +1, which is what makes it closed-form. Use
this model to see what that costs: the script scores both on new bags.

Run it with ``python models/probit.py``.
"""

import arviz as az
import numpy as np
import pymc as pm
from scipy.special import expit, ndtr
from sklearn.linear_model import BayesianRidge
from sklearn.metrics import accuracy_score, log_loss


def build(H: np.ndarray, y: np.ndarray) -> pm.Model:
    """Return the model for hidden features `H` (n_bags, n_nodes) and 0/1 labels `y` (n_bags,)."""
    coords = {"bag": np.arange(H.shape[0]), "node": np.arange(H.shape[1])}
    with pm.Model(coords=coords) as model:
        weight_sd = pm.HalfNormal("weight_sd", 2)
        beta = pm.Normal("beta", 0, weight_sd, dims="node")
        latent = H @ beta
        # As a logit, Phi keeps its digits where the probability itself would round to 0 or 1.
        normal = pm.Normal.dist()
        logit = pm.logcdf(normal, latent) - pm.logcdf(normal, -latent)
        pm.Bernoulli("y", logit_p=logit, observed=y, dims="bag")
    return model


def simulate(seed: int = 0, n_bags: int = 300) -> tuple[dict, dict]:
    """Draw data from the model, and return the arguments of `build` and the true values."""
    rng = np.random.default_rng(seed)
    truth = {"weight_sd": 0.8, "beta": rng.normal(0, 0.8, 12)}
    inputs = rng.uniform(-1, 1, (20, 12))
    H = np.tanh(rng.normal(size=(n_bags, 20)) @ inputs)
    return {"H": H, "y": rng.binomial(1, ndtr(H @ truth["beta"]))}, truth


def compare(H: np.ndarray, y: np.ndarray, n_train: int, **sampler) -> dict[str, tuple]:
    """Return each treatment's accuracy and log loss on the bags after the first `n_train`."""
    idata = pm.sample(model=build(H[:n_train], y[:n_train]), random_seed=0, **sampler)
    beta = az.extract(idata, var_names="beta").transpose("node", ...).to_numpy()
    gaussian = BayesianRidge(fit_intercept=False).fit(H[:n_train], 2 * y[:n_train] - 1)
    mean, std = gaussian.predict(H[n_train:], return_std=True)
    chances = {
        "Bernoulli layer": ndtr(H[n_train:] @ beta).mean(axis=1),
        "Gaussian layer, probit link": ndtr(mean / std),
        "Gaussian layer, the paper's sigmoid": expit(mean),
    }
    return {
        name: (accuracy_score(y[n_train:], chance > 0.5), log_loss(y[n_train:], chance))
        for name, chance in chances.items()
    }


if __name__ == "__main__":
    data, _ = simulate(n_bags=5300)
    for name, (accuracy, loss) in compare(**data, n_train=300, chains=4, cores=1).items():
        print(f"{name:<38}accuracy {accuracy:.3f}, log loss {loss:.3f}")
