"""Measure how often 90% intervals hold a known truth: python -m benchmarks.coverage."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import pmbelm
from pmbelm.datasets import make_bags

SEEDS = range(10)
N_TEST = 500


def share_of_witnesses(n_bags: int, seed: int) -> tuple[pmbelm.Bags, np.ndarray]:
    """Generate bags whose truth depends on all of their instances, on [0, 1]."""
    return make_bags(n_bags, task="regression", noise=0, random_state=seed)


def strongest_instance(n_bags: int, seed: int) -> tuple[pmbelm.Bags, np.ndarray]:
    """Generate bags whose truth depends on one instance, on about [0, 1]."""
    bags, _ = make_bags(n_bags, separation=2, random_state=seed)
    return bags, np.maximum.reduceat(bags.instances[:, 0], bags.offsets[:-1]) / 4


def inside(bounds: np.ndarray, values: np.ndarray) -> float:
    """Return the percentage of `values` that lie within their `bounds`."""
    return 100 * float(np.mean((bounds[:, 0] <= values) & (values <= bounds[:, 1])))


def measure(generate, n_bags: int, seed: int) -> dict[str, float]:
    """Fit both models to noisy versions of one truth, and check their intervals on new bags."""
    rng = np.random.default_rng([seed, 1])
    bags, truth = generate(n_bags + N_TEST, seed)
    train, test = slice(n_bags), slice(n_bags, None)
    values, chance = rng.normal(truth, 0.1), expit(8 * (truth - 0.5))
    regressor = pmbelm.BayesianMILRegressor(random_state=seed).fit(bags[train], values[train])
    classifier = pmbelm.BayesianMILClassifier(random_state=seed).fit(
        bags[train], rng.binomial(1, chance[train])
    )
    return {
        "new target": inside(regressor.predict_interval(bags[test]), values[test]),
        "its mean": inside(regressor.predict_interval(bags[test], kind="mean"), truth[test]),
        "probability": inside(classifier.predict_interval(bags[test]), chance[test]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", pmbelm.ExtrapolationWarning)
    table = {
        (generate.__name__, n_bags): pd.DataFrame(
            [measure(generate, n_bags, seed) for seed in SEEDS]
        ).mean()
        for generate in (share_of_witnesses, strongest_instance)
        for n_bags in (50, 200, 800)
    }
    print(pd.DataFrame(table).T.round(1))
