"""One joint model of the bags' labels and of which instance is the witness.

Instance i has the score f_i = x_i beta + intercept. A bag has no witness with odds 1, or instance
i as its witness with odds exp(f_i). It is positive if it has one. Summing the witness out gives

    y ~ Bernoulli(sigmoid(logsumexp(f))),   P(i is the witness | y = 1) = softmax(f)_i

Use it when one instance decides the label and you need the probability that it is this one, with
the uncertainty in beta included. For a curved score, pass the instances' hidden features as X.

Run it with ``python models/joint_witness.py``.
"""

import arviz as az
import numpy as np
import pymc as pm
import pytensor.tensor as pt

NEVER = -1e6  # A score whose odds are exactly 0. Minus infinity would give NaN gradients.


def build(X: np.ndarray, offsets: np.ndarray, y: np.ndarray) -> pm.Model:
    """Return the model for standardised instances `X`, cut into bags at `offsets`."""
    sizes = np.diff(offsets)
    owner = np.repeat(np.arange(len(y)), sizes)
    # Ragged bags become the rows of one matrix of scores. Only that is padded, never X.
    slots = np.arange(sizes.max())
    padded = np.where(slots < sizes[:, None], offsets[:-1, None] + slots, len(X))
    # Started at random, a chain can settle on the instance that is merely farthest from a witness.
    contrast = X[y[owner] == 1].mean(axis=0) - X[y[owner] == 0].mean(axis=0)

    coords = {"bag": range(len(y)), "instance": range(len(X)), "feature": range(X.shape[1])}
    with pm.Model(coords=coords) as model:
        beta = pm.Normal("beta", 0, 1, dims="feature")
        intercept = pm.Normal("intercept", -np.log(sizes.mean()), 5)
        model.set_initval(beta, 3 * contrast / np.linalg.norm(contrast))
        score = X @ beta + intercept
        by_bag = pt.concatenate([score, [NEVER]])[padded.ravel()].reshape(padded.shape)
        logit = pt.logsumexp(by_bag, axis=1)
        pm.Bernoulli("y", logit_p=logit, observed=y, dims="bag")
        pm.Deterministic("witness", y[owner] * pt.exp(score - logit[owner]), dims="instance")
    return model


def simulate(seed: int = 0) -> tuple[dict, dict]:
    """Draw data from the model, and return the arguments of `build` and the true values."""
    rng = np.random.default_rng(seed)
    offsets = np.r_[0, rng.integers(2, 9, 250).cumsum()]
    X = rng.normal(size=(offsets[-1], 4))
    truth = {"beta": np.array([2.0, -1.5, 0.0, 0.5]), "intercept": -3.0}
    # The largest of the scores plus Gumbel noise wins with the odds above.
    noisy = X @ truth["beta"] + truth["intercept"] + rng.gumbel(size=len(X))
    best = np.maximum.reduceat(noisy, offsets[:-1])
    y = (best > rng.gumbel(size=len(best))).astype(int)
    truth["witness"] = noisy == np.repeat(np.where(y, best, np.inf), np.diff(offsets))
    return {"X": X, "offsets": offsets, "y": y}, truth


if __name__ == "__main__":
    data, truth = simulate()
    idata = pm.sample(model=build(**data), chains=4, cores=1, init="adapt_diag", random_seed=0)
    print(az.summary(idata, var_names=["beta", "intercept"]))
    print("True values:", {name: truth[name] for name in ("beta", "intercept")})
    chance = idata.posterior["witness"].mean(("chain", "draw")).to_numpy()
    print(f"The true witnesses' mean posterior probability: {chance[truth['witness']].mean():.2f}")
